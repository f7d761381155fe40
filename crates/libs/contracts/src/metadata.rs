//! What a file says about itself: JSON under the Parquet key `bunhill`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Adjustment, DamagedRecord, Kind, Libraries, Normalization, Record, Refusal, Scale, Step, Units};

/// The version of the tables and models that this release writes.
pub const FORMAT_VERSION: u32 = 2;

/// What a table is, and how it was made. A table of results keeps the properties of the matrix that it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metadata {
    /// The [`FORMAT_VERSION`] of the release that wrote it.
    pub format_version: u32,
    /// What its rows are.
    pub kind: Kind,
    /// The scale of its values, where known.
    pub scale: Option<Scale>,
    /// What the matrix's rows and columns are.
    #[serde(default)]
    pub units: Units,
    /// How it was normalised.
    pub normalization: Option<Normalization>,
    /// Its library sizes, if it holds log counts per million.
    pub libraries: Option<Libraries>,
    /// The batches that were removed from it.
    pub adjustment: Option<Adjustment>,
    /// The stratum that its samples belong to, in a run with `by`.
    pub stratum: Option<String>,
    /// The stages that made it, earliest first.
    pub history: Vec<Step>,
}

impl Metadata {
    /// The metadata of a table that has no history.
    pub fn new(kind: Kind) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            kind,
            scale: None,
            units: Units::default(),
            normalization: None,
            libraries: None,
            adjustment: None,
            stratum: None,
            history: Vec::new(),
        }
    }

    /// The metadata of a table of `kind` that `step` made from this one.
    pub fn then(&self, kind: Kind, step: Step) -> Self {
        let mut next = Self { format_version: FORMAT_VERSION, kind, ..self.clone() };
        next.history.push(step);
        next
    }

    /// The latest step of this stage, if it ran.
    pub fn step(&self, stage: &str) -> Option<&Step> {
        self.history.iter().rfind(|step| step.stage == stage)
    }

    /// The record of the latest step of its stage, if that ran.
    pub fn record<R: Record>(&self) -> Result<Option<R>, DamagedRecord> {
        self.step(R::STAGE).map(Step::record).transpose()
    }

    /// Reads the JSON that this release or an earlier one wrote.
    pub fn parse(json: &str) -> Result<Self, Refusal> {
        let damaged = |error| Refusal::new(format!("its history is damaged ({error})")).remedy("make the file again");
        let value: Value = serde_json::from_str(json).map_err(damaged)?;
        let version = value["format_version"].as_u64().unwrap_or_default();
        if version > u64::from(FORMAT_VERSION) {
            let problem = format!("it has format version {version}, and this release reads up to {FORMAT_VERSION}");
            return Err(Refusal::new(problem).remedy("upgrade Bunhill"));
        }
        let mut metadata: Self = serde_json::from_value(value).map_err(damaged)?;
        if version == 1 {
            crate::version_1::migrate(&mut metadata);
        }
        Ok(metadata)
    }
}
