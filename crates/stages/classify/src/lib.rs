//! Diagnoses samples by naive Bayes.
//!
//! [`fit`] cross-validates a classifier on a matrix and its sheet, and [`apply`] uses it on other samples.

mod apply;
mod batches;
mod bayes;
mod calibrate;
mod compatibility;
mod covariates;
mod declaration;
mod drivers;
mod fit;
mod folds;
mod footprint;
mod gathered;
mod labels;
mod misfit;
mod moments;
mod predictions;
mod saved;
mod scores;
mod screen;
mod splits;
mod standardize;
mod train;
mod units;

use std::path::{Path, PathBuf};

pub use apply::{Applied, Checks, apply};
use bunhill_design::Sheet;
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, read_sheet, refuse, scale, values};
use bunhill_tables::{Kind, Matrix, commit, write_table};
pub use fit::{Fit, Options, fit};
pub use folds::FoldBy;
pub use predictions::{Prediction, Predictions, Status};
pub use saved::Saved;
pub use train::Settings;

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
    /// A number of stratified folds, which keep subjects and uneven batches whole, or a column that names the folds
    #[arg(long, value_name = "COL|N", default_value_t = fit::FOLDS.to_string())]
    folds: String,
    /// A column of batches, if its name does not say that it is one
    #[arg(long, value_name = "COL")]
    batch: Vec<String>,
    /// A column of batches or subjects that may be split among the folds; may be repeated
    #[arg(long, value_name = "COL", requires = "samples")]
    ignore: Vec<String>,
    /// Columns of the sheet, of categories or measurements, to use as evidence too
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
    /// For another platform or laboratory, standardise each feature within the new cohort; a saved model records it
    #[arg(long, alias = "standardise")]
    standardize: bool,
    /// Apply a saved classifier instead of fitting one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// With --model, the least share of its features that the matrix must have
    #[arg(long, value_name = "SHARE", default_value_t = apply::MIN_OVERLAP, value_parser = values::probability)]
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
            let fitting = [
                "folds",
                "batch",
                "covariates",
                "decision",
                "top",
                "temperature",
                "smoothing",
                "drivers",
                "save-model",
            ];
            context.reject(&fitting, "with --model")?;
        } else {
            context.reject(&["min-overlap", "trust-ids"], "without --model")?;
        }
        if self.covariates.is_empty() {
            context.reject(&["smoothing"], "without --covariates")?;
        }
        let mut matrix = self.reading.open_for(&self.input, self.samples.as_deref())?;
        scale::require_log2(&mut matrix, context)?;
        let sheet = self.samples.as_deref().map(read_sheet).transpose()?;
        match (&self.model, &sheet, &self.variable) {
            (Some(model), sheet, _) => self.apply(model, &matrix, sheet.as_ref(), context),
            (None, Some(sheet), Some(variable)) => self.fit(&matrix, sheet, variable, context),
            _ => refuse!("there is nothing to learn from", "give --samples and --variable, or --model"),
        }
    }
}

impl Args {
    fn fit(&self, matrix: &Matrix, sheet: &Sheet, variable: &str, context: &Context) -> Result<()> {
        let Self { top, temperature, smoothing, standardize, .. } = *self;
        let options = Options {
            variable: variable.to_owned(),
            folds: self.folds.parse().map_or_else(|_| FoldBy::Column(self.folds.clone()), FoldBy::Count),
            covariates: self.covariates.clone(),
            batches: self.batch.clone(),
            ignored: self.ignore.clone(),
            standardize,
            settings: Settings { balanced: self.rule == Rule::Ml, top, temperature, smoothing, seed: context.seed },
        };
        let Fit { predictions, record, drivers, classifier, .. } = fit(matrix, sheet, &options)?;

        let step = context.step(record);
        let metadata = |kind| matrix.metadata.then(kind, step.clone());
        let mut files = vec![write_table(&self.output, &predictions.frame(), &metadata(Kind::Predictions))?];
        if let Some(path) = &self.drivers {
            files.push(write_table(path, &drivers, &metadata(Kind::Drivers))?);
        }
        if let Some(path) = &self.save_model {
            files.push(classifier.write(path, step)?);
        }
        Ok(commit(files)?)
    }

    fn apply(&self, model: &Path, matrix: &Matrix, sheet: Option<&Sheet>, context: &Context) -> Result<()> {
        let Self { min_overlap, trust_ids, standardize, .. } = *self;
        let checks = Checks {
            variable: self.variable.clone(),
            ignored: self.ignore.clone(),
            min_overlap,
            trust_ids,
            standardize,
        };
        let Applied { predictions, record, .. } = apply(&Saved::open(model)?, matrix, sheet, &checks)?;
        let metadata = matrix.metadata.then(Kind::Predictions, context.step(record));
        Ok(commit([write_table(&self.output, &predictions.frame(), &metadata)?])?)
    }
}
