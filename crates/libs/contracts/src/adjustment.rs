//! The batches that were removed from a matrix.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Step;

/// A way to remove batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AdjustmentMethod {
    /// A shift for each batch, from the sampler.
    Gibbs,
    /// A shift and a rescaling for each batch.
    Combat,
}

/// What was removed, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    /// The method.
    pub method: AdjustmentMethod,
    /// The sheet's column of batches.
    pub batch: String,
    /// The sheet's columns whose effects the adjustment knew of, and kept.
    #[serde(default)]
    pub protected: Vec<String>,
    /// The matrix from before, as its path was given.
    pub unadjusted: Option<String>,
}

impl Adjustment {
    /// Format version 1 has it only in the history.
    pub fn of_history(history: &[Step]) -> Option<Self> {
        let step = history.iter().rfind(|step| step.stage == "batch-unconfound")?;
        let unadjusted = step.input().map(String::from);
        let mut adjustment = Self { unadjusted, ..Self::deserialize(&step.fitted).ok()? };
        if adjustment.protected.is_empty() {
            // The sampler did not record its columns, but its flags name them.
            let named = ["variable", "pair-by"].into_iter().filter_map(|flag| step.setting(flag));
            let columns = named.chain(step.setting("formula").into_iter().flat_map(columns_of_formula));
            let others = columns.filter(|column| !column.eq_ignore_ascii_case(&adjustment.batch));
            adjustment.protected = Vec::from_iter(others.map(String::from).collect::<BTreeSet<_>>());
        }
        Some(adjustment)
    }
}

/// The names in a formula that are neither functions nor numbers.
fn columns_of_formula(formula: &str) -> Vec<&str> {
    let mut columns = Vec::new();
    for (place, part) in formula.split('`').enumerate() {
        if place % 2 == 1 {
            columns.push(part);
            continue;
        }
        let is_operator = |letter: char| !letter.is_alphanumeric() && !"._".contains(letter);
        let words = part.split_inclusive(is_operator).filter(|word| !word.ends_with(['(', '%']));
        let names = words.map(|word| word.trim_end_matches(is_operator));
        columns.extend(names.filter(|name| name.starts_with(char::is_alphabetic)));
    }
    columns
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_columns_of_a_formula() {
        let columns = super::columns_of_formula("~ 0 + group*factor(`my day`) + log2(dose + 1) %in% sex");
        assert_eq!(columns, ["group", "my day", "dose", "sex"]);
    }
}
