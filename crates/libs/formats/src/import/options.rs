//! What the user says about a matrix, where its file does not make it plain.

use std::path::{Path, PathBuf};

use bunhill_tables::text::Decimal;
use bunhill_tables::{Error, Frame, Result, Scale};

/// How to read a matrix. The default leaves everything to the file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The scale that the user declares.
    pub scale: Option<Scale>,
    /// The column of feature ids.
    pub id_column: Option<String>,
    /// The samples' columns, as names in which `*` stands for anything.
    pub sample_columns: Vec<String>,
    /// Columns that describe the features although they hold numbers, named in the same way.
    pub annotation_columns: Vec<String>,
    /// The worksheet of a workbook.
    pub worksheet: Option<String>,
    /// The decimal mark of text; the other mark then separates thousands.
    pub decimal: Option<Decimal>,
    /// Further words or numbers that stand for a missing value.
    pub missing: Vec<String>,
    /// A table or GTF file to join to the features.
    pub features: Option<PathBuf>,
    /// A matrix of effective lengths.
    pub lengths: Option<PathBuf>,
    /// Whether to pass over the effective lengths that the input has.
    pub no_lengths: bool,
    /// The layer of an h5ad file.
    pub layer: Option<String>,
    /// Whether the samples are in rows.
    pub transpose: bool,
    /// The column of a long table that names the samples.
    pub sample_column: Option<String>,
    /// The column of values in a long table, or in a file per sample.
    pub value_column: Option<String>,
    /// The column that names each sample's file, if the input is a sheet.
    pub file_column: Option<String>,
    /// Which of STAR's columns to read.
    pub strandedness: Option<Strandedness>,
    /// The largest q-value that is kept from a search engine's long report.
    pub max_q: Option<f64>,
    /// Whether to keep the rows of decoys, contaminants and totals.
    pub keep_rows: bool,
    /// The sample sheet, whose ids show whether the samples are in rows.
    pub sheet: Option<Frame>,
}

impl ReadOptions {
    /// The largest q-value that is kept: by default the 1% at which search engines report.
    pub(super) fn largest_q(&self) -> f64 {
        self.max_q.unwrap_or(0.01)
    }

    /// Refuses any flag that chooses among a file's columns, rows or layers, but for those `allowed`.
    pub(super) fn allow_only(&self, allowed: &[&str], path: &Path, format: &str) -> Result<()> {
        let flags = [
            ("id-column", self.id_column.is_some()),
            ("sample-columns", !self.sample_columns.is_empty()),
            ("annotation-columns", !self.annotation_columns.is_empty()),
            ("layer", self.layer.is_some()),
            ("transpose", self.transpose),
            ("sample-column", self.sample_column.is_some()),
            ("value-column", self.value_column.is_some()),
            ("strandedness", self.strandedness.is_some()),
            ("max-q", self.max_q.is_some()),
        ];
        match flags.iter().find(|(flag, is_given)| *is_given && !allowed.contains(flag)) {
            Some((flag, _)) => {
                Err(Error::input(path, format!("--{flag} has no effect on this format ({format})"))
                    .remedy("leave it out"))
            }
            None => Ok(()),
        }
    }
}

/// The strand of a gene on which a library's first reads lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strandedness {
    /// Either.
    Unstranded,
    /// The gene's own.
    Forward,
    /// The opposite one, as with dUTP kits.
    Reverse,
}
