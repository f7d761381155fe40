//! A table with a row for each sample, turned so that it has a column for each.

use std::collections::HashSet;

use bunhill_tables::{ColumnStore, Error, Frame, Matrix, Result, limits};
use rayon::prelude::*;

use super::names::sample_key;
use super::options::ReadOptions;
use super::source::{Loaded, Source};
use crate::text;

/// Turns the table if the user says so, or if the sheet's ids name its rows and none of its columns.
pub(super) fn if_in_rows(source: Source, options: &ReadOptions) -> Result<Source> {
    let sheet = options.sheet.as_ref();
    let ids = sheet.map(|sheet| sheet.text("sample")).transpose()?;
    let ids: HashSet<String> = ids.iter().flatten().flatten().map(sample_key).collect();
    if !options.transpose && (ids.is_empty() || source.samples.iter().any(|name| ids.contains(&sample_key(name)))) {
        return Ok(source);
    }
    let (mut format, mut loaded) = (source.format, source.load()?);
    if options.transpose || name_rows(&ids, &loaded.matrix) {
        tracing::info!("{}: its rows are the samples, so it is read transposed", loaded.matrix.path().display());
        format = "table with samples in rows";
        loaded = Loaded { left_out: loaded.left_out, ..transposed(&loaded.matrix, sheet)? };
    }
    Ok(Source::of_loaded(loaded).named(format))
}

fn name_rows(ids: &HashSet<String>, matrix: &Matrix) -> bool {
    let named = matrix.ids().take(limits::COLUMNS).filter(|id| ids.contains(&sample_key(id))).count();
    // Features are often numbered too, so numbers must also account for most of the rows.
    let are_numbers = ids.iter().all(|id| text::number(id).is_some());
    2 * named > ids.len() && (!are_numbers || 2 * named > matrix.rows())
}

/// The annotations become a sheet. A column that `sheet` also has, such as an age, is no feature.
fn transposed(matrix: &Matrix, sheet: Option<&Frame>) -> Result<Loaded> {
    let path = matrix.path();
    if matrix.rows() > limits::COLUMNS {
        return Err(Error::input(path, format!("its rows would be over {} samples, the limit", limits::COLUMNS)));
    }
    let (samples, mut seen): (Vec<String>, _) = (matrix.ids().map(String::from).collect(), HashSet::new());
    if let Some(id) = samples.iter().find(|&id| !seen.insert(id)) {
        return Err(Error::input(path, format!("two rows are of the sample '{id}'")).remedy("give each its own name"));
    }
    let described: HashSet<&str> = sheet.iter().flat_map(|sheet| sheet.names()).collect();
    let (covariates, kept): (Vec<usize>, Vec<usize>) =
        (0..matrix.samples().len()).partition(|&column| described.contains(matrix.samples()[column].as_str()));
    if kept.is_empty() {
        return Err(Error::input(path, "all its columns of numbers are columns of the sheet").remedy("give the matrix"));
    }
    for &column in &covariates {
        tracing::info!(
            "{}: '{}' is a column of the sheet, and so no feature",
            path.display(),
            matrix.samples()[column]
        );
    }
    let (store, mut features) = (ColumnStore::new(kept.len(), samples.len())?, Frame::from_file(path));
    features.put_text("feature", kept.iter().map(|&column| &matrix.samples()[column]));
    matrix.with_samples(&kept).stream_blocks(|block| {
        let put = |row| store.put(block.start + row, &block.row(row).collect::<Vec<_>>());
        (0..block.rows).into_par_iter().try_for_each(put)
    })?;
    let mut own_sheet = Frame::from_file(path);
    own_sheet.put_text("sample", &samples);
    for (name, cells) in matrix.features().columns().iter().skip(1).filter(|(name, _)| name != "sample") {
        own_sheet.put(name, cells.clone());
    }
    let matrix = Matrix::from_blocks(path, matrix.metadata.clone(), features, samples, store.into())?;
    Ok(Loaded { sheet: Some(own_sheet), ..matrix.into() })
}
