//! The Variant Call Format, versions 4.x (<https://samtools.github.io/hts-specs/>).

mod record;

use std::io::BufRead;
use std::path::Path;

use bunhill_tables::{Error, Result};
use rayon::prelude::*;

use super::{Calls, GenotypeOptions, Genotypes, Store, at_line};

/// How a VCF starts, with a space for each tab.
pub(super) const STARTS: [&str; 2] = ["##fileformat=VCF", "#CHROM POS ID REF ALT QUAL"];
/// The columns before the first sample.
const FIXED: usize = 9;
/// About this many bytes of records are parsed at once.
const BATCH_BYTES: usize = 1 << 22;

pub(super) fn read<S: Store>(
    path: &Path,
    mut source: impl BufRead + Send,
    options: &GenotypeOptions,
) -> Result<Genotypes<S>> {
    let mut number = 0;
    let mut next_line = || loop {
        let mut line = Vec::new();
        number += 1;
        let read = source.read_until(b'\n', &mut line);
        if read.map_err(|error| {
            at_line(path, number, format!("cannot be read: {error}")).remedy("is the file complete?")
        })? == 0
        {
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
    let (mut markers, mut store) = (Vec::new(), S::empty(samples.len(), options.ploidy)?);
    let mut batch = next_batch()?;
    while !batch.is_empty() {
        let parse = |(number, line): &(usize, Vec<u8>)| {
            record::parse(line, &samples, options).map_err(|problem| at_line(path, *number, problem))
        };
        let (next, records) = rayon::join(&mut next_batch, || batch.par_iter().map(parse).collect::<Vec<_>>());
        let mut calls = Calls::new(samples.len(), options.ploidy);
        for record in records {
            let (sites, copies) = record?;
            markers.extend(sites);
            calls.append(copies);
        }
        store.add(calls)?;
        batch = next?;
    }
    Genotypes::new(path, samples, markers, store)
}
