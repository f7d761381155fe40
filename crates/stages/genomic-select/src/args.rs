//! The flags, and the settings that they resolve to.

use std::path::PathBuf;

use bunhill_formats::genetics::genotypes::phenotypes::beside_calls;
use bunhill_formats::genetics::genotypes::{Format, GenotypeOptions, plink};
use bunhill_stage::{Context, Output, ReadFlags, Result, refuse, values};
use clap::value_parser;
use serde::{Deserialize, Serialize};

use crate::gibbs::{Settings, Share, Slab};

/// Predict traits from genotypes, by RR-BLUP or a Bayesian regression on all markers
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Genotypes: a PLINK .bed, a VCF, or a matrix with a row for each marker
    #[arg(short, long, value_name = "GENOTYPES")]
    pub(crate) input: PathBuf,
    /// Sample sheet, with the phenotypes and covariates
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
    /// Cross-validate over a column of the sheet, or over this many random folds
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

    /// The most copies of an allele that a sample can have
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u64).range(2..=16), help_heading = "Reading the genotypes")]
    ploidy: u64,
    /// Read a VCF's dosages (DS) even where it has calls (GT)
    #[arg(long, help_heading = "Reading the genotypes")]
    dosages: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

/// The model of the marker effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

const SAMPLER_FLAGS: [&str; 4] = ["chains", "iterations", "burn-in", "pi"];

impl Args {
    /// Refuses the flags that only fitting can use.
    pub(crate) fn check_for_prediction(&self, context: &Context) -> Result<()> {
        let fitting = ["method", "formula", "folds", "effects", "effect-sd", "save-model", "ploidy"];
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
        Ok(Some(Settings { slab, share, chains, iterations, burn_in, seed: context.seed }))
    }

    /// The further words for a missing value in the sheet.
    pub(crate) fn missing_in_sheet(&self) -> Result<Vec<String>> {
        let words = &self.reading.missing;
        Ok(if Format::of(&self.input)? == Format::Matrix { beside_calls(words) } else { words.clone() })
    }

    /// How to read the genotypes.
    pub(crate) fn genotype_options(&self, context: &Context) -> Result<GenotypeOptions> {
        let format = Format::of(&self.input)?;
        context.reject(&["scale"], "on genotypes")?;
        if format != Format::Vcf {
            context.reject(&["dosages"], "unless the genotypes are a VCF")?;
        }
        if format != Format::Matrix {
            let applies = |flag: &&str| *flag == "missing" && self.samples.is_some();
            context.reject(
                &Vec::from_iter(ReadFlags::NAMES.into_iter().filter(|flag| !applies(flag))),
                "on PLINK or VCF files",
            )?;
        }
        if format == Format::Plink {
            context.reject(&["ploidy"], "on PLINK files, which are diploid")?;
            // These two are inputs that no flag names.
            let outputs = [Some(&self.output), self.effects.as_ref(), self.save_model.as_ref()];
            let beside = plink::companions(&self.input).map(|path| path.canonicalize().ok());
            if let Some(output) = outputs
                .into_iter()
                .flatten()
                .find(|output| output.exists() && beside.contains(&output.canonicalize().ok()))
            {
                refuse!(at = output, "this output is also an input, which would be lost", "choose another name");
            }
        }
        let (ploidy, matrix) = (self.ploidy as u8, self.reading.options());
        Ok(GenotypeOptions { ploidy, dosages: self.dosages, centred: false, matrix })
    }
}
