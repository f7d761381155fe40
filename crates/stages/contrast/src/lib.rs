//! Estimates contrasts for every feature, by least squares.

mod effects;
mod experiment;
mod guards;
mod identity;
mod shared;
mod spots;

use std::path::PathBuf;

use bunhill_stage::shards::Shard;
use bunhill_stage::{Context, DesignFlags, Output, ReadFlags, Result, Stage, join_sheet, refuse, scale};
use bunhill_stats::latent::FactorCount;
use bunhill_tables::{Frame, Kind, Model, TableWriter, commit, write_table};
use experiment::Experiment;
use serde::{Deserialize, Serialize};
use shared::Shared;

/// Estimate contrasts for every feature of a log2 matrix
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The matrix, on the log2 scale
    #[arg(short, long, value_name = "MATRIX")]
    input: PathBuf,
    /// The sample sheet
    #[arg(short, long, value_name = "SHEET")]
    samples: PathBuf,
    /// The table of effects
    #[arg(short, long, value_name = "EFFECTS", required_unless_present = "save_model")]
    output: Option<Output>,
    /// Save what the features share (voom trend, correlation, sample weights, factors), for shards
    #[arg(long, value_name = "FILE")]
    save_model: Option<Output>,
    /// Take what the features share from this saved model
    #[arg(long, value_name = "FILE", conflicts_with = "save_model")]
    model: Option<PathBuf>,
    /// Fit only the Kth of N runs of features; shrink-variance gathers them
    #[arg(long, value_name = "K/N", conflicts_with_all = ["save_model", "spots"])]
    shard: Option<Shard>,
    #[command(flatten)]
    design: DesignFlags,
    /// Test a whole term of the formula, with F and a Bayes factor; may be repeated
    #[arg(long, value_name = "TERM")]
    test: Vec<String>,
    /// A column of batches to allow for, as a factor
    #[arg(long, value_name = "COL")]
    batch: Option<String>,
    /// Compare within the levels of this column: chips, or donors
    #[arg(long, value_name = "COL")]
    pair_by: Option<String>,
    /// Treat rows that share an id as replicate spots
    #[arg(long, conflicts_with_all = ["sample_weights", "latent", "model", "save_model"])]
    spots: bool,
    /// Weight each sample by its estimated precision
    #[arg(long)]
    sample_weights: bool,
    /// Allow for hidden factors: as many as the data show, or K
    #[arg(long, value_name = "auto|K")]
    latent: Option<FactorCount>,
    /// Go ahead although a comparison is confounded with the sheet's `batch` column
    #[arg(long)]
    ignore_batch: bool,
    /// Go ahead although the batches look as if they had been removed already
    #[arg(long)]
    allow_adjusted: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

/// What the history records, and a saved model holds.
#[derive(Debug, Serialize, Deserialize)]
struct Fitted {
    /// A digest of the matrix and the design, which shards and their model must share.
    analysis: String,
    shard: Option<Shard>,
    voom: bool,
    models: Vec<Description>,
    #[serde(flatten)]
    spots: Option<spots::Components>,
}

/// One model, for the report.
#[derive(Debug, Serialize, Deserialize)]
struct Description {
    formula: String,
    contrasts: Vec<String>,
    samples: Vec<String>,
    coefficients: Vec<String>,
    #[serde(flatten)]
    shared: Shared,
}

impl Stage for Args {
    const NAME: &'static str = "contrast";
    const EXAMPLE: &'static str = "bunhill contrast -i normalized.parquet -s samples.tsv --variable group --reference control --target treated -o effects.parquet\n\
        bunhill contrast -i normalized.parquet -s samples.tsv --formula '~ group + sex + (1|donor)' --contrast 'late=(b + c)/2 - a' -o effects.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let mut whole = self.reading.open(&self.input)?;
        let join = join_sheet(&self.samples, whole.samples())?;
        whole = whole.with_samples(&join.columns);
        scale::require_log2(&mut whole, context)?;
        let library_sizes = scale::library_sizes(&whole)?;
        let experiments = guards::checked_experiments(&self, &join.sheet, &whole, library_sizes.is_some(), context)?;
        let sharing = self.save_model.is_some() || self.model.is_some() || self.shard.is_some();
        let analysis = if sharing { identity::digest(&whole, &experiments, &self)? } else { String::new() };
        let mut saved =
            self.saved(&analysis, library_sizes.is_some() || experiments.iter().any(Experiment::has_blocks), context)?;

        let mut writer = self.output.as_deref().map(TableWriter::create).transpose()?;
        let with_tests = !self.test.is_empty();
        let mut fitted =
            Fitted { analysis, shard: self.shard, voom: library_sizes.is_some(), models: Vec::new(), spots: None };
        for experiment in &experiments {
            let matrix = whole.with_samples(&experiment.analysis.samples);
            let sizes = library_sizes
                .as_ref()
                .map(|sizes| experiment.analysis.samples.iter().map(|&sample| sizes[sample]).collect());
            let shared =
                saved.next().map_or_else(|| Shared::fit(&matrix, experiment, sizes, &self, context.seed), Ok)?;
            experiment.log(&shared);
            match (&mut writer, self.shard) {
                (Some(writer), _) if self.spots => {
                    fitted.spots = fitted.spots.or(Some(spots::write(&matrix, experiment, with_tests, writer)?))
                }
                (Some(writer), shard) => {
                    let part = shard.map(|shard| matrix.with_rows(shard.rows(matrix.rows())));
                    let check = |block: &_| guards::check_unadjusted(&self, &matrix, &experiment.analysis, block);
                    effects::write(part.as_ref().unwrap_or(&matrix), experiment, &shared, with_tests, &check, writer)?
                }
                (None, _) => {}
            }
            fitted.models.push(Description {
                formula: experiment.analysis.design.formula.to_string(),
                contrasts: experiment.names().map(String::from).collect(),
                samples: matrix.samples().to_vec(),
                coefficients: experiment.analysis.design.names.clone(),
                shared,
            });
        }

        let metadata = |kind| whole.metadata.then(kind, context.step(&fitted));
        let mut outputs = Vec::from_iter(writer.map(|writer| writer.finish(&metadata(Kind::Effects))).transpose()?);
        if let Some(path) = &self.save_model {
            outputs.push(write_table(
                path,
                Frame::default().put_text("sample", whole.samples()),
                &metadata(Kind::Model),
            )?);
        }
        Ok(commit(outputs)?)
    }
}

impl Args {
    /// What each model's features share, if `--model` gives it. A shard that needs it cannot do without.
    fn saved(
        &self,
        analysis: &str,
        design_shares: bool,
        context: &Context,
    ) -> Result<impl Iterator<Item = Shared> + use<>> {
        let needs_model = self.shard.is_some() && (design_shares || self.sample_weights || self.latent.is_some());
        let flags = [
            &DesignFlags::NAMES[..],
            &ReadFlags::NAMES,
            &["input", "samples", "test", "batch", "pair-by", "sample-weights", "latent", "ignore-batch"],
        ]
        .concat();
        let command = context.instead("contrast", &flags, &["--save-model", "model.parquet"]);
        let models = match &self.model {
            None if needs_model => refuse!(
                "these features share parameters, which shards must agree on",
                "fit them once, then give each shard --model model.parquet:\n  {command}"
            ),
            None => Vec::new(),
            Some(path) => match Model::<Fitted>::open(path, Self::NAME)?.fitted {
                saved if saved.analysis == analysis => saved.models,
                _ => refuse!(
                    at = path,
                    "this model was fitted to another matrix or design",
                    "make one with:\n  {command}"
                ),
            },
        };
        Ok(models.into_iter().map(|model| model.shared))
    }
}
