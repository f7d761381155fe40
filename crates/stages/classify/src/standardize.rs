//! Puts another cohort, perhaps of another platform, on a classifier's scale.
//!
//! Each feature becomes a z-score within the cohort, and then takes the mean and SD that it had in training. Those
//! depend on the mix of classes, so the cohort's own mix is estimated from the predictions, and the two are iterated.

use bunhill_stats::simd::{dot, sum};
use bunhill_stats::summary::{mean, observed, variance};

use crate::bayes::Classifier;
use crate::gathered::Gathered;
use crate::screen::Feature;

/// With fewer samples than this, a feature's mean and SD are too uncertain to scale it by.
pub const LEAST_SAMPLES: usize = 10;
/// The mix moves only this many times, which settles it where the classes are distinct.
const ROUNDS: usize = 5;

/// Rescales the `values` of the classifier's features. One that is constant or seldom observed becomes missing.
pub fn standardize(values: &mut Gathered, classifier: &Classifier) {
    let features = &classifier.bayes.features;
    let mut mix: Vec<f64> = features.first().map_or(Vec::new(), |best| shares(&best.counts));
    for round in 0..=ROUNDS {
        if round > 0 {
            let mut totals = vec![0.0; mix.len()];
            for sample in 0..values.samples() {
                let probabilities = classifier.probabilities(values.of(sample), &[]);
                totals.iter_mut().zip(probabilities).for_each(|(total, probability)| *total += probability);
            }
            mix = shares(&totals);
        }
        features.iter().for_each(|feature| rescale(values, feature, &mix));
    }
}

fn shares(counts: &[f64]) -> Vec<f64> {
    counts.iter().map(|count| count / sum(counts)).collect()
}

fn rescale(values: &mut Gathered, feature: &Feature, mix: &[f64]) {
    let seen = observed(&values.row_mut(feature.row).map(|value| *value).collect::<Vec<_>>());
    let centre = dot(mix, &feature.means);
    let between: f64 = mix.iter().zip(&feature.means).map(|(share, mean)| share * (mean - centre).powi(2)).sum();
    let is_usable = seen.len() >= LEAST_SAMPLES && seen.iter().any(|&value| value != seen[0]);
    let factor = if is_usable { ((feature.variance + between) / variance(&seen)).sqrt() } else { f64::NAN };
    let own_centre = mean(&seen);
    values.row_mut(feature.row).for_each(|value| *value = centre + factor * (*value - own_centre));
}
