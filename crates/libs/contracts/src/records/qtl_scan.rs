//! What `qtl-scan` records.

use serde::{Deserialize, Serialize};

use crate::Record;

/// A scan of a cross.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping {
    /// The individuals that some trait was measured on.
    pub individuals: usize,
    /// The rows of the scan for each trait.
    pub positions: usize,
    /// The genotypes of an autosome.
    pub genotypes: Vec<String>,
    /// The chromosomes that were not scanned.
    pub left_out_chromosomes: Vec<String>,
    /// The name of the X chromosome, if it was scanned as one.
    pub x_chromosome: Option<String>,
    /// The covariates.
    pub formula: Option<String>,
    /// The markers that were covariates.
    #[serde(default)]
    pub marker_covariates: Vec<String>,
    /// The permutations asked for each trait.
    #[serde(default)]
    pub permutations: usize,
    /// The Bayes factor that admitted a QTL to a model.
    #[serde(default = "first_bayes_factor")]
    pub least_bayes_factor: f64,
    /// The traits that have a LOD.
    pub traits_scanned: usize,
    /// Those whose model has a QTL; `None` if no models were chosen.
    pub traits_with_qtl: Option<usize>,
    /// What is left of many traits' peaks at a false discovery rate.
    pub discoveries: Option<Discoveries>,
    /// All the traits, or the strongest of many.
    pub traits: Vec<Findings>,
}

/// That of format version 1.
fn first_bayes_factor() -> f64 {
    10.0
}

impl Record for Mapping {
    const STAGE: &'static str = "qtl-scan";
}

/// The traits whose highest peak passes a false discovery rate.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Discoveries {
    /// The rate.
    pub fdr: f64,
    /// The number of traits.
    pub traits: usize,
}

/// The findings for one trait.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    /// The trait's place among all traits.
    pub place: usize,
    /// Its name.
    pub name: String,
    /// The individuals that it was measured on.
    pub individuals: usize,
    /// Its highest LOD.
    pub max_lod: f64,
    /// The genome-wide threshold on the autosomes; `None` without permutations.
    pub threshold: Option<f64>,
    /// The same on the X chromosome, where a QTL has other degrees of freedom.
    pub x_threshold: Option<f64>,
    /// The genome-wide p-value of its strongest position.
    pub p_value: Option<f64>,
    /// The size of its model.
    pub n_qtl: usize,
    /// The model's QTL, in the order of their choosing.
    pub model: Vec<Qtl>,
    /// Its peaks, in the order of the chromosomes.
    pub peaks: Vec<Peak>,
}

/// One QTL of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Qtl {
    /// Its chromosome.
    pub chromosome: String,
    /// Its position in cM.
    pub position: f64,
    /// For adding it to the QTL before it.
    pub log10_bayes_factor: f64,
}

/// The top of a chromosome that passes the threshold or holds one of the model's QTL.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Peak {
    /// Its chromosome.
    pub chromosome: String,
    /// Its position in cM.
    pub position: f64,
    /// The nearest marker.
    pub marker: String,
    /// Its LOD.
    pub lod: f64,
    /// For a QTL here against none.
    pub log10_bayes_factor: f64,
    /// The Bayes interval, in cM.
    pub interval: [f64; 2],
    /// Genome-wide, for this trait alone.
    pub p_value: Option<f64>,
    /// The false discovery rate across traits.
    pub q_value: Option<f64>,
    /// The share of the variance about the covariates.
    pub variance_explained: f64,
    /// For each genotype.
    pub means: Vec<GenotypeMean>,
}

/// The trait's mean in one genotype, at the average of the covariates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GenotypeMean {
    /// The genotype. Format version 1 has none, and follows the order of [`Mapping::genotypes`].
    pub genotype: Option<String>,
    /// The expected number of individuals.
    pub count: f64,
    /// The least-squares mean, if any individual has the genotype.
    pub raw: Option<f64>,
    /// The posterior mean.
    pub shrunk: Option<f64>,
    /// The posterior standard deviation.
    pub sd: f64,
}
