//! The three ways of running, and the reading, checking and writing that they share.

mod calls;
pub mod combat;
mod controls;
mod covariates;
pub mod gibbs;
pub mod saved;
mod training;
mod writer;

use bunhill_design::{Factor, Sheet, list};
use bunhill_stage::{Context, Result, join_sheet, refuse, scale};
use bunhill_stats::adjustment::too_alike;
use bunhill_stats::linalg::{MatRef, view};
use bunhill_tables::{Block, Matrix};

use crate::batches::Batches;
use crate::{Args, Method};

/// The most batches that can be fitted. Work grows with their square, or their cube with missing values.
const MOST_BATCHES: usize = 250;

/// The matrix, on the log2 scale and with only the sheet's samples, and the sheet in the same order.
fn open(flags: &Args, method: Method, context: &Context) -> Result<(Matrix, Sheet)> {
    let matrix = flags.reading.open(&flags.input)?;
    if let Some(step) = matrix.metadata.step("batch-unconfound") {
        let start = format!(
            "{}: batch-unconfound has already removed '{}' from this matrix",
            flags.input.display(),
            step.fitted["batch"].as_str().unwrap_or("a batch")
        );
        if method == Method::Gibbs {
            refuse!("{start}, and the sampler must see batches as they were", "give the unadjusted matrix");
        } else if !flags.allow_adjusted {
            refuse!(
                start,
                "give the matrix as it was before, or add --allow-adjusted to remove a second kind of batch"
            );
        }
    }
    let join = join_sheet(&flags.samples, matrix.samples())?;
    let mut matrix = matrix.with_samples(&join.columns);
    scale::require_log2(&mut matrix, context)?;
    Ok((matrix, join.sheet))
}

/// The batches of a fit, of which there must be several, and not one for every sample.
fn batches_to_fit(factor: &Factor, sheet: &Sheet) -> Result<Batches> {
    let (batches, place) = (Batches::new(factor), format!("{}: column '{}'", sheet.file(), factor.name));
    match batches.count() {
        1 => refuse!(
            format!("{place} has only the batch '{}', so there is nothing to remove", batches.names[0]),
            "use `bunhill contrast`"
        ),
        count if count == batches.of_sample.len() => {
            refuse!("{place} gives every sample a batch of its own", "name the column of batches with --batch")
        }
        count if count > MOST_BATCHES => {
            refuse!("{place} has {count} batches, and the limit is {MOST_BATCHES}", "merge some")
        }
        _ => {}
    }
    let single: Vec<&String> =
        batches.names.iter().zip(&batches.sizes).filter(|(_, size)| **size == 1).map(|(name, _)| name).collect();
    if !single.is_empty() {
        tracing::warn!(
            "batch {} has one sample, which is only shifted, and whose own signal passes for batch",
            list(&single)
        );
    }
    Ok(batches)
}

/// Refuses a matrix whose batches are more alike than chance allows, judging by some rows of `block`.
fn check_unadjusted(flags: &Args, block: &Block, design: &[Vec<f64>], batches: &Batches) -> Result<()> {
    if flags.allow_adjusted {
        return Ok(());
    }
    match too_alike(values_of(block), design, &batches.indicators().collect::<Vec<_>>()) {
        None => Ok(()),
        Some(trace) => refuse!(
            at = flags.input,
            format!(
                "the batches seem to have been removed already, since they differ by only {:.0}% of the variance that \
             chance alone would give",
                100.0 * trace.share
            ),
            "give the matrix as it was before, or add --allow-adjusted if this is it"
        ),
    }
}

fn values_of(block: &Block) -> MatRef<'_, f64> {
    view(&block.values, block.rows, block.columns)
}
