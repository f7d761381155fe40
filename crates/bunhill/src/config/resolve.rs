//! The flags that a config gives a stage. This is the only place that decides what a stage inherits.
//!
//! A stage's own section comes first, then what it borrows from other sections, then the top-level keys. How to
//! read the input goes to whichever stage reads that file, and to no other.

use std::fmt;
use std::path::{Path, PathBuf};

use bunhill_formats::yaml::Node;
use bunhill_stage::declaration::{Data, Loan, Position};
use bunhill_stage::{ReadFlags, Result, same_file, was_given};
use bunhill_tables::{Table, suggestion};
use clap::{Arg, ArgMatches, Command};

use super::{Config, SHARED_KEYS, Setting, reads_matrices};
use crate::process::Entry;
use crate::stages::{self, STAGES};

/// A saved model belongs to the stage that fitted it.
const NEVER_LENT: [&str; 2] = ["model", "save-model"];

/// Where a config gives a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub(crate) section: Option<&'static str>,
    pub(crate) flag: String,
}

impl Key {
    pub(crate) fn top_level(flag: &str) -> Self {
        Self { section: None, flag: flag.to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "'{}'", self.flag)?;
        self.section.iter().try_for_each(|section| write!(formatter, " under '{section}'"))
    }
}

/// Whether a stage reads the config's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reads {
    TheInput,
    WhatWasMade,
}

fn arg_of<'a>(command: &'a Command, flag: &str) -> Option<&'a Arg> {
    let is_named = |arg: &&Arg| {
        arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default()).any(|name| name == flag)
    };
    command.get_arguments().find(is_named).filter(|_| flag != "config")
}

impl Config {
    /// The flags that it gives a stage, but for the input itself.
    pub(crate) fn settings(&self, stage: &Entry, reads: Reads) -> Result<Vec<Setting>> {
        let command = stage.command();
        let mut entries = self.own(stage, &command)?;
        for loan in stage.declared.iter().flat_map(|declared| declared.declaration.borrows) {
            entries.extend(match *loan {
                Loan::Section(lender) => self.lent(lender, |flag| !NEVER_LENT.contains(&flag)),
                Loan::Flag(lender, lent) => self.lent(lender, |flag| flag == lent),
            });
        }
        entries.extend(self.shared());
        if reads_matrices(stage) {
            entries.retain(|(key, _)| !ReadFlags::NAMES.contains(&key.flag.as_str()));
            entries.extend(self.reading.iter().filter(|_| reads == Reads::TheInput).cloned());
        }
        let (mut settings, mut decided) = (Vec::new(), Vec::new());
        for (key, value) in entries {
            if let Some(arg) = arg_of(&command, &key.flag).filter(|arg| !decided.contains(&arg.get_id())) {
                decided.push(arg.get_id());
                settings.extend(self.setting(key, arg, &value)?);
            }
        }
        Ok(settings)
    }

    /// A stage's section, if it has every flag there.
    fn own(&self, stage: &Entry, command: &Command) -> Result<Vec<(Key, Node)>> {
        let entries = self.section(stage.name);
        if let Some((key, _)) = entries.iter().find(|(key, _)| arg_of(command, &key.flag).is_none()) {
            let flags: Vec<&str> = command.get_arguments().filter_map(Arg::get_long).collect();
            return Err(self.error(format!("unknown key {key}")).remedy(suggestion(&key.flag, &flags)));
        }
        Ok(entries)
    }

    fn lent(&self, lender: &'static str, is_lent: impl Fn(&str) -> bool) -> Vec<(Key, Node)> {
        self.section(lender).into_iter().filter(|(key, _)| is_lent(&key.flag)).collect()
    }

    fn shared(&self) -> Vec<(Key, Node)> {
        let top_level = SHARED_KEYS.iter().filter_map(|flag| Some((Key::top_level(flag), self.get(flag)?.clone())));
        self.batch.iter().cloned().chain(top_level).collect()
    }

    /// The keys that must reach some step of a plan, since a setting with no effect is a mistake.
    pub(crate) fn keys_in_effect(&self) -> Result<Vec<Key>> {
        let mut keys: Vec<Key> = self.batch.iter().chain(&self.reading).map(|(key, _)| key.clone()).collect();
        keys.extend((!self.paths("ignore").is_empty()).then(|| Key::top_level("ignore")));
        for stage in STAGES.iter().filter(|stage| self.has(stage.name)) {
            let sources = self.settings(stage, Reads::WhatWasMade)?.into_iter().filter_map(|setting| setting.source);
            keys.extend(sources.filter(|key| key.section == Some(stage.name) && key.flag != "batch"));
        }
        Ok(keys)
    }

    /// What `--config` adds to the flags that a stage was given on the command line, which win.
    pub(crate) fn beside_flags(&self, stage: &Entry, command: &Command, given: &ArgMatches) -> Result<Vec<Setting>> {
        let is_given = |flag: &str| arg_of(command, flag).is_some_and(|arg| was_given(arg, given));
        let declaration = stage.declared.map(|declared| declared.declaration);
        let consumes = declaration.map_or(Data::Results, |declaration| declaration.consumes);
        if consumes == Data::LogMatrix && self.value("by").is_some() && !is_given("samples") {
            let error = self.error(format!("'by' asks for an analysis of each stratum, and {} does one", stage.name));
            return Err(error.remedy("use `bunhill run`, or give one stratum's sheet with --samples"));
        }
        let files: Vec<PathBuf> = given.get_raw("input").into_iter().flatten().map(PathBuf::from).collect();
        let mut earlier = stages::at(Position::Before).take_while(|earlier| earlier.name != stage.name);
        let is_first =
            !matches!(consumes, Data::Results | Data::Everything) && !earlier.any(|earlier| self.has(earlier.name));
        let reads_input = if files.is_empty() { is_first } else { files.iter().any(|file| !self.was_made(file)) };
        let mut settings = self.settings(stage, if reads_input { Reads::TheInput } else { Reads::WhatWasMade })?;
        if is_first
            && settings.iter().all(|setting| setting.flag != "input")
            && let (Some(arg), Some(input)) = (arg_of(command, "input"), self.get("input"))
        {
            settings.extend(self.setting(Key::top_level("input"), arg, input)?);
        }
        settings.retain(|setting| !is_given(&setting.flag));
        Ok(settings)
    }

    /// Whether a stage wrote this file, so that how to read the input says nothing about it.
    fn was_made(&self, file: &Path) -> bool {
        let is_input = self.paths("input").iter().any(|input| same_file(input, file));
        !is_input && file.is_file() && Table::open(file).is_ok_and(|table| table.metadata.is_some())
    }
}
