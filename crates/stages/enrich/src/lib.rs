//! Test sets of features.

mod declaration;

use std::path::PathBuf;

use bunhill_fitting::ModelFlags;
use bunhill_stage::{Context, Output, ReadFlags, Result, Stage, refuse, values};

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
    /// The test
    #[arg(long, default_value = "score")]
    method: String,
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

impl Stage for Args {
    const NAME: &'static str = "enrich";
    const EXAMPLE: &'static str = "bunhill enrich -i normalized.parquet -s samples.tsv --variable group --reference control --sets hallmark.gmt -o sets.parquet";

    fn run(self, _: &Context) -> Result<()> {
        refuse!("this stage is not built yet")
    }
}
