//! Genotypes in the matrix layout: a row for each marker, and a column of copies for each sample.

use std::path::Path;

use bunhill_tables::{Error, Frame, Matrix, Result};
use rayon::prelude::*;

use super::{Calls, GenotypeOptions, Genotypes, Marker, allele};
use crate::text;

const CHROMOSOME: &[&str] = &["chromosome", "chrom", "chr"];
const POSITION: &[&str] = &["position", "pos", "bp", "cm", "(c)m"];
const EFFECT_ALLELE: &[&str] = &["effect_allele", "counted", "allele1", "a1", "alt"];
const OTHER_ALLELE: &[&str] = &["other_allele", "allele2", "a2", "ref", "alt"];
/// Markers turned from columns into rows at once.
const STRIP: usize = 16;

fn is_one_of(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| name.trim_start_matches('#').eq_ignore_ascii_case(known))
}

pub(super) fn read(path: &Path, options: &GenotypeOptions) -> Result<Genotypes> {
    let whole = crate::open_matrix(path, &options.matrix)?;
    // A map is numbers too, so it can pass for samples.
    let (map, samples): (Vec<usize>, Vec<usize>) = (0..whole.samples().len())
        .partition(|&column| [CHROMOSOME, POSITION].iter().any(|names| is_one_of(&whole.samples()[column], names)));
    if samples.is_empty() {
        return Err(
            Error::input(path, "it has no columns of genotypes").remedy("code them as 0, 1 or 2 copies of an allele")
        );
    }
    let mut annotations = whole.features().clone();
    for column in map {
        annotations.put_numbers(&whole.samples()[column], whole.column(column)?);
    }
    let markers = take_markers(path, &mut annotations)?;
    let matrix = whole.with_samples(&samples);
    drop(whole);
    let (calls, centred) = match read_calls(&matrix, &markers, options.ploidy, options.centred) {
        Err(Refusal::OtherCoding(_)) => {
            (read_calls(&matrix, &markers, options.ploidy, !options.centred), !options.centred)
        }
        calls => (calls, options.centred),
    };
    let calls = calls.map_err(|(Refusal::OtherCoding(error) | Refusal::Other(error))| error)?;
    if centred {
        tracing::info!("{} is coded -1, 0, 1, which is read as 0, 1, 2 copies", path.display());
    }
    let genotypes = Genotypes::new(path, matrix.samples().to_vec(), markers, calls)?;
    Ok(Genotypes { annotations, centred, metadata: matrix.metadata, ..genotypes })
}

/// Moves the ids, the map and the alleles out of the annotations.
fn take_markers(path: &Path, annotations: &mut Frame) -> Result<Vec<Marker>> {
    let mut take = |names: &[&str]| -> Result<Vec<Option<String>>> {
        let known = annotations.names();
        let found = names.iter().find_map(|&name| known.iter().find(|known| is_one_of(known, &[name])));
        let Some(name) = found.map(|name| name.to_string()) else { return Ok(Vec::new()) };
        let cells = annotations.text(&name)?.iter().map(|cell| cell.map(String::from)).collect();
        annotations.remove(&name);
        Ok(cells)
    };
    let [ids, chromosomes, positions, counted, others] =
        [&["feature"], CHROMOSOME, POSITION, EFFECT_ALLELE, OTHER_ALLELE].map(&mut take);
    let (ids, chromosomes, positions, counted, others) = (ids?, chromosomes?, positions?, counted?, others?);
    let marker = |(row, id): (usize, Option<String>)| {
        let cell = |column: &[Option<String>]| column.get(row)?.clone().filter(|cell| !text::is_missing(cell));
        let (id, position) = (id.unwrap_or_default(), cell(&positions).unwrap_or_default());
        let refusal = || {
            Error::input(path, format!("marker '{id}': the position '{position}' is not a number"))
                .remedy("write plain digits")
        };
        Ok(Marker {
            position: text::number(&position).ok_or_else(refusal)?,
            chromosome: cell(&chromosomes),
            effect_allele: cell(&counted).as_deref().and_then(allele),
            other_allele: cell(&others).as_deref().and_then(allele),
            id,
        })
    };
    ids.into_iter().enumerate().map(marker).collect()
}

enum Refusal {
    /// The value would fit the other of the codings 0, 1, 2 and -1, 0, 1.
    OtherCoding(Error),
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

fn read_calls(matrix: &Matrix, markers: &[Marker], ploidy: u8, centred: bool) -> std::result::Result<Calls, Refusal> {
    let samples = matrix.samples();
    let (mut calls, shift) = (Calls::new(samples.len(), ploidy), f32::from(u8::from(centred)));
    let is_wrong = |copies: f32| (copies < 0.0) | (copies > f32::from(ploidy));
    matrix.for_each_block(|block| {
        let read_strip = |strip: usize| {
            let rows = strip * STRIP..block.rows.min((strip + 1) * STRIP);
            let mut copies = vec![0.0; rows.len() * samples.len()];
            for sample in 0..samples.len() {
                for (row, &value) in block.column(sample)[rows.clone()].iter().enumerate() {
                    copies[row * samples.len() + sample] = value as f32 + shift;
                }
            }
            let mut calls = Calls::new(samples.len(), ploidy);
            for (row, copies) in rows.zip(copies.chunks(samples.len())) {
                if copies.iter().fold(false, |found, &copies| found | is_wrong(copies)) {
                    return Err((row, copies.iter().position(|&copies| is_wrong(copies)).unwrap_or_default()));
                }
                calls.push(copies);
            }
            Ok(calls)
        };
        for strip in (0..block.rows.div_ceil(STRIP)).into_par_iter().map(read_strip).collect::<Vec<_>>() {
            calls.append(strip.map_err(|(row, sample)| {
                let value = block.column(sample)[row];
                let (marker, sample) = (&markers[block.start + row].id, &samples[sample]);
                let coding =
                    if centred { "-1 to 1, as negative values imply".into() } else { format!("0 to {ploidy}") };
                let message = format!(
                    "marker '{marker}', sample '{sample}': {value} is not a genotype from {coding}; write a missing \
                     call as NA, keep one row for each marker and one column for each sample, and for polyploids \
                     give --ploidy"
                );
                let error = Error::input(matrix.path(), message);
                if (-1.0..=2.0).contains(&value) && ploidy == 2 { Refusal::OtherCoding(error) } else { error.into() }
            })?);
        }
        Ok::<_, Refusal>(())
    })?;
    Ok(calls)
}
