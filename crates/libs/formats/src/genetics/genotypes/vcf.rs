//! The Variant Call Format, versions 4.x (<https://samtools.github.io/hts-specs/>).
//!
//! Each ALT allele of a record is one marker, whose copies are counted. A call with any missing
//! allele is missing. A call of fewer alleles than the ploidy, such as a male's X, is scaled up to it.
//! GATK writes a sample without reads as 0/0 with DP 0, which is missing too.

use std::io::BufRead;
use std::path::Path;

use bunhill_tables::{Error, Result};
use rayon::prelude::*;

use super::{Calls, GenotypeOptions, Genotypes, Marker, allele};
use crate::text;

/// The columns before the first sample.
const FIXED: usize = 9;
/// About this many bytes of records are parsed at once.
const BATCH_BYTES: usize = 1 << 22;

type Parsed<T> = std::result::Result<T, String>;

pub(super) fn read(path: &Path, options: &GenotypeOptions) -> Result<Genotypes> {
    let at_line = |number: usize, message: &str| Error::input(path, format!("line {number}: {message}"));
    let (mut source, mut number) = (text::open(path)?, 0);
    let mut next_line = || loop {
        let mut line = Vec::new();
        number += 1;
        let read = source.read_until(b'\n', &mut line);
        if read.map_err(|error| at_line(number, &format!("cannot be read: {error}; is the file complete?")))? == 0 {
            return Ok::<_, Error>(None);
        }
        line.truncate(line.trim_ascii_end().len());
        if !line.is_empty() && !line.starts_with(b"##") {
            return Ok(Some((number, line)));
        }
    };
    let header = next_line()?.map(|(_, line)| String::from_utf8_lossy(&line).into_owned()).unwrap_or_default();
    if !header.starts_with("#CHROM\t") {
        return Err(Error::input(path, "its first line after the ## lines must be #CHROM, POS, ID, ... between tabs"));
    }
    let samples: Vec<String> = header.split('\t').skip(FIXED).map(String::from).collect();
    if samples.is_empty() {
        return Err(Error::input(path, "it lists sites but no samples").remedy("use a VCF with genotypes"));
    }
    let mut next_batch = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(line) = next_line()?
        {
            bytes += line.1.len();
            batch.push(line);
        }
        Ok::<_, Error>(batch)
    };
    let (mut markers, mut calls) = (Vec::new(), Calls::new(samples.len(), options.ploidy));
    let mut batch = next_batch()?;
    while !batch.is_empty() {
        let parse = |(number, line): &(usize, Vec<u8>)| {
            parse_record(line, &samples, options).map_err(|message| at_line(*number, &message))
        };
        let (next, records) = rayon::join(&mut next_batch, || batch.par_iter().map(parse).collect::<Vec<_>>());
        for record in records {
            for (marker, copies) in record? {
                calls.push(&copies);
                markers.push(marker);
            }
        }
        batch = next?;
    }
    Genotypes::new(path, samples, markers, calls)
}

fn parse_record(line: &[u8], samples: &[String], options: &GenotypeOptions) -> Parsed<Vec<(Marker, Vec<f32>)>> {
    let columns = memchr::memchr_iter(b'\t', line).count() + 1;
    if columns != FIXED + samples.len() {
        return Err(format!("there are {columns} columns, and the header has {}", FIXED + samples.len()));
    }
    let mut cells = line.split(|&byte| byte == b'\t');
    let [chromosome, position, id, reference, alternates, _, _, _, format] =
        std::array::from_fn::<_, FIXED, _>(|_| String::from_utf8_lossy(cells.next().unwrap_or_default()));
    let place_of = |key: &str| format.split(':').position(|known| known == key);
    let (place, is_dosage) = match (place_of("GT"), place_of("DS")) {
        (Some(place), dosage) if dosage.is_none() || !options.dosages => (place, false),
        (_, Some(place)) => (place, true),
        _ => return Err(format!("FORMAT is '{format}', which has neither GT nor DS")),
    };
    // An imputed call needs no reads.
    let depth = place_of("DP").filter(|_| place_of("DS").or(place_of("GP")).is_none());
    let is_no_call = |cell: &[u8], call: &[u8]| {
        depth.is_some_and(|depth| {
            call.iter().all(|byte| b"0/".contains(byte)) && cell.split(|&byte| byte == b':').nth(depth) == Some(b"0")
        })
    };
    let site = Marker {
        id: if id == "." { format!("{chromosome}:{position}") } else { id.into_owned() },
        chromosome: Some(chromosome.into_owned()),
        position: text::number(&position).ok_or_else(|| format!("POS '{position}' is not a number"))?,
        effect_allele: None,
        other_allele: allele(&reference),
    };
    let count = alternates.split(',').count();
    let read_marker = |(alternate, name): (usize, &str)| {
        let mut copies = Vec::with_capacity(samples.len());
        for (cell, sample) in cells.clone().zip(samples) {
            // Trailing fields may be left off.
            let field = cell.split(|&byte| byte == b':').nth(place).unwrap_or(b".");
            let value = match field {
                _ if is_no_call(cell, field) => Ok(f32::NAN),
                &[first @ b'0'..=b'1', b'/' | b'|', second @ b'0'..=b'1'] if count == 1 && options.ploidy == 2 => {
                    Ok(f32::from((first & 1) + (second & 1)))
                }
                _ if is_dosage => dosage(field, alternate, options.ploidy),
                _ => genotype(field, alternate + 1, count, options.ploidy),
            };
            copies.push(value.map_err(|why| format!("sample '{sample}' has '{}', {why}", field.escape_ascii()))?);
        }
        Ok((Marker { effect_allele: allele(name), ..site.clone() }, copies))
    };
    alternates.split(',').enumerate().map(read_marker).collect()
}

/// The copies of allele number `counted` in a GT field, where the highest number is `alternates`.
fn genotype(field: &[u8], counted: usize, alternates: usize, ploidy: u8) -> Parsed<f32> {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'|');
    // Since version 4.4 the first allele may have a separator too.
    let field = if field.first().is_some_and(is_separator) { &field[1..] } else { field };
    let (mut alleles, mut copies) = (0_usize, 0.0);
    for part in field.split(is_separator) {
        alleles += 1;
        copies += match std::str::from_utf8(part).ok().and_then(|part| part.parse::<usize>().ok()) {
            None if part == b"." => f32::NAN,
            None => return Err("which is not a genotype such as 0/1".into()),
            Some(number) if number > alternates => return Err(format!("but ALT has no allele {number}")),
            Some(number) => f32::from(u8::from(number == counted)),
        };
    }
    if alleles > usize::from(ploidy) {
        return Err(format!("which has {alleles} alleles; give --ploidy {alleles}"));
    }
    Ok(copies * f32::from(ploidy) / alleles as f32)
}

/// The value for one ALT allele in a DS field.
fn dosage(field: &[u8], alternate: usize, ploidy: u8) -> Parsed<f32> {
    let part = if field == b"." { field } else { field.split(|&byte| byte == b',').nth(alternate).unwrap_or_default() };
    match fast_float2::parse::<f32, _>(part) {
        // Rounded probabilities can add up to a little more than the ploidy.
        Ok(value) if (0.0..=f32::from(ploidy) + 0.02).contains(&value) => Ok(value.min(f32::from(ploidy))),
        _ if part == b"." => Ok(f32::NAN),
        _ => Err(format!("which is not a dosage from 0 to {ploidy} for each ALT allele; for polyploids give --ploidy")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copies(tail: &str, dosages: bool) -> Parsed<String> {
        let options = GenotypeOptions { ploidy: 2, dosages, centred: false, matrix: Default::default() };
        let line = format!("20 1110696 . A {tail}").replace(' ', "\t");
        let markers = parse_record(line.as_bytes(), &["a", "b", "c"].map(String::from), &options)?;
        Ok(markers.iter().map(|(_, copies)| format!("{copies:?}")).collect())
    }

    #[test]
    fn reads_every_kind_of_call() {
        assert_eq!(copies("G,T 67 PASS . GT:DP 1|2:6 2/2 0/1:.", false).unwrap(), "[1.0, 0.0, 1.0][1.0, 2.0, 0.0]");
        assert_eq!(copies("G . . . GT 1 ./1 |0|1", false).unwrap(), "[2.0, NaN, 1.0]");
        assert_eq!(copies("G . . . GT:DS 0/1:0.9 1/1 0/0:.", true).unwrap(), "[0.9, NaN, NaN]");
        assert_eq!(copies("G . . . GT:DP 0/0:0 0/0:10 0|0:0", false).unwrap(), "[NaN, 0.0, 0.0]");
        assert_eq!(copies("G . . . GT:DP:DS 0/0:0:0 0/1:0:1 0/0", false).unwrap(), "[0.0, 1.0, 0.0]");
        assert_eq!(copies("G . . . DS 0.5 2 0", false).unwrap(), "[0.5, 2.0, 0.0]");
    }

    #[test]
    fn names_what_is_wrong() {
        for (tail, reason) in [
            ("G . . . GT 0/0 0/2 0/0", "sample 'b' has '0/2', but ALT has no allele 2"),
            ("G . . . GT 0/0 A/G 0/0", "not a genotype"),
            ("G . . . GT 0/0/1/1 0/0 0/0", "--ploidy 4"),
            ("G . . . GT 0/0 0/0", "11 columns"),
            ("G . . . DS 0 -9 1", "not a dosage"),
            ("G . . . PL 0 0 0", "neither GT nor DS"),
        ] {
            assert!(copies(tail, false).unwrap_err().contains(reason), "{tail}");
        }
    }
}
