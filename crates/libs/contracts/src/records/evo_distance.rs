//! What `evo-distance` records, and the columns of its table.

use serde::{Deserialize, Serialize};

use crate::Record;

/// The first sequence of a pair.
pub const QUERY: &str = "query";
/// The second sequence of a pair.
pub const TARGET: &str = "target";
/// The columns in which both residues are known.
pub const SITES: &str = "sites";
/// Those in which they differ.
pub const MISMATCHES: &str = "mismatches";
/// The distance's posterior mode, in substitutions per 100 sites.
pub const PAM_MAP: &str = "pam_map";
/// log10 of the Bayes factor for relatedness, beyond what the pair's composition explains.
pub const ADJUSTED_BAYES_FACTOR: &str = "log10_bayes_factor_adjusted";

/// The kind of some sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Molecule {
    /// DNA or RNA.
    Dna,
    /// Proteins.
    Protein,
}

/// The alignment, and the model under which its distances were estimated.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distances {
    /// What the sequences are.
    pub alphabet: Molecule,
    /// How many there are. The table has every pair of them.
    pub sequences: usize,
    /// The alignment's length.
    pub columns: usize,
    /// The number of pairs whose posterior runs into the prior's end.
    pub saturated: usize,
    /// The model, which format version 1 does not record.
    #[serde(default)]
    pub model: Option<Model>,
}

/// A model of evolution, with the prior of the distance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// How residues replace one another.
    pub substitution: Substitution,
    /// The shape of the gamma distribution of rates among sites; `None` if all have one rate.
    pub gamma_shape: Option<f64>,
    /// Whether the variation of rates was estimated from the alignment.
    pub gamma_estimated: bool,
    /// The prior's upper end, in PAM.
    pub max_pam: f64,
    /// The mean of an exponential prior, in PAM; `None` for a uniform one.
    pub prior_mean: Option<f64>,
    /// The probability of the credible intervals.
    pub level: f64,
}

/// A model of substitution.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub enum Substitution {
    /// A published matrix for proteins.
    Protein {
        /// Its name.
        matrix: String,
    },
    /// Equally common bases, with a given rate of transitions over that of each transversion.
    Kimura {
        /// That ratio.
        kappa: f64,
    },
    /// Tamura and Nei's model, estimated from the alignment.
    TamuraNei {
        /// The shares of A, G, C and T.
        frequencies: [f64; 4],
        /// The rate between A and G, over that of a transversion.
        kappa_purines: f64,
        /// The rate between C and T, over that of a transversion.
        kappa_pyrimidines: f64,
    },
}

impl Record for Distances {
    const STAGE: &'static str = "evo-distance";
}
