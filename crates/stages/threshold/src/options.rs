//! What a caller can choose.

use bunhill_contracts::records::threshold::{CallRule, Thresholded};

/// How to fit the prior and make the calls.
#[derive(Clone, Debug)]
pub struct Options {
    /// What makes a call.
    pub rule: CallRule,
    /// The largest q-value of a call.
    pub fdr: f64,
    /// The prior probability of a response; by default it is fitted.
    pub weight: Option<f64>,
    /// The Laplace rate of responses, per standard error; by default it is fitted.
    pub slab_rate: Option<f64>,
    /// The noise of an estimate.
    pub noise: Noise,
    /// The column of estimates, if it has none of the usual names.
    pub estimate_column: Option<String>,
    /// The column of standard errors, likewise.
    pub se_column: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rule: CallRule::Fdr,
            fdr: Thresholded::usual_fdr(),
            weight: None,
            slab_rate: None,
            noise: Noise::Se,
            estimate_column: None,
            se_column: None,
        }
    }
}

/// The noise of an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    /// Its own standard error.
    Se,
    /// One standard error for all features.
    Pooled,
}
