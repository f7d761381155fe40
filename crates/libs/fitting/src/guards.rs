//! Refuses designs whose answer would be silently wrong.

mod adjusted;

use std::collections::BTreeSet;

pub(crate) use adjusted::check_unadjusted;
use bunhill_design::Sheet;
use bunhill_stage::{Context, DesignFlags, Error, ReadFlags, Result, refusal, refuse};
use bunhill_stats::linalg::Basis;
use bunhill_tables::Matrix;

use crate::experiment::Experiment;
use crate::options::Options;

/// Checks the options against a sheet alone. The error for a comparison that cannot be told from a batch in the
/// model, or from the column `batch`, is [`bunhill_design::Error::Confounded`].
pub fn check_design(options: &Options, sheet: &Sheet) -> Result<()> {
    for experiment in options.experiments(sheet, None, false)? {
        experiment.analysis.left_out(&options.ignored(sheet))?;
        check_replication(&experiment)?;
    }
    Ok(())
}

/// Checks only that the models can be built from these samples, and have replicates.
pub fn check_samples(options: &Options, sheet: &Sheet) -> Result<()> {
    options.experiments(sheet, None, false)?.iter().try_for_each(check_replication)
}

pub(crate) fn checked_experiments(
    options: &Options,
    sheet: &Sheet,
    matrix: &Matrix,
    counts: bool,
    context: &Context,
) -> Result<Vec<Experiment>> {
    let adjusted = adjusted::adjusted_batch(matrix, sheet, counts, context)?;
    let unadjusted = matrix.metadata.adjustment.as_ref().and_then(|adjustment| adjustment.unadjusted.as_deref());
    let input = unadjusted.map_or(matrix.path().to_string_lossy(), Into::into);
    let explain = |error: Error, more: &str| match &error {
        Error::Design(bunhill_design::Error::Confounded { factor: Some(batch), .. })
            if Some(batch) != options.pair_by.as_ref() =>
        {
            let command = unconfound_command(options, sheet, &input, batch, context);
            let more = more.replace("COLUMN", batch);
            Error::Refused(refusal!(
                "{error}. No linear model can tell them apart",
                "for the calls that can be defended, run:\n  {command}\n{more}"
            ))
        }
        _ => error,
    };
    let if_subjects = "If 'COLUMN' holds subjects and not batches, write (1|COLUMN) in the formula instead.";
    let to_ignore = "To test the two together all the same, give --ignore-batch, or --ignore COLUMN.";
    let experiments = options.experiments(sheet, adjusted, counts).map_err(|error| explain(error, if_subjects))?;
    for experiment in &experiments {
        let analysis = &experiment.analysis;
        let left_out = analysis.left_out(&options.ignored(sheet)).map_err(|error| explain(error.into(), to_ignore))?;
        check_replication(experiment)?;
        DesignFlags::check_left_out(analysis, &left_out, &matrix.with_samples(&analysis.samples))?;
    }
    Ok(experiments)
}

impl Options {
    /// The columns that are left out on purpose.
    pub fn ignored(&self, sheet: &Sheet) -> Vec<String> {
        let batch = sheet.name("batch").ok().filter(|_| self.ignore_batch).map(String::from);
        let of_requests = self.requests.iter().flat_map(|request| &request.ignored);
        let columns: BTreeSet<String> = self.ignore.iter().chain(of_requests).cloned().chain(batch).collect();
        columns.into_iter().collect()
    }
}

/// The same questions, put to `batch-unconfound`.
fn unconfound_command(options: &Options, sheet: &Sheet, input: &str, batch: &str, context: &Context) -> String {
    let request = options.requests.first();
    let mut more = vec!["--input".to_owned(), input.to_owned(), "--batch".into(), batch.into()];
    let covariates = options.batch.iter().chain(&options.pair_by).filter(|column| !column.eq_ignore_ascii_case(batch));
    let formula = request.filter(|_| context.given("formula")).map(|request| request.formula.source());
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
