//! The rows of a file that are no features: which they are, and their count.

use std::path::Path;

use bunhill_contracts::records::import::LeftOut;

use crate::delimited::Exclusion;

pub(super) const TOTALS: &str = "of totals";
pub(super) const DECOYS: &str = "of decoys";
pub(super) const CONTAMINANTS: &str = "of contaminants";

/// The ids of rows that sum up a table: from spreadsheets, from HTSeq, which once wrote no underscores, and from STAR.
const SUMMARIES: [&str; 25] = [
    "total",
    "totals",
    "total:",
    "grand total",
    "total reads",
    "total counts",
    "sum",
    "library size",
    "mean",
    "average",
    "median",
    "__no_feature",
    "__ambiguous",
    "__too_low_aQual",
    "__not_aligned",
    "__alignment_not_unique",
    "no_feature",
    "ambiguous",
    "too_low_aQual",
    "not_aligned",
    "alignment_not_unique",
    "N_unmapped",
    "N_multimapping",
    "N_noFeature",
    "N_ambiguous",
];

pub(super) fn is_summary(id: &str) -> bool {
    SUMMARIES.iter().any(|summary| id.eq_ignore_ascii_case(summary))
}

/// The rule that leaves out rows whose id, in this column, names a summary.
pub(super) fn summaries(column: usize) -> Exclusion {
    Exclusion { column, applies: is_summary, reason: TOTALS }
}

/// The number of rows that were left out for each reason.
#[derive(Default)]
pub(super) struct Tally(Vec<LeftOut>);

impl Tally {
    pub(super) fn add(&mut self, reason: &str, rows: usize) {
        match self.0.iter_mut().find(|known| known.reason == reason) {
            Some(known) => known.rows += rows,
            None if rows > 0 => self.0.push(LeftOut { reason: reason.to_owned(), rows }),
            None => {}
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.0.iter().map(|left_out| left_out.rows).sum()
    }

    /// Logs the counts, and returns them.
    pub(super) fn logged(self, path: &Path) -> Vec<LeftOut> {
        for LeftOut { reason, rows } in &self.0 {
            tracing::info!("{}: left out {rows} {} {reason}", path.display(), if *rows == 1 { "row" } else { "rows" });
        }
        self.0
    }
}
