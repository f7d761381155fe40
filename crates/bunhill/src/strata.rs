//! The two ends of a run with `by`: `select` takes one stratum's samples, and `gather` joins the strata's tables.

mod gather;
mod select;

use std::collections::BTreeMap;

use bunhill_design::Sheet;
use bunhill_stage::Result;
pub(crate) use gather::Gather;
pub(crate) use select::Select;

/// Each level of a column, in alphabetical order, with its rows. Every sample must have one.
pub(crate) fn levels(sheet: &Sheet, column: &str) -> Result<Vec<(String, Vec<usize>)>> {
    let mut levels: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (row, level) in sheet.complete(column)?.into_iter().enumerate() {
        levels.entry(level.to_owned()).or_default().push(row);
    }
    Ok(levels.into_iter().collect())
}
