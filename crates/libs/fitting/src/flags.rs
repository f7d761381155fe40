//! The flags that describe a model.

use bunhill_stage::{DesignFlags, Result};
use bunhill_stats::latent::FactorCount;

use crate::options::{Absence, Centre, CountModel, Options};

/// What to compare, what to allow for, and how to fit it.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ModelFlags {
    /// The comparisons and the formula.
    #[command(flatten)]
    pub design: DesignFlags,
    /// A column of batches to allow for, as a factor
    #[arg(long, value_name = "COL")]
    pub batch: Option<String>,
    /// Compare within the levels of this column: chips, or donors
    #[arg(long, value_name = "COL")]
    pub pair_by: Option<String>,
    /// Weight each sample by its estimated precision
    #[arg(long)]
    pub sample_weights: bool,
    /// Allow for hidden factors: as many as the data show, or K
    #[arg(long, value_name = "auto|K")]
    pub latent: Option<FactorCount>,
    /// Where an effect of zero lies
    #[arg(long, visible_alias = "center", value_enum, default_value_t)]
    pub centre: Centre,
    /// The model for counts
    #[arg(long, value_enum, default_value_t)]
    pub counts: CountModel,
    /// Go ahead although a comparison is confounded with the sheet's `batch` column
    #[arg(long)]
    pub ignore_batch: bool,
    /// Go ahead although the batches look as if they had been removed already
    #[arg(long)]
    pub allow_adjusted: bool,
}

impl ModelFlags {
    /// The long names of these flags, beyond [`DesignFlags::NAMES`].
    pub const NAMES: [&str; 8] =
        ["batch", "pair-by", "sample-weights", "latent", "centre", "counts", "ignore-batch", "allow-adjusted"];

    /// The options that these flags give, with these terms tested as wholes. It reads the contrasts file.
    /// Absence is not tested unless the caller then asks for it.
    pub fn options(&self, tests: &[String]) -> Result<Options> {
        Ok(Options {
            requests: self.design.requests(tests)?,
            batch: self.batch.clone(),
            pair_by: self.pair_by.clone(),
            column_for_each_pair: false,
            sample_weights: self.sample_weights,
            latent: self.latent,
            centre: self.centre,
            counts: self.counts,
            absence: Absence::None,
            ignore: self.design.ignore.clone(),
            ignore_batch: self.ignore_batch,
            allow_adjusted: self.allow_adjusted,
        })
    }
}
