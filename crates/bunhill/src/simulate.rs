//! `bunhill simulate`: data with a known truth, for trials and benchmarks.

mod cells;
mod cross;
mod expression;
mod genotypes;
mod proteomics;
mod rna_seq;
mod sequences;

use std::ffi::OsString;
use std::path::Path;

use bunhill_stage::{Context, Result};
use bunhill_stats::random::{Stream, normal, uniform};
use bunhill_tables::{Finished, Frame, Kind, Metadata, Partial, write_table};
use clap::Command;
pub(crate) use proteomics::BAIT;
use rand_distr::{Distribution, Poisson};

use crate::process::Entry;

/// Each is named `simulate KIND`. The first is the default.
const MODES: &[Entry] = &[
    Entry::of::<expression::Args>(),
    Entry::of::<rna_seq::Args>(),
    Entry::of::<cells::Args>(),
    Entry::of::<proteomics::Args>(),
    Entry::of::<sequences::Args>(),
    Entry::of::<genotypes::Args>(),
    Entry::of::<cross::Args>(),
];

fn kind(mode: &Entry) -> &'static str {
    mode.name.trim_start_matches("simulate ")
}

pub(crate) fn command() -> Command {
    Command::new("simulate")
        .about("Make data with a known truth, for trials and benchmarks")
        .subcommands(MODES.iter().map(|mode| mode.command().name(kind(mode))))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .after_help("Without a command, the flags are those of `expression`.\n\nExample:\n  bunhill simulate -o trial\n  bunhill run trial/config.yaml")
}

/// The mode that the words after `simulate` ask for, and its own words.
pub(crate) fn mode(words: &[OsString]) -> Option<(&'static Entry, &[OsString])> {
    match words.first()?.to_str()? {
        "-h" | "--help" => None,
        flag if flag.starts_with('-') => Some((&MODES[0], words)),
        name => MODES.iter().find(|mode| kind(mode) == name).map(|mode| (mode, &words[1..])),
    }
}

/// The reads of a feature of which this many are expected.
fn reads(expected: f64, random: &mut Stream) -> f64 {
    Poisson::new(expected).map_or(0.0, |reads| reads.sample(random))
}

/// A feature's log2 fold change: normal with this SD for a share of the features, and zero for the rest.
fn effect(share: f64, sd: f64, random: &mut Stream) -> f64 {
    let effect = sd * normal(random);
    if uniform(random) < share { effect } else { 0.0 }
}

/// Writes `truth.parquet` and `config.yaml`.
fn truth_and_config(folder: &Path, truth: &Frame, config: &str, context: &Context) -> Result<[Finished; 2]> {
    let metadata = Metadata::new(Kind::Truth).then(Kind::Truth, context.step(()));
    Ok([
        write_table(&folder.join("truth.parquet"), truth, &metadata)?,
        Partial::write(&folder.join("config.yaml"), |file| file.write_all(config.as_bytes()))?,
    ])
}
