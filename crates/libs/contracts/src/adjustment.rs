//! The batches that were removed from a matrix.

use serde::{Deserialize, Serialize};

use crate::Step;

/// A way to remove batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AdjustmentMethod {
    /// A shift for each batch, from the sampler.
    Gibbs,
    /// A shift and a rescaling for each batch.
    Combat,
}

/// What was removed, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    /// The method.
    pub method: AdjustmentMethod,
    /// The sheet's column of batches.
    pub batch: String,
    /// The sheet's columns whose effects the adjustment knew of, and kept.
    #[serde(default)]
    pub protected: Vec<String>,
    /// The matrix from before, as its path was given.
    pub unadjusted: Option<String>,
}

impl Adjustment {
    /// Format version 1 has it only in the history.
    pub fn of_history(history: &[Step]) -> Option<Self> {
        let step = history.iter().rfind(|step| step.stage == "batch-unconfound")?;
        let unadjusted = step.setting("input").map(String::from);
        Some(Self { unadjusted, ..Self::deserialize(&step.fitted).ok()? })
    }
}
