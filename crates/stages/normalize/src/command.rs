//! The command: its flags, the files that it reads, and those that it writes.

use std::path::{Path, PathBuf};

use bunhill_contracts::records::normalize::Normalized;
use bunhill_contracts::{CountFilter, NormalizationMethod};
use bunhill_design::Sheet;
use bunhill_stage::{Context, DesignFlags, Output, ReadFlags, Result, Stage, features, join_sheet, values};
use bunhill_tables::{Kind, MatrixWriter, Model, commit, write_table};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::{Filtering, Options, normalize_into};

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
    /// The method [default: ratio; tmm for counts, vsn with negative values, logit for proportions, log2 for a panel]
    #[arg(long, value_parser = method_parser())]
    method: Option<NormalizationMethod>,
    /// ratio, tmm, vsn: the ids of spike-ins or housekeeping features, one on each line, to normalise by those alone
    #[arg(long, value_name = "FILE")]
    controls: Option<PathBuf>,
    /// vsn: an annotation column, such as the print tip, whose levels are each calibrated alone
    #[arg(long, value_name = "COL")]
    strata: Option<String>,
    /// Add this before the logarithm, or to both parts of a proportion [default: 1 for TPM, otherwise 0]
    #[arg(long, value_name = "X", value_parser = values::non_negative)]
    pseudocount: Option<f64>,
    /// tmm: keep a feature with this many reads, at the median library size, in enough samples
    #[arg(long, value_name = "READS", default_value_t = CountFilter::default().min_count, value_parser = values::non_negative)]
    min_count: f64,
    /// tmm: how many samples are enough [default: 2, so that a group of duplicates is enough]
    #[arg(long, value_name = "N", value_parser = values::count)]
    min_samples: Option<usize>,
    /// tmm: keep every feature
    #[arg(long, conflicts_with_all = ["min_count", "min_samples"])]
    no_filter: bool,
    /// tmm: a contrasts file, so that features which pass the filter once a contrast excludes samples are kept too
    #[arg(long, value_name = "FILE", requires = "samples")]
    contrasts: Option<PathBuf>,
    /// Save the scale, to put later samples on it; not for median or tmm
    #[arg(long, value_name = "FILE")]
    save_model: Option<Output>,
    /// Put these samples on a saved scale, each on its own
    #[arg(long, value_name = "FILE", conflicts_with_all = ["save_model", "strata", "pseudocount", "controls"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
}

fn method_parser() -> impl TypedValueParser<Value = NormalizationMethod> {
    let methods = [
        ("ratio", "Take logarithms, and shift each sample by its median ratio to the features' means"),
        ("vsn", "Calibrate intensities and stabilise their variance; negative values are fine"),
        ("quantile", "Give every sample the same distribution"),
        ("median", "Give every sample the same median"),
        ("log2", "Only take logarithms"),
        ("tmm", "Log counts per million, with library sizes scaled by the trimmed mean of M values"),
        ("logit", "Log odds of proportions, to base 2"),
    ];
    PossibleValuesParser::new(methods.map(|(name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| serde_json::from_value(name.into()))
}

impl Stage for Args {
    const NAME: &'static str = "normalize";
    const EXAMPLE: &'static str = "bunhill normalize -i counts.tsv -o normalized.parquet\n\
        bunhill normalize -i intensities.tsv --controls spikes.txt -o normalized.parquet";

    fn run(mut self, context: &Context) -> Result<()> {
        let model = self.model.as_deref().map(|path| Model::<Normalized>::open(path, Self::NAME)).transpose()?;
        let saved_strata = model.as_ref().and_then(|model| model.fitted.vsn.as_ref()?.strata_column.clone());
        self.reading.annotation_columns.extend(self.strata.clone().or(saved_strata));
        let mut matrix = self.reading.open_for(&self.input, self.samples.as_deref())?;
        let mut subsets = Vec::new();
        if let Some(sheet) = &self.samples {
            let join = join_sheet(sheet, matrix.samples())?;
            matrix = matrix.with_samples(&join.columns);
            subsets = self.contrasts.as_deref().map_or(Ok(subsets), |path| compared_subsets(path, &join.sheet))?;
        }
        let options = Options {
            method: self.method,
            controls: self.controls.as_deref().map(|path| features::read_controls(path, &matrix)).transpose()?,
            strata: self.strata.clone(),
            pseudocount: self.pseudocount,
            filtering: self.filtering(context),
            subsets,
            model,
            keep_model: self.save_model.is_some(),
            seed: context.seed,
        };

        let mut writer = MatrixWriter::create(&self.output, matrix.samples())?;
        let mut fitted = normalize_into(&matrix, &options, &mut writer)?;
        fitted.record.model = self.model.as_ref().map(|path| path.display().to_string());
        let mut step = context.step(&fitted.record);
        step.settings.insert("method".into(), fitted.record.method.to_string().into());
        let mut metadata = matrix.metadata.then(Kind::Matrix, step.clone());
        fitted.describe(&mut metadata);
        let mut outputs = vec![writer.finish(&metadata)?];
        if let (Some(path), Some(table)) = (&self.save_model, &fitted.model) {
            outputs.push(write_table(path, table, &matrix.metadata.then(Kind::Model, step))?);
        }
        Ok(commit(outputs)?)
    }
}

impl Args {
    fn filtering(&self, context: &Context) -> Filtering {
        if self.no_filter {
            Filtering::Off
        } else if context.given("min-count") || self.min_samples.is_some() {
            Filtering::By(CountFilter { min_count: self.min_count, min_samples: self.min_samples })
        } else {
            Filtering::Usual
        }
    }
}

/// The samples of each contrast in the file that excludes some.
fn compared_subsets(contrasts: &Path, sheet: &Sheet) -> Result<Vec<Vec<usize>>> {
    let requests = DesignFlags { contrasts: Some(contrasts.to_owned()), ..DesignFlags::default() }.requests(&[])?;
    let excluding = requests.iter().filter(|request| request.exclude.is_some());
    excluding.map(|request| Ok(request.resolve(sheet)?.samples)).collect()
}
