//! One command of a plan. Its files are kept apart from its flags, so that an engine can stage them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bunhill_stage::declaration::Needs;
use bunhill_stage::{Error, Result};
use clap::ArgMatches;
use clap::error::ContextKind;
use serde::Serialize;

use crate::config::{Config, Key, Reads, Role, Setting};
use crate::process::Entry;

/// The flags that only the plan may set.
const SET_BY_THE_PLAN: [&str; 3] = ["input", "output", "shard"];

#[derive(Debug, Serialize)]
pub(crate) struct Step {
    /// Unique within the plan.
    pub(super) name: String,
    /// The name that it shares with the same step of other shards and strata.
    rule: String,
    stage: &'static str,
    shard: Option<usize>,
    /// The name of its stratum's folder.
    stratum: Option<String>,
    needs: Needs,
    /// What stands for the first two words of the command where each stage is its own program.
    pub(super) program: Vec<String>,
    pub(super) inputs: Vec<File>,
    /// What is read with the inputs, though no flag names it.
    pub(super) companions: Vec<PathBuf>,
    pub(super) outputs: Vec<File>,
    /// The words that are not files.
    flags: Vec<String>,
    pub(crate) command: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct File {
    pub(super) flag: String,
    pub(super) path: PathBuf,
}

impl Step {
    pub(super) fn files(&self) -> impl Iterator<Item = &File> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// What a flag writes.
    pub(super) fn output(&self, flag: &str) -> Option<PathBuf> {
        self.outputs.iter().find(|file| file.flag == flag).map(|file| file.path.clone())
    }
}

/// A step that is being put together. It starts with what the config gives its stage.
#[derive(Clone)]
pub(super) struct Draft<'a> {
    config: &'a Config,
    entry: &'static Entry,
    rule: String,
    shard: Option<usize>,
    stratum: Option<String>,
    /// Where its outputs go.
    folder: PathBuf,
    settings: Vec<Setting>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(config: &'a Config, entry: &'static Entry, reads: Reads, folder: &Path) -> Result<Self> {
        let settings = config.settings(entry, reads)?;
        let mut sources = settings.iter().filter_map(|setting| setting.source.as_ref());
        if let Some(key) = sources.find(|key| SET_BY_THE_PLAN.contains(&key.flag.as_str())) {
            return Err(config.error(format!("{key} is set by the run")).remedy("remove it"));
        }
        let (rule, folder) = (entry.name.to_owned(), folder.to_owned());
        Ok(Self { config, entry, rule, shard: None, stratum: None, folder, settings })
    }

    pub(super) fn in_stratum(self, stratum: Option<&str>) -> Self {
        Self { stratum: stratum.map(String::from), ..self }
    }

    /// Tells it from the stage's main step, as in `contrast-model`.
    pub(super) fn for_purpose(self, purpose: &str) -> Self {
        Self { rule: format!("{}-{purpose}", self.entry.name), ..self }
    }

    pub(super) fn rule(&self) -> &str {
        &self.rule
    }

    pub(super) fn for_shard(self, number: usize, count: usize) -> Self {
        Self { shard: Some(number), ..self.flag("shard", [format!("{number}/{count}")]) }
    }

    /// Whether its stage has a flag.
    pub(super) fn takes(&self, flag: &str) -> bool {
        self.entry.command().get_arguments().any(|arg| arg.get_long() == Some(flag))
    }

    pub(super) fn setting(&self, flag: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.flag == flag)
    }

    pub(super) fn without(mut self, flag: &str) -> Self {
        self.settings.retain(|setting| setting.flag != flag);
        self
    }

    /// Replaces a setting's values. With none, it changes nothing.
    fn set(self, flag: &str, role: Role, values: Vec<String>) -> Self {
        if values.is_empty() && role != Role::Switch {
            return self;
        }
        let source = self.setting(flag).and_then(|setting| setting.source.clone());
        let mut draft = self.without(flag);
        draft.settings.push(Setting { flag: flag.to_owned(), role, values, source });
        draft
    }

    pub(super) fn flag(self, flag: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.set(flag, Role::Value, values.into_iter().map(Into::into).collect())
    }

    pub(super) fn switch(self, flag: &str) -> Self {
        self.set(flag, Role::Switch, Vec::new())
    }

    pub(super) fn inputs<'p>(self, flag: &str, paths: impl IntoIterator<Item = &'p PathBuf>) -> Self {
        self.set(flag, Role::Input, paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }

    /// Names an output, unless the config does.
    pub(super) fn output(self, flag: &str, name: &str) -> Self {
        if self.setting(flag).is_some() { self } else { self.set(flag, Role::Output, vec![name.to_owned()]) }
    }

    /// The config's keys that it carries out.
    pub(super) fn sources(&self) -> impl Iterator<Item = Key> {
        self.settings.iter().filter_map(|setting| setting.source.clone())
    }

    /// The step, and its flags as its stage will parse them.
    pub(super) fn build(&self) -> Result<(Step, ArgMatches)> {
        let stage = self.entry.name;
        let subcommand = vec!["bunhill".to_owned(), stage.to_owned()];
        let shard = self.shard.map(|number| format!("-{number}")).unwrap_or_default();
        let stratum = self.stratum.as_ref().map(|stratum| format!("-in-{stratum}")).unwrap_or_default();
        let mut step = Step {
            name: format!("{}{shard}{stratum}", self.rule),
            rule: self.rule.clone(),
            stage,
            shard: self.shard,
            stratum: self.stratum.clone(),
            needs: self.entry.declared.map_or(Needs::STREAMING, |declared| declared.declaration.needs),
            program: if self.entry.has_program { vec![format!("bunhill-{stage}")] } else { subcommand.clone() },
            inputs: Vec::new(),
            companions: Vec::new(),
            outputs: Vec::new(),
            flags: Vec::new(),
            command: subcommand,
        };
        let mut settings = self.settings.clone();
        settings.sort_by_key(|setting| (setting.role, setting.flag != "input" && setting.flag != "output"));
        for mut setting in settings {
            if setting.role == Role::Output {
                setting.values = setting.values.iter().map(|name| self.in_folder(name)).collect();
            }
            let files = setting.values.iter().map(|path| File { flag: setting.flag.clone(), path: path.into() });
            match setting.role {
                Role::Input => step.inputs.extend(files),
                Role::Output => step.outputs.extend(files),
                Role::Value | Role::Switch => step.flags.extend(setting.words()),
            }
            step.command.extend(setting.words());
        }
        let words: Vec<OsString> = step.command[2..].iter().map(OsString::from).collect();
        let matches = self.entry.parse(stage, &words).map_err(|error| self.in_the_configs_words(error))?;
        Ok((step, matches))
    }

    fn in_folder(&self, name: &str) -> String {
        self.folder.join(Path::new(name).file_name().unwrap_or_default()).to_string_lossy().into_owned()
    }

    /// A mistake in the flags, as one in the config, and so without the advice on command lines.
    fn in_the_configs_words(&self, error: Error) -> Error {
        let Error::Flags(error) = error else { return error };
        let part = |kind| error.get(kind).map(ToString::to_string).filter(|text| !text.is_empty());
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        let mut problem = format!("under '{}': ", self.entry.name);
        problem.extend(part(ContextKind::InvalidArg).map(|flag| format!("{flag}: ")));
        problem.extend(part(ContextKind::InvalidValue).map(|value| format!("'{value}': ")));
        problem += &cause.unwrap_or_else(|| error.kind().to_string());
        problem.extend(part(ContextKind::PriorArg).map(|other| format!(" ({other})")));
        let refused = self.config.error(problem);
        match part(ContextKind::ValidValue) {
            Some(choices) => refused.remedy(format!("the choices are {choices}")),
            None => refused,
        }
    }
}
