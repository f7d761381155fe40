//! The flags, and the settings that they resolve to.

use std::path::PathBuf;

use bunhill_genetics::GenotypeFlags;
use bunhill_stage::{Context, Output, Result, refuse, values};
use clap::{ValueEnum, value_parser};

use crate::gibbs::{Settings, Share, Slab};

/// Predict traits from genotypes, by RR-BLUP or a Bayesian regression on all markers
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Genotypes: a PLINK .bed or .raw, a VCF, HapMap, or a table of copies or letters
    #[arg(short, long, value_name = "GENOTYPES")]
    pub(crate) input: PathBuf,
    /// Sample sheet, with the phenotypes and covariates; a line may have a row for each trial
    #[arg(short, long, value_name = "SHEET", required_unless_present = "model")]
    pub(crate) samples: Option<PathBuf>,
    /// Predictions, for every genotyped sample
    #[arg(short, long, value_name = "PREDICTIONS")]
    pub(crate) output: Output,
    /// The sheet's column to predict. Repeat it, or use commas, for several; each is fitted alone
    #[arg(long = "trait", value_name = "COL", value_delimiter = ',', required_unless_present = "model")]
    pub(crate) traits: Vec<String>,
    /// The model of the marker effects
    #[arg(long, value_enum, default_value_t = Method::Rrblup)]
    pub(crate) method: Method,
    /// Fixed effects, such as '~ site + sex'
    #[arg(long)]
    pub(crate) formula: Option<String>,
    /// The column of each record's weight, such as its number of plots or 1 / SE^2
    #[arg(long, value_name = "COL")]
    pub(crate) weights: Option<String>,
    /// With several records of a line, fit no permanent effect: take all that they share for the markers'
    #[arg(long)]
    pub(crate) no_permanent: bool,
    /// Cross-validate over a column of the sheet, or over this many random folds of lines
    #[arg(long, value_name = "COL|N")]
    pub(crate) folds: Option<String>,
    /// Also write the marker effects
    #[arg(long, value_name = "MARKERS")]
    pub(crate) effects: Option<Output>,
    /// With rrblup or gblup, also compute each effect's standard deviation, which can take longer than the fit
    #[arg(long, requires = "effects")]
    pub(crate) effect_sd: bool,

    /// Save the model, to predict other samples later
    #[arg(long, value_name = "FILE", help_heading = "Saved models")]
    pub(crate) save_model: Option<Output>,
    /// Predict from a saved model, fitting nothing
    #[arg(long, value_name = "FILE", help_heading = "Saved models")]
    pub(crate) model: Option<PathBuf>,
    /// The least share of the model's markers that the genotypes must have
    #[arg(long, value_name = "SHARE", default_value_t = 0.8, value_parser = values::probability, help_heading = "Saved models")]
    pub(crate) min_overlap: f64,
    /// Predict even if the frequencies of unnamed alleles suggest that they are swapped
    #[arg(long, help_heading = "Saved models")]
    pub(crate) trust_alleles: bool,

    /// Markov chains
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u64).range(1..=64), help_heading = "Samplers")]
    chains: u64,
    /// Sweeps that each chain keeps
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = value_parser!(u64).range(4..=10_000_000), help_heading = "Samplers")]
    iterations: u64,
    /// Sweeps that each chain discards first
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(..=10_000_000), help_heading = "Samplers")]
    burn_in: u64,
    /// With bayes-b or bayes-c, the share of markers that have an effect [default: estimated]
    #[arg(long, value_name = "SHARE", value_parser = values::probability, help_heading = "Samplers")]
    pi: Option<f64>,

    #[command(flatten)]
    pub(crate) genotypes: GenotypeFlags,
}

/// The model of the marker effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Method {
    /// One variance for all markers, by REML
    Rrblup,
    /// The same model and predictions, named for its form as a kinship matrix
    Gblup,
    /// Bayesian ridge regression: one variance for all markers
    Brr,
    /// A variance for each marker
    BayesA,
    /// As bayes-a, but only some markers have an effect
    BayesB,
    /// As brr, but only some markers have an effect
    BayesC,
    /// The Bayesian lasso: double-exponential effects
    Lasso,
}

impl Method {
    /// As `--method` spells it.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

const SAMPLER_FLAGS: [&str; 4] = ["chains", "iterations", "burn-in", "pi"];

impl Args {
    /// Refuses the flags that only fitting can use.
    pub(crate) fn check_for_prediction(&self, context: &Context) -> Result<()> {
        let fitting =
            ["method", "formula", "folds", "effects", "effect-sd", "save-model", "ploidy", "weights", "no-permanent"];
        context.reject(&[&fitting[..], &SAMPLER_FLAGS].concat(), "with --model")
    }

    /// The sampler's settings, or `None` for REML.
    pub(crate) fn sampler(&self, context: &Context) -> Result<Option<Settings>> {
        context.reject(&["min-overlap", "trust-alleles"], "without --model")?;
        let (slab, selects) = match self.method {
            Method::Rrblup | Method::Gblup => {
                return context.reject(&SAMPLER_FLAGS, "with --method rrblup or gblup").map(|()| None);
            }
            Method::Brr => (Slab::Common, false),
            Method::BayesA => (Slab::Student, false),
            Method::BayesB => (Slab::Student, true),
            Method::BayesC => (Slab::Common, true),
            Method::Lasso => (Slab::Laplace, false),
        };
        context.reject(&["effect-sd"], "with a sampler, which always gives it")?;
        let share = match (selects, self.pi) {
            (false, _) => context.reject(&["pi"], "unless --method is bayes-b or bayes-c").map(|()| Share::All)?,
            (true, None) => Share::Estimated,
            (true, Some(1.0)) => Share::All,
            (true, Some(share)) if share < 1e-9 => {
                refuse!("--pi {share} leaves no marker an effect", "give a larger share")
            }
            (true, Some(share)) => Share::Fixed(share),
        };
        let [chains, iterations, burn_in] = [self.chains, self.iterations, self.burn_in].map(|count| count as usize);
        Ok(Some(Settings {
            slab,
            share,
            with_permanent: !self.no_permanent,
            chains,
            iterations,
            burn_in,
            seed: context.seed,
        }))
    }
}
