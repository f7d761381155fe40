//! The order of the rows that are written.

use bunhill_contracts::columns::{CALLED, P_VALUE};
use bunhill_stage::Result;
use bunhill_stats::summary::sort_key;
use bunhill_tables::{Array, Frame};
use rayon::prelude::*;

use super::view::View;

/// A column to sort by.
#[derive(Clone, Debug)]
pub(super) struct Sort {
    pub(super) column: String,
    is_descending: bool,
}

impl Sort {
    /// `COL`, or `-COL` for decreasing values.
    pub(super) fn parse(text: &str) -> Self {
        Self { column: text.strip_prefix('-').unwrap_or(text).to_owned(), is_descending: text.starts_with('-') }
    }

    /// Sorts rows stably, with missing values last.
    pub(super) fn apply(&self, view: &View, rows: &mut Vec<usize>) -> Result<()> {
        let column = self.column.as_str();
        let frame = match view.stores(column) {
            true => view.table.take(&[column], rows)?,
            false => {
                Frame::concat(&view.batches(rows).map(|rows| view.take(&[column], rows)).collect::<Result<Vec<_>>>()?)?
            }
        };
        let mut places: Vec<usize> = (0..rows.len()).collect();
        if frame.column(column)?.data_type().is_numeric() {
            let key = |value: f64| match value {
                _ if value.is_nan() => u64::MAX,
                _ => sort_key(if self.is_descending { -value } else { value }),
            };
            let keys: Vec<u64> = frame.numbers(column)?.into_iter().map(key).collect();
            places.par_sort_by_key(|&place| keys[place]);
        } else {
            let cells = frame.text(column)?;
            let letters = |place: usize| cells.value(place).bytes().map(|byte| byte.to_ascii_lowercase());
            places.par_sort_by(|&a, &b| {
                let by_text = if self.is_descending { letters(b).cmp(letters(a)) } else { letters(a).cmp(letters(b)) };
                cells.is_null(a).cmp(&cells.is_null(b)).then(by_text)
            });
        }
        *rows = places.into_iter().map(|place| rows[place]).collect();
        Ok(())
    }
}

/// Puts calls first, and the smallest p-values first within them and after them. Returns whether the table has either.
pub(super) fn strongest_first(view: &View, rows: &mut Vec<usize>) -> Result<bool> {
    if view.stores(P_VALUE) {
        Sort::parse(P_VALUE).apply(view, rows)?;
    }
    if view.stores(CALLED) {
        let called = view.table.take(&[CALLED], rows)?.flags(CALLED)?;
        let those = |wanted: bool| rows.iter().zip(&called).filter(move |&(_, &is)| is == wanted).map(|(&row, _)| row);
        *rows = those(true).chain(those(false)).collect();
    }
    Ok(view.stores(P_VALUE) || view.stores(CALLED))
}
