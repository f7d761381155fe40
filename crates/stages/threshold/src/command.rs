//! The command: its flags, the file that it reads, and the one that it writes.

use std::path::PathBuf;

use bunhill_contracts::columns::{DF_NUMERATOR, SE};
use bunhill_contracts::records::contrast::{ABSENCE_P_VALUE, STDEV_UNSCALED};
use bunhill_contracts::records::threshold::{CallRule, Thresholded};
use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_tables::{Kind, Metadata, Table, TableWriter, commit};

use crate::{Noise, Options, threshold_into};

/// Give each effect a posterior under a fitted sparse prior, and call those that respond
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The tests from `shrink-variance`, or another tool's table of estimates
    #[arg(short, long, value_name = "TESTS")]
    input: PathBuf,
    /// The table of calls
    #[arg(short, long, value_name = "CALLS")]
    output: Output,
    /// The largest q-value of a call
    #[arg(long, default_value_t = Thresholded::usual_fdr(), value_parser = values::probability)]
    fdr: f64,
    /// What makes a call
    #[arg(long, value_enum, default_value = "fdr")]
    rule: RuleFlag,
    /// The prior probability of a response [default: fitted]
    #[arg(long, value_name = "W", value_parser = values::probability)]
    weight: Option<f64>,
    /// The Laplace rate of responses, per standard error, up to 3 [default: fitted between 0.04 and 0.5]
    #[arg(long, value_name = "A", value_parser = values::positive)]
    slab_rate: Option<f64>,
    /// The noise of an estimate
    #[arg(long, value_enum, default_value = "se")]
    noise: NoiseFlag,
    /// The column of estimates [default: estimate, log2FoldChange, logFC or log2FC]
    #[arg(long, value_name = "COL")]
    estimate_column: Option<String>,
    /// The column of standard errors [default: se or lfcSE, or as t or the p-value implies]
    #[arg(long, value_name = "COL")]
    se_column: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum RuleFlag {
    /// A non-zero posterior median, and a q-value within --fdr
    Fdr,
    /// A non-zero posterior median
    Median,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum NoiseFlag {
    /// Its own standard error
    Se,
    /// One standard error for all features; if the table has none, 1.4826 median |estimate|
    Pooled,
}

impl Stage for Args {
    const NAME: &'static str = "threshold";
    const EXAMPLE: &'static str = "bunhill threshold -i tests.parquet -o calls.parquet\n\
        bunhill threshold -i deseq2.csv --estimate-column log2FoldChange --se-column lfcSE -o calls.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let table = bunhill_formats::open_table(&self.input)?;
        check_kind(&table, context)?;
        // Rows with no estimate are called by their q-values under either rule.
        let needs_fdr = table.names().iter().any(|name| [DF_NUMERATOR, ABSENCE_P_VALUE].contains(name));
        if self.rule == RuleFlag::Median && !needs_fdr {
            context.reject(&["fdr"], "with --rule median")?;
        }
        let options = Options {
            rule: if self.rule == RuleFlag::Median { CallRule::Median } else { CallRule::Fdr },
            fdr: self.fdr,
            weight: self.weight,
            slab_rate: self.slab_rate,
            noise: if self.noise == NoiseFlag::Pooled { Noise::Pooled } else { Noise::Se },
            estimate_column: self.estimate_column,
            se_column: self.se_column,
        };

        let mut writer = TableWriter::create(&self.output)?;
        let record = threshold_into(&table, &options, &mut |run| Ok(writer.write(&run)?))?.record;
        let metadata = table.metadata.unwrap_or(Metadata::new(Kind::Tests));
        Ok(commit([writer.finish(&metadata.then(Kind::Calls, context.step(record)))?])?)
    }
}

fn check_kind(table: &Table, context: &Context) -> Result<()> {
    let (path, names) = (table.path(), table.names());
    let kind = match &table.metadata {
        Some(metadata) => metadata.kind,
        None if names.contains(&STDEV_UNSCALED) && !names.contains(&SE) => Kind::Effects,
        None => Kind::Tests,
    };
    match kind {
        Kind::Tests => Ok(()),
        Kind::Effects => {
            let command = context.instead("shrink-variance", &["input"], &["--output", "tests.parquet"]);
            refuse!(at = path, "these effects have no standard errors yet", "run first:\n  {command}")
        }
        Kind::Calls => refuse!(
            at = path,
            "these are calls already",
            "for others, run `bunhill threshold` on the tests, or `bunhill batch-unconfound` on the matrix, again"
        ),
        _ => refuse!(
            at = path,
            "this is a {kind} table, and tests are needed",
            "`bunhill contrast`, then `bunhill shrink-variance`, make them"
        ),
    }
}
