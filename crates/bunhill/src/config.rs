//! A YAML config, as the flags that it gives each stage.

use std::path::{Path, PathBuf};

use bunhill_formats::yaml::Node;
use bunhill_stage::{DesignFlags, Error, Output, ReadFlags, Refusal, Result, flag_words, has_type, refuse};
use bunhill_tables::suggestion;
use clap::{Arg, Command};

const SHARED_KEYS: [&str; 7] = ["input", "samples", "scale", "batch", "seed", "route", "shards"];
const SECTIONS: [&str; 15] = [
    "summarize",
    "enrich",
    "associate",
    "import",
    "normalize",
    "contrast",
    "shrink-variance",
    "threshold",
    "batch-unconfound",
    "classify",
    "genomic-select",
    "qtl-scan",
    "evo-distance",
    "block-align",
    "report",
];

/// A config whose top-level keys are known. Keys may use `_` for `-`.
#[derive(Debug)]
pub struct Config {
    path: PathBuf,
    entries: Vec<(String, Node)>,
}

/// What a flag's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Files to read.
    Input,
    /// Anything but files.
    Value,
    /// There are none.
    Switch,
    /// Files to write.
    Output,
}

/// A long flag, named without its dashes, and its values.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The flag.
    pub flag: String,
    /// What its values are.
    pub role: Role,
    /// Its values, as text.
    pub values: Vec<String>,
}

impl Setting {
    /// The words that give it on a command line.
    pub fn words(&self) -> Vec<String> {
        let switch = (self.role == Role::Switch).then(|| format!("--{}", self.flag));
        switch.into_iter().chain(self.values.iter().flat_map(|value| flag_words(&self.flag, value))).collect()
    }
}

fn spelled_as_flags(pairs: &[(String, Node)]) -> Vec<(String, Node)> {
    pairs.iter().map(|(key, value)| (key.to_lowercase().replace('_', "-"), value.clone())).collect()
}

impl Config {
    /// Reads a config.
    pub fn read(path: &Path) -> Result<Self> {
        let Node::Map(pairs) = Node::read(path)? else {
            refuse!(at = path, "a config is a list of keys and values, such as 'input: matrix.tsv'")
        };
        let config = Self { path: path.to_owned(), entries: spelled_as_flags(&pairs) };
        let known = [&SHARED_KEYS[..], &SECTIONS].concat();
        for (position, (key, value)) in config.entries.iter().enumerate() {
            if DesignFlags::NAMES.contains(&key.as_str()) && key != "contrast" {
                return Err(config
                    .error(format!("'{key}' belongs to a stage"))
                    .remedy(format!("write 'contrast: {{{key}: ...}}'")));
            }
            if ReadFlags::NAMES.contains(&key.as_str()) && key != "scale" {
                return Err(config
                    .error(format!("'{key}' belongs to a stage"))
                    .remedy(format!("write 'import: {{{key}: ...}}'")));
            }
            if SHARED_KEYS.contains(&key.as_str()) && matches!(value, Node::List(_)) {
                let way_out = if key == "input" { "; for several GenePix slides, name their folder" } else { "" };
                return Err(config.error(format!("'{key}' takes one value, without brackets{way_out}")));
            }
            if !known.contains(&key.as_str()) {
                return Err(config.error(format!("unknown key '{key}'")).remedy(suggestion(key, &known)));
            }
            if config.entries[..position].iter().any(|(earlier, _)| earlier == key) {
                return Err(config.error(format!("the key '{key}' is given twice")));
            }
            let is_section = SECTIONS.contains(&key.as_str());
            if is_section != matches!(value, Node::Map(_)) && value.text() != Some("") {
                let expected =
                    if is_section { "the stage's flags, such as {flag: value}, or be left out" } else { "a value" };
                return Err(config.error(format!("'{key}' must hold {expected}")));
            }
        }
        Ok(config)
    }

    /// A refusal that names this file.
    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        Refusal::new(problem).at(&self.path).into()
    }

    fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// Whether there is a section for this stage, even an empty one.
    pub fn has(&self, stage: &str) -> bool {
        self.get(stage).is_some()
    }

    /// The text of a top-level key.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.get(key).and_then(Node::text).filter(|text| !text.is_empty())
    }

    /// The path of a top-level key, which is relative to the config.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        self.value(key).map(|path| self.resolve(path))
    }

    /// A stage's own keys and values.
    pub fn section(&self, stage: &str) -> Vec<(String, Node)> {
        if let Some(Node::Map(pairs)) = self.get(stage) { spelled_as_flags(pairs) } else { Vec::new() }
    }

    /// The flags that it gives a stage: those of its section, and those that it inherits.
    pub fn settings(&self, stage: &str, command: &Command) -> Result<Vec<Setting>> {
        let arg_of = |key: &str| command.get_arguments().find(|arg| arg.get_long() == Some(key) && key != "config");
        let mut entries = self.section(stage);
        if let Some((key, _)) = entries.iter().find(|(key, _)| arg_of(key).is_none()) {
            let flags: Vec<&str> = command.get_arguments().filter_map(Arg::get_long).collect();
            return Err(self.error(format!("unknown key '{key}' under '{stage}'")).remedy(suggestion(key, &flags)));
        }
        for (key, value) in self.inherited(stage) {
            if arg_of(&key).is_some() && entries.iter().all(|(own, _)| *own != key) {
                entries.push((key, value));
            }
        }
        entries.iter().filter_map(|(key, value)| self.setting(key, arg_of(key)?, value).transpose()).collect()
    }

    /// What a stage takes from outside its own section.
    fn inherited(&self, stage: &str) -> Vec<(String, Node)> {
        let earlier = ["import", "normalize"]
            .into_iter()
            .take_while(|earlier| *earlier != stage)
            .any(|earlier| self.has(earlier));
        let reads_input = stage == "import" || !earlier && !["shrink-variance", "report"].contains(&stage);
        let shared =
            ["samples", "batch", "seed"].into_iter().chain(["input", "scale"].into_iter().filter(|_| reads_input));
        let mut entries: Vec<_> = shared.filter_map(|key| Some((key.to_owned(), self.get(key)?.clone()))).collect();
        if ["import", "normalize"].contains(&stage) && reads_input && !self.has("normalize") {
            // A step that the plan puts first reads the input in place of the stage that the config names.
            let later = ["contrast", "batch-unconfound", "classify"].into_iter().flat_map(|later| self.section(later));
            entries.extend(later.filter(|(key, _)| ReadFlags::NAMES.contains(&key.as_str())));
        }
        if stage == "batch-unconfound" {
            // It stands in for these stages, so one config serves both routes.
            entries.extend(self.section("contrast").into_iter().filter(|(key, _)| !key.ends_with("model")));
            entries.extend(self.section("threshold").into_iter().filter(|(key, _)| key == "fdr"));
        }
        entries
    }

    /// A flag's setting; `None` for a switch that is off, or an empty value.
    fn setting(&self, key: &str, arg: &Arg, value: &Node) -> Result<Option<Setting>> {
        let flag = key.to_owned();
        if !arg.get_action().takes_values() {
            return match value.text().map(str::to_lowercase).as_deref() {
                Some("true" | "yes") => Ok(Some(Setting { flag, role: Role::Switch, values: Vec::new() })),
                Some("false" | "no") => Ok(None),
                _ => Err(self.error(format!("'{key}' must be true or false"))),
            };
        }
        let values: Option<Vec<String>> = match value {
            Node::Map(pairs) => pairs.iter().map(|(name, value)| Some(format!("{name}={}", value.text()?))).collect(),
            _ => value.texts().map(|texts| texts.into_iter().map(String::from).collect()),
        };
        let mut values = values.ok_or_else(|| self.error(format!("'{key}' must be a value or a list of values")))?;
        let role = match (has_type::<PathBuf>(arg), has_type::<Output>(arg)) {
            (true, _) => Role::Input,
            (_, true) => Role::Output,
            _ => Role::Value,
        };
        for value in values.iter_mut().filter(|_| role != Role::Value) {
            *value = self.resolve(value).to_string_lossy().into_owned();
        }
        Ok((!values.is_empty()).then_some(Setting { flag, role, values }))
    }

    fn resolve(&self, path: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(path)
    }
}
