//! A YAML config: its keys, and the one meaning that each has for `run`, the workflows and `--config`.

mod resolve;
mod setting;

use std::path::{Path, PathBuf};

use bunhill_formats::yaml::Node;
use bunhill_stage::declaration::Data;
use bunhill_stage::{DesignFlags, Error, ReadFlags, Refusal, Result, refuse};
use bunhill_tables::suggestion;
pub(crate) use resolve::{Key, Reads};
pub(crate) use setting::{Role, Setting};

use crate::process::Entry;
use crate::stages::STAGES;

/// Top-level keys that reach every stage with a flag of that name.
const SHARED_KEYS: [&str; 4] = ["samples", "batch", "ignore", "seed"];
/// Top-level keys that say how to read the input.
const READING_KEYS: [&str; 2] = ["scale", "features"];
/// Top-level keys that shape the plan.
const PLAN_KEYS: [&str; 4] = ["input", "by", "route", "shards"];
/// The top-level keys that may hold a list.
const LIST_KEYS: [&str; 2] = ["input", "ignore"];

/// A config whose top-level keys are known. Keys may use `_` for `-`.
#[derive(Debug)]
pub(crate) struct Config {
    path: PathBuf,
    entries: Vec<(String, Node)>,
    /// How to read the input, wherever the config says it.
    reading: Vec<(Key, Node)>,
    /// The column of batches, wherever the config names it.
    batch: Option<(Key, Node)>,
}

fn spelled_as_flags(pairs: &[(String, Node)]) -> Vec<(String, Node)> {
    pairs.iter().map(|(key, value)| (key.to_lowercase().replace('_', "-"), value.clone())).collect()
}

/// Whether a command's reading flags, if it has any, are those of a matrix.
fn reads_matrices(stage: &Entry) -> bool {
    let consumes = stage.declared.map(|declared| declared.declaration.consumes);
    consumes.is_none_or(|data| data.is_matrix() || data == Data::Everything)
}

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let Node::Map(pairs) = Node::read(path)? else {
            refuse!(at = path, "a config is a list of keys and values, such as 'input: matrix.tsv'")
        };
        let entries = spelled_as_flags(&pairs);
        let mut config = Self { path: path.to_owned(), entries, reading: Vec::new(), batch: None };
        for (position, (key, value)) in config.entries.iter().enumerate() {
            config.check_entry(key, value)?;
            if config.entries[..position].iter().any(|(earlier, _)| earlier == key) {
                return Err(config.error(format!("the key '{key}' is given twice")));
            }
        }
        config.batch = config.agreed("batch")?;
        let reading = ReadFlags::NAMES.iter().filter_map(|flag| config.agreed(flag).transpose());
        config.reading = reading.collect::<Result<_>>()?;
        Ok(config)
    }

    fn check_entry(&self, key: &str, value: &Node) -> Result<()> {
        let is_section = STAGES.iter().any(|stage| stage.name == key);
        let top_level = [&PLAN_KEYS[..], &SHARED_KEYS, &READING_KEYS].concat();
        if !is_section && !top_level.contains(&key) {
            let sections = [("contrast", &DesignFlags::NAMES[..]), ("import", &ReadFlags::NAMES[..])];
            if let Some((section, _)) = sections.iter().find(|(_, flags)| flags.contains(&key)) {
                let error = self.error(format!("'{key}' belongs to a stage"));
                return Err(error.remedy(format!("write '{section}: {{{key}: ...}}'")));
            }
            let known: Vec<&str> = top_level.into_iter().chain(STAGES.iter().map(|stage| stage.name)).collect();
            return Err(self.error(format!("unknown key '{key}'")).remedy(suggestion(key, &known)));
        }
        let expected = match value {
            Node::Text(text) if text.is_empty() || !is_section => return Ok(()),
            Node::Map(_) if is_section => return Ok(()),
            Node::List(_) if LIST_KEYS.contains(&key) => return Ok(()),
            _ if is_section => "the stage's flags, such as {flag: value}, or be left out",
            _ => "one value, without brackets",
        };
        Err(self.error(format!("'{key}' must hold {expected}")))
    }

    /// A fact about the input or its samples, which may stand at the top or under any stage that reads a matrix.
    fn agreed(&self, flag: &str) -> Result<Option<(Key, Node)>> {
        let at_top = self.get(flag).map(|value| (Key::top_level(flag), value.clone()));
        let sections = STAGES.iter().filter(|stage| reads_matrices(stage)).flat_map(|stage| self.section(stage.name));
        let in_sections = sections.filter(|(key, _)| key.flag == flag);
        let mut given = at_top.into_iter().chain(in_sections).filter(|(_, value)| value.text() != Some(""));
        let Some((first, value)) = given.next() else { return Ok(None) };
        if let Some((other, _)) = given.find(|(_, other)| other.texts() != value.texts()) {
            let remedy = match flag {
                "batch" => "name one column as 'batch', and put any other in the formula",
                _ => "a file is read in one way, so keep one of them",
            };
            return Err(self.error(format!("{first} and {other} disagree")).remedy(remedy));
        }
        Ok(Some((first, value)))
    }

    /// A refusal that names this file.
    pub(crate) fn error(&self, problem: impl std::fmt::Display) -> Error {
        Refusal::new(problem).at(&self.path).into()
    }

    fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// Whether there is a section for this stage, even an empty one.
    pub(crate) fn has(&self, stage: &str) -> bool {
        self.get(stage).is_some()
    }

    /// The text of a top-level key.
    pub(crate) fn value(&self, key: &str) -> Option<&str> {
        self.get(key).and_then(Node::text).filter(|text| !text.is_empty())
    }

    /// The column of batches.
    pub(crate) fn batch(&self) -> Option<&str> {
        self.batch.as_ref().and_then(|(_, value)| value.text())
    }

    /// The input's files. A sheet with a column of files can stand for them.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let names_files = self.reading.iter().any(|(key, _)| key.flag == "file-column");
        self.paths(if names_files && self.get("input").is_none() { "samples" } else { "input" })
    }

    /// The paths of a top-level key.
    pub(crate) fn paths(&self, key: &str) -> Vec<PathBuf> {
        let texts = self.get(key).and_then(Node::texts).unwrap_or_default();
        texts.into_iter().filter(|text| !text.is_empty()).map(|path| self.beside(path)).collect()
    }

    /// A path that is relative to the config.
    fn beside(&self, path: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(path)
    }

    /// A stage's own keys and values.
    pub(crate) fn section(&self, stage: &'static str) -> Vec<(Key, Node)> {
        let Some(Node::Map(pairs)) = self.get(stage) else { return Vec::new() };
        let keyed = |(flag, value)| (Key { section: Some(stage), flag }, value);
        spelled_as_flags(pairs).into_iter().map(keyed).collect()
    }
}
