//! What a matrix's rows and columns are, where its format says.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Refusal;

/// Rows or columns that are only parts of what is tested.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Units {
    /// If the rows are peptides or precursors, the annotation that names their proteins.
    pub peptides_of: Option<String>,
    /// Whether the columns are single cells.
    pub cells: bool,
}

impl Units {
    /// The refusal to test the columns of a matrix of cells.
    pub fn cells_are_not_samples(path: &Path) -> Refusal {
        let command = "--columns SAMPLE,CELLTYPE -o summed.parquet --samples-output samples.tsv";
        Refusal::new("its columns are single cells, and cells of one subject are not independent samples")
            .at(path)
            .remedy(format!("sum them into samples first:\n  bunhill summarize -i {} {command}", path.display()))
    }
}
