//! What to fit, as plain data.

use bunhill_design::Request;
use bunhill_stats::latent::FactorCount;

/// The models to fit, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Each model, with the questions put to it.
    pub requests: Vec<Request>,
    /// A column of batches, which joins every model as a factor.
    pub batch: Option<String>,
    /// A column whose levels the samples are compared within.
    pub pair_by: Option<String>,
    /// Whether each pair has a column however many there are, as in the digest of a model of format version 1.
    pub column_for_each_pair: bool,
    /// Whether each sample is weighted by its estimated precision.
    pub sample_weights: bool,
    /// How many hidden factors to allow for.
    pub latent: Option<FactorCount>,
    /// Whether effects may be centred.
    pub centre: Centre,
    /// The model for counts.
    pub counts: CountModel,
    /// Whether absence from a group is tested.
    pub absence: Absence,
    /// Batch or subject columns that are left out on purpose.
    pub ignore: Vec<String>,
    /// Whether the column named `batch` is left out on purpose.
    pub ignore_batch: bool,
    /// Whether to accept batches that look as if they had been removed already.
    pub allow_adjusted: bool,
}

/// Where the effects' zero is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Centre {
    /// At the peak of features that do not respond, if that is plainly off zero
    #[default]
    Auto,
    /// Where the normalisation left it
    None,
}

/// How counts are fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum CountModel {
    /// voom, unless the counts are low or depth follows the groups
    #[default]
    Auto,
    /// Least squares on log counts, with precision weights
    Voom,
    /// A negative binomial, with quasi-likelihood dispersions
    Glm,
}

/// What to do with a feature that one group lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Absence {
    /// Test it, where a missing value means that the feature was not detected
    #[default]
    Auto,
    /// Leave it untested
    None,
}
