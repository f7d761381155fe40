//! What `block-align` records, and the columns of its tables.

use serde::{Deserialize, Serialize};

pub use super::evo_distance::{Molecule, QUERY, TARGET};
use crate::Record;

/// `+`, or `-` if the target's reverse complement was aligned; null for proteins.
pub const STRAND: &str = "strand";
/// The number of aligned residue pairs.
pub const ALIGNED: &str = "aligned";
/// The share of them that are identical.
pub const IDENTITY: &str = "identity";
/// Their mean probability.
pub const MEAN_PROBABILITY: &str = "mean_probability";
/// The first aligned position in the query.
pub const QUERY_FIRST: &str = "query_first";
/// The last.
pub const QUERY_LAST: &str = "query_last";
/// The position in the target that is aligned with the query's first.
pub const TARGET_FIRST: &str = "target_first";
/// The one that is aligned with its last, which on the other strand is the lower.
pub const TARGET_LAST: &str = "target_last";
/// A residue's position in the query, from 1.
pub const QUERY_POSITION: &str = "query_pos";
/// A residue's position in the target as it was given, from 1.
pub const TARGET_POSITION: &str = "target_pos";
/// The probability that two residues are aligned.
pub const PROBABILITY: &str = "probability";
/// Whether they are paired in the decoded alignment.
pub const DECODED: &str = "decoded";

/// A model of alignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Priors on the lengths of gaps and ends.
    Gapped,
    /// Ungapped blocks, with no gap penalty.
    Blocks,
}

/// What was aligned, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alignments {
    /// What the sequences are.
    pub alphabet: Molecule,
    /// How many the file has.
    pub sequences: usize,
    /// The number of pairs that were aligned.
    pub pairs: usize,
    /// The model, which format version 1 does not record.
    #[serde(default)]
    pub method: Option<Method>,
    /// If both strands were tried, the number of pairs that lie on opposite ones.
    #[serde(default)]
    pub reversed: Option<usize>,
}

impl Record for Alignments {
    const STAGE: &'static str = "block-align";
}
