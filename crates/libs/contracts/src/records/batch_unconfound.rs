//! What `batch-unconfound` records.

use serde::{Deserialize, Serialize};

use crate::{AdjustmentMethod, Record};

/// The column of the estimate that ignores batches.
pub const RAW_DIFFERENCE: &str = "raw_difference";
/// The column of the posterior mean of its batch part.
pub const BATCH_EFFECT: &str = "batch_effect";
/// The column of the part of it that abundance and the hidden factors predict to be batch.
pub const BATCH_PREDICTED: &str = "batch_predicted";

/// A thousandfold change, in log2 units. Where only more could be called, nothing could.
const LARGEST_PLAUSIBLE_EFFECT: f64 = 10.0;

/// The batches, and what was fitted to them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unconfounding {
    /// The method.
    pub method: AdjustmentMethod,
    /// The sheet's column of batches.
    pub batch: String,
    /// Its levels.
    pub batches: Vec<String>,
    /// The number of samples in each.
    #[serde(default)]
    pub batch_sizes: Vec<usize>,
    /// The sampler's first model, without the batch.
    pub formula: Option<String>,
    /// The false discovery rate of the calls.
    pub fdr: Option<f64>,
    /// The number of the sampler's chains.
    pub chains: Option<usize>,
    /// The sheet's columns whose effects were known to the method, and kept.
    #[serde(default)]
    pub protected: Vec<String>,
    /// The columns of batches or subjects that the user left out on purpose.
    #[serde(default)]
    pub ignored: Vec<String>,
    /// The number of features that were known not to respond.
    #[serde(default)]
    pub controls: usize,
    /// What the sampler found for each contrast.
    #[serde(default)]
    pub contrasts: Vec<ContrastFit>,
    /// The number of features that informed ComBat's priors.
    #[serde(default)]
    pub features_in_priors: usize,
    /// ComBat's prior for each batch.
    #[serde(default)]
    pub priors: Vec<CombatPrior>,
    /// If a saved model was applied, the batches that it did not know.
    pub unseen_batches: Option<Vec<String>>,
}

impl Record for Unconfounding {
    const STAGE: &'static str = "batch-unconfound";
}

impl Unconfounding {
    /// The record of these batches, with nothing fitted yet.
    pub fn new(method: AdjustmentMethod, batch: &str, batches: &[String], batch_sizes: &[usize]) -> Self {
        Self {
            method,
            batch: batch.to_owned(),
            batches: batches.to_vec(),
            batch_sizes: batch_sizes.to_vec(),
            formula: None,
            fdr: None,
            chains: None,
            protected: Vec::new(),
            ignored: Vec::new(),
            controls: 0,
            contrasts: Vec::new(),
            features_in_priors: 0,
            priors: Vec::new(),
            unseen_batches: None,
        }
    }
}

/// How a comparison lies among the batches, from least to most informative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LayoutKind {
    /// The comparison is one difference between batches.
    Confounded,
    /// The comparison is between batches, and there are batches to spare.
    Nested,
    /// Part of the comparison lies within batches.
    Bridged,
    /// Nearly all of it does.
    Balanced,
}

/// What the sampler found for one contrast.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContrastFit {
    /// The contrast's name.
    pub contrast: String,
    /// Its column, if it compares two levels or is a slope.
    pub variable: Option<String>,
    /// The reference and the target; none for a slope.
    pub levels: Option<[String; 2]>,
    /// What was taken from the estimates within batches, if they were centred.
    pub shift: Option<f64>,
    /// Its layout.
    pub layout: LayoutKind,
    /// The layout in words.
    pub layout_description: String,
    /// The share of the information on the contrast that lies within batches.
    pub within_batch_share: f64,
    /// The number of hidden factors.
    pub factors: usize,
    /// The number of features with a test.
    pub tested: usize,
    /// The number called.
    pub called: usize,
    /// The smallest effect that could be called at the median feature, however implausible.
    pub smallest_callable_effect: Option<f64>,
    /// What running some samples again in the other group's batch would bring.
    #[serde(default)]
    pub bridging: Vec<Bridging>,
    /// The median feature's null.
    pub null: Null,
    /// The posterior mean of the share of features that respond.
    pub responding_share: f64,
    /// The scale of their effects.
    pub effect_scale: f64,
    /// The iterations that each chain kept.
    pub iterations: usize,
    /// Whether the chains agree.
    pub converged: bool,
    /// What the chains say of each shared parameter.
    pub parameters: Vec<Parameter>,
}

impl ContrastFit {
    /// The smallest effect that could be called at the median feature; none if no plausible effect could.
    pub fn callable_effect(&self) -> Option<f64> {
        self.smallest_callable_effect.filter(|&effect| effect <= LARGEST_PLAUSIBLE_EFFECT)
    }
}

/// A forecast for a design in which no batch holds both groups.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bridging {
    /// The number of samples of one group that are run again in a batch of the other.
    pub samples: usize,
    /// The smallest effect that could then be called at the median feature.
    pub smallest_callable_effect: f64,
}

/// With no effect, an estimate is `se` times t on `df` degrees of freedom.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Null {
    /// The standard error.
    pub se: f64,
    /// The degrees of freedom.
    pub df: f64,
}

/// One shared parameter, over all chains.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its posterior mean.
    pub mean: f64,
    /// Its central 95% interval.
    pub interval: [f64; 2],
    /// Split R-hat: 1 when the chains agree.
    pub rhat: f64,
    /// The effective sample size.
    pub ess: f64,
    /// Each chain's draws, thinned.
    pub traces: Vec<Vec<f32>>,
}

/// The distribution, across features, of one batch's effects. A part that could not be estimated is `None`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CombatPrior {
    /// The mean of the shifts, in units of each feature's SD.
    pub shift_mean: Option<f64>,
    /// Their variance.
    pub shift_variance: Option<f64>,
    /// The shape of the variances' inverse gamma distribution.
    pub variance_shape: Option<f64>,
    /// Its scale.
    pub variance_scale: Option<f64>,
}
