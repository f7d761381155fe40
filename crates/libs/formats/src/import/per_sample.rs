//! Joins a file for each sample into a matrix. Each thread reads whole files, so memory does not grow with them.

mod columns;
mod file;
mod strand;

use std::collections::HashSet;

use bunhill_tables::{ColumnStore, Error, Kind, Matrix, Metadata, Result};
pub(super) use columns::{Opened, Quantities, SampleFormat};
use file::Features;
use rayon::prelude::*;

use super::left_out::{TOTALS, Tally};
use super::options::ReadOptions;
use super::sample_files::SampleFile;
use super::source::{Loaded, Source};

/// Any program's table, whose values the user names, or which has only ids and values.
pub(super) const ANY_TABLE: (&str, &SampleFormat) = (
    "table of one sample",
    &SampleFormat {
        endings: &[],
        has_header: true,
        columns: |header| {
            let width = header.names.len();
            (width == 2 || header.options.value_column.is_some())
                .then(|| Quantities { scale: None, ..Quantities::of_counts(header, 0, width - 1) })
        },
    },
);

/// `first` is the first of `files`, already open.
pub(super) fn read(
    mut first: Opened,
    files: Vec<SampleFile>,
    format: (&'static str, &'static SampleFormat),
    options: &ReadOptions,
) -> Result<Source> {
    let allowed: &[&str] =
        if first.columns.values.len() > 1 { &["strandedness", "value-column"] } else { &["id-column", "value-column"] };
    options.allow_only(allowed, &files[0].path, format.0)?;
    first.columns.apply(&files[0].path, options)?;
    check_distinct(&files)?;
    let metadata = Metadata { scale: first.columns.scale, ..Metadata::new(Kind::Matrix) };
    let (samples, options) = (files.iter().map(|file| file.sample.clone()).collect(), options.clone());
    Ok(Source::deferred(metadata, samples, move || load(first, &files, format, &options)).named(format.0))
}

fn check_distinct(files: &[SampleFile]) -> Result<()> {
    let (mut samples, mut paths) = (HashSet::new(), HashSet::new());
    for SampleFile { sample, path } in files {
        let target = path.canonicalize().or_else(|error| if path.exists() { Ok(path.clone()) } else { Err(error) });
        if !paths.insert(target.map_err(|error| Error::input(path, format!("cannot be read: {error}")))?) {
            return Err(Error::input(path, "this file is given twice").remedy("give each sample its own"));
        }
        if !samples.insert(sample) {
            return Err(Error::input(path, format!("this file and an earlier one are both of the sample '{sample}'"))
                .remedy("give each its own name; `bunhill summarize --columns` then sums lanes"));
        }
    }
    Ok(())
}

fn load(first: Opened, files: &[SampleFile], format: (&str, &SampleFormat), options: &ReadOptions) -> Result<Loaded> {
    let (path, columns) = (&files[0].path, first.columns.clone());
    let (features, first_values) = Features::read(first, options)?;
    let stores =
        first_values.iter().map(|_| ColumnStore::new(features.rows(), files.len())).collect::<Result<Vec<_>>>()?;
    // Returns the sample's total in each column of values.
    let store = |sample: usize, layers: &[Vec<f64>]| -> Result<Vec<f64>> {
        stores.iter().zip(layers).try_for_each(|(store, values)| store.put(sample, values))?;
        let candidates = layers.iter().take(columns.values.len()).filter(|_| columns.values.len() > 1);
        Ok(candidates.map(|values| values.iter().sum()).collect())
    };
    let read_other = |layers: &mut Vec<Vec<f64>>, (sample, file): (usize, &SampleFile)| {
        let mut opened = Opened::of(&file.path, format, options)?;
        opened.columns.apply(&file.path, options)?;
        if opened.columns.numbers().len() != layers.len() {
            let problem = format!("its columns are not those of {}", path.display());
            return Err(Error::input(&file.path, problem).remedy("give files of one format"));
        }
        features.read_like(opened, options, layers)?;
        store(sample, layers)
    };
    // Collected before any error is taken, so that the message does not depend on the threads.
    let others: Vec<_> = files.par_iter().enumerate().skip(1).map_init(|| first_values.clone(), read_other).collect();
    let totals = std::iter::once(store(0, &first_values)).chain(others).collect::<Result<Vec<_>>>()?;

    let samples: Vec<String> = files.iter().map(|file| file.sample.clone()).collect();
    let as_matrix = |store: ColumnStore| {
        Matrix::from_blocks(path, Metadata::new(Kind::Matrix), features.frame.clone(), samples.clone(), store.into())
    };
    let mut layers = stores.into_iter().map(as_matrix).collect::<Result<Vec<_>>>()?;
    let abundances = columns.abundances.and_then(|_| layers.pop());
    let lengths = columns.lengths.and_then(|_| layers.pop());
    let chosen = if layers.len() > 1 { strand::choose(&totals, &samples, options.strandedness) } else { 0 };
    let matrix = layers.swap_remove(chosen).with_lengths(lengths).with_abundances(abundances);
    let mut left_out = Tally::default();
    left_out.add(TOTALS, features.summaries);
    Ok(Loaded { matrix, sheet: None, left_out: left_out.logged(path) })
}
