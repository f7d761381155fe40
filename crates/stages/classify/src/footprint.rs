//! Whether new samples are on the scale that a classifier was trained on.
//!
//! Another normalisation, or another base of logarithms, moves a sample's level or its spread across the
//! classifier's features far outside the training samples' range, whatever its class.

use bunhill_stats::simd::sum;
use bunhill_stats::summary::{mean, median, variance};
use serde::{Deserialize, Serialize};

use crate::screen::Feature;

/// With fewer features than this, a sample's spread says nothing.
const LEAST_FOR_SPREAD: usize = 10;
/// The training samples' range of levels is widened by this many SDs of a feature, which a small batch shift needs.
const LEVEL_MARGIN: f64 = 0.5;
/// Their range of ln spread is widened by this, which is far less than another base of logarithms moves it.
const SPREAD_MARGIN: f64 = 0.1;

/// A sample's place among the training samples. Either part is NaN where too little is observed.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Its mean excess over the features' training means.
    pub level: f64,
    /// ln of its SD across features, over the SD expected of a training sample.
    pub ln_spread: f64,
}

impl Footprint {
    /// The footprint of a sample with this `value` in each row.
    pub fn new(features: &[Feature], value: impl Fn(usize) -> f64) -> Self {
        let observed: Vec<&Feature> = features.iter().filter(|feature| !value(feature.row).is_nan()).collect();
        let each = |part: &dyn Fn(&Feature) -> f64| observed.iter().map(|feature| part(feature)).collect::<Vec<f64>>();
        let (values, centres) = (each(&|feature| value(feature.row)), each(&Feature::centre));
        let expected = variance(&centres) + mean(&each(&|f| f.variance * (1.0 + f.score / sum(&f.counts))));
        let ln_spread = 0.5 * (variance(&values) / expected).ln();
        Self {
            level: mean(&values) - mean(&centres),
            ln_spread: if values.len() < LEAST_FOR_SPREAD { f64::NAN } else { ln_spread },
        }
    }

    /// The median of each part.
    pub fn median(footprints: &[Self]) -> Self {
        let of = |part: fn(&Self) -> f64| {
            median(&mut footprints.iter().map(part).filter(|x| !x.is_nan()).collect::<Vec<_>>())
        };
        Self { level: of(|footprint| footprint.level), ln_spread: of(|footprint| footprint.ln_spread) }
    }
}

/// The footprints that a classifier accepts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Range {
    level: Option<[f64; 2]>,
    ln_spread: Option<[f64; 2]>,
}

impl Range {
    /// The training samples' range, with margins that grow where the features are few.
    pub fn new(training: &[Footprint], features: &[Feature]) -> Self {
        let widened = |part: fn(&Footprint) -> f64, margin: f64| {
            let values = || training.iter().map(part).filter(|value| value.is_finite());
            Some([values().reduce(f64::min)? - margin, values().reduce(f64::max)? + margin])
        };
        let typical_sd = mean(&features.iter().map(|feature| feature.variance).collect::<Vec<_>>()).sqrt();
        let chance = 1.0 / (features.len() as f64).sqrt();
        Self {
            level: widened(|footprint| footprint.level, typical_sd * (LEVEL_MARGIN + 2.0 * chance)),
            ln_spread: widened(|footprint| footprint.ln_spread, SPREAD_MARGIN + chance),
        }
    }

    /// How a footprint falls outside, if it does.
    pub fn objection(&self, Footprint { level, ln_spread }: Footprint) -> Option<String> {
        let outside =
            |range: Option<[f64; 2]>, value: f64| range.is_some_and(|[low, high]| value < low || value > high);
        if outside(self.level, level) {
            Some(format!("{:.2} {} than", level.abs(), if level > 0.0 { "higher" } else { "lower" }))
        } else {
            outside(self.ln_spread, ln_spread).then(|| format!("spread {:.2} times as widely as", ln_spread.exp()))
        }
    }
}
