//! Whether a sample is like any class at all.
//!
//! The posterior only compares the classes with one another, so it is surest of the samples that are
//! farthest from them all: noise, another tissue, or values under the wrong ids.

use std::collections::BTreeMap;

use bunhill_stats::summary::{correlation, mean, quantile, variance};

use crate::screen::Feature;

/// The mean size of a standard normal deviate.
const MEAN_DEVIATE: f64 = 0.797_884_560_802_865_4;
/// With fewer features than this, a weak correlation may be chance.
const LEAST_FOR_CORRELATION: usize = 30;
/// Under this correlation with a class's means, a sample does not follow them.
const LEAST_CORRELATION: f64 = 0.3;
/// The quantile of the held-out misfits that counts as usual.
const USUAL_QUANTILE: f64 = 0.9;
/// New samples misfit estimates from n others by up to this over n more than the variances imply.
const ESTIMATION_ERROR: f64 = 10.0;
/// A sample may be this many times as far as is usual, which leaves room for another laboratory.
const LEEWAY: f64 = 1.5;
/// And this over the root of the number of features more, for chance.
const CHANCE: f64 = 3.0;

/// How far a sample lies from the nearest class.
#[derive(Clone, Copy, Debug)]
pub struct Misfit {
    /// Its mean absolute deviation from that class's means, over what the variances imply. Unlike a sum
    /// of squares, a few wild features do not decide it. NaN without a value.
    distance: f64,
    features: f64,
}

impl Misfit {
    /// The misfit of a sample with this `value` in each row.
    pub fn new(features: &[Feature], value: impl Fn(usize) -> f64) -> Self {
        let (mut sums, mut count) = (vec![0.0; features.first().map_or(0, |feature| feature.means.len())], 0.0);
        for feature in features.iter().filter(|feature| !value(feature.row).is_nan()) {
            let (value, expected) = (value(feature.row), MEAN_DEVIATE * feature.variance.sqrt());
            sums.iter_mut().zip(&feature.means).for_each(|(sum, mean)| *sum += (value - mean).abs() / expected);
            count += 1.0;
        }
        Self { distance: sums.into_iter().fold(f64::NAN, f64::min) / count, features: count }
    }

    /// The distance that nine in ten `held_out` samples of the most variable class are within, given their
    /// `classes`. Means and variances from few labelled `samples` fit new ones less well, which sets a floor.
    pub fn usual(held_out: &[Self], classes: &[usize], samples: f64) -> f64 {
        let mut by_class = BTreeMap::<usize, Vec<f64>>::new();
        for (one, &class) in held_out.iter().zip(classes).filter(|(one, _)| one.distance.is_finite()) {
            by_class.entry(class).or_default().push(one.distance);
        }
        by_class
            .values_mut()
            .map(|distances| quantile(distances, USUAL_QUANTILE))
            .fold(1.0 + ESTIMATION_ERROR / samples, f64::max)
    }

    /// Whether it is far beyond what is `usual`.
    pub fn is_beyond(self, usual: f64) -> bool {
        self.distance > LEEWAY * usual * (1.0 + CHANCE / self.features.sqrt())
    }
}

/// Whether a sample's values follow no class's means at all, as under the wrong ids. A batch shift or more noise
/// leaves the high features high. Means that differ less than the noise, as in centred data, cannot tell.
pub fn is_unrelated(features: &[Feature], value: impl Fn(usize) -> f64) -> bool {
    let observed = || features.iter().filter(|feature| !value(feature.row).is_nan());
    let (values, variances): (Vec<f64>, Vec<f64>) = observed().map(|one| (value(one.row), one.variance)).unzip();
    values.len() >= LEAST_FOR_CORRELATION
        && (0..features[0].means.len()).all(|class| {
            let means: Vec<f64> = observed().map(|feature| feature.means[class]).collect();
            variance(&means) > mean(&variances) && correlation(&values, &means) < LEAST_CORRELATION
        })
}
