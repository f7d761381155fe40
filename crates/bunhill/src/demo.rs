//! `bunhill demo`: worked examples that need no files.

mod association;
mod bladder;
mod breeding;
mod classify;
mod golub;
mod mapping;
mod prostate;
mod pull_down;
mod sequences;

use std::path::Path;

use bunhill_contracts::columns;
use bunhill_stage::{Context, Output, Result, Stage};
use bunhill_tables::{Frame, Partial, Table, commit};
use clap::builder::PossibleValuesParser;

use crate::process::print;

/// One example. Its folder ends up with the inputs, `config.yaml`, and all that `bunhill run` makes of them.
struct Example {
    name: &'static str,
    title: &'static str,
    /// Writes the inputs and the config.
    prepare: fn(&Path, &Context) -> Result<()>,
    /// What the results show, in a few lines.
    explain: fn(&Path, &Frame) -> Result<Vec<String>>,
}

const EXAMPLES: &[Example] = &[
    prostate::EXAMPLE,
    pull_down::EXAMPLE,
    golub::EXAMPLE,
    bladder::EXAMPLE,
    classify::EXAMPLE,
    sequences::DISTANCES,
    sequences::ALIGNMENTS,
    breeding::EXAMPLE,
    association::EXAMPLE,
    mapping::EXAMPLE,
];
const DEFAULT_EXAMPLES: [&str; 4] = ["prostate", "pull-down", "golub", "bladder"];

/// Run worked examples, and say what they found
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The examples to run; prostate, golub and bladder are real data
    #[arg(value_name = "EXAMPLE", default_values = DEFAULT_EXAMPLES)]
    #[arg(value_parser = PossibleValuesParser::new(EXAMPLES.iter().map(|example| example.name).chain(["all"])))]
    examples: Vec<String>,
    /// The folder, in which each example gets its own
    #[arg(short, long, value_name = "DIR", default_value = "bunhill-demo")]
    output: Output,
}

impl Stage for Args {
    const NAME: &'static str = "demo";
    const EXAMPLE: &'static str = "bunhill demo\nbunhill demo all -o examples";

    fn run(self, context: &Context) -> Result<()> {
        // The examples speak for themselves; each step's warnings are in its table and the report.
        crate::process::log_only_errors();
        for example in
            EXAMPLES.iter().filter(|example| self.examples.iter().any(|name| name == example.name || name == "all"))
        {
            let folder = self.output.join(example.name);
            print(example.title)?;
            (example.prepare)(&folder, context)?;
            let outputs = crate::run::execute(&folder.join("config.yaml"), &folder, context)?;
            let lines = (example.explain)(&folder, &Table::open(&outputs[0])?.read_all()?)?;
            let paths = outputs
                .iter()
                .zip(["Results", "Workbook", "Report"])
                .map(|(path, what)| format!("{what}: {}", path.display()));
            print(lines.into_iter().chain(paths).map(|line| format!("  {line}\n")).collect::<String>())?;
        }
        Ok(())
    }
}

/// The numbers of features that are called up and down.
fn count_calls(calls: &Frame) -> Result<(usize, usize)> {
    let (directions, called) = (calls.numbers(columns::DIRECTION)?, calls.flags(columns::CALLED)?);
    let count = |sign: f64| (0..calls.rows()).filter(|&row| called[row] && directions[row] == sign).count();
    Ok((count(1.0), count(-1.0)))
}

/// Fills a folder by `bunhill simulate` with these words.
fn simulate(words: &[&str], folder: &Path, context: &Context) -> Result<()> {
    let (seed, output) = (context.seed.to_string(), format!("--output={}", folder.display()));
    crate::launch(&[&["simulate"], words, &["--seed", &seed, &output]].concat())
}

/// Writes embedded files, each a name and its bytes, to a folder.
fn unpack(folder: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    let written = files.iter().map(|(name, bytes)| Partial::write(&folder.join(name), |file| file.write_all(bytes)));
    Ok(commit(written.collect::<bunhill_tables::Result<Vec<_>>>()?)?)
}

/// The credit and licences that go wherever the embedded measurements do.
const NOTICE: (&str, &[u8]) = ("NOTICE.md", include_bytes!("../data/NOTICE.md"));
