//! The flags.

use std::path::PathBuf;

use bunhill_genetics::GenotypeFlags;
use bunhill_stage::{Output, values};

/// Test markers for association with traits, by a mixed model that allows for relatedness
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Genotypes: a PLINK .bed or .raw, a VCF, HapMap, or a table of copies or letters
    #[arg(short, long, value_name = "GENOTYPES")]
    pub(crate) input: PathBuf,
    /// Sample sheet, with the phenotypes and covariates; a line may have a row for each trial
    #[arg(short, long, value_name = "SHEET")]
    pub(crate) samples: PathBuf,
    /// Tests, for every trait and marker
    #[arg(short, long, value_name = "ASSOCIATIONS")]
    pub(crate) output: Output,
    /// The sheet's column to test. Repeat it, or use commas, for several; each is tested alone
    #[arg(long = "trait", value_name = "COL", value_delimiter = ',', required = true)]
    pub(crate) traits: Vec<String>,
    /// Covariates, such as '~ sex + site'
    #[arg(long)]
    pub(crate) formula: Option<String>,
    /// The column of each record's weight, such as its number of plots or 1 / SE^2
    #[arg(long, value_name = "COL")]
    pub(crate) weights: Option<String>,
    /// Leave out markers whose rarer allele has a lower frequency among the phenotyped samples
    #[arg(long, value_name = "FREQUENCY", default_value_t = 0.01, value_parser = values::between(0.0, 0.5))]
    pub(crate) min_maf: f64,
    /// Keep each marker's own chromosome in the kinship, as GEMMA does by default
    #[arg(long)]
    pub(crate) no_loco: bool,
    #[command(flatten)]
    pub(crate) genotypes: GenotypeFlags,
}
