//! How a matrix was put on its log scale.

use std::fmt;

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

impl fmt::Display for NormalizationMethod {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::write_name(self, formatter)
    }
}

/// Whether these are too few features for "most do not respond" to hold. Targeted panels, which fill at most a plate of
/// 96 wells, are chosen because they may respond.
pub fn is_small_panel(features: usize) -> bool {
    features < 100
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
    /// Whether it takes most features not to respond, so that a later stage may refine its zero on the same ground.
    /// That is not so of proportions, of values that were only logged, or of those anchored on controls.
    pub fn assumes_most_unchanged(&self) -> bool {
        !self.anchored && !matches!(self.method, NormalizationMethod::Log2 | NormalizationMethod::Logit)
    }

    /// Whether the values are log odds, to base 2, so that an effect is a log odds ratio and not a log fold change.
    pub fn is_logit(&self) -> bool {
        self.method == NormalizationMethod::Logit
    }

    /// Format version 1 has it only in the history.
    pub fn of_history(history: &[Step]) -> Option<Self> {
        Self::deserialize(&history.iter().rfind(|step| step.stage == "normalize")?.fitted).ok()
    }
}
