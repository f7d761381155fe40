//! Refuses designs whose answer would be silently wrong.

use bunhill_design::{Analysis, Factor, Sheet};
use bunhill_stage::{Context, DesignFlags, Error, ReadFlags, Result, refuse};
use bunhill_stats::adjustment::too_alike;
use bunhill_stats::linalg::{Basis, view};
use bunhill_tables::{Block, Matrix};

use crate::experiment::Experiment;
use crate::options::Options;

/// Checks the options against a sheet alone. The error for a comparison that cannot be told from a batch is
/// [`bunhill_design::Error::Confounded`].
pub fn check_design(options: &Options, sheet: &Sheet) -> Result<()> {
    for experiment in options.experiments(sheet, None, false)? {
        let analysis = &experiment.analysis;
        unmodelled_batch(analysis, options).iter().try_for_each(|batch| analysis.check_estimable_beside(batch))?;
        check_replication(&experiment)?;
    }
    Ok(())
}

pub(crate) fn checked_experiments(
    options: &Options,
    sheet: &Sheet,
    matrix: &Matrix,
    counts: bool,
    context: &Context,
) -> Result<Vec<Experiment>> {
    let adjusted = adjusted_batch(matrix, sheet, counts, context)?;
    let unadjusted = matrix.metadata.step("batch-unconfound").and_then(|step| step.setting("input"));
    let input = unadjusted.map_or(matrix.path().to_string_lossy(), Into::into);
    let explain = |error: Error, override_flag: &str| match &error {
        Error::Design(bunhill_design::Error::Confounded { factor: Some(batch), .. })
            if Some(batch) != options.pair_by.as_ref() =>
        {
            let command = unconfound_command(options, sheet, &input, batch, context);
            Error::Refused(bunhill_contracts::refusal!(
                "{error}. No linear model can tell them apart",
                "for the calls that can be defended, run:\n  {command}{override_flag}"
            ))
        }
        _ => error,
    };
    let experiments = options.experiments(sheet, adjusted, counts).map_err(|error| explain(error, ""))?;
    for experiment in &experiments {
        let analysis = &experiment.analysis;
        if let Some(batch) = unmodelled_batch(analysis, options) {
            analysis.check_estimable_beside(&batch).map_err(|error| {
                explain(error.into(), "\nTo test the two together all the same, give --ignore-batch.")
            })?;
            if options.pair_by.is_none() {
                tracing::warn!("the model leaves out the sheet's '{0}' column; --batch {0} allows for it", batch.name);
            }
        }
        check_replication(experiment)?;
    }
    Ok(experiments)
}

/// The same questions, put to `batch-unconfound`.
fn unconfound_command(options: &Options, sheet: &Sheet, input: &str, batch: &str, context: &Context) -> String {
    let request = options.requests.first();
    let mut more = vec!["--input".to_owned(), input.to_owned(), "--batch".into(), batch.into()];
    let covariates = options.batch.iter().chain(&options.pair_by).filter(|column| !column.eq_ignore_ascii_case(batch));
    let formula = request.filter(|_| context.given("formula")).map(|request| request.formula.to_string());
    let terms: Vec<String> =
        formula.into_iter().chain(covariates.map(|column| format!("factor(`{column}`)"))).collect();
    if !terms.is_empty() {
        more.extend(["--formula".into(), terms.join(" + ")]);
    }
    // It has no F test, so a tested factor becomes its levels against the first.
    let tested = request
        .iter()
        .filter(|request| request.comparisons.is_empty())
        .flat_map(|request| &request.tests)
        .find_map(|term| sheet.factor(term).ok());
    more.extend(
        tested.into_iter().flat_map(|mut factor| {
            ["--variable".into(), factor.name, "--reference".into(), factor.levels.swap_remove(0)]
        }),
    );
    more.extend(["--output".into(), "calls.parquet".into()]);
    let kept =
        DesignFlags::NAMES.into_iter().filter(|flag| *flag != "formula").chain(ReadFlags::NAMES).chain(["samples"]);
    context.instead("batch-unconfound", &kept.collect::<Vec<_>>(), &more.iter().map(String::as_str).collect::<Vec<_>>())
}

/// The batch column that the matrix was adjusted for. A shift per batch changes nothing in a model that has the
/// batch, so that test is exact; after ComBat's rescaling, none is.
fn adjusted_batch<'a>(matrix: &'a Matrix, sheet: &Sheet, counts: bool, context: &Context) -> Result<Option<&'a str>> {
    let Some(step) = matrix.metadata.step("batch-unconfound") else { return Ok(None) };
    let batch = step.setting("batch").unwrap_or("batch");
    // Voom would take the shifted values for counts, and weigh them wrongly.
    if counts || step.setting("method") == Some("combat") || sheet.name(batch).is_err() {
        let more = ["--input", step.setting("input").unwrap_or("UNADJUSTED"), "--batch", batch];
        let command =
            context.instead("contrast", &[&DesignFlags::NAMES[..], &["samples", "test", "output"]].concat(), &more);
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
    /// Below this share, the batches' means have simply been made equal.
    const ONLY_SHIFTED: f64 = 1e-3;
    /// More blocks than this would make the check cost more than the fit.
    const MOST_BLOCKS: usize = 100;
    let blocks = analysis.block.as_ref().map_or(0, |block| block.levels.len());
    let is_known = options.allow_adjusted || matrix.metadata.step("batch-unconfound").is_some();
    let batch = batches(analysis, options.batch.as_deref().unwrap_or("batch"));
    let Some(batch) = batch.filter(|_| !is_known && analysis.pairs.is_none() && blocks <= MOST_BLOCKS) else {
        return Ok(());
    };
    let indicators: Vec<Vec<f64>> = batch.indicators().collect();
    // The batches are judged against the rest of the design.
    let span = Basis::spanning(&indicators);
    let mut others: Vec<Vec<f64>> = analysis.columns.iter().filter(|column| !span.contains(column)).cloned().collect();
    others.extend(analysis.block.iter().flat_map(Factor::indicators));
    let Some(share) = too_alike(view(&block.values, block.rows, block.columns), &others, &indicators) else {
        return Ok(());
    };
    let (name, is_shift) = (&batch.name, share < ONLY_SHIFTED);
    if is_shift && analysis.design.formula.uses(name) {
        return Ok(());
    }
    refuse!(
        at = matrix.path(),
        format!(
            "'{name}' seems to have been removed already, since its batches differ by only {:.0}% of the variance that chance \
         alone would give. That makes p-values too small",
            100.0 * share
        ),
        format!(
            "test {} with --batch {name}, or add --allow-adjusted if nothing was removed",
            if is_shift { "it" } else { "the matrix from before," }
        )
    )
}

/// A column as batches, if it groups the samples.
fn batches(analysis: &Analysis, column: &str) -> Option<Factor> {
    let name = analysis.sheet.name(column).ok()?;
    let cells: Vec<&str> =
        analysis.sheet.first_cells(name).ok()?.iter().map(|cell| cell.as_deref().unwrap_or("NA")).collect();
    Some(Factor::new(name, &cells)).filter(|batch| (2..cells.len()).contains(&batch.levels.len()))
}

/// The sheet's `batch` column, if the model does not have it.
fn unmodelled_batch(analysis: &Analysis, options: &Options) -> Option<Factor> {
    let batch = batches(analysis, "batch").filter(|_| !options.ignore_batch)?;
    if options.ignore.iter().any(|column| column.eq_ignore_ascii_case(&batch.name)) {
        return None;
    }
    let mut in_model = analysis.design.formula.block.iter().chain(&options.pair_by);
    let is_modelled =
        analysis.design.formula.uses(&batch.name) || in_model.any(|column| column.eq_ignore_ascii_case(&batch.name));
    (!is_modelled).then_some(batch)
}

fn check_replication(experiment: &Experiment) -> Result<()> {
    let analysis = &experiment.analysis;
    if experiment.units() <= analysis.columns.len() {
        refuse!(
            format!(
                "'{}' has as many coefficients as there are replicates, so no variance can be estimated",
                analysis.design.formula
            ),
            "drop a term, or add samples"
        );
    }
    let Some(block) = &analysis.block else { return Ok(()) };
    let (name, basis) = (&block.name, Basis::spanning(&analysis.columns));
    if block.levels.len() == block.codes.len() {
        refuse!("(1|{name}): no two samples have the same '{name}'", "leave it out of the formula");
    }
    if block.indicators().all(|indicator| basis.contains(&indicator)) {
        refuse!(
            "(1|{name}): the rest of the formula already tells every '{name}' apart, so their variance cannot be estimated. \
             Use it once, as a term or as (1|{name})",
            "if each group is one batch, run `bunhill batch-unconfound`"
        );
    }
    Ok(())
}
