//! `bunhill simulate`: data with a known truth, for trials and benchmarks.

mod cross;
mod expression;
mod genotypes;
mod sequences;

use std::ffi::OsString;

use clap::Command;

use crate::process::Entry;

/// Each is named `simulate KIND`. The first is the default.
const MODES: &[Entry] = &[
    Entry::of::<expression::Args>(),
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
