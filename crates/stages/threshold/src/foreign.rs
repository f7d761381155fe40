//! Checks another tool's estimates and standard errors against its own p-values.
//!
//! The prior here is for estimates that have not been shrunk. Shrunken ones, and tests of some other hypothesis than
//! "no effect", give themselves away: the estimate over its error is not the score that the p-value implies.

use bunhill_stage::features::Rows;
use bunhill_stage::{Result, refuse};
use bunhill_stats::distributions::{StudentT, normal};
use bunhill_stats::optimize::root;
use bunhill_stats::summary::{mean, median};
use bunhill_tables::Table;

use crate::columns::Columns;

/// The rows, evenly spaced, that are compared.
const MOST_COMPARED: usize = 10_000;
/// Two scores disagree if they differ by more than the first and this share of their size. That allows for rounding to
/// two decimals, and for a likelihood ratio in place of a Wald test: 3% of rows then disagree, and 80% after shrinking.
const TOLERANCE: [f64; 2] = [0.15, 0.1];
const MOST_DISAGREEING: f64 = 0.15;
const UNSHRUNKEN: &str = "give the table of plain tests, before any shrinking: from DESeq2, that of results()";

/// The normal score of a two-sided p-value, which is often rounded to 0 or 1.
pub(crate) fn score_of(p_value: f64) -> f64 {
    if p_value.is_nan() { f64::NAN } else { -normal::quantile(0.5 * p_value.clamp(1e-300, 0.999)) }
}

/// Refuses the tables whose columns alone show that they are not plain tests.
pub(crate) fn check_columns(table: &Table, columns: &Columns) -> Result<()> {
    let names = table.names();
    if names.contains(&"svalue") {
        refuse!(at = columns.file, "it has s-values, so its estimates are shrunken already", UNSHRUNKEN);
    }
    // edgeR's glmTreat has this column, and limma's treat gives small effects a t of zero.
    let mut is_against_least_effect = names.contains(&"unshrunk.logFC");
    if let Some(t) = &columns.t {
        let frame = table.read(&[&columns.estimate, t], 0..table.rows())?;
        let rows = frame.numbers(&columns.estimate)?.into_iter().zip(frame.numbers(t)?);
        // Rounding gives a few zeros too.
        is_against_least_effect |=
            20 * rows.filter(|&(estimate, t)| t == 0.0 && estimate != 0.0).count() > table.rows();
    }
    if is_against_least_effect && columns.se.is_none() {
        refuse!(
            at = columns.file,
            "these are tests against a least effect, which hide the standard errors",
            "give the table of the plain tests, or name a column with --se-column"
        );
    }
    Ok(())
}

/// Refuses estimates and errors that contradict their p-values. A table with no degrees of freedom gets, in `df`, those
/// that its p-values imply.
pub(crate) fn check(rows: &Rows<'_>, columns: &Columns, values: &[f64], errors: &[f64], df: &mut [f64]) -> Result<()> {
    let Some(name) = &columns.p_value else { return Ok(()) };
    let p_values = rows.numbers(name)?;
    if let Some(p) = p_values.iter().find(|&&p| !p.is_nan() && !(0.0..=1.0).contains(&p)) {
        refuse!(
            at = columns.file,
            "column '{name}' has {p}, which is not a p-value",
            "correct it, or rename the column"
        );
    }
    if columns.se.is_none() && columns.t.is_none() {
        return Ok(());
    }
    let t = |row: usize| (values[row] / errors[row]).abs();
    let usable: Vec<usize> = (0..values.len()).filter(|&row| t(row).is_finite() && p_values[row] > 1e-300).collect();
    let Some(&strongest) = usable.iter().max_by(|&&a, &&b| t(a).total_cmp(&t(b))) else { return Ok(()) };
    let compared: Vec<usize> = usable.iter().copied().step_by(usable.len().div_ceil(MOST_COMPARED)).collect();
    // Each row's disagreement, in units of what is tolerated.
    let gaps = |df: &dyn Fn(usize) -> f64| -> Vec<f64> {
        let gap = |&row: &usize| {
            let own = if df(row) < f64::INFINITY { StudentT::new(df(row)).normal_score(t(row)) } else { t(row) };
            let stated = score_of(p_values[row]);
            (own - stated).abs() / (TOLERANCE[0] + TOLERANCE[1] * stated)
        };
        compared.iter().filter(|&&row| df(row) > 0.0).map(gap).collect()
    };
    let mut found = gaps(&|row| df[row]);
    if columns.df.is_none() {
        let implied = implied_df(t(strongest), p_values[strongest]);
        let with_implied = gaps(&|_| implied);
        if columns.t.is_some() || mean(&with_implied) < 0.5 * mean(&found) {
            df.fill(implied);
            found = with_implied;
        }
    }
    let share = found.iter().filter(|&&gap| gap > 1.0).count() as f64 / found.len() as f64;
    let (estimate, error) = (&columns.estimate, columns.se.as_ref().or(columns.t.as_ref()).map_or("", String::as_str));
    if share > MOST_DISAGREEING {
        let percent = 100.0 * share;
        refuse!(
            at = columns.file,
            "in {percent:.0}% of the rows, '{estimate}' and '{error}' contradict '{name}', so the estimates are shrunken \
             already (as by lfcShrink), or the p-values test something else",
            UNSHRUNKEN
        );
    }
    if let Some(statistic) = &columns.statistic {
        let statistics = rows.numbers(statistic)?;
        let typical_gap = |of: &dyn Fn(usize) -> f64| {
            median(&mut compared.iter().map(|&row| (of(row) - statistics[row].abs()).abs()).collect::<Vec<_>>())
        };
        // A normal prior shrinks an estimate and its error almost alike, and only unrounded Wald statistics show it.
        if typical_gap(&|row| score_of(p_values[row])) < 1e-9 && typical_gap(&t) > 1e-6 {
            refuse!(
                at = columns.file,
                "'{statistic}' is not '{estimate}' over '{error}', so the estimates are shrunken already (as by lfcShrink)",
                UNSHRUNKEN
            );
        }
    }
    Ok(())
}

/// The degrees of freedom, from 1 to a million, on which this t has this p-value.
fn implied_df(t: f64, p_value: f64) -> f64 {
    root(|ln_df| StudentT::new(ln_df.exp()).ln_two_sided(t) - p_value.ln(), 0.0, 14.0, 1e-9).exp()
}
