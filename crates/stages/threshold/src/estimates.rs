//! One contrast's estimates, their standard errors and their normal scores.

use bunhill_contracts::records::contrast::STDEV_UNSCALED;
use bunhill_stage::features::Rows;
use bunhill_stage::{Result, refuse};
use bunhill_stats::distributions::StudentT;
use bunhill_stats::summary::{MAD_TO_SD, mean, median, observed};
use rayon::prelude::*;

use crate::columns::Columns;
use crate::foreign;
use crate::options::Noise;

pub(crate) struct Estimates {
    pub(crate) value: Vec<f64>,
    pub(crate) se: Vec<f64>,
    /// Infinite where the standard error is taken as known.
    pub(crate) df: Vec<f64>,
    pub(crate) common_se: Option<f64>,
}

impl Estimates {
    /// `chip_variance` is that of a chip's mean, if the effects come from replicate spots.
    pub(crate) fn read(rows: &Rows<'_>, columns: &Columns, noise: Noise, chip_variance: Option<f64>) -> Result<Self> {
        let mut value = rows.numbers(&columns.estimate)?;
        value.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
        let Some(se) = own_errors(rows, columns, &value)? else {
            let spread = MAD_TO_SD * median(&mut observed(&value).iter().map(|value| value.abs()).collect::<Vec<_>>());
            return Self::pooled(value, spread, columns);
        };
        let df = match &columns.df {
            Some(df) => rows.numbers(df)?,
            None => vec![f64::INFINITY; value.len()],
        };
        let mut estimates = Self { value, se, df, common_se: None };
        if columns.is_foreign {
            foreign::check(rows, columns, &estimates.value, &estimates.se, &mut estimates.df)?;
        }
        let mean_square =
            |values: &[f64]| mean(&observed(values).iter().map(|value| value * value).collect::<Vec<_>>());
        let pooled_variance = match (noise, chip_variance) {
            (Noise::Se, _) => return Ok(estimates),
            (Noise::Pooled, Some(variance)) => variance * mean_square(&rows.numbers(STDEV_UNSCALED)?),
            (Noise::Pooled, None) => mean_square(&estimates.se),
        };
        Self::pooled(estimates.value, pooled_variance.sqrt(), columns)
    }

    fn pooled(value: Vec<f64>, se: f64, columns: &Columns) -> Result<Self> {
        if se == 0.0 {
            refuse!(at = columns.file, "most estimates are zero, so their noise is unknown", "give --se-column");
        }
        Ok(Self { se: vec![se; value.len()], df: vec![f64::INFINITY; value.len()], value, common_se: Some(se) })
    }

    /// The size of the normal deviate with each estimate's tail area; NaN where there is none.
    pub(crate) fn scores(&self) -> Vec<f64> {
        let score = |student: &mut StudentT, row: usize| {
            let (t, df) = ((self.value[row] / self.se[row]).abs(), self.df[row]);
            if !(t.is_finite() && df > 0.0 && self.se[row].is_finite()) {
                return f64::NAN;
            } else if df.is_infinite() {
                return t.min(1e150);
            } else if student.df() != df {
                *student = StudentT::new(df);
            }
            student.normal_score(t.min(1e150))
        };
        (0..self.value.len()).into_par_iter().map_init(|| StudentT::new(1.0), score).collect()
    }
}

/// Each estimate's own standard error: as given, or else as its t or its p-value implies.
fn own_errors(rows: &Rows<'_>, columns: &Columns, values: &[f64]) -> Result<Option<Vec<f64>>> {
    let implied = |scores: Vec<f64>| {
        let errors = values.iter().zip(scores).map(|(value, score)| (value / score).abs());
        errors.map(|se| if se.is_finite() { se } else { f64::NAN }).collect()
    };
    let errors: Vec<f64> = match (&columns.se, &columns.t, &columns.p_value) {
        (Some(se), ..) => rows.numbers(se)?,
        (None, Some(t), _) => implied(rows.numbers(t)?),
        (None, None, Some(p_value)) => implied(rows.numbers(p_value)?.into_iter().map(foreign::score_of).collect()),
        (None, None, None) => return Ok(None),
    };
    if let Some(se) = errors.iter().find(|&&se| se < 0.0) {
        refuse!(at = columns.file, "it has a standard error of {se}", "name the right column with --se-column");
    }
    Ok(Some(errors))
}
