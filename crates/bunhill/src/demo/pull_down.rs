//! A simulated pull-down, from a search engine's report of precursors.

use std::path::Path;

use bunhill_contracts::columns;
use bunhill_stage::Result;
use bunhill_tables::{Frame, Table};

use super::{Example, simulate};
use crate::simulate::BAIT;

pub(super) const EXAMPLE: Example = Example {
    name: "pull-down",
    title: "Pull-down: 4 runs with the bait's antibody against 4 with IgG, from a DIA-NN report (simulated)",
    prepare: |folder, context| simulate(&["proteomics"], folder, context),
    explain,
};

fn explain(folder: &Path, calls: &Frame) -> Result<Vec<String>> {
    let truth = Table::open(&folder.join("truth.parquet"))?.read_all()?;
    let (proteins, effects) = (truth.text(columns::FEATURE)?, truth.numbers("effect")?);
    let bound: Vec<&str> =
        (0..truth.rows()).filter(|&row| effects[row] != 0.0).map(|row| proteins.value(row)).collect();
    let (ids, called) = (calls.text(columns::FEATURE)?, calls.flags(columns::CALLED)?);
    let called: Vec<usize> = (0..calls.rows()).filter(|&row| called[row]).collect();
    let found = called.iter().filter(|&&row| bound.contains(&ids.value(row))).count();
    let mut lines = vec![format!(
        "Of {} proteins, {} bind. The calls hold {found} of them, and {} others.",
        calls.rows(),
        bound.len(),
        called.len() - found
    )];
    let bounds = calls.numbers_or_missing(columns::ESTIMATE_BOUND)?;
    if let Some(&row) = called.iter().find(|&&row| ids.value(row) == BAIT && bounds[row].is_finite()) {
        let fold = bounds[row].exp2();
        lines.push(format!("The bait is absent from every control. It is called, as at least {fold:.0}-fold higher."));
    }
    Ok(lines)
}
