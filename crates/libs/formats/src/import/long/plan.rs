//! What to take from each row of a long table.

use crate::delimited::Exclusion;
use crate::import::ids::Parts;
use crate::text::Notation;

/// A rule that leaves out a row whose number in some column is too large. A flag that is set counts as 1.
pub(crate) struct Cut {
    pub(crate) column: usize,
    pub(crate) most: f64,
    /// What such rows are, as a phrase that follows "rows".
    pub(crate) reason: &'static str,
    /// Whether it is a cut on a q-value, which `--keep-rows` does not lift.
    pub(crate) is_of_confidence: bool,
}

impl Cut {
    pub(crate) fn of_flag(column: usize, reason: &'static str) -> Self {
        Self { column, most: 0.0, reason, is_of_confidence: false }
    }

    pub(crate) fn of_q_value(column: usize, most: f64) -> Self {
        // A q-value that is stored in single precision may be rounded up past the cut that it equals.
        let most = most.max(f64::from(most as f32));
        Self { column, most, reason: "with too large a q-value", is_of_confidence: true }
    }
}

pub(super) struct Plan {
    pub(super) names: Vec<String>,
    pub(super) header_line: usize,
    pub(super) id: Parts,
    pub(super) sample: Parts,
    pub(super) value: usize,
    pub(super) annotations: Vec<usize>,
    pub(super) descriptions: Vec<usize>,
    pub(super) proteins: Option<usize>,
    /// Whether an annotation or description is kept only if it never differs within a feature or sample.
    pub(super) checks_constancy: bool,
    pub(super) cuts: Vec<Cut>,
    pub(super) exclusions: Vec<Exclusion>,
    pub(super) are_counts: bool,
    pub(super) notation: Notation,
    /// The words that stand for a missing value, and the numbers among them.
    pub(super) missing: Vec<String>,
    pub(super) codes: Vec<f64>,
}
