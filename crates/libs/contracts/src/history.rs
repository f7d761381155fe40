//! How a table was made: a step for each stage, with that stage's record.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What a stage fitted, as it keeps it in [`Step::fitted`]. A field that format version 1 lacks needs a default.
pub trait Record: Serialize + DeserializeOwned {
    /// The stage that writes it.
    const STAGE: &'static str;
}

/// A step whose record is not what its stage writes.
#[derive(Debug, thiserror::Error)]
#[error("the record of its {stage} step is damaged ({cause}); make the file again")]
pub struct DamagedRecord {
    stage: &'static str,
    cause: serde_json::Error,
}

/// One stage of a file's history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    /// The stage's name, as typed.
    pub stage: String,
    /// The release that ran it.
    pub version: String,
    /// The command's words, which reproduce it.
    pub command: Vec<String>,
    /// Its long flags with their values, defaults included.
    pub settings: Map<String, Value>,
    /// What it fitted. JSON has no infinity or NaN: both are null.
    pub fitted: Value,
    /// The warnings that it logged, for the report to repeat.
    pub warnings: Vec<String>,
}

impl Step {
    /// The value of a flag that takes text, for a migration. Stages read a [`Record`] instead.
    pub(crate) fn setting(&self, flag: &str) -> Option<&str> {
        self.settings.get(flag)?.as_str()
    }

    /// The file that it read, as its path was given.
    pub fn input(&self) -> Option<&str> {
        self.setting("input")
    }

    /// Its record.
    pub fn record<R: Record>(&self) -> Result<R, DamagedRecord> {
        R::deserialize(&self.fitted).map_err(|cause| DamagedRecord { stage: R::STAGE, cause })
    }
}
