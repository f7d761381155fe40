//! The strongest features' values in every sample.

use bunhill_contracts::columns::FEATURE;
use bunhill_stage::Result;

use crate::calls::Calls;
use crate::charts::quantile;
use crate::comparison::{Comparison, values};
use crate::excerpt::mean_and_sd;
use crate::inputs::Inputs;
use crate::plot::{HeatMap, Shading};
use crate::samples::Samples;
use crate::section::Section;

/// The most features that it shows.
pub(super) const ROWS: usize = 30;
/// With fewer calls than this, features that are not called fill it.
const FEWEST_CALLS: usize = 10;

pub(super) fn draw(
    inputs: &Inputs,
    comparison: &Comparison<'_>,
    calls: &Calls,
    strongest: &[usize],
    section: &mut Section,
) -> Result<()> {
    let Some(matrix) = inputs.adjusted.as_ref().or(inputs.matrix.as_ref()) else { return Ok(()) };
    let called = strongest.iter().filter(|&&row| calls.called[row]).count();
    let mut rows = strongest[..if called < FEWEST_CALLS { strongest.len() } else { called }].to_vec();
    rows.sort_by_key(|&row| calls.directions[row] < 0);
    let samples = Samples::of(inputs, matrix.samples())?;
    let (order, features) =
        (samples.order(), rows.iter().copied().zip(comparison.texts(FEATURE, &rows)?).collect::<Vec<_>>());
    let standardise = |values: &Vec<f64>| {
        let (mean, sd) = mean_and_sd(values);
        order.iter().map(|&sample| (values[sample] - mean) / sd).collect::<Vec<_>>()
    };
    let scores: Vec<f64> = values(matrix, comparison.rows(), &features)?.iter().flat_map(standardise).collect();
    let (shown, sizes) = (samples.take(&order), scores.iter().map(|score| score.abs()).collect::<Vec<_>>());
    let map = HeatMap {
        rows: ("", &comparison.labels(&rows)?),
        columns: ("Sample", &shown.names),
        values: &scores,
        unit: "SDs from the feature's mean",
        shading: Shading::Around(((2.0 * quantile(&sizes, 0.98)).ceil() / 2.0).clamp(1.0, 3.0)),
        strips: &shown.factors().cloned().collect::<Vec<_>>(),
        is_wide: order.len() > 24,
    };
    let which = match called {
        0 => "features with the most evidence (none called)".to_owned(),
        _ if called < rows.len() => format!("features with the most evidence ({called} called)"),
        _ => "strongest calls".to_owned(),
    };
    let averaged = if order.len() > HeatMap::MOST_CELLS { " Neighbouring samples are averaged." } else { "" };
    let adjusted = if inputs.adjusted.is_some() { ", after adjusting for batch" } else { "" };
    let caption = format!(
        "The {} {which}{adjusted}. They were chosen because they differ, so the pattern is no further evidence. \
         Look for a difference that rests on one sample. Grey is missing.{averaged}",
        rows.len()
    );
    section.figure("The top features", caption, map.draw());
    Ok(())
}
