//! The front door: whole analyses, the tools around them, and each stage as a subcommand.

mod config;
mod demo;
mod export;
mod import;
mod inspect;
mod manual;
mod plan;
mod process;
mod run;
mod simulate;
mod stages;
mod strata;

use std::ffi::OsString;
use std::process::ExitCode;

use bunhill_stage::Result;
use clap::Command;

use crate::process::Entry;
use crate::stages::STAGES;

/// The other subcommands, less `simulate`, which has its own.
const TOOLS: &[Entry] = &[
    Entry::of::<demo::Args>(),
    Entry::of::<run::Args>(),
    Entry::of::<plan::Args>(),
    Entry::of::<strata::Select>(),
    Entry::of::<strata::Gather>(),
    Entry::of::<inspect::Args>(),
    Entry::of::<manual::Manual>(),
    Entry::of::<manual::Completions>(),
];

/// The flags and help of the whole program.
pub fn command() -> Command {
    Command::new("bunhill")
        .about("Bayesian statistics for bioinformatics")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(TOOLS.iter().map(Entry::command))
        .subcommand(simulate::command())
        .subcommands(STAGES.iter().map(Entry::command))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .after_help("Example:\n  bunhill demo\n  bunhill run analysis.yaml -o results")
}

/// The whole of the `bunhill` program.
pub fn main() -> ExitCode {
    process::exit_code(launch(&std::env::args_os().skip(1).collect::<Vec<_>>()))
}

fn find(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().chain(STAGES).find(|entry| entry.name == name)
}

/// A command that the plan relies on.
fn entry(name: &str) -> Result<&'static Entry> {
    find(name).ok_or_else(|| bunhill_stage::Error::Failed(format!("there is no stage '{name}'")))
}

/// Runs the command that these words would after `bunhill`.
fn launch<S: Clone + Into<OsString>>(words: &[S]) -> Result<()> {
    let words: Vec<OsString> = words.iter().cloned().map(Into::into).collect();
    let (name, rest) =
        words.split_first().map_or(("", &[][..]), |(name, rest)| (name.to_str().unwrap_or_default(), rest));
    match find(name).map(|entry| (entry, rest)).or_else(|| simulate::mode(rest).filter(|_| name == "simulate")) {
        Some((entry, rest)) => entry.launch(&format!("bunhill {}", entry.name), rest),
        // What is left asks for help or the version, or is a mistake that clap explains.
        None => Ok(command().bin_name("bunhill").no_binary_name(true).try_get_matches_from(words).map(drop)?),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_has_consistent_flags_and_an_example() {
        let command = super::command();
        command.clone().debug_assert();
        for subcommand in command.get_subcommands() {
            let example = subcommand.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(example.contains(&format!("bunhill {}", subcommand.get_name())), "{}", subcommand.get_name());
        }
    }
}
