//! What `import` records.

use serde::{Deserialize, Serialize};

use crate::Record;

/// How a user's file was read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Imported {
    /// The format's name.
    pub format: String,
    /// Whether the matrix has effective lengths.
    #[serde(default)]
    pub lengths: bool,
    /// The rows of the file that are not in the matrix.
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
}

/// Rows of a file that were left out for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// What they are, as a phrase that follows "rows": "of decoys".
    pub reason: String,
    /// How many there are.
    pub rows: usize,
}

impl Record for Imported {
    const STAGE: &'static str = "import";
}
