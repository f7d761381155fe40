//! The trend of the negative binomial dispersion against abundance.

use serde::{Deserialize, Serialize};

use crate::linear::fits::Fits;
use crate::smooth::{Curve, Lowess};
use crate::summary::{mean, quantile};

/// The least and greatest dispersions: coefficients of variation of 1% and 200%.
pub(super) const DISPERSIONS: [f64; 2] = [1e-4, 4.0];
/// Typical of unrelated people.
const FIRST_DISPERSION: f64 = 0.1;
/// Quasi-dispersions above this quantile are cut back to it, so that a few outliers do not bend the trend.
const WINSORISED: f64 = 0.98;
const KNOTS: usize = 24;

/// What the features of a matrix of counts share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NegativeBinomial {
    /// What to add to each sample's log counts per million to get log2(count + 1/2).
    pub offsets: Vec<f64>,
    /// The dispersion against log2 of the mean count.
    pub dispersion: Curve,
}

impl NegativeBinomial {
    /// A first guess, for log counts per million that were made with these scaled library sizes.
    pub fn new(library_sizes: &[f64]) -> Self {
        let offsets = library_sizes.iter().map(|size| ((size + 1.0) / 1e6).log2()).collect();
        Self { offsets, dispersion: Curve { x: vec![0.0, 1.0], y: vec![FIRST_DISPERSION; 2] } }
    }

    /// What to add to a feature's abundance to get log2 of its mean count.
    pub fn mean_offset(&self) -> f64 {
        mean(&self.offsets.iter().map(|offset| offset.exp2()).collect::<Vec<_>>()).log2()
    }

    /// Moves the trend to where the quasi-dispersions of these fits, which were made with it, would average 1.
    /// Returns the largest factor, in logarithms, by which they miss that; `None` if no feature has one.
    pub fn refine(&mut self, fits: &Fits) -> Option<f64> {
        let (shift, variances) = (self.mean_offset(), fits.variances());
        let rows: Vec<usize> = (0..variances.len()).filter(|&row| variances[row].is_finite()).collect();
        let of_rows = |value: &dyn Fn(usize) -> f64| rows.iter().map(|&row| value(row)).collect::<Vec<_>>();
        let mut log_counts = of_rows(&|row| fits.mean[row] + shift);
        let cap = (!rows.is_empty()).then(|| quantile(&mut of_rows(&|row| variances[row]), WINSORISED))?;
        let (variances, df) = (of_rows(&|row| variances[row].min(cap)), of_rows(&|row| fits.df[row]));
        let smoother = Lowess { span: Lowess::span_for(rows.len(), 500.0, 0.3), robustness_steps: 0 };
        let trend = smoother.fit(&log_counts, &variances, Some(&df));
        let typical = mean(&variances);

        // The knots stop short of the ends, where a local line rests on few features.
        let places = (0..KNOTS).map(|knot| (knot as f64 + 0.5) / KNOTS as f64);
        let mut knots: Vec<f64> = places.map(|place| quantile(&mut log_counts, place)).collect();
        knots.dedup();
        let mut largest_change: f64 = 0.0;
        let mut refined = |log_count: f64| {
            let (poisson, before) = ((-log_count).exp2(), self.dispersion.at(log_count));
            let excess = trend.at(log_count).max(0.1 * typical);
            let after = (excess * (before + poisson) - poisson).clamp(DISPERSIONS[0], DISPERSIONS[1]);
            largest_change = largest_change.max(((after + poisson) / (before + poisson)).ln().abs());
            after
        };
        self.dispersion = Curve { y: knots.iter().map(|&knot| refined(knot)).collect(), x: knots };
        Some(largest_change)
    }
}
