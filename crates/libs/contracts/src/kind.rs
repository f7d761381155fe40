//! The kinds of table.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a table's rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Features, with one column per sample.
    Matrix,
    /// Samples, with what is known of them.
    Sheet,
    /// Estimates per feature and contrast.
    Effects,
    /// Effects with moderated tests.
    Tests,
    /// Effects with posterior summaries and calls.
    Calls,
    /// What a stage learned, to apply to other data.
    Model,
    /// Predicted classes or trait values per sample.
    Predictions,
    /// The features that drive each class.
    Drivers,
    /// Marker effects.
    Markers,
    /// LOD scores along the genome.
    Scan,
    /// The peaks of a scan.
    Peaks,
    /// Distances between pairs of sequences.
    Distances,
    /// Alignments of pairs of sequences.
    Alignments,
    /// Probabilities of aligned residue pairs.
    Residues,
    /// Tests of sets of features.
    Sets,
    /// Tests of markers against traits.
    Associations,
    /// The values that a simulation drew its data from.
    Truth,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::write_name(self, formatter)
    }
}
