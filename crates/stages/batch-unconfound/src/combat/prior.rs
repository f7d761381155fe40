//! One batch's prior, and the shrinkage towards it.

use bunhill_contracts::records::batch_unconfound::CombatPrior;

use super::InBatch;

/// Running means and sums of squares (Welford) of a batch's standardised shifts and variances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    count: f64,
    means: [f64; 2],
    squares: [f64; 2],
}

/// The distribution, across features, of a batch's effects in units of each feature's SD.
#[derive(Clone, Copy, Debug)]
pub struct BatchPrior {
    /// The mean of gamma.
    pub shift_mean: f64,
    /// The variance of gamma.
    pub shift_variance: f64,
    /// The shape of delta^2.
    pub variance_shape: f64,
    /// The scale of delta^2.
    pub variance_scale: f64,
}

impl Moments {
    /// Adds a feature with this centre and SD.
    pub fn add(&mut self, batch: &InBatch, centre: f64, sd: f64) {
        let variance = if batch.varies() { batch.squares / (batch.count - 1.0) / (sd * sd) } else { 1.0 };
        self.count += 1.0;
        for (k, value) in [(batch.mean - centre) / sd, variance].into_iter().enumerate() {
            let gap = value - self.means[k];
            self.means[k] += gap / self.count;
            self.squares[k] += gap * (value - self.means[k]);
        }
    }

    /// The number of features added.
    pub fn features(&self) -> usize {
        self.count as usize
    }

    /// The prior with these moments, which must be of two features or more.
    pub fn prior(&self) -> BatchPrior {
        let ([shift_mean, mean], [shift_variance, variance]) =
            (self.means, self.squares.map(|sum| sum / (self.count - 1.0)));
        let variance_shape = 2.0 + mean * mean / variance.max(1e-12);
        BatchPrior { shift_mean, shift_variance, variance_shape, variance_scale: mean * (variance_shape - 1.0) }
    }
}

impl BatchPrior {
    /// The prior as the history keeps it.
    pub fn recorded(&self) -> CombatPrior {
        let finite = |value: f64| value.is_finite().then_some(value);
        CombatPrior {
            shift_mean: finite(self.shift_mean),
            shift_variance: finite(self.shift_variance),
            variance_shape: finite(self.variance_shape),
            variance_scale: finite(self.variance_scale),
        }
    }

    /// The shift to subtract from a feature in this batch, and the gain by which to multiply its scatter.
    /// Without scatter to measure, or unless `rescale`, only the location is changed.
    pub fn shrink(&self, batch: &InBatch, centre: f64, sd: f64, rescale: bool) -> (f64, f64) {
        if batch.count == 0.0 {
            return (self.shift_mean * sd, 1.0);
        }
        if sd == 0.0 {
            return (batch.mean - centre, 1.0);
        }
        let (seen, weight) = ((batch.mean - centre) / sd, self.shift_variance * batch.count);
        let shift_given = |variance: f64| (weight * seen + variance * self.shift_mean) / (weight + variance);
        if !(rescale && batch.varies()) {
            return (shift_given(1.0) * sd, 1.0);
        }
        let squares = batch.squares / (sd * sd);
        let mut variance = squares / (batch.count - 1.0);
        for _ in 0..1000 {
            let about_shift = squares + batch.count * (seen - shift_given(variance)).powi(2);
            let next = (0.5 * about_shift + self.variance_scale) / (0.5 * batch.count + self.variance_shape - 1.0);
            if (std::mem::replace(&mut variance, next) - next).abs() < 1e-10 * next {
                break;
            }
        }
        (shift_given(variance) * sd, variance.sqrt().recip())
    }
}
