//! A simulated population of related lines, through `associate`.

use std::path::Path;

use bunhill_contracts::columns::{FEATURE, P_VALUE};
use bunhill_stage::{Context, Result};
use bunhill_tables::{Frame, Partial, Table, commit};

use super::{Example, simulate};

pub(super) const EXAMPLE: Example = Example {
    name: "association",
    title: "Association: finding the markers behind yield in a population of related lines (simulated)",
    prepare,
    explain,
};

fn prepare(folder: &Path, context: &Context) -> Result<()> {
    simulate(&["genotypes", "--markers=4000", "--qtl=5", "--unphenotyped=0"], folder, context)?;
    let config = include_bytes!("../../../../configs/associate.yaml");
    Ok(commit([Partial::write(&folder.join("config.yaml"), |file| file.write_all(config))?])?)
}

fn explain(folder: &Path, tests: &Frame) -> Result<Vec<String>> {
    let truth = Table::open(&folder.join("true_effects.parquet"))?.read_all()?;
    let (markers, effects) = (truth.text(FEATURE)?, truth.numbers("effect")?);
    let (tested, p_values) = (tests.text(FEATURE)?, tests.numbers(P_VALUE)?);
    let threshold = 0.05 / tests.rows() as f64;
    let mut lines = vec![format!("{} markers were tested, so the threshold is p < {threshold:.1e}.", tests.rows())];
    for (marker, effect) in markers.iter().flatten().zip(effects).filter(|(_, effect)| *effect != 0.0) {
        let found = match tested.iter().position(|name| name == Some(marker)).map(|row| p_values[row]) {
            Some(p_value) if p_value < threshold => format!("is found, with p = {p_value:.1e}"),
            Some(p_value) => format!("is missed, with p = {p_value:.1e}"),
            None => "is too rare to test".to_owned(),
        };
        lines.push(format!("{marker}, whose true effect is {effect:.2} per copy, {found}."));
    }
    Ok(lines)
}
