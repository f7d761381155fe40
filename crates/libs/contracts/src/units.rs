//! What a matrix's rows and columns are, where its format says.

use serde::{Deserialize, Serialize};

/// Rows or columns that are only parts of what is tested.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Units {
    /// If the rows are peptides or precursors, the annotation that names their proteins.
    pub peptides_of: Option<String>,
    /// Whether the columns are single cells.
    pub cells: bool,
}
