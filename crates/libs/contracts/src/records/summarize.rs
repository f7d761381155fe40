//! What `summarize` records.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Record;

/// A way to make one value of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The total, of the unlogged values.
    Sum,
    /// The mean of the values that are not missing.
    Mean,
    /// Tukey's median polish of the logarithms.
    Polish,
    /// The profile that best fits the median ratios between samples.
    Maxlfq,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::write_name(self, formatter)
    }
}

/// What was joined.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summarized {
    /// Rows into genes or proteins.
    pub rows: Option<JoinedRows>,
    /// Columns into samples.
    pub columns: Option<JoinedColumns>,
}

/// Rows that were joined into genes or proteins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinedRows {
    /// The annotation that names each row's gene or protein.
    pub by: String,
    /// How their values were joined.
    pub method: Method,
    /// Whether they were peptides.
    pub peptides: bool,
    /// The number of rows that were read.
    pub before: usize,
    /// The number that were written.
    pub after: usize,
    /// The rows that were left out because they name no gene or protein.
    pub unassigned: usize,
    /// The rows that were left out because they are shared.
    pub shared: usize,
}

/// Columns that were joined into samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinedColumns {
    /// The sheet's columns whose combinations are the samples.
    pub by: Vec<String>,
    /// How their values were joined.
    pub method: Method,
    /// Whether they were single cells.
    pub cells: bool,
    /// The number of columns that were joined.
    pub before: usize,
    /// The number that were written.
    pub after: usize,
    /// The columns that were left out because the sheet gives them no sample.
    pub unassigned: usize,
    /// The samples that were left out for having too few cells.
    pub too_few_cells: Vec<String>,
}

impl Record for Summarized {
    const STAGE: &'static str = "summarize";
}
