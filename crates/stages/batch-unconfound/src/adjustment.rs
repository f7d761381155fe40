//! What is done to each feature in each batch. Both methods produce it, and a saved model is a table of it.
//!
//! With m = centre + slopes . covariates, a value y becomes m + gain (y - m - shift).

use bunhill_stats::linalg::MatRef;
use bunhill_stats::vectorized;
use bunhill_tables::{Frame, Result};

/// One feature's adjustment.
#[derive(Clone, Debug)]
pub struct Adjustment {
    /// The level to which batches are brought.
    pub centre: f64,
    /// The SD within batches.
    pub sd: f64,
    /// The covariates' coefficients.
    pub slopes: Vec<f64>,
    /// Each batch's shift.
    pub shifts: Vec<f64>,
    /// Each batch's gain.
    pub gains: Vec<f64>,
}

/// The adjustments of many features, by column.
pub struct Adjustments {
    /// See [`Adjustment::centre`].
    pub centres: Vec<f64>,
    /// See [`Adjustment::sd`].
    pub sds: Vec<f64>,
    /// By covariate.
    pub slopes: Vec<Vec<f64>>,
    /// By batch.
    pub shifts: Vec<Vec<f64>>,
    /// By batch.
    pub gains: Vec<Vec<f64>>,
}

impl Adjustment {
    /// One that only shifts.
    pub fn of_location(shifts: Vec<f64>) -> Self {
        Self { centre: f64::NAN, sd: f64::NAN, slopes: Vec::new(), gains: vec![1.0; shifts.len()], shifts }
    }
}

impl Adjustments {
    /// From those of one feature or more.
    pub fn new(rows: &[Adjustment]) -> Self {
        let columns = |part: fn(&Adjustment) -> &[f64]| {
            (0..part(&rows[0]).len()).map(|column| rows.iter().map(|row| part(row)[column]).collect()).collect()
        };
        Self {
            centres: rows.iter().map(|row| row.centre).collect(),
            sds: rows.iter().map(|row| row.sd).collect(),
            slopes: columns(|row| &row.slopes),
            shifts: columns(|row| &row.shifts),
            gains: columns(|row| &row.gains),
        }
    }

    /// From a saved model's table.
    pub fn read(frame: &Frame, covariates: usize, batches: &[String]) -> Result<Self> {
        let by_batch =
            |part: &str| batches.iter().map(|batch| frame.numbers(&format!("{part}:{batch}"))).collect::<Result<_>>();
        Ok(Self {
            centres: frame.numbers("centre")?,
            sds: frame.numbers("sd")?,
            slopes: (1..=covariates).map(|term| frame.numbers(&format!("slope:{term}"))).collect::<Result<_>>()?,
            shifts: by_batch("shift")?,
            gains: by_batch("gain")?,
        })
    }

    /// Adds the columns of a saved model's table.
    pub fn put(&self, frame: &mut Frame, batches: &[String]) {
        frame.put_numbers("centre", self.centres.clone()).put_numbers("sd", self.sds.clone());
        for (term, slopes) in (1..).zip(&self.slopes) {
            frame.put_numbers(&format!("slope:{term}"), slopes.clone());
        }
        for (batch, (shifts, gains)) in batches.iter().zip(self.shifts.iter().zip(&self.gains)) {
            frame.put_numbers(&format!("shift:{batch}"), shifts.clone());
            frame.put_numbers(&format!("gain:{batch}"), gains.clone());
        }
    }

    /// Fills `expected` with m for one sample, from feature `start` on.
    pub fn expect(&self, covariates: MatRef<'_, f64>, sample: usize, start: usize, expected: &mut [f64]) {
        expected.copy_from_slice(&self.centres[start..][..expected.len()]);
        vectorized!(for (slopes, covariate) in self.slopes.iter().zip(covariates.row(sample).iter()) {
            expected.iter_mut().zip(&slopes[start..]).for_each(|(expected, slope)| *expected += slope * covariate);
        });
    }

    /// Turns `expected` into the adjusted `values` of a sample in `batch`, from feature `start` on.
    pub fn apply(&self, batch: usize, start: usize, values: &[f64], expected: &mut [f64]) {
        let steps = self.shifts[batch][start..].iter().zip(&self.gains[batch][start..]);
        vectorized!(for ((expected, value), (shift, &gain)) in expected.iter_mut().zip(values).zip(steps) {
            *expected = if gain == 1.0 { value - shift } else { *expected + gain * (value - shift - *expected) };
        });
    }
}
