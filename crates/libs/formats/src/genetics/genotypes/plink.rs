//! PLINK 1's binary files, as <https://www.cog-genomics.org/plink/1.9/formats> describes them.
//!
//! The .bed has three magic bytes, then for each marker two bits a sample, the first sample lowest:
//! 00 is two copies of allele 1, 01 missing, 10 one copy and 11 none. Allele 1 is the one counted.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufRead;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Finished, Partial, Result};

use super::{Calls, Genotypes, Marker, Store, allele};
use crate::text;

const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];
const LOW_BITS: u8 = 0x55;

/// The .bim and .fam of a .bed.
pub(in crate::genetics) fn companions(bed: &Path) -> [PathBuf; 2] {
    let bim = crate::genetics::beside(bed, |bed| bed.with_extension("bim"));
    let fam = bim.with_extension("fam");
    [bim, fam]
}

/// An open .bed, whose size has been checked.
#[derive(Debug)]
pub struct Bed {
    path: PathBuf,
    file: File,
    pub(super) samples: usize,
    pub(super) markers: usize,
}

impl Bed {
    fn open(path: &Path, samples: usize, markers: usize) -> Result<Self> {
        let file = File::open(path).map_err(|error| unreadable(path, error))?;
        let mut start = [0; MAGIC.len()];
        if file.read_exact_at(&mut start, 0).is_err() || start != MAGIC {
            let fault = if start[..2] == MAGIC[..2] { "it is in sample-major order" } else { "it lacks PLINK's mark" };
            return Err(Error::input(path, fault).remedy("write it again with PLINK's --make-bed"));
        }
        let found = file.metadata().map_err(|error| unreadable(path, error))?.len();
        let expected = MAGIC.len() + markers * samples.div_ceil(4);
        if found != expected as u64 {
            let problem = format!(
                "it has {found} bytes, but the {markers} markers of its .bim and the {samples} samples of its .fam \
                 need {expected}"
            );
            return Err(Error::input(path, problem).remedy("use the three files that PLINK wrote together"));
        }
        Ok(Self { path: path.to_owned(), file, samples, markers })
    }

    pub(super) fn read(&self, markers: Range<usize>) -> Result<Calls> {
        let width = self.samples.div_ceil(4);
        let (mut bytes, start) = (vec![0; width * markers.len()], MAGIC.len() + width * markers.start);
        self.file.read_exact_at(&mut bytes, start as u64).map_err(|error| unreadable(&self.path, error))?;
        for byte in &mut bytes {
            let (low, high) = (*byte & LOW_BITS, *byte >> 1 & LOW_BITS);
            *byte = (high ^ LOW_BITS) << 1 | (high ^ low);
        }
        Ok(Calls::from_packed(self.samples, bytes))
    }
}

fn unreadable(path: &Path, error: std::io::Error) -> Error {
    Error::input(path, format!("cannot be read: {error}"))
}

pub(super) fn read<S: Store>(path: &Path) -> Result<Genotypes<S>> {
    let [bim, fam] = companions(path);
    let samples = sample_names(&fam, read_lines(&fam, |[family, id, ..]| Ok((family.to_owned(), id.to_owned())))?);
    let markers = read_lines(&bim, |[chromosome, id, _, position, first, second]| {
        let id = if id == "." { &format!("{chromosome}:{position}") } else { id };
        let site = Marker::placed(id, chromosome, position)?;
        Ok(Marker { effect_allele: allele(first), other_allele: allele(second), ..site })
    })?;
    let calls = S::of_bed(Bed::open(path, samples.len(), markers.len())?)?;
    Genotypes::new(path, samples, markers, calls)
}

/// The within-family ids or, if those repeat, family and id joined by an underscore as PLINK exports them.
pub(super) fn sample_names(path: &Path, ids: Vec<(String, String)>) -> Vec<String> {
    if ids.iter().map(|(_, id)| id).collect::<HashSet<_>>().len() == ids.len() {
        return ids.into_iter().map(|(_, id)| id).collect();
    }
    tracing::info!("ids repeat in {}, so its samples are named FAMILY_ID", path.display());
    ids.iter().map(|(family, id)| format!("{family}_{id}")).collect()
}

/// Parses a file of six fields to a line. Other programs add more phenotypes to a .fam, which are skipped.
fn read_lines<T>(path: &Path, parse: impl Fn([&str; 6]) -> std::result::Result<T, String>) -> Result<Vec<T>> {
    let mut parsed = Vec::new();
    for (index, line) in text::open(path)?.lines().enumerate() {
        let at_line = |message: String| super::at_line(path, index + 1, message);
        let line = line.map_err(|error| at_line(format!("cannot be read: {error}")))?;
        let fields: Vec<&str> = line.split_whitespace().collect();
        if !fields.is_empty() {
            let short = || format!("there are {} fields, and PLINK writes 6", fields.len());
            parsed.push(fields.first_chunk().ok_or_else(short).and_then(|six| parse(*six)).map_err(at_line)?);
        }
    }
    if parsed.is_empty() { Err(Error::input(path, "it is empty")) } else { Ok(parsed) }
}

/// Writes hard calls as a .bed at `path`, with its .bim and .fam.
pub fn write(path: &Path, samples: &[String], markers: &[Marker], calls: &Calls) -> Result<[Finished; 3]> {
    assert!(calls.are_hard());
    let bed = Partial::write(path, |file| {
        file.write_all(&MAGIC)?;
        (0..markers.len()).try_for_each(|marker| {
            let recode = |byte: &u8| {
                let high = !byte >> 1 & LOW_BITS;
                high << 1 | (high ^ byte & LOW_BITS)
            };
            let mut bytes: Vec<u8> = calls.packed(marker).iter().map(recode).collect();
            bytes[(samples.len() - 1) / 4] &= u8::MAX >> (2 * (samples.len().next_multiple_of(4) - samples.len()));
            file.write_all(&bytes)
        })
    })?;
    let bim = Partial::write(&path.with_extension("bim"), |file| {
        markers.iter().try_for_each(|marker| {
            let [chromosome, first, second] = [&marker.chromosome, &marker.effect_allele, &marker.other_allele]
                .map(|text| text.as_deref().unwrap_or("0"));
            writeln!(file, "{chromosome}\t{}\t0\t{}\t{first}\t{second}", marker.id, marker.position.max(0.0))
        })
    })?;
    let fam = Partial::write(&path.with_extension("fam"), |file| {
        samples.iter().try_for_each(|sample| writeln!(file, "{sample} {sample} 0 0 0 -9"))
    })?;
    Ok([bed, bim, fam])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked example of the format's description.
    const BED: [u8; 9] = [0x6c, 0x1b, 0x01, 0xdc, 0x0f, 0xe7, 0x0f, 0x6b, 0x01];
    const BIM: &str = "1 snp1 0 1 G A\n1 snp2 0 2 1 2\n1 snp3 0 3 A C\n";
    const FAM: &str = "1 1 0 0 1 0\n1 2 0 0 1 0\n1 3 1 2 1 2\n2 1 0 0 1 0\n2 2 0 0 1 2\n2 3 1 2 1 2\n";

    #[test]
    fn reads_and_writes_the_published_example() {
        let folder = tempfile::tempdir().unwrap();
        let (path, copy) = (folder.path().join("test.bed"), folder.path().join("copy.bed"));
        for (extension, bytes) in [("bed", &BED[..]), ("bim", BIM.as_bytes()), ("fam", FAM.as_bytes())] {
            std::fs::write(path.with_extension(extension), bytes).unwrap();
        }
        let genotypes = read::<Calls>(&path).unwrap();
        let mut codes = [0; 6];
        genotypes.calls.unpack(0, 0, &mut codes);
        assert_eq!((codes, genotypes.samples[3].as_str()), ([2, 0, 3, 0, 0, 0], "2_1"));
        bunhill_tables::commit(write(&copy, &genotypes.samples, &genotypes.markers, &genotypes.calls).unwrap())
            .unwrap();
        assert_eq!(std::fs::read(copy).unwrap(), BED);

        std::fs::write(&path, &BED[..8]).unwrap();
        assert!(read::<Calls>(&path).unwrap_err().to_string().contains("need 9"));
    }
}
