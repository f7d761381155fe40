//! The errors' weights and correlation.

use serde::{Deserialize, Serialize};

use super::glm::NegativeBinomial;
use super::voom::{Voom, level_of_zero_counts};

/// What is known of the errors' covariance, up to each feature's own variance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weighting {
    /// A precision weight for each sample.
    pub samples: Option<Vec<f64>>,
    /// A precision weight for each value, from its fitted count.
    pub voom: Option<Voom>,
    /// The negative binomial model of counts, in place of voom.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub glm: Option<NegativeBinomial>,
    /// The correlation within the model's blocks.
    pub correlation: f64,
}

impl Weighting {
    /// For counts, what to add to each sample's values to get log2(count + 1/2).
    pub fn count_offsets(&self) -> Option<&[f64]> {
        self.voom.as_ref().map(|voom| &voom.offsets[..]).or(self.glm.as_ref().map(|glm| &glm.offsets[..]))
    }

    /// A feature whose mean is no more than this has no reads. Nothing but counts is that low.
    pub(super) fn level_of_zero_counts(&self) -> f64 {
        self.count_offsets().map_or(f64::NEG_INFINITY, level_of_zero_counts)
    }
}
