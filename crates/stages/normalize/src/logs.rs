//! Plain logarithms, and logarithms shifted so that every sample has the mean of their medians.

use bunhill_contracts::NormalizationMethod;
use bunhill_contracts::records::normalize::Normalized;
use bunhill_stage::Result;
use bunhill_stage::scale::{Sink, by_column};
use bunhill_stats::summary::{mean, median, observed};
use bunhill_tables::Frame;
use rayon::prelude::*;

use crate::input::Input;

/// Returns the table of a model, which has no rows, since plain logarithms fit nothing.
pub(crate) fn run(input: &Input, record: &mut Normalized, sink: &mut dyn Sink) -> Result<Option<Frame>> {
    let shifts = match record.method {
        NormalizationMethod::Median => median_shifts(input)?,
        _ => vec![0.0; input.matrix.samples().len()],
    };
    sink.append_changed(input.matrix, &|sample, start, values| {
        input.count_lost(input.take_logs(start, values));
        values.iter_mut().for_each(|value| *value += shifts[sample]);
    })?;
    record.set_shifts(&shifts);
    input.table_of(&[]).map(Some)
}

fn median_shifts(input: &Input) -> Result<Vec<f64>> {
    let median_of = |sample| {
        let mut values = input.matrix.column(sample)?;
        input.take_logs(0, &mut values);
        values.retain(|value| !value.is_nan());
        Ok(median(&mut values))
    };
    let medians = by_column(input.matrix, input.matrix.samples().len()).map(median_of).collect::<Result<Vec<f64>>>()?;
    let target = mean(&observed(&medians));
    Ok(medians.iter().map(|median| target - median).collect())
}
