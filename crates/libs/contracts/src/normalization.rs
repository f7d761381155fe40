//! How a matrix was put on its log scale.

use serde::{Deserialize, Serialize};

use crate::{Scale, Step};

/// A way to normalise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NormalizationMethod {
    /// Logarithms, shifted by the median ratio to the features' means.
    Ratio,
    /// Calibration and variance stabilisation.
    Vsn,
    /// One distribution for every sample.
    Quantile,
    /// One median for every sample.
    Median,
    /// Logarithms alone.
    Log2,
    /// Log counts per million, with libraries scaled by the trimmed mean of M values.
    Tmm,
    /// Log odds of proportions.
    Logit,
}

/// What was done to put the samples on one scale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normalization {
    /// The method.
    pub method: NormalizationMethod,
    /// The scale of the values before it.
    pub input_scale: Scale,
    /// Whether it rests on control features that the user named.
    #[serde(default)]
    pub anchored: bool,
}

impl Normalization {
    /// Format version 1 has it only in the history.
    pub fn of_history(history: &[Step]) -> Option<Self> {
        Self::deserialize(&history.iter().rfind(|step| step.stage == "normalize")?.fitted).ok()
    }
}
