//! The stage's flags.

use std::path::PathBuf;

use bunhill_design::Sheet;
use bunhill_stage::{DesignFlags, Output, ReadFlags, Result, read_sheet, values};
use bunhill_stats::latent::FactorCount;
use bunhill_tables::Matrix;

use crate::options::Options;

/// Separate treatment from batch, even when they coincide
///
/// The Gibbs sampler assumes that most features do not respond, learns from them what batch effects look like,
/// and calls the features that stand out. It takes any layout of groups in batches. ComBat only adjusts a matrix,
/// and needs a layout in which the groups can be told from the batches.
#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// The matrix, on the log2 scale
    #[arg(short, long, value_name = "MATRIX")]
    pub(crate) input: PathBuf,
    /// The sample sheet
    #[arg(short, long, value_name = "SHEET")]
    pub(crate) samples: PathBuf,
    /// The sheet's column of batches [default with --model: the model's]
    #[arg(long, value_name = "COL", required_unless_present = "model")]
    pub(crate) batch: Option<String>,
    /// Where to write the calls
    #[arg(short, long, value_name = "CALLS")]
    pub(crate) output: Option<Output>,
    /// Where to write the matrix without its batch effects, for plots, clustering and prediction
    #[arg(long, value_name = "MATRIX")]
    pub(crate) adjusted: Option<Output>,
    /// How to estimate batch effects
    #[arg(long, value_enum, default_value_t = Method::Gibbs)]
    pub(crate) method: Method,
    /// The column of pairs or donors, each of which gets its own baseline
    #[arg(long, value_name = "COL")]
    pub(crate) pair_by: Option<String>,
    /// The batch that ComBat leaves as it is, and brings the others to
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    pub(crate) reference_batch: Option<String>,
    /// Where to save the adjustment, to apply to new samples
    #[arg(long, value_name = "FILE")]
    pub(crate) save_model: Option<Output>,
    /// Apply this saved adjustment instead of fitting one
    #[arg(long, value_name = "FILE")]
    pub(crate) model: Option<PathBuf>,
    /// With --model: take each unseen batch to hold the same mix of groups as the training samples
    #[arg(long, requires = "model")]
    pub(crate) same_mix: bool,
    /// Go on although the batches seem to have been removed already
    #[arg(long)]
    pub(crate) allow_adjusted: bool,
    #[command(flatten)]
    pub(crate) design: DesignFlags,
    #[command(flatten)]
    pub(crate) sampler: SamplerFlags,
    #[command(flatten)]
    pub(crate) reading: ReadFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Method {
    /// Calls, and a shift for each batch
    Gibbs,
    /// A shift and a scale for each batch (Johnson, Li and Rabinovic 2007)
    Combat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Centre {
    /// At the peak of features that do not respond, if that is plainly off zero
    Auto,
    /// Where the normalisation left it
    None,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Gibbs sampler")]
pub(crate) struct SamplerFlags {
    /// Features known not to respond, one id on each line; batch effects are learned from them alone
    #[arg(long, value_name = "FILE")]
    pub(crate) controls: Option<PathBuf>,
    /// Hidden factors within batches from which to predict batch effects
    #[arg(long, value_name = "auto|K", default_value = "auto")]
    pub(crate) latent: FactorCount,
    /// Where an effect of zero lies, for the part of a comparison that is within batches
    #[arg(long, visible_alias = "center", value_enum, default_value_t = Centre::Auto)]
    pub(crate) centre: Centre,
    /// The false discovery rate of the calls
    #[arg(long, value_name = "RATE", default_value_t = Options::FDR, value_parser = values::probability)]
    pub(crate) fdr: f64,
    /// Chains to run
    #[arg(long, value_name = "N", default_value_t = Options::CHAINS, value_parser = clap::value_parser!(u64).range(1..=64))]
    pub(crate) chains: u64,
    /// Iterations that each chain keeps [default: 150, doubled up to four times until the chains agree]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(4..=100_000))]
    pub(crate) iterations: Option<u64>,
    /// Iterations that each chain discards first
    #[arg(long, value_name = "N", default_value_t = Options::BURN_IN, value_parser = clap::value_parser!(u64).range(..=100_000))]
    pub(crate) burn_in: u64,
}

impl SamplerFlags {
    pub(crate) const NAMES: [&str; 7] = ["controls", "latent", "centre", "fdr", "chains", "iterations", "burn-in"];
}

impl Args {
    pub(crate) fn open(&self) -> Result<(Matrix, Sheet)> {
        Ok((self.reading.open_for(&self.input, Some(&self.samples))?, read_sheet(&self.samples)?))
    }

    /// Whether an adjusted matrix or a model is asked for.
    pub(crate) fn adjusts(&self) -> bool {
        self.adjusted.is_some() || self.save_model.is_some()
    }
}
