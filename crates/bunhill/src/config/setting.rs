//! A config's value, as a flag.

use std::path::PathBuf;

use bunhill_formats::yaml::Node;
use bunhill_stage::{Output, Result, flag_words, has_type};
use clap::Arg;

use super::{Config, Key};

/// What a flag's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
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
pub(crate) struct Setting {
    pub(crate) flag: String,
    pub(crate) role: Role,
    pub(crate) values: Vec<String>,
    /// Where the config gives it, unless the plan does.
    pub(crate) source: Option<Key>,
}

impl Setting {
    /// The words that give it on a command line.
    pub(crate) fn words(&self) -> Vec<String> {
        let switch = (self.role == Role::Switch).then(|| format!("--{}", self.flag));
        switch.into_iter().chain(self.values.iter().flat_map(|value| flag_words(&self.flag, value))).collect()
    }
}

/// What a switch's value means, if it is one of the words for on and off.
fn is_on(value: &Node) -> Option<bool> {
    match value.text()?.to_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "false" | "no" => Some(false),
        _ => None,
    }
}

impl Config {
    /// A flag's setting; `None` for a switch that is off, or an empty value.
    pub(super) fn setting(&self, key: Key, arg: &Arg, value: &Node) -> Result<Option<Setting>> {
        let flag = arg.get_long().unwrap_or_default().to_owned();
        if !arg.get_action().takes_values() {
            let is_on = is_on(value).ok_or_else(|| self.error(format!("{key} must be true or false")))?;
            return Ok(is_on.then_some(Setting { flag, role: Role::Switch, values: Vec::new(), source: Some(key) }));
        }
        let values: Option<Vec<String>> = match value {
            Node::Map(pairs) => pairs.iter().map(|(name, value)| Some(format!("{name}={}", value.text()?))).collect(),
            _ => value.texts().map(|texts| texts.into_iter().map(String::from).collect()),
        };
        let mut values = values.ok_or_else(|| self.error(format!("{key} must be a value or a list of values")))?;
        let role = match (has_type::<PathBuf>(arg), has_type::<Output>(arg)) {
            (true, _) => Role::Input,
            (_, true) => Role::Output,
            _ => Role::Value,
        };
        for value in values.iter_mut().filter(|_| role != Role::Value) {
            *value = self.beside(value).to_string_lossy().into_owned();
        }
        Ok((!values.is_empty()).then_some(Setting { flag, role, values, source: Some(key) }))
    }
}
