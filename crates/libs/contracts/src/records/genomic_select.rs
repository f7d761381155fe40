//! What `genomic-select` records.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Record;

/// A fit, or the use of a saved model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// The method, as `--method` names it.
    pub method: String,
    /// The samples that were predicted.
    pub samples: usize,
    /// The markers that were used.
    pub markers: usize,
    /// The calls that were imputed.
    #[serde(default)]
    pub missing_calls: usize,
    /// The most copies of an allele in a sample.
    #[serde(default)]
    pub ploidy: u8,
    /// Whether the genotypes were a matrix coded -1, 0, 1.
    #[serde(default)]
    pub centred: bool,
    /// The fixed effects.
    pub formula: Option<String>,
    /// The length of the run, if the method is a sampler.
    pub sweeps: Option<Sweeps>,
    /// Empty where a saved model was applied.
    #[serde(default)]
    pub traits: Vec<TraitFit>,
    /// With a saved model, how many markers it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_markers: Option<usize>,
    /// With a saved model, the markers whose alleles were swapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swapped: Option<usize>,
    /// With a saved model, the markers that were named on the other strand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flipped: Option<usize>,
    /// With a saved model, the A/T and C/G markers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ambiguous: Option<usize>,
}

impl Record for Selection {
    const STAGE: &'static str = "genomic-select";
}

/// The length of a sampler's run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sweeps {
    /// The number of chains.
    pub chains: usize,
    /// The sweeps that each kept.
    pub kept: usize,
    /// The sweeps that each discarded first.
    pub discarded: usize,
}

/// The fit to all of one trait's phenotypes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitFit {
    /// The trait's column.
    pub name: String,
    /// The samples that have a phenotype.
    pub phenotypes: usize,
    /// Their records, if some have more than one.
    pub records: Option<usize>,
    /// The prediction for a sample with the mean genotype and the mean covariates.
    pub baseline: f64,
    /// The markers' share of the variance of one record.
    pub heritability: f64,
    /// The variance that the markers explain.
    pub genetic_variance: f64,
    /// The variance of what a line's records share beyond the markers, if that was fitted.
    pub permanent_variance: Option<f64>,
    /// The residual variance of a record of average weight.
    pub residual_variance: f64,
    /// The variance of one marker's effect.
    pub marker_variance: f64,
    /// Each fixed effect's coefficient.
    pub fixed_effects: Map<String, Value>,
    /// How well held-out samples were predicted.
    pub cross_validation: Option<Validation>,
    /// Empty unless the method is a sampler.
    pub chains: Vec<Chain>,
}

/// How the held-out predictions of all folds together match the phenotypes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Validation {
    /// The number of folds.
    pub folds: usize,
    /// `None` where it is undefined, as for a single sample.
    pub correlation: Option<f64>,
    /// The correlation of genetic values with phenotypes from which the fixed effects are taken.
    pub genetic_correlation: Option<f64>,
    /// The root mean square error.
    pub rmse: f64,
}

/// What the chains say of one parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chain {
    /// The parameter's name.
    pub name: String,
    /// The posterior mean.
    pub mean: f64,
    /// The central 95% interval.
    pub interval: [f64; 2],
    /// Split R-hat: 1 when the chains agree.
    pub rhat: Option<f64>,
    /// The effective sample size, over all chains.
    pub ess: Option<f64>,
    /// Each chain's draws, thinned.
    pub traces: Vec<Vec<f32>>,
}
