//! Empirical Bayes thresholding: posterior medians and probabilities, and the calls.
//!
//! [`threshold`] takes a table in memory, and [`threshold_into`] streams one of any size. [`Args`] is the command.

mod calls;
mod columns;
mod command;
mod declaration;
mod estimates;
mod foreign;
mod options;
mod posterior;
mod prior;

use std::path::Path;

use bunhill_contracts::columns::{CONTRAST, ESTIMATE, P_VALUE, Q_VALUE, SE};
use bunhill_contracts::records::contrast::Contrasted;
use bunhill_contracts::records::threshold::{ContrastCalls, Thresholded};
use bunhill_stage::features::Rows;
use bunhill_stage::{Result, Warnings, refuse};
use bunhill_stats::distributions::normal;
use bunhill_stats::fdr::q_values;
use bunhill_tables::{Frame, Group, Metadata, Table};
use columns::Columns;
pub use command::Args;
use estimates::Estimates;
pub use options::{Noise, Options};
use posterior::Posteriors;
use prior::Prior;

/// Above this weight, the prior no longer tells features apart.
const NEARLY_ALL: f64 = 0.9;

type Sink<'a> = &'a mut dyn FnMut(Frame) -> Result<()>;

/// What was fitted.
#[derive(Debug)]
pub struct Fitted {
    /// The prior and the numbers of calls of each contrast.
    pub record: Thresholded,
    /// The warnings that were logged.
    pub warnings: Vec<String>,
}

/// Adds posterior summaries and calls to a table of tests.
pub fn threshold(tests: Frame, options: &Options) -> Result<(Frame, Fitted)> {
    let mut runs = Vec::new();
    let fitted = threshold_into(&Table::in_memory(Path::new("tests"), None, tests), options, &mut |run| {
        runs.push(run);
        Ok(())
    })?;
    Ok((Frame::concat(&runs)?, fitted))
}

/// As [`threshold`], but hands the rows to `sink` a run at a time.
pub fn threshold_into(tests: &Table, options: &Options, sink: &mut dyn FnMut(Frame) -> Result<()>) -> Result<Fitted> {
    let (record, warnings) = Warnings::of(|| run(tests, options, sink));
    Ok(Fitted { record: record?, warnings })
}

fn run(table: &Table, options: &Options, sink: Sink<'_>) -> Result<Thresholded> {
    if options.slab_rate.is_some_and(|rate| !(1e-6..=3.0).contains(&rate)) {
        refuse!("--slab-rate must be between 1e-6 and 3", "above that, a response cannot be told from noise");
    }
    if table.rows() == 0 {
        refuse!(at = table.path(), "the table has no rows");
    }
    let columns = Columns::find(table, options)?;
    if columns.is_foreign {
        foreign::check_columns(table, &columns)?;
    }
    let contrasted = table.metadata.as_ref().map(Metadata::record::<Contrasted>).transpose()?.flatten();
    let chip_variance = contrasted.and_then(|record| record.spots).map(|spots| spots.chip_mean_variance);
    let groups = match table.names().contains(&CONTRAST) {
        true => table.groups(CONTRAST)?,
        false => vec![Group { name: "effect".into(), rows: std::iter::once(0..table.rows()).collect() }],
    };
    let mut contrasts = Vec::new();
    for group in &groups {
        let rows = Rows::new(&[(table, group)])?;
        let estimates = Estimates::read(&rows, &columns, options.noise, chip_variance)?;
        let calls = call(&rows, &group.name, &columns, &estimates, options, sink)?;
        log(&calls, options);
        contrasts.push(calls);
    }
    Ok(Thresholded { rule: options.rule, fdr: options.fdr, contrasts })
}

/// Fits one contrast's prior, and hands its calls to `sink`.
fn call(
    rows: &Rows<'_>,
    name: &str,
    columns: &Columns,
    estimates: &Estimates,
    options: &Options,
    sink: Sink<'_>,
) -> Result<ContrastCalls> {
    let scores = estimates.scores();
    let prior = Prior::fit(&scores, options.weight, options.slab_rate);
    let posteriors = Posteriors::new(estimates, &scores, prior);
    let p_of_score = |&score: &f64| 2.0 * normal::upper_tail(score);
    let lacking_q_values = match &columns.p_value {
        _ if columns.has_q_value => None,
        Some(p_value) => Some(q_values(&rows.numbers(p_value)?)),
        None => Some(q_values(&scores.iter().map(p_of_score).collect::<Vec<_>>())),
    };
    let mut tally = ContrastCalls {
        contrast: name.to_owned(),
        weight: prior.map(|prior| prior.weight),
        slab_rate: prior.map(|prior| prior.rate),
        threshold_score: prior.map(|prior| prior.threshold()),
        common_se: estimates.common_se,
        called: 0,
        up: 0,
        down: 0,
        absent: 0,
    };
    rows.for_each(None, |place, mut frame| {
        columns.add_ours(&mut frame, name, place.clone())?;
        for (column, values) in [(ESTIMATE, &estimates.value), (SE, &estimates.se)] {
            if !frame.has(column) {
                frame.put_numbers(column, values[place.clone()].iter().copied());
            }
        }
        if let Some(q_values) = &lacking_q_values {
            if !frame.has(P_VALUE) {
                frame.put_numbers(P_VALUE, scores[place.clone()].iter().map(p_of_score));
            }
            frame.put_numbers(Q_VALUE, q_values[place.clone()].iter().copied());
        }
        calls::add(&mut frame, &estimates.value[place.clone()], &posteriors.summarise(place), options, &mut tally)?;
        sink(frame)
    })?;
    Ok(tally)
}

fn log(calls: &ContrastCalls, options: &Options) {
    let ContrastCalls { contrast, called, up, down, absent, .. } = calls;
    let Some((weight, rate)) = calls.weight.zip(calls.slab_rate) else {
        return tracing::info!("{contrast}: {called} features called");
    };
    let by_absence = if *absent > 0 { format!(", {absent} of them by absence") } else { String::new() };
    tracing::info!(
        "{contrast}: {called} features called, {up} up and {down} down{by_absence} (weight {weight:.3}, slab rate {rate:.3})"
    );
    if weight > NEARLY_ALL && options.weight.is_none() {
        tracing::warn!(
            "{contrast}: the fit gives nearly every feature some effect, so prob_nonzero is high for all; judge by lfsr or \
             q_value"
        );
    }
}

#[cfg(test)]
mod tests {
    use bunhill_contracts::columns::{CALLED, DIRECTION, STATUS, STRATUM};
    use bunhill_contracts::records::contrast::status;

    use super::*;

    #[test]
    fn calls_effects_and_absences_with_their_directions() {
        let estimates = [8.0, -7.0, 0.2, f64::NAN, f64::NAN];
        let statuses = [status::OK, status::OK, status::OK, status::ABSENT_IN_TARGET, status::ABSENT_IN_REFERENCE];
        let mut tests = Frame::default();
        tests
            .put_text(STRATUM, ["B cells"; 5])
            .put_numbers(ESTIMATE, estimates)
            .put_numbers(SE, [1.0; 5])
            .put_numbers(Q_VALUE, [1e-9, 1e-8, 0.8, 0.01, 0.3])
            .put_text(STATUS, statuses);
        let (calls, fitted) = threshold(tests, &Options::default()).unwrap();
        assert_eq!(calls.flags(CALLED).unwrap(), [true, true, false, true, false]);
        assert_eq!(calls.numbers(DIRECTION).unwrap(), [1.0, -1.0, 1.0, -1.0, 1.0]);
        assert_eq!(calls.text(STRATUM).unwrap().value(4), "B cells");
        let ContrastCalls { called, up, down, absent, .. } = fitted.record.contrasts[0];
        assert_eq!([called, up, down, absent], [3, 1, 2, 1]);
    }
}
