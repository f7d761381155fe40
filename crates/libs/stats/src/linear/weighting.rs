//! The errors' weights and correlation.

use serde::{Deserialize, Serialize};

use super::voom::Voom;

/// What is known of the errors' covariance, up to each feature's own variance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weighting {
    /// A precision weight for each sample.
    pub samples: Option<Vec<f64>>,
    /// A precision weight for each value, from its fitted count.
    pub voom: Option<Voom>,
    /// The correlation within the model's blocks.
    pub correlation: f64,
}

impl Weighting {
    /// A feature whose mean is no more than this has no reads. Nothing is that low without voom.
    pub(super) fn level_of_zero_counts(&self) -> f64 {
        self.voom.as_ref().map_or(f64::NEG_INFINITY, Voom::level_of_zero_counts)
    }
}
