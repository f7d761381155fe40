//! What features share. It is fitted once, so that shards agree.

use bunhill_stats::detection::Detection;
use bunhill_stats::latent::Factors;
use bunhill_stats::linear::Weighting;
use serde::{Deserialize, Serialize};

/// The parameters that all features of one model share.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shared {
    /// The weights or the count model, and the correlation within blocks.
    pub weighting: Weighting,
    /// The hidden factors.
    pub latent: Option<Factors>,
    /// How each contrast and then each test is centred, if it is.
    #[serde(default)]
    pub shifts: Vec<Option<Shift>>,
    /// For each contrast, the chance of detecting a feature, if absence is tested.
    #[serde(default)]
    pub detection: Vec<Option<Detection>>,
}

/// How a contrast or a test is centred.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shift {
    /// What is subtracted from a contrast's estimates. For a test, the range of its offsets.
    pub shift: f64,
    /// For a test, what is subtracted from each unit's values.
    pub offsets: Vec<f64>,
    /// The share of features that look unresponsive about the new centre.
    pub unresponsive: f64,
}
