//! Matrices whose batches were removed before they were tested.
//!
//! A shift for each batch changes nothing in a model that has the batch, so that test is exact, whatever the shifts
//! were. After a rescaling, such as ComBat's, no test is.

use bunhill_contracts::AdjustmentMethod;
use bunhill_design::{Analysis, Factor, Role, Sheet};
use bunhill_stage::{Context, DesignFlags, Result, refuse};
use bunhill_stats::adjustment::too_alike;
use bunhill_stats::linalg::{Basis, view};
use bunhill_tables::{Block, Matrix};

use crate::options::Options;

/// More blocks than this would make the check cost more than the fit.
const MOST_BLOCKS: usize = 100;

/// The column of batches that the matrix records as removed, which must join the model.
pub(super) fn adjusted_batch<'a>(
    matrix: &'a Matrix,
    sheet: &Sheet,
    counts: bool,
    context: &Context,
) -> Result<Option<&'a str>> {
    let Some(adjustment) = &matrix.metadata.adjustment else { return Ok(None) };
    let batch = adjustment.batch.as_str();
    // Voom would take the shifted values for counts, and weigh them wrongly.
    if counts || adjustment.method == AdjustmentMethod::Combat || sheet.name(batch).is_err() {
        let more = ["--input", adjustment.unadjusted.as_deref().unwrap_or("UNADJUSTED"), "--batch", batch];
        let kept = [&DesignFlags::NAMES[..], &["samples", "scale", "test", "sets", "output"]].concat();
        let command = context.instead(if context.given("sets") { "enrich" } else { "contrast" }, &kept, &more);
        refuse!(
            at = matrix.path(),
            "it was adjusted for '{batch}', which hides the uncertainty of that adjustment and makes p-values too small",
            "test the matrix from before, with the batch in the model:\n  {command}"
        );
    }
    tracing::info!("the matrix was adjusted for '{batch}', so that joins the model, which keeps the tests exact");
    Ok(Some(batch))
}

/// Refuses values whose batches another program has removed, unless the test is exact all the same.
pub(crate) fn check_unadjusted(options: &Options, matrix: &Matrix, analysis: &Analysis, block: &Block) -> Result<()> {
    let blocks = analysis.block.as_ref().map_or(0, |block| block.levels.len());
    let is_known = options.allow_adjusted || matrix.metadata.adjustment.is_some();
    if is_known || analysis.pairs.is_some() || blocks > MOST_BLOCKS {
        return Ok(());
    }
    let formula = &analysis.design.formula;
    let in_formula = formula.columns().into_iter().find(|column| Role::of_name(column) == Some(Role::Batch));
    let named = options.batch.as_deref().or(in_formula).or(analysis.sheet.name("batch").ok());
    // Uneven batches that were removed no longer seem to matter, yet they still make tests too bold.
    let left_out = if named.is_none() { analysis.left_out(&options.ignored(&analysis.sheet))? } else { Vec::new() };
    let uneven = left_out.iter().find(|column| column.is_uneven() && column.grouping.role == Role::Batch);
    let Some(column) = named.or(uneven.map(|column| column.grouping.factor.name.as_str())) else { return Ok(()) };
    let Some(batch) = analysis.sheet.grouping(column, Role::Batch).map(|grouping| grouping.factor) else {
        return Ok(());
    };

    // The batches are judged against the rest of the design.
    let indicators: Vec<Vec<f64>> = batch.indicators().collect();
    let span = Basis::spanning(&indicators);
    let mut others: Vec<Vec<f64>> = analysis.columns.iter().filter(|column| !span.contains(column)).cloned().collect();
    others.extend(analysis.block.iter().flat_map(Factor::indicators));
    let Some(trace) = too_alike(view(&block.values, block.rows, block.columns), &others, &indicators) else {
        return Ok(());
    };
    let name = &batch.name;
    if !trace.is_rescaled && formula.uses(name) {
        return Ok(());
    }
    let (also, matrix_to_test) = match trace.is_rescaled {
        true => (", and their variances are too alike as well", "the matrix from before,"),
        false => ("", "it"),
    };
    refuse!(
        at = matrix.path(),
        format!(
            "'{name}' seems to have been removed already, since its batches differ by only {:.0}% of the variance that \
             chance alone would give{also}. That makes p-values too small",
            100.0 * trace.share
        ),
        "test {matrix_to_test} with --batch {name} (in a config, 'batch: {name}'), or add --allow-adjusted if nothing \
         was removed"
    )
}
