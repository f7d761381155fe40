//! What `associate` records.

use serde::{Deserialize, Serialize};

use crate::Record;

/// A scan of markers in a population.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Association {
    /// The markers of the file.
    pub markers: usize,
    /// Those that the kinship was made from.
    pub kinship_markers: usize,
    /// Whether each marker's chromosome was left out of the kinship.
    pub loco: bool,
    /// The least frequency of a tested marker's rarer allele.
    pub min_maf: f64,
    /// The covariates.
    pub formula: Option<String>,
    /// Each trait, in the order of the table.
    pub traits: Vec<TraitScan>,
}

impl Record for Association {
    const STAGE: &'static str = "associate";
}

/// One trait's scan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitScan {
    /// The trait's column.
    pub name: String,
    /// The samples that have it and every covariate.
    pub samples: usize,
    /// The markers that were tested, which are its rows of the table.
    pub tested: usize,
    /// The share of its variance that the whole kinship explains.
    pub heritability: f64,
    /// The median chi-square over that of no association; `None` if no marker was tested.
    pub inflation: Option<f64>,
    /// Bonferroni's genome-wide threshold for a p-value.
    pub threshold: f64,
    /// The markers that pass it.
    pub significant: usize,
    /// The strongest of the lead markers.
    pub leads: Vec<Lead>,
}

/// A marker that passes the threshold, and that no stronger one on its chromosome is correlated with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lead {
    /// Its row among the trait's.
    pub row: usize,
    /// Its id.
    pub feature: String,
    /// Its chromosome, if known.
    pub chromosome: Option<String>,
    /// Its position, if known.
    pub position: Option<f64>,
    /// The change for one copy of the effect allele.
    pub estimate: f64,
    /// Its p-value.
    pub p_value: f64,
    /// The other markers that pass the threshold and are correlated with it.
    pub linked: usize,
}
