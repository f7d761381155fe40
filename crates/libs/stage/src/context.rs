//! How a stage was called, for its history and its messages.

use bunhill_tables::Step;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::paths::has_type;
use crate::{Result, Warnings, refuse};

/// Flags that cannot change a result.
const UNRECORDED: [&str; 5] = ["config", "threads", "quiet", "log-format", "help"];

/// The flags of one run of a stage, with those of its config merged in.
#[derive(Debug)]
pub struct Context {
    /// The seed of every random choice.
    pub seed: u64,
    /// The warnings of this run, which its history repeats.
    pub warnings: Warnings,
    stage: &'static str,
    settings: Map<String, Value>,
    /// Each flag that was given, with the words that give it again.
    given: Vec<(String, Vec<String>)>,
}

/// A command as it can be pasted into a shell.
pub fn shell_words<S: AsRef<str>>(words: &[S]) -> String {
    let quote = |word: &S| shlex::try_quote(word.as_ref()).unwrap_or_default().into_owned();
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The words that give a flag this value, even one that starts with a dash.
pub fn flag_words(flag: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') { vec![format!("--{flag}={value}")] } else { vec![format!("--{flag}"), value.to_owned()] }
}

/// Whether a flag was given, and not left at its default.
pub fn was_given(arg: &Arg, matches: &ArgMatches) -> bool {
    matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
}

impl Context {
    /// The context of a stage that is called as a library, with no flags.
    pub fn new(stage: &'static str, seed: u64) -> Self {
        Self { seed, warnings: Warnings::default(), stage, settings: Map::new(), given: Vec::new() }
    }

    /// The context of a stage that is called with these flags.
    pub fn of_flags(stage: &'static str, seed: u64, command: &Command, matches: &ArgMatches) -> Self {
        let mut context = Self::new(stage, seed);
        for arg in command.get_arguments() {
            let Some(flag) = arg.get_long().filter(|flag| !UNRECORDED.contains(flag)) else { continue };
            let Some(values) = matches.get_raw(arg.get_id().as_str()) else { continue };
            let values: Vec<String> = values.map(|value| value.to_string_lossy().into_owned()).collect();
            let is_number = has_type::<f64>(arg) || has_type::<usize>(arg) || has_type::<u64>(arg);
            let typed = |value: &String| match value
                .parse()
                .ok()
                .or_else(|| value.parse().ok().and_then(serde_json::Number::from_f64))
            {
                Some(number) if is_number => Value::Number(number),
                _ if has_type::<bool>(arg) => Value::Bool(value == "true"),
                _ => value.as_str().into(),
            };
            let is_list = matches!(arg.get_action(), ArgAction::Append);
            let setting = if is_list {
                values.iter().map(typed).collect()
            } else {
                values.first().map(typed).unwrap_or_default()
            };
            context.settings.insert(flag.to_owned(), setting);
            if was_given(arg, matches) {
                let words = values.iter().flat_map(|value| flag_words(flag, value));
                let words = if arg.get_action().takes_values() { words.collect() } else { vec![format!("--{flag}")] };
                context.given.push((flag.to_owned(), words));
            }
        }
        context
    }

    /// Whether a long flag, named without its dashes, was given on the command line or in the config.
    pub fn given(&self, flag: &str) -> bool {
        self.given.iter().any(|(known, _)| known == flag)
    }

    /// Refuses the first of these flags that was given, as having no effect `when`: "with --method log2".
    pub fn reject(&self, flags: &[&str], when: &str) -> Result<()> {
        match flags.iter().find(|flag| self.given(flag)) {
            Some(flag) => refuse!("--{flag} has no effect {when}", "leave it out"),
            None => Ok(()),
        }
    }

    /// A command to suggest instead of this one: another stage, with these of our flags and then more words.
    pub fn instead(&self, stage: &str, kept_flags: &[&str], more: &[&str]) -> String {
        let kept =
            self.given.iter().filter(|(flag, _)| kept_flags.contains(&flag.as_str())).flat_map(|(_, words)| words);
        let words = ["bunhill", stage].into_iter().chain(kept.map(String::as_str)).chain(more.iter().copied());
        shell_words(&words.collect::<Vec<_>>())
    }

    /// This run as a step of history, with what it fitted.
    pub fn step(&self, fitted: impl Serialize) -> Step {
        let flags = self.given.iter().flat_map(|(_, words)| words.clone());
        Step {
            stage: self.stage.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            command: ["bunhill"].into_iter().chain(self.stage.split(' ')).map(String::from).chain(flags).collect(),
            settings: self.settings.clone(),
            fitted: serde_json::json!(fitted),
            warnings: self.warnings.so_far(),
        }
    }
}
