//! What `normalize` records, and what its saved models hold beside their tables.

use serde::{Deserialize, Serialize};

use crate::{NormalizationMethod, Record, Scale};

/// What a normalisation fitted. A list that a method has no use for is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Normalized {
    /// The method.
    pub method: NormalizationMethod,
    /// The scale of the values before it.
    pub input_scale: Scale,
    /// What was added to each value before its logarithm, or to both parts of a proportion before its logit.
    pub pseudocount: f64,
    /// The samples' ids, in the order of the lists here.
    pub samples: Vec<String>,
    /// The saved model that set the scale, as its path was given.
    #[serde(default)]
    pub model: Option<String>,
    /// The number of control features that the fit rests on, if the user named some.
    #[serde(default)]
    pub controls: Option<usize>,
    /// Whether the values were only logged, by default, because the features are few.
    #[serde(default)]
    pub small_panel: bool,
    /// ratio: the value that lower ones had been raised to. Values on it stay there.
    #[serde(default)]
    pub floor: Option<f64>,
    /// logit: whether the proportions were in percent.
    #[serde(default)]
    pub percent: bool,
    /// What was added to each sample's logarithms; null for a sample with no values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shifts: Vec<Option<f64>>,
    /// tmm: the number of features that had too few reads.
    #[serde(default)]
    pub features_removed: usize,
    /// tmm: whether the counts were corrected for each sample's effective lengths.
    #[serde(default)]
    pub length_scaled: bool,
    /// tmm: each sample's factor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub factors: Vec<f64>,
    /// tmm: each sample's reads, in the features that were kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub library_sizes: Vec<f64>,
    /// tmm: the products of those two.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scaled_library_sizes: Vec<f64>,
    /// vsn: the share of a small log fold change that it keeps, at the median feature.
    #[serde(default)]
    pub kept_share: Option<f64>,
    /// vsn: its parameters.
    #[serde(flatten)]
    pub vsn: Option<VsnParameters>,
}

impl Normalized {
    /// The record of a method that has fitted nothing yet.
    pub fn new(method: NormalizationMethod, input_scale: Scale, samples: Vec<String>) -> Self {
        Self {
            method,
            input_scale,
            pseudocount: 0.0,
            samples,
            model: None,
            controls: None,
            small_panel: false,
            floor: None,
            percent: false,
            shifts: Vec::new(),
            features_removed: 0,
            length_scaled: false,
            factors: Vec::new(),
            library_sizes: Vec::new(),
            scaled_library_sizes: Vec::new(),
            kept_share: None,
            vsn: None,
        }
    }

    /// Records each sample's shift, with NaN for none.
    pub fn set_shifts(&mut self, shifts: &[f64]) {
        self.shifts = shifts.iter().map(|&shift| Some(shift).filter(|shift| !shift.is_nan())).collect();
    }
}

impl Record for Normalized {
    const STAGE: &'static str = "normalize";
}

/// The transformation h = arsinh(offset + exp(log_gain) x) of each sample and stratum.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VsnParameters {
    /// The annotation whose levels were each calibrated alone.
    pub strata_column: Option<String>,
    /// Its levels; one empty name if there is none.
    pub strata: Vec<String>,
    /// By stratum, then by sample.
    pub calibrations: Vec<Vec<Calibration>>,
    /// What is taken from h / ln 2 in each stratum.
    pub output_offsets: Vec<f64>,
    /// The variance of h within a feature.
    pub variance: f64,
    /// Whether an exact zero means "not detected".
    pub zeros_are_missing: bool,
}

/// One sample's transformation in one stratum.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Calibration {
    /// Huber's a.
    pub offset: f64,
    /// Huber's b.
    pub log_gain: f64,
}
