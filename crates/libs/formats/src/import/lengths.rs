//! Joins a table of effective lengths to a matrix of counts.

use std::collections::HashMap;

use bunhill_tables::{ColumnStore, Error, Matrix, Result};
use rayon::prelude::*;

use super::names::sample_key;

const WAY_OUT: &str = "give the lengths of these counts with --lengths, or do without by --no-lengths";

/// `counts` with a layer taken from `lengths`, which may have further rows and samples, in any order.
pub(super) fn attach(counts: Matrix, lengths: &Matrix) -> Result<Matrix> {
    let lacks =
        |what: &str, name: &str| Error::input(lengths.path(), format!("it has no {what} '{name}'")).remedy(WAY_OUT);
    let exact: HashMap<&str, usize> = lengths.samples().iter().map(String::as_str).zip(0..).collect();
    let respelled = |name: &str| {
        let mut alike = (0..exact.len()).filter(|&column| sample_key(&lengths.samples()[column]) == sample_key(name));
        alike.next().filter(|_| alike.next().is_none())
    };
    let column_of = |name: &String| {
        exact.get(name.as_str()).copied().or_else(|| respelled(name)).ok_or_else(|| lacks("sample", name))
    };
    let columns = counts.samples().iter().map(column_of).collect::<Result<Vec<_>>>()?;
    let rows: Vec<usize> = if counts.ids().eq(lengths.ids()) {
        (0..counts.rows()).collect()
    } else {
        let known: HashMap<&str, usize> = lengths.ids().zip(0..).collect();
        counts.ids().map(|id| known.get(id).copied().ok_or_else(|| lacks("feature", id))).collect::<Result<_>>()?
    };

    let store = ColumnStore::new(rows.len(), columns.len())?;
    columns.par_iter().enumerate().try_for_each(|(sample, &column)| {
        let values = lengths.column(column)?;
        if let Some(value) = values.iter().find(|&&value| value < 0.0) {
            let problem = format!("sample '{}' has the length {value}", lengths.samples()[column]);
            return Err(Error::input(lengths.path(), problem).remedy(WAY_OUT));
        }
        store.put(sample, &rows.iter().map(|&row| values[row]).collect::<Vec<_>>())
    })?;
    let (features, samples) = (counts.features().clone(), counts.samples().to_vec());
    let layer = Matrix::from_blocks(lengths.path(), lengths.metadata.clone(), features, samples, store.into())?;
    Ok(counts.with_lengths(Some(layer)))
}
