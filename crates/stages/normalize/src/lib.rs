//! Puts samples on one log2 scale.

mod input;
mod logs;
mod method;
mod quantile;
mod ranking;
mod tmm;
mod vsn;

use std::path::PathBuf;

use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, join_sheet, refuse, scale, values};
use bunhill_tables::{Frame, Kind, MatrixWriter, Model, Scale, commit, write_table};
use input::Input;
use method::{Method, checked_scale, instead_of_vsn, reject_inapplicable};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Put the samples of a matrix on one log2 scale
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The matrix: a row per feature, a column per sample
    #[arg(short, long, value_name = "MATRIX")]
    input: PathBuf,
    /// A sample sheet; columns that it lacks are left out
    #[arg(short, long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    /// The normalised matrix
    #[arg(short, long, value_name = "MATRIX")]
    output: Output,
    /// The method [default: vsn; tmm for a file known to hold counts, median for ratios, quantile for TPM]
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// vsn: an annotation column, such as the print tip, whose levels are each calibrated alone
    #[arg(long, value_name = "COL")]
    strata: Option<String>,
    /// quantile, median, log2: add this to intensities before the logarithm [default: 0]
    #[arg(long, value_name = "X", value_parser = values::non_negative)]
    pseudocount: Option<f64>,
    /// tmm: keep a feature with this many reads, at the median library size, in enough samples
    #[arg(long, value_name = "READS", default_value_t = 10.0, value_parser = values::non_negative)]
    min_count: f64,
    /// tmm: how many samples are enough [default: 2, so that a group of duplicates is enough]
    #[arg(long, value_name = "N", value_parser = values::count)]
    min_samples: Option<usize>,
    /// tmm: keep every feature
    #[arg(long, conflicts_with_all = ["min_count", "min_samples"])]
    no_filter: bool,
    /// vsn, quantile: save the scale, to put later samples on it
    #[arg(long, value_name = "FILE")]
    save_model: Option<Output>,
    /// Put these samples on a saved scale, each on its own
    #[arg(long, value_name = "FILE", conflicts_with_all = ["save_model", "strata", "pseudocount"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
}

/// What the history records, and a saved model holds beside its table.
#[derive(Debug, Serialize, Deserialize)]
struct Fitted {
    method: Method,
    input_scale: Scale,
    pseudocount: f64,
    samples: Vec<String>,
    #[serde(flatten)]
    parameters: Value,
}

/// What a method fitted, and the table of its model if it can have one.
type Outcome = (Value, Option<Frame>);

impl Stage for Args {
    const NAME: &'static str = "normalize";
    const EXAMPLE: &'static str = "bunhill normalize -i intensities.tsv -o normalized.parquet\n\
        bunhill normalize -i counts.tsv --method tmm -o normalized.parquet";

    fn run(mut self, context: &Context) -> Result<()> {
        let model = self.model.as_deref().map(|path| Model::<Fitted>::open(path, Self::NAME)).transpose()?;
        let saved_strata = model.as_ref().and_then(|model| model.fitted.parameters["strata_column"].as_str());
        self.reading.annotation_columns.extend(self.strata.as_deref().or(saved_strata).map(String::from));
        let mut matrix = self.reading.open(&self.input)?;
        if let Some(sheet) = &self.samples {
            matrix = matrix.with_samples(&join_sheet(sheet, matrix.samples())?.columns);
        }
        let method = match (self.method, &model) {
            (Some(method), Some(model)) if method != model.fitted.method => {
                refuse!("the model has another method", "leave out --method")
            }
            (_, Some(model)) => model.fitted.method,
            (Some(method), None) => method,
            (None, None) if matrix.metadata.scale == Some(Scale::Counts) => Method::Tmm,
            (None, None) => Method::Vsn,
        };
        let input_scale = checked_scale(&matrix, method, context)?;
        if let Some(model) = model.as_ref().filter(|model| model.fitted.input_scale != input_scale) {
            refuse!(format!(
                "{}, but the model was fitted to {} values",
                scale::evidence(&matrix, input_scale),
                model.fitted.input_scale
            ));
        }
        let replacement =
            if method == Method::Vsn && model.is_none() { instead_of_vsn(&matrix, context)? } else { None };
        let (method, usual_pseudocount) = replacement.unwrap_or((method, 0.0));
        reject_inapplicable(method, input_scale, context)?;

        let pseudocount =
            model.as_ref().map(|model| model.fitted.pseudocount).or(self.pseudocount).unwrap_or(usual_pseudocount);
        let mut writer = MatrixWriter::create(&self.output, matrix.samples())?;
        let input = || Input::new(&matrix, input_scale, pseudocount, model.as_ref().map(|model| &model.frame));
        let (parameters, model_table) = match method {
            Method::Vsn => vsn::run(&input()?, self.strata.as_deref(), model.as_ref(), context.seed, &mut writer)?,
            Method::Quantile => quantile::run(&input()?, model.as_ref(), self.save_model.is_some(), &mut writer)?,
            Method::Median | Method::Log2 => logs::run(&input()?, method == Method::Median, &mut writer)?,
            Method::Tmm => {
                let min_samples = self.min_samples.unwrap_or((matrix.samples().len() / 2).clamp(1, 2));
                tmm::run(
                    &matrix,
                    (!self.no_filter).then_some(tmm::Filter { min_count: self.min_count, min_samples }),
                    &mut writer,
                )?
            }
        };
        let removed = parameters["features_removed"].as_u64().unwrap_or(0) as usize;
        tracing::info!(
            "{} features x {} samples, by {}",
            matrix.rows() - removed,
            matrix.samples().len(),
            method.name()
        );

        let mut step =
            context.step(Fitted { method, input_scale, pseudocount, samples: matrix.samples().to_vec(), parameters });
        step.settings.insert("method".into(), method.name().into());
        let mut metadata = matrix.metadata.then(Kind::Matrix, step.clone());
        metadata.scale = Some(Scale::Log2);
        metadata.normalization = bunhill_contracts::Normalization::of_history(&metadata.history);
        metadata.libraries = bunhill_contracts::Libraries::of_history(&metadata.history);
        let mut outputs = vec![writer.finish(&metadata)?];
        if let (Some(path), Some(table)) = (&self.save_model, model_table) {
            outputs.push(write_table(path, &table, &matrix.metadata.then(Kind::Model, step))?);
        }
        Ok(commit(outputs)?)
    }
}
