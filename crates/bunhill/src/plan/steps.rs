//! Builds a plan's commands, keeping their files apart from their flags so that an engine can stage them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bunhill_stage::{Context, Error, ReadFlags, Result, same_file};
use clap::{ArgMatches, FromArgMatches};
use serde::Serialize;

use super::engine;
use crate::config::{Config, Role, Setting};
use crate::process::Entry;

#[derive(Debug, Serialize)]
pub(crate) struct Step {
    /// Unique within the plan.
    pub(super) name: String,
    stage: &'static str,
    /// What stands for the first two words of the command where each stage is its own program.
    pub(super) program: Vec<String>,
    pub(super) inputs: Vec<File>,
    /// What is read with `--input`, though no flag names it.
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

pub(super) struct Steps<'a> {
    config: &'a Config,
    folder: &'a Path,
    seed: Option<String>,
    input: PathBuf,
    sheet: Option<PathBuf>,
    /// What the next step reads unless it is told otherwise.
    latest: PathBuf,
    /// The tables for the report.
    shown: Vec<PathBuf>,
    steps: Vec<Step>,
}

/// A step whose settings here override those of the config.
pub(super) struct Draft<'a, 'b> {
    steps: &'b mut Steps<'a>,
    name: String,
    stage: &'static str,
    settings: Vec<Setting>,
    tables: &'b [&'b str],
    shown: bool,
}

impl<'a> Steps<'a> {
    pub(super) fn new(config: &'a Config, folder: &'a Path, context: &Context) -> Result<Self> {
        let input = config
            .path("input")
            .ok_or_else(|| config.error("'input' is missing").remedy("name the file of measurements"))?;
        let seed = context.given("seed").then(|| context.seed.to_string());
        Ok(Self {
            config,
            folder,
            seed,
            latest: input.clone(),
            input,
            sheet: config.path("samples"),
            shown: Vec::new(),
            steps: Vec::new(),
        })
    }

    pub(super) fn input(&self) -> &Path {
        &self.input
    }

    pub(super) fn sheet(&self) -> Option<&Path> {
        self.sheet.as_deref()
    }

    pub(super) fn latest(&self) -> &Path {
        &self.latest
    }

    pub(super) fn show_latest(&mut self) {
        self.shown.push(self.latest.clone());
    }

    pub(super) fn add<'b>(&'b mut self, stage: &'static str) -> Draft<'a, 'b> {
        let (latest, seed) = (self.latest.clone(), self.seed.clone());
        let draft =
            Draft { steps: self, name: stage.to_owned(), stage, settings: Vec::new(), tables: &[], shown: false };
        draft.inputs("input", &[latest]).flag("seed", seed.as_deref())
    }

    /// Adds the report, and returns its path.
    pub(super) fn report(&mut self) -> Result<PathBuf> {
        let shown = std::mem::take(&mut self.shown);
        self.add("report").inputs("input", &shown).output("output", "report.html").finish()
    }

    /// The steps, if every file that they need exists and none would be overwritten.
    pub(super) fn into_checked(self) -> Result<Vec<Step>> {
        let mut made = std::collections::HashSet::new();
        let mut needed = std::collections::BTreeSet::new();
        for step in &self.steps {
            needed.extend(step.inputs.iter().map(|file| &file.path).filter(|path| !made.contains(path)));
            if let Some(file) = step.outputs.iter().find(|file| !made.insert(&file.path)) {
                return Err(self
                    .config
                    .error(format!("two steps would write {}", file.path.display()))
                    .remedy("give each output its own name"));
            }
        }
        for path in needed {
            if !path.exists() {
                return Err(self
                    .config
                    .error(format!("{} does not exist", path.display()))
                    .remedy("paths are relative to the config"));
            } else if made.iter().any(|output| same_file(path, output)) {
                return Err(self
                    .config
                    .error(format!("a step would overwrite the input {}", path.display()))
                    .remedy("choose another folder with -o"));
            }
        }
        Ok(self.steps)
    }
}

impl<'b> Draft<'_, 'b> {
    fn set(mut self, flag: &str, role: Role, values: Vec<String>) -> Self {
        self.settings.retain(|setting| setting.flag != flag);
        self.settings.push(Setting { flag: flag.to_owned(), role, values });
        self
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub(super) fn flag(self, flag: &str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |draft, value| draft.set(flag, Role::Value, vec![value.to_owned()]))
    }

    pub(super) fn inputs(self, flag: &str, paths: &[PathBuf]) -> Self {
        self.set(flag, Role::Input, paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }

    pub(super) fn output(self, flag: &str, name: &str) -> Self {
        self.set(flag, Role::Output, vec![name.to_owned()])
    }

    /// Further outputs for the report, named after their flags unless the config names them.
    pub(super) fn tables(self, tables: &'b [&'b str]) -> Self {
        Self { tables, ..self }
    }

    /// Gives its output to the report.
    pub(super) fn shown(self) -> Self {
        Self { shown: true, ..self }
    }

    /// The stage's arguments, without adding the step.
    pub(super) fn parsed<T: FromArgMatches>(self) -> Result<T> {
        Ok(T::from_arg_matches(&self.build()?.1)?)
    }

    /// Adds the step, and returns its main output.
    pub(super) fn finish(self) -> Result<PathBuf> {
        let (step, _) = self.build()?;
        let main = step.outputs.iter().find(|file| file.flag == "output").unwrap_or(&step.outputs[0]).path.clone();
        let shown =
            step.outputs.iter().filter(|file| self.tables.contains(&file.flag.as_str())).map(|file| file.path.clone());
        self.steps.shown.extend(shown.chain(self.shown.then(|| main.clone())));
        self.steps.latest = main.clone();
        self.steps.steps.push(step);
        Ok(main)
    }

    fn build(&self) -> Result<(Step, ArgMatches)> {
        let (config, stage) = (self.steps.config, self.stage);
        let entry: &Entry = crate::find(stage).ok_or_else(|| Error::Failed(format!("there is no stage '{stage}'")))?;
        if let Some((key, _)) =
            config.section(stage).iter().find(|(key, _)| ["input", "output", "shard"].contains(&key.as_str()))
        {
            return Err(config.error(format!("'{key}' under '{stage}' is set by the run")).remedy("remove it"));
        }
        let mut settings = config.settings(stage, &entry.command())?;
        // How to read the input does not apply to what was made from it.
        let is_spent = |flag: &str| {
            !self.steps.steps.is_empty()
                && (flag == "scale" || !config.has("normalize") && ReadFlags::NAMES.contains(&flag))
        };
        settings.retain(|setting| !is_spent(&setting.flag) && self.settings.iter().all(|own| own.flag != setting.flag));
        for table in self.tables {
            if settings.iter().all(|setting| setting.flag != *table) {
                settings.push(Setting {
                    flag: table.to_string(),
                    role: Role::Output,
                    values: vec![format!("{table}.parquet")],
                });
            }
        }
        let command = vec!["bunhill".to_owned(), stage.to_owned()];
        let mut step = Step {
            name: self.name.clone(),
            stage,
            program: engine::program(stage),
            inputs: Vec::new(),
            companions: Vec::new(),
            outputs: Vec::new(),
            flags: Vec::new(),
            command,
        };
        let mut settings = [self.settings.clone(), settings].concat();
        settings.sort_by_key(|setting| setting.role);
        for mut setting in settings {
            if setting.role == Role::Output {
                let in_folder = |name: &String| self.steps.folder.join(Path::new(name).file_name().unwrap_or_default());
                setting.values =
                    setting.values.iter().map(|name| in_folder(name).to_string_lossy().into_owned()).collect();
            }
            let files = setting.values.iter().map(|path| File { flag: setting.flag.clone(), path: path.into() });
            match setting.role {
                Role::Input => step.inputs.extend(files),
                Role::Output => step.outputs.extend(files),
                Role::Value | Role::Switch => step.flags.extend(setting.words()),
            }
            step.command.extend(setting.words());
        }
        step.companions = step
            .inputs
            .iter()
            .filter(|file| file.flag == "input")
            .flat_map(|file| engine::companions(&file.path))
            .collect();
        let words: Vec<OsString> = step.command[2..].iter().map(OsString::from).collect();
        let matches = entry.parse(stage, &words).map_err(|error| {
            let message = error.to_string();
            let problem = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            config.error(format!("under '{stage}': {problem}"))
        })?;
        Ok((step, matches))
    }
}
