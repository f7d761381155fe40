//! What `shrink-variance` records.

use serde::{Deserialize, Serialize};

use crate::Record;

/// How the prior variance depends on the abundance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PriorShape {
    /// As a smooth of the log variances.
    Trend,
    /// It does not.
    Constant,
    /// As a robust smooth of the SDs.
    Smooth,
}

/// How the variances were moderated and the effects tested.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moderated {
    /// The shape of the prior.
    pub prior: PriorShape,
    /// Whether outlying variances were kept out of it.
    #[serde(default)]
    pub robust: bool,
    /// The least effect that was tested against; 0 for a plain test.
    #[serde(default)]
    pub min_effect: f64,
    /// The prior of each contrast and tested term.
    pub contrasts: Vec<FittedPrior>,
}

impl Moderated {
    /// The prior of the contrast of this name.
    pub fn contrast(&self, name: &str) -> Option<&FittedPrior> {
        self.contrasts.iter().find(|prior| prior.contrast == name)
    }
}

impl Record for Moderated {
    const STAGE: &'static str = "shrink-variance";
}

/// The prior of one contrast's variances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedPrior {
    /// The contrast's name.
    pub contrast: String,
    /// The prior's degrees of freedom; null if they are infinite.
    pub df_prior: Option<f64>,
    /// The prior SD of the median feature.
    pub sigma_prior: Option<f64>,
    /// The multiple of the smooth, under [`PriorShape::Smooth`].
    pub delta: Option<f64>,
}
