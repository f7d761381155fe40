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
}

impl Libraries {
    /// Format version 1 has them only in the history.
    pub fn of_history(history: &[Step]) -> Option<Self> {
        Self::deserialize(&history.iter().rfind(|step| step.stage == "normalize")?.fitted).ok()
    }
}
