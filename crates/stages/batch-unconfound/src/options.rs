//! What the sampler is asked, as plain data.

use bunhill_design::Request;
use bunhill_stats::latent::FactorCount;

/// The questions, the batches, and the sampler's settings.
#[derive(Clone, Debug)]
pub struct Options {
    /// Each model, with its contrasts. Terms that use the batch are left out.
    pub requests: Vec<Request>,
    /// The sheet's column of batches.
    pub batch: String,
    /// A column whose levels each get their own baseline.
    pub pair_by: Option<String>,
    /// Whether each of the matrix's features is known not to respond; empty if none is.
    pub controls: Vec<bool>,
    /// The hidden factors from which batch effects are predicted.
    pub latent: FactorCount,
    /// Whether estimates within batches may be centred on the features that do not respond.
    pub centre: bool,
    /// The false discovery rate of the calls.
    pub fdr: f64,
    /// The number of chains.
    pub chains: usize,
    /// The iterations that each keeps; by default, as many as it takes for them to agree.
    pub iterations: Option<usize>,
    /// The iterations that each discards first.
    pub burn_in: usize,
    /// Whether to accept batches that look as if they had been removed already.
    pub allow_adjusted: bool,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Options {
    pub(crate) const FDR: f64 = 0.05;
    pub(crate) const CHAINS: u64 = 4;
    pub(crate) const BURN_IN: u64 = 25;

    /// The default settings for these questions and this column of batches.
    pub fn new(requests: Vec<Request>, batch: &str) -> Self {
        Self {
            requests,
            batch: batch.to_owned(),
            pair_by: None,
            controls: Vec::new(),
            latent: FactorCount::Auto,
            centre: true,
            fdr: Self::FDR,
            chains: Self::CHAINS as usize,
            iterations: None,
            burn_in: Self::BURN_IN as usize,
            allow_adjusted: false,
            seed: 1,
        }
    }

    pub(crate) fn is_control(&self, row: usize) -> bool {
        self.controls.get(row) == Some(&true)
    }
}
