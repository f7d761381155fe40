//! The command: its flags, the files that it reads, and the one that it writes.

use std::path::PathBuf;

use bunhill_contracts::records::contrast::STDEV_UNSCALED;
use bunhill_contracts::records::shrink_variance::PriorShape;
use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_tables::{Kind, Table, TableWriter, commit};

use crate::{Effects, Options, moderate_into};

/// Shrink variances towards an empirical Bayes prior; give moderated t, intervals and q-values
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The effects from `contrast`: one table, or every shard in any order
    #[arg(short, long, value_name = "EFFECTS", num_args = 1.., required = true)]
    input: Vec<PathBuf>,
    /// The table of tests
    #[arg(short, long, value_name = "TESTS")]
    output: Output,
    /// The prior variance [default: trend; constant after voom; a robust trend after the count model]
    #[arg(long, value_enum)]
    prior: Option<Prior>,
    /// Keep outlying variances out of the prior, and shrink them less
    #[arg(long)]
    robust: bool,
    /// Test whether each effect is larger than this, in log2 units
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = values::non_negative)]
    min_effect: f64,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Prior {
    /// Follows the abundance, by a smooth of the log variances
    Trend,
    /// The same for every feature
    Constant,
    /// Follows the abundance, by a robust smooth of the SDs
    Smooth,
}

impl From<Prior> for PriorShape {
    fn from(prior: Prior) -> Self {
        match prior {
            Prior::Trend => Self::Trend,
            Prior::Constant => Self::Constant,
            Prior::Smooth => Self::Smooth,
        }
    }
}

impl Stage for Args {
    const NAME: &'static str = "shrink-variance";
    const EXAMPLE: &'static str = "bunhill shrink-variance -i effects.parquet -o tests.parquet\n\
        bunhill shrink-variance -i shard-*.parquet --robust -o tests.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let tables = self.input.iter().map(|path| bunhill_formats::open_table(path));
        let tables = tables.collect::<bunhill_tables::Result<Vec<_>>>()?;
        tables.iter().try_for_each(|table| check_kind(table, context))?;
        let effects = Effects::new(tables)?;
        let options =
            Options { prior: self.prior.map(PriorShape::from), robust: self.robust, min_effect: self.min_effect };

        let mut writer = TableWriter::create(&self.output)?;
        let record = moderate_into(&effects, &options, &mut |run| Ok(writer.write(&run)?))?.record;
        let mut step = context.step(&record);
        step.settings.insert("prior".into(), serde_json::json!(record.prior));
        Ok(commit([writer.finish(&effects.metadata.then(Kind::Tests, step))?])?)
    }
}

fn check_kind(table: &Table, context: &Context) -> Result<()> {
    let (path, input) = (table.path(), table.path().to_string_lossy());
    match table.metadata.as_ref().map(|metadata| metadata.kind) {
        Some(Kind::Effects) => Ok(()),
        None if table.names().contains(&STDEV_UNSCALED) => Ok(()),
        Some(Kind::Tests) => {
            let next = context.instead("threshold", &[], &["--input", &input, "--output", "calls.parquet"]);
            refuse!(at = path, "its variances are shrunken already", "the next stage is:\n  {next}")
        }
        Some(Kind::Calls) => {
            refuse!(at = path, "these are final calls", "`bunhill report` and `bunhill export` take them")
        }
        _ => {
            let design = "--samples SHEET --variable COL --reference LEVEL --output effects.parquet";
            let first = context.instead("contrast", &[], &["--input", &input]);
            refuse!(at = path, "this is not a table of effects", "to make one from a matrix, run:\n  {first} {design}")
        }
    }
}
