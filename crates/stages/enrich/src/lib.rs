//! Tests sets of features, such as pathways: [`enrich`] on a matrix, and [`enrich_ranked`] on a table of results.

mod confounded;
mod declaration;
mod features;
mod matching;
mod methods;
mod model;
mod options;
mod ranked;
mod results;
mod scores;
mod study;
mod themes;

use std::collections::HashSet;
use std::path::PathBuf;

pub use bunhill_contracts::records::enrich::Method;
use bunhill_fitting::ModelFlags;
use bunhill_formats::sets::Collection;
use bunhill_stage::{Context, DesignFlags, Output, ReadFlags, Result, Stage, read_sheet, refuse, values};
use bunhill_tables::{Finished, Kind, MatrixWriter, Metadata, commit, write_table};
use clap::builder::{PossibleValuesParser, TypedValueParser};
pub use options::{Correlation, SetOptions};
pub use ranked::enrich_ranked;
use rayon::prelude::*;
pub use results::Enrichment;
pub use scores::score_samples;
pub use study::enrich;

/// Test sets of features, such as pathways, for each contrast
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The matrix, on the log2 scale; or, for --method camera, a table of results
    #[arg(short, long, value_name = "MATRIX")]
    input: PathBuf,
    /// The sample sheet
    #[arg(short, long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    /// Collections of sets: GMT files, or tables of a set and a member
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    sets: Vec<PathBuf>,
    /// The table of sets
    #[arg(short, long, value_name = "SETS")]
    output: Output,
    /// Also write each set's score in each sample, as a matrix
    #[arg(long, value_name = "MATRIX")]
    scores: Option<Output>,
    /// The annotation that the sets' members are values of [default: the ids, or the annotation that matches best]
    #[arg(long, value_name = "COL")]
    set_ids: Option<String>,
    /// Match members whatever their letter case, as for Enrichr's mouse symbols
    #[arg(long)]
    ignore_case: bool,
    /// The test: Bunhill's own, or one that reproduces limma's
    #[arg(long, default_value = "score", value_parser = method_parser())]
    method: Method,
    /// For camera, the correlation between a set's members, or `estimate` [default: 0.01]
    #[arg(long, value_name = "R|estimate")]
    correlation: Option<Correlation>,
    /// In a table of results, the column of signed statistics [default: t, stat or z; or from the p-value and effect]
    #[arg(long, value_name = "COL")]
    statistic: Option<String>,
    /// The fewest measured members of a set that is tested
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = values::count)]
    min_size: usize,
    /// The most measured members of a set that is tested
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = values::count)]
    max_size: usize,
    /// The false discovery rate at which sets are called
    #[arg(long, value_name = "RATE", default_value_t = 0.05, value_parser = values::probability)]
    fdr: f64,
    /// Where a comparison is confounded with batch, write the sets untested instead of refusing
    #[arg(long)]
    allow_confounded: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(["score", "camera", "fry"]).try_map(|name| serde_json::from_value(name.into()))
}

impl Stage for Args {
    const NAME: &'static str = "enrich";
    const EXAMPLE: &'static str = "bunhill enrich -i normalized.parquet -s samples.tsv --variable group --reference control --sets hallmark.gmt -o sets.parquet\n\
        bunhill enrich -i deseq2_results.csv --method camera --sets hallmark.gmt -o sets.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let options = self.options(context)?;
        let Some(sheet) = &self.samples else { return self.run_on_results(&options, context) };
        context.reject(&["statistic"], "with a matrix")?;
        let open = || Ok((self.reading.open_for(&self.input, Some(sheet))?, read_sheet(sheet)?));
        let (collections, (matrix, sheet)) = self.read_collections_during(open)?;
        let enrichment = enrich(&matrix, &sheet, &self.model.options(&[])?, &collections, &options, context)?;
        let scores = self.scores.as_ref().map(|_| score_samples(&matrix, &collections, &options)).transpose()?;

        let step = context.step(&enrichment.record);
        let mut outputs: Vec<Finished> = Vec::new();
        if let (Some(path), Some(scores)) = (&self.scores, scores) {
            let mut writer = MatrixWriter::create(path, scores.samples())?;
            writer.copy(&scores)?;
            outputs.push(writer.finish(&scores.metadata.then(Kind::Matrix, step.clone()))?);
        }
        outputs.push(write_table(&self.output, &enrichment.table, &matrix.metadata.then(Kind::Sets, step))?);
        Ok(commit(outputs)?)
    }
}

impl Args {
    fn options(&self, context: &Context) -> Result<SetOptions> {
        if self.min_size > self.max_size {
            refuse!("--min-size is above --max-size, so no set could be tested", "change one");
        }
        if self.method != Method::Camera {
            context.reject(&["correlation"], "without --method camera")?;
        }
        Ok(SetOptions {
            method: self.method,
            correlation: self.correlation.unwrap_or_default(),
            set_ids: self.set_ids.clone(),
            ignore_case: self.ignore_case,
            min_size: self.min_size,
            max_size: self.max_size,
            fdr: self.fdr,
            allow_confounded: self.allow_confounded,
        })
    }

    /// Reads the collections on other threads, while this one does some work that may warn.
    fn read_collections_during<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(Vec<Collection>, T)> {
        let mut read = Vec::new();
        let done = rayon::in_place_scope(|scope| {
            scope.spawn(|_| read = self.sets.par_iter().map(|path| Collection::read(path)).collect());
            work()
        });
        let collections = read.into_iter().collect::<bunhill_tables::Result<Vec<_>>>()?;
        let mut names = HashSet::new();
        if let Some(twin) = collections.iter().find(|collection| !names.insert(&collection.name)) {
            refuse!(at = twin.path, format!("two collections are named '{}'", twin.name), "rename one file");
        }
        Ok((collections, done?))
    }

    fn run_on_results(&self, options: &SetOptions, context: &Context) -> Result<()> {
        if self.method != Method::Camera || options.correlation == Correlation::Estimated {
            refuse!(
                "without a matrix and its sheet, nothing shows how a set's members move together",
                "give the matrix with -s SHEET; or, for a table of results, --method camera, which assumes a correlation"
            );
        }
        let of_matrix = [&DesignFlags::NAMES[..], &ModelFlags::NAMES, &["scores"]].concat();
        context.reject(&of_matrix, "without a sample sheet (-s)")?;
        let (collections, table) = self.read_collections_during(|| Ok(bunhill_formats::open_table(&self.input)?))?;
        let annotation = self.reading.features.as_deref();
        let enrichment = enrich_ranked(&table, self.statistic.as_deref(), annotation, &collections, options)?;
        let metadata = table.metadata.unwrap_or_else(|| Metadata::new(Kind::Sets));
        let metadata = metadata.then(Kind::Sets, context.step(&enrichment.record));
        Ok(commit([write_table(&self.output, &enrichment.table, &metadata)?])?)
    }
}
