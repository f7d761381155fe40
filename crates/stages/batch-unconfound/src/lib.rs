//! Separates treatment from batch, in any layout, and writes calls or an adjusted matrix.
//!
//! `run` reads, checks and writes; the other modules are mathematics, free of files and flags.

mod adjustment;
mod batches;
mod combat;
mod counts;
mod declaration;
mod gibbs;
mod rows;
mod run;

use std::path::PathBuf;

use bunhill_stage::{Context, DesignFlags, Output, ReadFlags, Result, Stage, refuse, values};
use bunhill_stats::latent::FactorCount;

/// Separate treatment from batch, even when they coincide
///
/// The Gibbs sampler assumes that most features do not respond, learns from them what batch effects look like,
/// and calls the features that stand out. It takes any layout of groups in batches. ComBat only adjusts a matrix,
/// and needs a layout in which the groups can be told from the batches.
#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// The matrix, on the log2 scale
    #[arg(short, long, value_name = "MATRIX")]
    input: PathBuf,
    /// The sample sheet
    #[arg(short, long, value_name = "SHEET")]
    samples: PathBuf,
    /// The sheet's column of batches [default with --model: the model's]
    #[arg(long, value_name = "COL", required_unless_present = "model")]
    batch: Option<String>,
    /// Where to write the calls
    #[arg(short, long, value_name = "CALLS")]
    output: Option<Output>,
    /// Where to write the matrix without its batch effects, for plots, clustering and prediction
    #[arg(long, value_name = "MATRIX")]
    adjusted: Option<Output>,
    /// How to estimate batch effects
    #[arg(long, value_enum, default_value_t = Method::Gibbs)]
    method: Method,
    /// The column of pairs or donors, each of which gets its own baseline
    #[arg(long, value_name = "COL")]
    pair_by: Option<String>,
    /// The batch that ComBat leaves as it is, and brings the others to
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    reference_batch: Option<String>,
    /// Where to save the adjustment, to apply to new samples
    #[arg(long, value_name = "FILE")]
    save_model: Option<Output>,
    /// Apply this saved adjustment instead of fitting one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Go on although the batches seem to have been removed already
    #[arg(long)]
    allow_adjusted: bool,
    #[command(flatten)]
    design: DesignFlags,
    #[command(flatten)]
    sampler: SamplerFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    /// Calls, and a shift for each batch
    Gibbs,
    /// A shift and a scale for each batch (Johnson, Li and Rabinovic 2007)
    Combat,
}

impl From<Method> for bunhill_contracts::AdjustmentMethod {
    fn from(method: Method) -> Self {
        match method {
            Method::Gibbs => Self::Gibbs,
            Method::Combat => Self::Combat,
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Gibbs sampler")]
struct SamplerFlags {
    /// Features known not to respond, one id on each line; batch effects are learned from them alone
    #[arg(long, value_name = "FILE")]
    controls: Option<PathBuf>,
    /// Hidden factors within batches from which to predict batch effects
    #[arg(long, value_name = "auto|K", default_value = "auto")]
    latent: FactorCount,
    /// The false discovery rate of the calls
    #[arg(long, value_name = "RATE", default_value_t = 0.05, value_parser = values::probability)]
    fdr: f64,
    /// Chains to run
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..=64))]
    chains: u64,
    /// Iterations that each chain keeps [default: 150, doubled up to four times until the chains agree]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(4..=100_000))]
    iterations: Option<u64>,
    /// Iterations that each chain discards first
    #[arg(long, value_name = "N", default_value_t = 25, value_parser = clap::value_parser!(u64).range(..=100_000))]
    burn_in: u64,
}

impl SamplerFlags {
    const NAMES: [&str; 6] = ["controls", "latent", "fdr", "chains", "iterations", "burn-in"];
}

impl Stage for Args {
    const NAME: &'static str = "batch-unconfound";
    const EXAMPLE: &'static str = "\
bunhill batch-unconfound -i normalized.parquet -s samples.tsv --batch run \\
    --variable group --reference control --target treated -o calls.parquet --adjusted adjusted.parquet
bunhill batch-unconfound -i normalized.parquet -s samples.tsv --batch run \\
    --method combat --formula '~ group' --adjusted adjusted.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let adjusts = self.adjusted.is_some() || self.save_model.is_some();
        if let Some(model) = &self.model {
            let fitting = [&["method", "output", "pair-by", "reference-batch", "save-model"][..], &DesignFlags::NAMES];
            context.reject(&[&fitting.concat()[..], &SamplerFlags::NAMES].concat(), "with --model")?;
            if !adjusts {
                refuse!("say where to write the adjusted matrix, with --adjusted FILE");
            }
            return run::saved::run(&self, model, context);
        }
        if self.method == Method::Combat {
            if self.output.is_some() || !adjusts {
                refuse!("ComBat adjusts a matrix and makes no calls", "give --adjusted FILE and no --output");
            }
            context.reject(&SamplerFlags::NAMES, "with --method combat")?;
            return run::combat::run(&self, context);
        }
        context.reject(&["reference-batch"], "with --method gibbs")?;
        if self.output.is_none() {
            if !adjusts {
                refuse!("say what to write: -o FILE for the calls, --adjusted FILE for the matrix, or both");
            }
            context.reject(&["fdr"], "without --output")?;
        }
        run::gibbs::run(&self, context)
    }
}
