//! The calls in a run of rows, and the columns that go with them.

use bunhill_contracts::columns::{
    CALLED, CREDIBLE_HIGH, CREDIBLE_LOW, DF_NUMERATOR, DIRECTION, LFSR, LOG10_BAYES_FACTOR, POSTERIOR_MEAN,
    POSTERIOR_MEDIAN, POSTERIOR_SD, PROB_NONZERO, Q_VALUE, STATUS,
};
use bunhill_contracts::records::contrast::status;
use bunhill_contracts::records::threshold::{CallRule, ContrastCalls};
use bunhill_stage::Result;
use bunhill_tables::Frame;

use crate::options::Options;
use crate::posterior::Summary;

/// Adds the posterior columns and the calls to a run of tests, and counts the calls in `tally`.
pub(crate) fn add(
    frame: &mut Frame,
    estimates: &[f64],
    summaries: &[Summary],
    options: &Options,
    tally: &mut ContrastCalls,
) -> Result<()> {
    let (q_values, df_numerator) = (frame.numbers(Q_VALUE)?, frame.numbers_or_missing(DF_NUMERATOR)?);
    let (term_factors, absences) = (frame.numbers_or_missing(LOG10_BAYES_FACTOR)?, absences(frame)?);
    let rows = || 0..summaries.len();
    let is_term = |row: usize| df_numerator[row] > 0.0;
    let direction = |row: usize| match estimates[row] {
        _ if is_term(row) => None,
        estimate if estimate > 0.0 => Some(1),
        estimate if estimate < 0.0 => Some(-1),
        _ => absences[row],
    };
    let call = |row: usize| {
        let is_discovery = q_values[row] <= options.fdr;
        // A term, and a feature that is absent from one group, have no estimate and so no posterior.
        if is_term(row) || absences[row].is_some() {
            return is_discovery;
        }
        summaries[row].median.abs() > 0.0 && (is_discovery || options.rule == CallRule::Median)
    };
    let called: Vec<bool> = rows().map(call).collect();
    for row in rows().filter(|&row| called[row]) {
        tally.called += 1;
        tally.up += usize::from(direction(row) == Some(1));
        tally.down += usize::from(direction(row) == Some(-1));
        tally.absent += usize::from(absences[row].is_some());
    }

    let column = |field: fn(&Summary) -> f64| summaries.iter().map(field);
    let bayes_factor = |row: usize| if is_term(row) { term_factors[row] } else { summaries[row].log10_bayes_factor };
    frame
        .put_numbers(POSTERIOR_MEDIAN, column(|summary| summary.median))
        .put_numbers(POSTERIOR_MEAN, column(|summary| summary.mean))
        .put_numbers(POSTERIOR_SD, column(|summary| summary.sd))
        .put_numbers(CREDIBLE_LOW, column(|summary| summary.interval[0]))
        .put_numbers(CREDIBLE_HIGH, column(|summary| summary.interval[1]))
        .put_numbers(PROB_NONZERO, column(|summary| summary.prob_nonzero))
        .put_numbers(LFSR, column(|summary| summary.lfsr))
        .put_numbers(LOG10_BAYES_FACTOR, rows().map(bayes_factor))
        .put_flags(CALLED, called)
        .put_integers(DIRECTION, rows().map(direction));
    Ok(())
}

/// The direction of each feature that is absent from one group.
fn absences(frame: &Frame) -> Result<Vec<Option<i64>>> {
    if !frame.has(STATUS) {
        return Ok(vec![None; frame.rows()]);
    }
    let direction = |cell: Option<&str>| match cell? {
        status::ABSENT_IN_REFERENCE => Some(1),
        status::ABSENT_IN_TARGET => Some(-1),
        _ => None,
    };
    Ok(frame.text(STATUS)?.iter().map(direction).collect())
}
