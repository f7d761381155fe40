//! The features that a user lists as controls.

use std::collections::HashSet;
use std::path::Path;

use bunhill_formats::import;
use bunhill_tables::Matrix;

use crate::{Result, refuse};

/// Whether each feature of `matrix` is named in the file, which has an id on each line and perhaps a header.
pub fn read_controls(path: &Path, matrix: &Matrix) -> Result<Vec<bool>> {
    let lines = import::read_ids(path)?;
    let listed: HashSet<&str> = lines.iter().map(String::as_str).collect();
    let found: HashSet<&str> = matrix.ids().filter(|id| listed.contains(id)).collect();
    if found.is_empty() {
        let last = lines.last().map_or("", String::as_str);
        refuse!(
            at = path,
            format!("no line is a feature of {} (the last is '{last:.80}')", matrix.path().display()),
            "give one id on each line, or in the first column"
        );
    }
    // A first line that is not a feature is a header.
    let unknown: Vec<&String> = lines.iter().skip(1).filter(|line| !found.contains(line.as_str())).collect();
    if let Some(example) = unknown.first() {
        tracing::warn!("{} controls are not in the matrix, such as '{example:.80}'", unknown.len());
    }
    Ok(matrix.ids().map(|id| found.contains(id)).collect())
}
