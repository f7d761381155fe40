//! The library sizes behind log counts per million.

use serde::{Deserialize, Serialize};

use crate::Step;

/// What turns a matrix of log counts per million back into counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Libraries {
    /// The samples' ids.
    pub samples: Vec<String>,
    /// Each one's library size, times its normalisation factor.
    pub scaled_library_sizes: Vec<f64>,
    /// What it takes to filter and scale some of the samples again, as if the others had never been there.
    #[serde(default)]
    pub basis: Option<LibraryBasis>,
}

/// What the features were filtered by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LibraryBasis {
    /// The filter, unless every feature was kept.
    pub filter: Option<CountFilter>,
    /// Each sample's reads before it.
    pub total_reads: Vec<f64>,
    /// Whether some features were kept only because they pass the filter among the samples of one contrast.
    pub has_spare_features: bool,
}

/// Keeps a feature that has enough reads in enough samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountFilter {
    /// The reads, at the median library size.
    pub min_count: f64,
    /// The samples; by default two, or one of fewer than four.
    pub min_samples: Option<usize>,
}

impl Default for CountFilter {
    fn default() -> Self {
        Self { min_count: 10.0, min_samples: None }
    }
}

impl Libraries {
    /// Format version 1 has them only in the history.
    pub fn of_history(history: &[Step]) -> Option<Self> {
        Self::deserialize(&history.iter().rfind(|step| step.stage == "normalize")?.fitted).ok()
    }
}
