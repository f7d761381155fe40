//! Diagnoses samples by naive Bayes.

mod bayes;
mod calibrate;
mod declaration;
mod drivers;
mod footprint;
mod labels;
mod misfit;
mod moments;
mod predictions;
mod saved;
mod screen;
mod splits;
mod train;

use std::path::{Path, PathBuf};

use bunhill_design::Sheet;
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, join_sheet, refuse, scale, values};
use bunhill_tables::{Kind, Matrix, commit, write_table};
use labels::Labels;
use predictions::Predictions;
use saved::Saved;
use serde_json::json;
use train::{Settings, Trained};

/// Diagnose samples by naive Bayes, with calibrated probabilities
///
/// Each sample with a class in the sheet is predicted by a classifier that never saw it: features are
/// chosen and probabilities tuned inside the cross-validation folds. Samples whose class is missing
/// are predicted from all the others. With --model, a saved classifier is applied to new samples.
#[derive(clap::Args)]
pub struct Args {
    /// A normalised matrix, on the log2 scale
    #[arg(short, long, value_name = "MATRIX")]
    input: PathBuf,
    /// The sample sheet
    #[arg(short, long, value_name = "SHEET", required_unless_present = "model")]
    samples: Option<PathBuf>,
    /// The sheet's column of classes
    #[arg(long, value_name = "COL", required_unless_present = "model", requires = "samples")]
    variable: Option<String>,
    /// The predictions, as Parquet
    #[arg(short, long, value_name = "PREDICTIONS")]
    output: Output,
    /// A number of stratified folds, or a column (such as donor or site) whose groups are held out whole
    #[arg(long, value_name = "COL|N", default_value = "5")]
    folds: String,
    /// Categorical columns of the sheet to use as evidence too
    #[arg(long, alias = "covariate", value_name = "COL", value_delimiter = ',')]
    covariates: Vec<String>,
    /// How likely each class is beforehand
    #[arg(long = "decision", value_name = "HOW", value_enum, ignore_case = true, default_value = "map")]
    rule: Rule,
    /// Use this many features [default: average over sizes up to 500, by inner cross-validation]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Divide the log-odds by this; 1 is plain naive Bayes [default: by inner cross-validation]
    #[arg(long, value_name = "T", value_parser = values::between(0.001, 1e6))]
    temperature: Option<f64>,
    /// The count added to each level of a covariate in each class
    #[arg(long, value_name = "COUNT", default_value_t = 1.0, value_parser = values::between(0.0, 1e6))]
    smoothing: f64,
    /// Also write the features that drive each class, as Parquet
    #[arg(long, value_name = "FILE")]
    drivers: Option<Output>,
    /// Save the classifier fitted to all the labelled samples
    #[arg(long, value_name = "FILE")]
    save_model: Option<Output>,
    /// Apply a saved classifier instead of fitting one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// With --model, the least share of its features that the matrix must have
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = values::probability)]
    min_overlap: f64,
    /// With --model, predict even if the features' values bear no relation to those in training
    #[arg(long)]
    trust_ids: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rule {
    /// As common as in the training samples: maximum a posteriori
    Map,
    /// All equally: maximum likelihood
    Ml,
}

impl Stage for Args {
    const NAME: &'static str = "classify";
    const EXAMPLE: &'static str = "bunhill classify -i normalized.parquet -s samples.tsv --variable diagnosis -o predictions.parquet --save-model model.parquet
bunhill classify -i new.parquet --model model.parquet -o diagnoses.parquet";

    fn run(self, context: &Context) -> Result<()> {
        if self.model.is_some() {
            let fitting =
                ["folds", "covariates", "decision", "top", "temperature", "smoothing", "drivers", "save-model"];
            context.reject(&fitting, "with --model")?;
        } else {
            context.reject(&["min-overlap", "trust-ids"], "without --model")?;
        }
        if self.covariates.is_empty() {
            context.reject(&["smoothing"], "without --covariates")?;
        }
        let mut matrix = self.reading.open(&self.input)?;
        scale::require_log2(&mut matrix, context)?;
        let join = self.samples.as_deref().map(|path| join_sheet(path, matrix.samples())).transpose()?;
        if let Some(join) = &join {
            matrix = matrix.with_samples(&join.columns);
        }
        match (&self.model, join.map(|join| join.sheet), &self.variable) {
            (Some(model), sheet, _) => self.apply(model, &matrix, sheet.as_ref(), context),
            (None, Some(sheet), Some(variable)) => self.fit(&matrix, &sheet, variable, context),
            _ => refuse!("give --samples and --variable to fit a classifier, or --model to apply one"),
        }
    }
}

impl Args {
    fn fit(&self, matrix: &Matrix, sheet: &Sheet, variable: &str, context: &Context) -> Result<()> {
        let labels = Labels::new(sheet, variable, &self.covariates, &self.folds, context.seed)?;
        if matrix.metadata.step("batch-unconfound").is_some() {
            tracing::warn!(
                "batches were adjusted on all samples at once; if that used the classes, the accuracy is flattered"
            );
        }
        let (balanced, seed) = (self.rule == Rule::Ml, context.seed);
        let settings =
            Settings { balanced, top: self.top, temperature: self.temperature, smoothing: self.smoothing, seed };
        let trained = Trained::new(matrix, &labels, &settings)?;
        let predictions = Predictions::cross_validated(matrix, &labels, &trained);
        let (scores, drivers) = (predictions.scores(), drivers::list(&trained));
        predictions.log(scores.as_ref(), "cross-validated ");

        let fitted = json!({
            "variable": labels.classes.name, "classes": labels.classes.levels, "folds": labels.folds.levels.len(),
            "scores": scores, "weighings": trained.whole().weighings, "variance_prior": trained.variance_prior,
            "drivers": drivers::leaders(&drivers, matrix, &labels.classes.levels),
        });
        let metadata = |kind| matrix.metadata.then(kind, context.step(&fitted));
        let mut files = vec![write_table(&self.output, &predictions.frame(), &metadata(Kind::Predictions))?];
        if let Some(path) = &self.drivers {
            let frame = drivers::frame(&drivers, matrix, &labels.classes.levels);
            files.push(write_table(path, &frame, &metadata(Kind::Drivers))?);
        }
        if let Some(path) = &self.save_model {
            files.push(saved::write(path, matrix, &labels, &trained, context)?);
        }
        Ok(commit(files)?)
    }

    fn apply(&self, model: &Path, matrix: &Matrix, sheet: Option<&Sheet>, context: &Context) -> Result<()> {
        let saved = Saved::open(model)?;
        let predictions = saved.predict(matrix, sheet, self.variable.as_deref(), self.min_overlap, self.trust_ids)?;
        let scores = predictions.scores();
        predictions.log(scores.as_ref(), "");
        let metadata = matrix
            .metadata
            .then(Kind::Predictions, context.step(json!({"classes": predictions.classes, "scores": scores})));
        Ok(commit([write_table(&self.output, &predictions.frame(), &metadata)?])?)
    }
}
