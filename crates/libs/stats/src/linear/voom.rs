//! Precision weights for log counts per million (Law, Chen, Shi and Smyth 2014).
//!
//! The root of each feature's residual SD is smoothed against its mean log count. A value's weight is
//! the inverse fourth power of that trend at its fitted log count.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::fits::Fits;
use crate::smooth::{Curve, Lowess};
use crate::summary::mean;

const STEPS: usize = 2048;

/// The mean-variance trend of a matrix of counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Voom {
    /// What to add to each sample's log counts per million to get log2(count + 1/2).
    pub offsets: Vec<f64>,
    /// The root of the SD against the log count.
    pub trend: Curve,
    #[serde(skip)]
    table: OnceLock<WeightTable>,
}

/// The weights at equal steps of the log count; joining them by lines is good to about 1e-4.
#[derive(Clone, Debug)]
pub(crate) struct WeightTable {
    /// A sample's place in the table is `steps_per_unit * fitted + shifts[sample]`.
    steps_per_unit: f64,
    shifts: Vec<f64>,
    /// The weight at each step, and its rise to the next.
    weights: Box<[[f64; 2]; STEPS]>,
}

/// A feature whose mean log count per million, in samples with these offsets, is no more than this has no reads.
pub fn level_of_zero_counts(offsets: &[f64]) -> f64 {
    -1.0 - mean(offsets) + 1e-9
}

impl Voom {
    /// The trend of fits to log counts per million, which were made with these scaled library sizes.
    /// `None` if fewer than two features have a variance.
    pub fn fit(fits: &Fits, library_sizes: &[f64]) -> Option<Self> {
        let offsets: Vec<f64> = library_sizes.iter().map(|size| ((size + 1.0) / 1e6).log2()).collect();
        let mut voom = Self { offsets, trend: Curve::default(), table: OnceLock::new() };
        let (shift, silent) = (mean(&voom.offsets), voom.level_of_zero_counts());
        let points =
            fits.mean.iter().zip(fits.variances()).filter(|(mean, variance)| **mean > silent && !variance.is_nan());
        let (x, y): (Vec<f64>, Vec<f64>) =
            points.map(|(mean, variance)| (mean + shift, variance.sqrt().sqrt())).unzip();
        if x.len() < 2 {
            return None;
        }
        voom.trend = Lowess { span: Lowess::span_for(x.len(), 50.0, 0.3), robustness_steps: 3 }.fit(&x, &y, None);
        // A local line can dip to zero at the end of the range.
        let least = 0.05 * mean(&y);
        voom.trend.y.iter_mut().for_each(|value| *value = value.max(least));
        (least > 0.0).then_some(voom)
    }

    /// A feature whose mean log count per million is no more than this has no reads.
    pub fn level_of_zero_counts(&self) -> f64 {
        level_of_zero_counts(&self.offsets)
    }

    pub(crate) fn table(&self) -> &WeightTable {
        self.table.get_or_init(|| {
            let (first, last) = (self.trend.x[0], self.trend.x[self.trend.x.len() - 1]);
            let steps_per_unit = (STEPS - 1) as f64 / (last - first).max(1e-6);
            let at = |step: usize| self.trend.at(first + step as f64 / steps_per_unit).powi(-4);
            let shifts = self.offsets.iter().map(|offset| (offset - first) * steps_per_unit).collect();
            WeightTable {
                steps_per_unit,
                shifts,
                weights: Box::new(std::array::from_fn(|step| [at(step), at(step + 1) - at(step)])),
            }
        })
    }
}

impl WeightTable {
    /// Replaces one sample's fitted values by their weights.
    #[inline(always)]
    pub(crate) fn weigh(&self, sample: usize, values: &mut [f64]) {
        /// Adding this leaves a whole number in the low bits, which is cheaper than a checked conversion.
        const TWO_TO_52: f64 = 4_503_599_627_370_496.0;
        let shift = self.shifts[sample];
        for value in values {
            let place = (*value * self.steps_per_unit + shift).clamp(0.0, (STEPS - 1) as f64);
            let [weight, rise] = self.weights[(place.floor() + TWO_TO_52).to_bits() as usize % STEPS];
            *value = weight + rise * (place - place.floor());
        }
    }
}
