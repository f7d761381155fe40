//! Variance-stabilising normalisation (Huber, von Heydebreck, Sültmann, Poustka and Vingron 2002).
//!
//! Sample j has, in each stratum, an offset a and a log gain b: h = arsinh(a + exp(b) x). They maximise the
//! likelihood that a feature's h is the same in every sample, up to noise of one variance. The output,
//! h / ln 2 - log2(2 exp(mean b)), is close to log2 at high intensity. The parameters of a large matrix come
//! from a seeded subsample of its rows.

mod fit;
mod newton;
mod sums;

use std::f64::consts::LOG2_E;

use bunhill_design::Factor;
use bunhill_stage::{Error, Result, refuse};
use bunhill_stats::random::subsample;
use bunhill_stats::simd::arsinh;
use bunhill_stats::summary::mean;
use bunhill_stats::vectorized;
use bunhill_tables::{Block, Frame, MatrixWriter, Model};
use fit::{Calibration, Problem, Reference};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Fitted, Input, Outcome};

const MOST_VALUES: usize = 20_000_000;
const MOST_ROWS: usize = 200_000;
/// Above this, the early fits, which only find the rows to trim, take a tenth of the rows.
const SKETCH_ABOVE_VALUES: usize = 500_000;
/// Two parameters need about this many values.
const FEWEST_VALUES: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
struct Parameters {
    strata_column: Option<String>,
    strata: Vec<String>,
    /// By stratum, then by sample.
    calibrations: Vec<Vec<Calibration>>,
    /// What is taken from h / ln 2 in each stratum.
    output_offsets: Vec<f64>,
    /// The variance of h within a feature.
    variance: f64,
    zeros_are_missing: bool,
}

pub(crate) fn run(
    input: &Input,
    strata_column: Option<&str>,
    model: Option<&Model<Fitted>>,
    seed: u64,
    writer: &mut MatrixWriter,
) -> Result<Outcome> {
    let saved = model.map(|model| Parameters::deserialize(&model.fitted.parameters)).transpose();
    let saved = saved.map_err(|error| Error::Refused(bunhill_contracts::refusal!("the model is damaged: {error}")))?;
    let strata_column = saved.as_ref().map_or(strata_column, |saved| saved.strata_column.as_deref());
    let strata = match strata_column {
        Some(column) => Factor::new(
            column,
            &input.matrix.features().text(column)?.iter().map(Option::unwrap_or_default).collect::<Vec<_>>(),
        ),
        None => Factor { name: String::new(), levels: vec![String::new()], codes: vec![0; input.matrix.rows()] },
    };
    let (parameters, table) = match model.zip(saved) {
        Some((model, saved)) => (apply(input, &strata, &model.frame, saved)?, None),
        None => estimate(input, &strata, seed).map(|(parameters, table)| (parameters, Some(table)))?,
    };

    input.write(writer, |sample, start, values| {
        input.blank(start, values);
        let (codes, mut rest) = (&strata.codes[start..][..values.len()], values);
        for run in codes.chunk_by(|a, b| a == b) {
            let (Calibration { offset, log_gain }, shift) =
                (parameters.calibrations[run[0]][sample], parameters.output_offsets[run[0]]);
            let (gain, absent) = (log_gain.exp(), if parameters.zeros_are_missing { 0.0 } else { f64::NAN });
            let values = rest.split_off_mut(..run.len()).unwrap_or_default();
            vectorized!(for value in values.iter_mut() {
                *value = if *value == absent { f64::NAN } else { arsinh(offset + gain * *value) * LOG2_E - shift };
            });
        }
    })?;
    Ok((serde_json::json!(parameters), table))
}

fn estimate(input: &Input, strata: &Factor, seed: u64) -> Result<(Parameters, Frame)> {
    let (matrix, filled) = (input.matrix, input.filled_rows());
    if matrix.samples().len() < 2 {
        refuse!(at = matrix.path(), "vsn needs two samples or a saved --model", "for one, use --method log2");
    }
    let ids: Vec<&str> = matrix.ids().collect();
    let chosen = subsample(
        filled.iter().map(|&row| ids[row]),
        (MOST_VALUES / matrix.samples().len()).clamp(1000, MOST_ROWS),
        seed,
    );
    let rows: Vec<usize> = chosen.into_iter().map(|position| filled[position]).collect();
    let mut block = matrix.gather(&rows)?;

    // Where nothing is negative, an exact zero is a detection limit and not a measurement.
    let count = |test: fn(f64) -> bool| {
        block
            .values
            .par_chunks(1 << 14)
            .map(|values| values.iter().filter(|&&value| test(value)).count())
            .sum::<usize>()
    };
    let zeros = count(|value| value == 0.0);
    let zeros_are_missing = count(|value| value < 0.0) == 0;
    if zeros_are_missing && zeros > 0 {
        tracing::warn!(
            "{:.1}% of the values are exactly zero and none is negative, so zeros are taken as not detected",
            100.0 * zeros as f64 / block.values.len() as f64
        );
        drop_zeros(&mut block);
    }
    let codes: Vec<usize> = rows.iter().map(|&row| strata.codes[row]).collect();
    let sketched =
        if block.values.len() > SKETCH_ABOVE_VALUES { (rows.len() / 10).max(fit::FEWEST_SKETCHED_ROWS) } else { 0 };
    let sketch = subsample(rows.iter().map(|&row| ids[row]), sketched, seed);
    let fit = Problem { values: &block.values, strata: &codes, stratum_count: strata.levels.len(), reference: None }
        .solve(&sketch);
    let fit = fit.map_err(|failure| failure.explain(input, strata, 0))?;
    let output_offset = |samples: &Vec<Calibration>| {
        1.0 + LOG2_E * mean(&samples.iter().map(|sample| sample.log_gain).collect::<Vec<_>>())
    };
    let parameters = Parameters {
        strata_column: Some(strata.name.clone()).filter(|name| !name.is_empty()),
        strata: strata.levels.clone(),
        output_offsets: fit.calibrations.iter().map(output_offset).collect(),
        calibrations: fit.calibrations,
        variance: fit.variance,
        zeros_are_missing,
    };
    let mut table = Frame::default();
    table.put_text("feature", rows.iter().map(|&row| ids[row])).put_numbers("mean", fit.means);
    Ok((parameters, table))
}

/// Calibrates each sample alone against a model's means and variance.
fn apply(input: &Input, strata: &Factor, table: &Frame, saved: Parameters) -> Result<Parameters> {
    if strata.levels != saved.strata {
        refuse!(at = input.matrix.path(), format!("the levels of '{}' differ from the model's", strata.name));
    }
    let (rows, model_rows): (Vec<usize>, Vec<usize>) = input.shared_rows(table, 0.5)?.into_iter().unzip();
    let means = table.take(&model_rows).numbers("mean")?;
    let codes: Vec<usize> = rows.iter().map(|&row| strata.codes[row]).collect();
    let calibrate = |sample: usize| {
        let mut block = input.matrix.with_samples(&[sample]).gather(&rows)?;
        if saved.zeros_are_missing {
            drop_zeros(&mut block);
        }
        let reference = Some(Reference { means: &means, variance: saved.variance });
        let fit =
            Problem { values: &block.values, strata: &codes, stratum_count: strata.levels.len(), reference }.solve(&[]);
        Ok(fit.map_err(|failure| failure.explain(input, strata, sample))?.calibrations.concat())
    };
    let by_sample = (0..input.matrix.samples().len()).into_par_iter().map(calibrate).collect::<Result<Vec<_>>>()?;
    let calibrations =
        (0..strata.levels.len()).map(|stratum| by_sample.iter().map(|sample| sample[stratum]).collect()).collect();
    Ok(Parameters { calibrations, ..saved })
}

fn drop_zeros(block: &mut Block) {
    block.values.par_iter_mut().filter(|value| **value == 0.0).for_each(|value| *value = f64::NAN);
}

impl fit::Failure {
    fn explain(&self, input: &Input, strata: &Factor, first_sample: usize) -> Error {
        let problem = match *self {
            Self::TooFewValues { stratum, sample } => {
                let place = if strata.name.is_empty() {
                    String::new()
                } else {
                    format!(" where '{}' is '{}'", strata.name, strata.levels[stratum])
                };
                format!(
                    "sample '{}' has fewer than {FEWEST_VALUES} varying values{place}",
                    input.matrix.samples()[first_sample + sample]
                )
            }
            Self::NoOptimum => "the values do not fit its model of noise".to_owned(),
        };
        Error::Refused(bunhill_contracts::refusal!(
            at = input.matrix.path(),
            "vsn cannot be fitted: {problem}",
            "use --method median or quantile"
        ))
    }
}
