//! Plain logarithms, and logarithms shifted so that every sample has the mean of their medians.

use bunhill_stage::Result;
use bunhill_stats::summary::{mean, median, observed};
use bunhill_tables::MatrixWriter;
use rayon::prelude::*;

use crate::{Input, Outcome};

pub(crate) fn run(input: &Input, centre: bool, writer: &mut MatrixWriter) -> Result<Outcome> {
    let samples = input.matrix.samples().len();
    let mut shifts = vec![0.0; samples];
    if centre {
        let median_of = |sample| {
            let mut values = input.matrix.column(sample)?;
            input.take_logs(0, &mut values);
            values.retain(|value| !value.is_nan());
            Ok(median(&mut values))
        };
        let medians = (0..samples).into_par_iter().map(median_of).collect::<Result<Vec<f64>>>()?;
        let target = mean(&observed(&medians));
        shifts = medians.iter().map(|median| target - median).collect();
    }
    input.write(writer, |sample, start, values| {
        input.count_lost(input.take_logs(start, values));
        values.iter_mut().for_each(|value| *value += shifts[sample]);
    })?;
    input.warn_of_lost_values();
    Ok((serde_json::json!({ "shifts": shifts }), None))
}
