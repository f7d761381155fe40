//! PLINK 1's binary files, as <https://www.cog-genomics.org/plink/1.9/formats> describes them.
//!
//! The .bed has three magic bytes, then for each marker two bits a sample, the first sample lowest:
//! 00 is two copies of allele 1, 01 missing, 10 one copy and 11 none. Allele 1 is the one counted.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Finished, Partial, Result};

use super::{Calls, Genotypes, Marker, allele};
use crate::text;

const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];
const LOW_BITS: u8 = 0x55;

/// The .bim and .fam of a .bed.
pub fn companions(bed: &Path) -> [PathBuf; 2] {
    let bim = crate::genetics::beside(bed, |bed| bed.with_extension("bim"));
    let fam = bim.with_extension("fam");
    [bim, fam]
}

pub(super) fn read(path: &Path) -> Result<Genotypes> {
    let [bim, fam] = companions(path);
    let samples = read_samples(&fam)?;
    let markers = read_lines(&bim, |[chromosome, id, _, position, first, second]| {
        Ok(Marker {
            id: if id == "." { format!("{chromosome}:{position}") } else { id.to_owned() },
            chromosome: Some(chromosome.to_owned()),
            position: match text::number(position) {
                None => return Err(format!("the position '{position}' is not a number")),
                Some(..0.0) => {
                    return Err(
                        "a negative position marks a variant to leave out; PLINK's --make-bed removes it".into()
                    );
                }
                Some(position) => position,
            },
            effect_allele: allele(first),
            other_allele: allele(second),
        })
    })?;
    let mut bytes = std::fs::read(path).map_err(|error| Error::input(path, format!("cannot be read: {error}")))?;
    if !bytes.starts_with(&MAGIC) {
        let fault =
            if bytes.starts_with(&MAGIC[..2]) { "it is in sample-major order" } else { "it lacks PLINK's mark" };
        return Err(Error::input(path, fault).remedy("write it again with PLINK's --make-bed"));
    }
    let expected = MAGIC.len() + markers.len() * samples.len().div_ceil(4);
    if bytes.len() != expected {
        let (found, markers, samples) = (bytes.len(), markers.len(), samples.len());
        let message = format!(
            "it has {found} bytes, but the {markers} markers of its .bim and the {samples} samples of its .fam \
             need {expected}; use the three files that PLINK wrote together"
        );
        return Err(Error::input(path, message));
    }
    bytes.drain(..MAGIC.len());
    for byte in &mut bytes {
        let (low, high) = (*byte & LOW_BITS, *byte >> 1 & LOW_BITS);
        *byte = (high ^ LOW_BITS) << 1 | (high ^ low);
    }
    let calls = Calls::from_packed(samples.len(), bytes);
    Genotypes::new(path, samples, markers, calls)
}

/// The within-family ids or, if those repeat, family and id joined by an underscore as PLINK exports them.
fn read_samples(fam: &Path) -> Result<Vec<String>> {
    let ids = read_lines(fam, |[family, id, ..]| Ok((family.to_owned(), id.to_owned())))?;
    if ids.iter().map(|(_, id)| id).collect::<HashSet<_>>().len() == ids.len() {
        return Ok(ids.into_iter().map(|(_, id)| id).collect());
    }
    tracing::info!("ids repeat in {}, so its samples are named FAMILY_ID", fam.display());
    Ok(ids.iter().map(|(family, id)| format!("{family}_{id}")).collect())
}

/// Parses a file of six fields to a line. Other programs add more phenotypes to a .fam, which are skipped.
fn read_lines<T>(path: &Path, parse: impl Fn([&str; 6]) -> std::result::Result<T, String>) -> Result<Vec<T>> {
    let mut parsed = Vec::new();
    for (index, line) in text::open(path)?.lines().enumerate() {
        let at_line = |message: String| Error::input(path, format!("line {}: {message}", index + 1));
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
        let genotypes = read(&path).unwrap();
        let mut codes = [0; 6];
        genotypes.calls.unpack(0, 0, &mut codes);
        assert_eq!((codes, genotypes.samples[3].as_str()), ([2, 0, 3, 0, 0, 0], "2_1"));
        bunhill_tables::commit(write(&copy, &genotypes.samples, &genotypes.markers, &genotypes.calls).unwrap())
            .unwrap();
        assert_eq!(std::fs::read(copy).unwrap(), BED);

        std::fs::write(&path, &BED[..8]).unwrap();
        assert!(read(&path).unwrap_err().to_string().contains("need 9"));
    }
}
