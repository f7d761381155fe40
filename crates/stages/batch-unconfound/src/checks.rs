//! What both methods ask of a matrix, its batches and its design.

use bunhill_contracts::AdjustmentMethod;
use bunhill_design::{Analysis, Bridging, Coding, Factor, Formula, Request, Sheet, list};
use bunhill_stage::{Context, DesignFlags, Result, join_and_warn, refuse, scale};
use bunhill_stats::adjustment::too_alike;
use bunhill_stats::linalg::MatRef;
use bunhill_tables::Matrix;

use crate::batches::Batches;

/// The most batches that can be fitted. Work grows with their square, or their cube with missing values.
const MOST_BATCHES: usize = 250;

/// The matrix, on the log2 scale and with only the sheet's samples, and the sheet in the same order.
pub fn joined(
    matrix: &Matrix,
    sheet: &Sheet,
    method: AdjustmentMethod,
    allow_adjusted: bool,
    context: &Context,
) -> Result<(Matrix, Sheet)> {
    if let Some(adjustment) = &matrix.metadata.adjustment {
        let problem = format!("batch-unconfound has already removed '{}' from this matrix", adjustment.batch);
        if method == AdjustmentMethod::Gibbs {
            refuse!(
                at = matrix.path(),
                "{problem}, and the sampler must see batches as they were",
                "give the unadjusted matrix"
            );
        } else if !allow_adjusted {
            let remedy = "give the matrix as it was before, or add --allow-adjusted to remove a second kind of batch";
            refuse!(at = matrix.path(), problem, remedy);
        }
    }
    let join = join_and_warn(sheet, matrix.samples())?;
    let mut matrix = matrix.with_samples(&join.columns);
    scale::require_log2(&mut matrix, context)?;
    Ok((matrix, join.sheet))
}

/// The batches of a fit, of which there must be several, and not one for every sample.
pub fn batches_to_fit(factor: &Factor, sheet: &Sheet) -> Result<Batches> {
    let (batches, column, file) = (Batches::new(factor), &factor.name, sheet.file());
    match batches.count() {
        1 => refuse!(
            at = file,
            format!("column '{column}' has only the batch '{}', so there is nothing to remove", batches.names[0]),
            "use `bunhill contrast`"
        ),
        count if count == batches.of_sample.len() => {
            refuse!(
                at = file,
                "column '{column}' gives every sample a batch of its own",
                "name the column of batches with --batch"
            )
        }
        count if count > MOST_BATCHES => {
            refuse!(at = file, "column '{column}' has {count} batches, and the limit is {MOST_BATCHES}", "merge some")
        }
        _ => {}
    }
    let named = batches.names.iter().zip(&batches.sizes);
    let single: Vec<&String> = named.filter(|(_, size)| **size == 1).map(|(name, _)| name).collect();
    if !single.is_empty() {
        tracing::warn!(
            "batch {} has one sample, which is only shifted, and whose own signal passes for batch",
            list(&single)
        );
    }
    Ok(batches)
}

/// Refuses a matrix whose batches are more alike than chance allows, judging by some of its `values`.
pub fn check_unadjusted(
    matrix: &Matrix,
    values: MatRef<'_, f64>,
    design: &[Vec<f64>],
    batches: &Batches,
) -> Result<()> {
    let Some(trace) = too_alike(values, design, &batches.indicators().collect::<Vec<_>>()) else { return Ok(()) };
    let percent = 100.0 * trace.share;
    refuse!(
        at = matrix.path(),
        "the batches seem to have been removed already, since they differ by only {percent:.0}% of the variance that \
         chance alone would give",
        "give the matrix as it was before, or add --allow-adjusted if this is it"
    )
}

/// Takes the batch, which has its own model, out of a formula, and puts the pairs in.
pub fn prepare_formula(formula: &mut Formula, batch: &str, pair_by: Option<&str>) -> Result<()> {
    if let Some(block) = formula.block.take().filter(|block| !block.eq_ignore_ascii_case(batch)) {
        refuse!(
            "batch-unconfound cannot fit (1|{block})",
            "if each {block} has samples on both sides of the comparison, use --pair-by {block}; otherwise average the \
             samples of each first, with `bunhill summarize --columns {block}`"
        );
    }
    if formula.uses(batch) {
        tracing::info!("'{batch}' is the batch, so its terms are left out of the formula");
        formula.remove(batch);
    }
    pair_by.iter().for_each(|pairs| formula.include(pairs, Coding::Factor));
    Ok(())
}

/// The requests as they are fitted here. A pool in every batch is a group like any other, which bridges the batches.
pub fn prepare_requests(requests: &[Request], batch: &str, pair_by: Option<&str>) -> Result<Vec<Request>> {
    let mut requests = requests.to_vec();
    for request in &mut requests {
        if matches!(request.bridging, Bridging::Label(_)) {
            refuse!(
                "--bridge has no effect in batch-unconfound",
                "reference channels let `bunhill contrast` test this"
            );
        }
        request.bridging = Bridging::None;
        prepare_formula(&mut request.formula, batch, pair_by)?;
    }
    Ok(requests)
}

/// The designs of prepared requests.
pub fn analyses(requests: &[Request], sheet: &Sheet) -> Result<Vec<Analysis>> {
    let analyses = requests.iter().map(|request| request.resolve(sheet)).collect::<bunhill_design::Result<Vec<_>>>()?;
    let contrasts = analyses.iter().flat_map(|analysis| &analysis.contrasts);
    DesignFlags::check_names(contrasts.map(|contrast| contrast.name.as_str()))?;
    Ok(analyses)
}

/// Refuses other batches, or subjects, that would make false calls in a contrast's part within batches. Its part
/// between batches needs no such check: whatever moves most features there widens the null that is learned.
pub fn check_left_out(
    request: &Request,
    analysis: &Analysis,
    batch: &str,
    sheet: &Sheet,
    matrix: &Matrix,
) -> Result<()> {
    let is_named = |column: &str| column.eq_ignore_ascii_case(batch) || request.formula.uses(column);
    if sheet.groupings(&request.ignored)?.iter().all(|grouping| is_named(&grouping.factor.name)) {
        return Ok(());
    }
    let Some(within) = analysis.within(&analysis.sheet.factor(batch)?)? else { return Ok(()) };
    let mut left_out = match within.left_out(&request.ignored) {
        Err(ref error @ bunhill_design::Error::Confounded { factor: Some(ref other), .. }) => {
            refuse!(at = sheet.file(), error, "give --batch {other} in place of {batch}, or --ignore {other}")
        }
        other => other?,
    };
    left_out.retain(|column| column.is_uneven());
    DesignFlags::check_left_out(&within, &left_out, &matrix.with_samples(&analysis.samples))
}
