//! What `threshold` records.

use serde::{Deserialize, Serialize};

use crate::Record;

/// What makes a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallRule {
    /// A non-zero posterior median, and a q-value within the false discovery rate.
    #[default]
    Fdr,
    /// A non-zero posterior median.
    Median,
}

/// How the calls were made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thresholded {
    /// What makes a call.
    #[serde(default)]
    pub rule: CallRule,
    /// The largest q-value of a call.
    #[serde(default = "Thresholded::usual_fdr")]
    pub fdr: f64,
    /// The fit and the calls of each contrast and tested term.
    pub contrasts: Vec<ContrastCalls>,
}

impl Thresholded {
    /// The default false discovery rate.
    pub const fn usual_fdr() -> f64 {
        0.05
    }

    /// The calls of the contrast of this name.
    pub fn contrast(&self, name: &str) -> Option<&ContrastCalls> {
        self.contrasts.iter().find(|calls| calls.contrast == name)
    }
}

impl Record for Thresholded {
    const STAGE: &'static str = "threshold";
}

/// One contrast's prior and its numbers of calls. An F test has no prior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContrastCalls {
    /// The contrast's name.
    pub contrast: String,
    /// The prior probability of a response.
    pub weight: Option<f64>,
    /// The Laplace rate of responses, per standard error.
    pub slab_rate: Option<f64>,
    /// The normal score up to which the posterior median is zero.
    pub threshold_score: Option<f64>,
    /// The one standard error of all features, if the noise was pooled.
    pub common_se: Option<f64>,
    /// The number of calls.
    pub called: usize,
    /// Those that rise.
    pub up: usize,
    /// Those that fall.
    pub down: usize,
    /// Those, up or down, that are absent from one group.
    #[serde(default)]
    pub absent: usize,
}
