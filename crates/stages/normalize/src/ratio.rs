//! Ratio normalisation: each sample is shifted by the median of its log ratios to the features' means, as size factors
//! are by Anders and Huber 2010. One shift for a whole sample changes no fold change within it.
//!
//! Samples miss different features, so their medians and quantiles are not comparable, but their ratios are. The fit
//! takes the complete features or, if few are, the most complete, since a faint feature is seen only where noise lifts
//! it. A feature's mean then depends on which samples have it, so means and shifts are fitted in turn until they settle.
//! The cost is linear in the values.

use bunhill_contracts::records::normalize::Normalized;
use bunhill_stage::scale::{Sink, by_column};
use bunhill_stage::{Result, refuse};
use bunhill_stats::summary::{gather, mean, median, observed};
use bunhill_tables::{Block, Frame};
use rayon::prelude::*;

use crate::input::{Input, log2_in_place};

/// Enough features to give a median to a tenth of their noise.
const ENOUGH_FEATURES: usize = 200;
/// If a sample has fewer values than this among the most complete features, every feature is used.
const FEWEST_VALUES: usize = 20;
const MOST_ROUNDS: usize = 100;
/// In log2 units.
const SETTLED: f64 = 1e-4;
/// A saved scale needs this share of its features.
const LEAST_SHARED: f64 = 0.5;

/// `floor` is the value that the survey found lower ones raised to. Returns the table of a model.
pub(crate) fn run(
    input: &Input,
    floor: Option<f64>,
    record: &mut Normalized,
    sink: &mut dyn Sink,
) -> Result<Option<Frame>> {
    let (shifts, table) = match input.model() {
        Some(model) => (shifts_to_model(input, model, record.floor)?, None),
        None => {
            record.floor = floor;
            estimate(input, floor).map(|(shifts, table)| (shifts, Some(table)))?
        }
    };
    check_shifts(input, &shifts)?;
    // The shift comes before the pseudocount, and spares a floor: what was too low to measure stays equal in all samples.
    let floor = record.floor.unwrap_or(f64::NEG_INFINITY);
    sink.append_changed(input.matrix, &|sample, start, values| {
        let (gain, shift) =
            if input.pseudocount.is_some() { (shifts[sample].exp2(), 0.0) } else { (1.0, shifts[sample]) };
        for value in values.iter_mut() {
            let shifted = *value * gain + shift;
            *value = if *value == floor || shifted < floor { floor } else { shifted };
        }
        input.count_lost(input.take_logs(start, values));
    })?;
    record.set_shifts(&shifts);
    Ok(table)
}

/// The logarithms of these rows, with what was too low to measure missing.
fn measured_logs(input: &Input, rows: &[usize], floor: Option<f64>) -> Result<Block> {
    let mut block = input.matrix.gather(rows)?;
    block.values.par_chunks_mut(rows.len()).for_each(|values| to_measured_logs(input, values, floor));
    Ok(block)
}

fn to_measured_logs(input: &Input, values: &mut [f64], floor: Option<f64>) {
    values.iter_mut().filter(|value| Some(**value) == floor).for_each(|value| *value = f64::NAN);
    if input.pseudocount.is_some() {
        log2_in_place(values, 0.0);
    }
}

fn estimate(input: &Input, floor: Option<f64>) -> Result<(Vec<f64>, Frame)> {
    let rows = input.fitted_rows()?;
    let logs = measured_logs(input, &rows, floor)?;
    let places = most_complete(&logs);
    let (shifts, means) = fit(&logs, &places);
    let mut table = input.table_of(&places.iter().map(|&place| rows[place]).collect::<Vec<_>>())?;
    table.put_numbers("mean", means);
    Ok((shifts, table))
}

/// The rows that have at least as many values as the [`ENOUGH_FEATURES`]th most complete.
fn most_complete(logs: &Block) -> Vec<usize> {
    let mut counts = vec![0_u32; logs.rows];
    for column in logs.values.chunks(logs.rows) {
        counts.iter_mut().zip(column).for_each(|(count, value)| *count += u32::from(!value.is_nan()));
    }
    let mut ranked = counts.clone();
    // In a small matrix, the more complete half.
    let place = ENOUGH_FEATURES.min(logs.rows.div_ceil(2)) - 1;
    let least = *ranked.select_nth_unstable_by(place, |a, b| b.cmp(a)).1;
    let with_at_least = |least: u32| (0..logs.rows).filter(|&row| counts[row] >= least).collect::<Vec<_>>();
    let rows = with_at_least(least.max(1));
    let is_left_out = |column: &[f64]| {
        let chosen = rows.iter().filter(|&&row| !column[row].is_nan()).take(FEWEST_VALUES).count();
        chosen < FEWEST_VALUES && column.iter().filter(|value| !value.is_nan()).count() > 2 * chosen
    };
    if logs.values.par_chunks(logs.rows).any(is_left_out) { with_at_least(1) } else { rows }
}

/// Each sample's shift, and the mean of each of these rows after it. A sample with no values there has no shift.
fn fit(logs: &Block, rows: &[usize]) -> (Vec<f64>, Vec<f64>) {
    let mut shifts = vec![0.0; logs.columns];
    let (mut means, is_complete) = shifted_means(logs, rows, &shifts);
    for _ in 0..MOST_ROUNDS {
        let shift = |column: &[f64]| median_shift(rows.iter().map(|&row| column[row]), &means);
        let next: Vec<f64> = logs.values.par_chunks(logs.rows).map(shift).collect();
        if is_complete {
            return (next, means);
        }
        // A shift of every sample alike is arbitrary, and must not drift.
        let common = mean(&observed(&next));
        let moved = next.iter().zip(&shifts).map(|(next, last)| (next - common - last).abs()).fold(0.0, f64::max);
        shifts = next.iter().map(|shift| shift - common).collect();
        means = shifted_means(logs, rows, &shifts).0;
        if moved < SETTLED {
            break;
        }
    }
    (shifts, means)
}

/// Each row's mean after the shifts, and whether no value is missing.
fn shifted_means(logs: &Block, rows: &[usize], shifts: &[f64]) -> (Vec<f64>, bool) {
    const CHUNK: usize = 1024;
    let totals_of = |rows: &[usize]| {
        let mut totals = vec![(0.0, 0); rows.len()];
        for (column, shift) in logs.values.chunks(logs.rows).zip(shifts) {
            for ((sum, count), &row) in totals.iter_mut().zip(rows).filter(|(_, row)| !column[**row].is_nan()) {
                *sum += column[row] + shift;
                *count += 1;
            }
        }
        totals
    };
    let totals: Vec<(f64, usize)> = rows.par_chunks(CHUNK).flat_map_iter(totals_of).collect();
    let is_complete = totals.iter().all(|&(_, count)| count == logs.columns);
    (totals.iter().map(|&(sum, count)| sum / count as f64).collect(), is_complete)
}

fn median_shift(logs: impl Iterator<Item = f64>, means: &[f64]) -> f64 {
    let mut gaps: Vec<f64> = means.iter().zip(logs).map(|(mean, log)| mean - log).collect();
    gaps.retain(|gap| !gap.is_nan());
    median(&mut gaps)
}

fn shifts_to_model(input: &Input, model: &Frame, floor: Option<f64>) -> Result<Vec<f64>> {
    let (rows, model_rows) = input.shared_rows(model, LEAST_SHARED)?;
    let means = gather(&model.numbers("mean")?, &model_rows);
    let shift = |sample: usize| {
        let mut values = gather(&input.matrix.column(sample)?, &rows);
        to_measured_logs(input, &mut values, floor);
        Ok(median_shift(values.into_iter(), &means))
    };
    by_column(input.matrix, input.matrix.samples().len()).map(shift).collect()
}

/// Refuses a sample that has values but no shift, which would lose them all.
fn check_shifts(input: &Input, shifts: &[f64]) -> Result<()> {
    for sample in (0..shifts.len()).filter(|&sample| shifts[sample].is_nan()) {
        if input.matrix.column(sample)?.iter().any(|value| value.abs() > 0.0) {
            let name = &input.matrix.samples()[sample];
            let features = if input.options.controls.is_some() { "controls" } else { "features that set the scale" };
            refuse!(
                at = input.matrix.path(),
                "sample '{name}' has no value in any of the {features}",
                "leave it out of the sheet given to --samples"
            );
        }
    }
    Ok(())
}
