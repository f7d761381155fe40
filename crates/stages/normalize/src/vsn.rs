//! Variance-stabilising normalisation (Huber, von Heydebreck, Sültmann, Poustka and Vingron 2002).
//!
//! Sample j has, in each stratum, an offset a and a log gain b: h = arsinh(a + exp(b) x). They maximise the
//! likelihood that a feature's h is the same in every sample, up to noise of one variance. The output,
//! h / ln 2 - log2(2 exp(mean b)), is close to log2 at high intensity. The parameters of a large matrix come
//! from a seeded subsample of its rows.

mod fit;
mod newton;
mod problem;
mod sums;

use std::f64::consts::LOG2_E;

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::normalize::{Calibration, Normalized, VsnParameters};
use bunhill_design::Factor;
use bunhill_stage::scale::Sink;
use bunhill_stage::{Error, Result, refusal, refuse};
use bunhill_stats::random::subsample;
use bunhill_stats::simd::arsinh;
use bunhill_stats::summary::{mean, median, observed};
use bunhill_stats::vectorized;
use bunhill_tables::{Block, Frame};
use fit::{FEWEST_VALUES, Fit};
use problem::{Problem, Reference};
use rayon::prelude::*;

use crate::input::Input;

/// Above this, the early fits, which only find the rows to trim, take a tenth of the rows.
const SKETCH_ABOVE_VALUES: usize = 500_000;
/// A saved scale needs this share of its features.
const LEAST_SHARED: f64 = 0.5;
/// Keeping less than this share of a fold change is worth a warning.
const MUCH_FLATTENED: f64 = 0.75;

/// Returns the table of a model, unless one is being applied.
pub(crate) fn run(input: &Input, record: &mut Normalized, sink: &mut dyn Sink) -> Result<Option<Frame>> {
    let saved = match &input.options.model {
        Some(model) => {
            let damaged = || refusal!("the model lacks vsn's parameters", "make it again with --save-model");
            Some(model.fitted.vsn.clone().ok_or_else(damaged)?)
        }
        None => None,
    };
    let strata_column = saved.as_ref().map_or(input.options.strata.as_deref(), |saved| saved.strata_column.as_deref());
    let strata = match strata_column {
        Some(column) => Factor::new(
            column,
            &input.matrix.features().text(column)?.iter().map(Option::unwrap_or_default).collect::<Vec<_>>(),
        ),
        None => Factor { name: String::new(), levels: vec![String::new()], codes: vec![0; input.matrix.rows()] },
    };
    let (parameters, kept_share, table) = match input.model().zip(saved) {
        Some((model, saved)) => apply(input, &strata, model, saved).map(|(fitted, kept)| (fitted, kept, None))?,
        None => estimate(input, &strata).map(|(fitted, kept, table)| (fitted, kept, Some(table)))?,
    };
    let kept = format!(
        "vsn keeps {:.0}% of a fold change at the median feature, and less at fainter ones",
        100.0 * kept_share
    );
    if kept_share < MUCH_FLATTENED {
        tracing::warn!("{kept}; --method ratio keeps it all, and loses only values of zero or less");
    } else {
        tracing::info!("{kept}");
    }

    sink.append_changed(input.matrix, &|sample, start, values| {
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
    (record.vsn, record.kept_share) = (Some(parameters), Some(kept_share));
    Ok(table)
}

/// The median over rows of the slope of h against ln x, (sinh h - a) / cosh h, at the row's mean h and its stratum's mean a.
fn kept_share(calibrations: &[Vec<Calibration>], means: &[f64], strata: &[usize]) -> f64 {
    let mean_offset =
        |samples: &Vec<Calibration>| mean(&samples.iter().map(|sample| sample.offset).collect::<Vec<_>>());
    let offsets: Vec<f64> = calibrations.iter().map(mean_offset).collect();
    let slopes: Vec<f64> =
        means.iter().zip(strata).map(|(h, &stratum)| (h.sinh() - offsets[stratum]) / h.cosh()).collect();
    median(&mut observed(&slopes)).max(0.0)
}

/// The parameters, the share of a fold change that they keep, and the table of a model.
fn estimate(input: &Input, strata: &Factor) -> Result<(VsnParameters, f64, Frame)> {
    let matrix = input.matrix;
    if matrix.samples().len() < 2 {
        refuse!(at = matrix.path(), "vsn needs two samples or a saved --model", "for one, use --method log2");
    }
    let (ids, rows) = (matrix.features().text(FEATURE)?, input.fitted_rows()?);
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
    let sketched = (rows.len() / 10).max(fit::FEWEST_SKETCHED_ROWS);
    let is_worth_a_sketch = block.values.len() > SKETCH_ABOVE_VALUES && 2 * sketched <= rows.len();
    let sketched = if is_worth_a_sketch { sketched } else { 0 };
    let sketch = subsample(rows.iter().map(|&row| ids.value(row)), sketched, input.options.seed);
    let problem =
        Problem { samples: block.columns, strata: &codes, stratum_count: strata.levels.len(), reference: None };
    let fit = problem.solve(block.values, &sketch);
    let Fit { calibrations, means, variance } = fit.map_err(|failure| failure.explain(input, strata, 0))?;
    let kept_share = kept_share(&calibrations, &means, &codes);
    let output_offset = |samples: &Vec<Calibration>| {
        1.0 + LOG2_E * mean(&samples.iter().map(|sample| sample.log_gain).collect::<Vec<_>>())
    };
    let parameters = VsnParameters {
        strata_column: Some(strata.name.clone()).filter(|name| !name.is_empty()),
        strata: strata.levels.clone(),
        output_offsets: calibrations.iter().map(output_offset).collect(),
        calibrations,
        variance,
        zeros_are_missing,
    };
    let mut table = input.table_of(&rows)?;
    table.put_numbers("mean", means);
    Ok((parameters, kept_share, table))
}

/// Calibrates each sample alone against a model's means and variance.
fn apply(input: &Input, strata: &Factor, table: &Frame, saved: VsnParameters) -> Result<(VsnParameters, f64)> {
    if strata.levels != saved.strata {
        refuse!(at = input.matrix.path(), format!("the levels of '{}' differ from the model's", strata.name));
    }
    let (rows, model_rows) = input.shared_rows(table, LEAST_SHARED)?;
    let means = table.take(&model_rows).numbers("mean")?;
    let codes: Vec<usize> = rows.iter().map(|&row| strata.codes[row]).collect();
    let calibrate = |sample: usize| {
        let mut block = input.matrix.with_samples(&[sample]).gather(&rows)?;
        if saved.zeros_are_missing {
            drop_zeros(&mut block);
        }
        let reference = Some(Reference { means: &means, variance: saved.variance });
        let problem = Problem { samples: 1, strata: &codes, stratum_count: strata.levels.len(), reference };
        let fit = problem.solve(block.values, &[]);
        Ok(fit.map_err(|failure| failure.explain(input, strata, sample))?.calibrations.concat())
    };
    let by_sample = (0..input.matrix.samples().len()).into_par_iter().map(calibrate).collect::<Result<Vec<_>>>()?;
    let calibrations: Vec<Vec<Calibration>> =
        (0..strata.levels.len()).map(|stratum| by_sample.iter().map(|sample| sample[stratum]).collect()).collect();
    let kept_share = kept_share(&calibrations, &means, &codes);
    Ok((VsnParameters { calibrations, ..saved }, kept_share))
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
        Error::Refused(refusal!(at = input.matrix.path(), "vsn cannot be fitted: {problem}", "use --method ratio"))
    }
}
