//! Estimates contrasts for every feature. [`estimate`] is the method, and [`Args`] its command.

mod declaration;
mod effects;
mod estimate;
mod rows;
mod spots;

use std::path::PathBuf;

use bunhill_contracts::records::contrast::{Contrasted, Shard};
use bunhill_design::Sheet;
use bunhill_fitting::{Absence, ModelFlags, Options, Shared, Study};
use bunhill_stage::{Context, DesignFlags, Output, ReadFlags, Result, Stage, read_sheet, refuse};
use bunhill_tables::{Frame, Kind, Model, TableWriter, commit, write_table};
use estimate::Job;
pub use estimate::{Effects, estimate};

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
    /// Save what the features share (trends, weights, correlation, factors, centres), for shards
    #[arg(long, value_name = "FILE")]
    save_model: Option<Output>,
    /// Take what the features share from this saved model
    #[arg(long, value_name = "FILE", conflicts_with = "save_model")]
    model: Option<PathBuf>,
    /// Fit only the Kth of N runs of features; shrink-variance gathers them
    #[arg(long, value_name = "K/N", conflicts_with_all = ["save_model", "spots"])]
    shard: Option<Shard>,
    #[command(flatten)]
    flags: ModelFlags,
    /// Test a whole term of the formula, with F and a Bayes factor; may be repeated
    #[arg(long, value_name = "TERM")]
    test: Vec<String>,
    /// What to do with a feature that one group lacks
    #[arg(long, value_enum, default_value_t)]
    absence: Absence,
    /// Treat rows that share an id as replicate spots
    #[arg(long, conflicts_with_all = ["sample_weights", "latent", "model", "save_model"])]
    spots: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Stage for Args {
    const NAME: &'static str = "contrast";
    const EXAMPLE: &'static str = "bunhill contrast -i normalized.parquet -s samples.tsv --variable group --reference control --target treated -o effects.parquet\n\
        bunhill contrast -i normalized.parquet -s samples.tsv --formula '~ group + sex + (1|donor)' --contrast 'late=(b + c)/2 - a' -o effects.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let matrix = self.reading.open_for(&self.input, Some(&self.samples))?;
        let sheet = read_sheet(&self.samples)?;
        let model =
            self.model.as_deref().map(|path| Model::<Contrasted<Shared>>::open(path, Self::NAME)).transpose()?;
        let column_for_each_pair = model.as_ref().is_some_and(|model| model.metadata.format_version == 1);
        let options = Options { column_for_each_pair, ..self.options()? };
        let study = Study::new(&matrix, &sheet, &options, context)?;
        if self.spots && study.has_counts() {
            refuse!("--spots is for arrays, and these are counts", "sum the rows of each feature before normalising");
        }
        let is_shared = self.save_model.is_some() || self.model.is_some() || self.shard.is_some();
        let analysis = if is_shared { study.digest()? } else { String::new() };
        let saved = self.saved(model.map(|model| model.fitted), &study, &analysis, context)?;
        let job = Job { shard: self.shard, spots: self.spots, saved };

        let mut writer = self.output.as_deref().map(TableWriter::create).transpose()?;
        let record = match &mut writer {
            Some(writer) => job.run(&study, Some(&mut |rows| Ok(writer.write(&rows)?)))?,
            None => job.run(&study, None)?,
        };
        let record = Contrasted { analysis, ..record };

        let metadata = |kind| study.matrix.metadata.then(kind, context.step(&record));
        let mut outputs = Vec::from_iter(writer.map(|writer| writer.finish(&metadata(Kind::Effects))).transpose()?);
        if let Some(path) = &self.save_model {
            let mut samples = Frame::default();
            samples.put_text("sample", study.matrix.samples());
            outputs.push(write_table(path, &samples, &metadata(Kind::Model))?);
        }
        Ok(commit(outputs)?)
    }
}

impl Args {
    /// Checks these flags against a sheet alone. The error for a comparison that cannot be told from a batch is
    /// [`bunhill_design::Error::Confounded`].
    pub fn check_design(&self, sheet: &Sheet) -> Result<()> {
        bunhill_fitting::check_design(&self.options()?, sheet)
    }

    /// Checks only that the models can be built from this sheet's samples, and have replicates.
    pub fn check_samples(&self, sheet: &Sheet) -> Result<()> {
        bunhill_fitting::check_samples(&self.options()?, sheet)
    }

    fn options(&self) -> Result<Options> {
        let absence = if self.spots { Absence::None } else { self.absence };
        let options = Options { absence, ..self.flags.options(&self.test)? };
        let block = options.requests.iter().find_map(|request| request.formula.block.as_ref());
        if let Some(name) = block.filter(|_| self.spots) {
            refuse!(
                "--spots cannot be combined with (1|{name})",
                "average the spots first, with `summarize --rows COL`"
            );
        }
        Ok(options)
    }

    /// What each model's features share, if `--model` gives it. A shard that needs it cannot do without.
    fn saved(
        &self,
        model: Option<Contrasted<Shared>>,
        study: &Study,
        analysis: &str,
        context: &Context,
    ) -> Result<Vec<Shared>> {
        let flags =
            [&DesignFlags::NAMES[..], &ModelFlags::NAMES, &ReadFlags::NAMES, &["input", "samples", "test", "absence"]];
        let command = context.instead("contrast", &flags.concat(), &["--save-model", "model.parquet"]);
        let Some((path, saved)) = self.model.as_ref().zip(model) else {
            if self.shard.is_some() && study.shares_weights() {
                refuse!(
                    "these features share parameters, which shards must agree on",
                    "fit them once, then give each shard --model model.parquet:\n  {command}"
                );
            }
            return Ok(Vec::new());
        };
        if saved.analysis != analysis {
            refuse!(at = path, "this model was fitted to another matrix or design", "make one with:\n  {command}");
        }
        Ok(saved.models.into_iter().map(|model| model.shared).collect())
    }
}
