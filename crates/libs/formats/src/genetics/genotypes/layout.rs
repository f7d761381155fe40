//! Genotypes as a table of numbers: a row for each marker or, as rrBLUP and BGLR have it, for each sample.

use std::path::Path;

use bunhill_contracts::columns::FEATURE;
use bunhill_tables::{Error, Frame, Matrix, Result};
use rayon::prelude::*;

use super::columns::{self, CHROMOSOME, EFFECT_ALLELE, OTHER_ALLELE, POSITION, is_one_of};
use super::{Calls, GenotypeOptions, Genotypes, Marker, Store, allele};
use crate::text;

/// Markers turned from columns into rows at once.
const STRIP: usize = 16;

pub(super) fn read<S: Store>(path: &Path, options: &GenotypeOptions) -> Result<Genotypes<S>> {
    let whole = crate::open_matrix(path, &options.matrix)?;
    let rows: Vec<&str> = whole.ids().collect();
    if options.expected.has_samples_in_rows(&rows, whole.samples()) {
        tracing::info!("{} has a row for each sample", path.display());
        let (calls, centred) = read_either_coding(&whole, ["sample", "marker"], options)?;
        let markers = whole.samples().iter().map(|id| Marker::named(id)).collect();
        let genotypes = Genotypes::of_rows(path, rows.into_iter().map(String::from).collect(), markers, &calls)?;
        return Ok(Genotypes { centred, ..genotypes });
    }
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
    let (calls, centred) = read_either_coding(&matrix, ["marker", "sample"], options)?;
    let genotypes = Genotypes::new(path, matrix.samples().to_vec(), markers, calls)?;
    Ok(Genotypes { annotations, centred, metadata: matrix.metadata, ..genotypes })
}

/// Moves the ids, the map and the alleles out of the annotations.
fn take_markers(path: &Path, annotations: &mut Frame) -> Result<Vec<Marker>> {
    let mut take = |names: &[&str]| -> Result<Vec<Option<String>>> {
        let known = annotations.names();
        let Some(name) = columns::find(&known, names).map(|place| known[place].to_owned()) else {
            return Ok(Vec::new());
        };
        let cells = annotations.text(&name)?.iter().map(|cell| cell.map(String::from)).collect();
        annotations.remove(&name);
        Ok(cells)
    };
    let [ids, chromosomes, positions, counted, others] =
        [&[FEATURE], CHROMOSOME, POSITION, EFFECT_ALLELE, OTHER_ALLELE].map(&mut take);
    let columns = [ids?, chromosomes?, positions?, counted?, others?];
    let marker = |row: usize| {
        let [id, chromosome, position, counted, other] =
            columns.each_ref().map(|column| column.get(row).and_then(Option::as_deref).unwrap_or_default());
        let site = Marker::placed(id, chromosome, position);
        let site = site.map_err(|problem| Error::input(path, problem).remedy("write plain digits"))?;
        let [effect_allele, other_allele] =
            [counted, other].map(|cell| allele(cell).filter(|_| !text::is_missing(cell)));
        Ok(Marker { effect_allele, other_allele, ..site })
    };
    (0..columns[0].len()).map(marker).collect()
}

/// The calls, and whether they were coded -1, 0, 1. `roles` says what a row and a column are.
fn read_either_coding<S: Store>(matrix: &Matrix, roles: [&str; 2], options: &GenotypeOptions) -> Result<(S, bool)> {
    let read = |centred| read_calls(matrix, roles, options.ploidy, centred).map(|calls| (calls, centred));
    let found = match read(options.centred) {
        Err(Refusal::OtherCoding(_)) => read(!options.centred),
        found => found,
    };
    let (calls, centred) = found.map_err(|(Refusal::OtherCoding(error) | Refusal::Other(error))| error)?;
    if centred {
        tracing::info!("{} is coded -1, 0, 1, which is read as 0, 1, 2 copies", matrix.path().display());
    }
    Ok((calls, centred))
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

fn read_calls<S: Store>(
    matrix: &Matrix,
    [row_role, column_role]: [&str; 2],
    ploidy: u8,
    centred: bool,
) -> std::result::Result<S, Refusal> {
    let samples = matrix.samples();
    let (mut store, shift) = (S::empty(samples.len(), ploidy)?, f32::from(u8::from(centred)));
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
            let calls = strip.map_err(|(row, sample)| {
                let value = block.column(sample)[row];
                let (row, column) = (matrix.ids().nth(block.start + row).unwrap_or_default(), &samples[sample]);
                let coding =
                    if centred { "-1 to 1, as negative values imply".into() } else { format!("0 to {ploidy}") };
                let problem =
                    format!("{row_role} '{row}', {column_role} '{column}': {value} is not a genotype from {coding}");
                let error = Error::input(matrix.path(), problem).remedy(
                    "write a missing call as NA, keep other numbers out of the table, and for polyploids give --ploidy",
                );
                if (-1.0..=2.0).contains(&value) && ploidy == 2 { Refusal::OtherCoding(error) } else { error.into() }
            })?;
            store.add(calls)?;
        }
        Ok::<_, Refusal>(())
    })?;
    Ok(store)
}
