//! The ways on, worded for users of a stage and of a config alike.

use crate::Analysis;
use crate::formula::quoted;

impl Analysis {
    /// How to allow for subjects that have several samples.
    pub(crate) fn add_subjects(&self, column: &str) -> String {
        let mut formula = self.design.formula.clone();
        formula.remove(column);
        match formula.block.replace(quoted(column)) {
            Some(block) if block != column => {
                format!(
                    "a formula takes one such term, so use (1|{column}) in place of (1|{block}), or the mean of each {block}"
                )
            }
            _ => with_formula(&formula.source()),
        }
    }

    pub(super) fn add_term(&self, term: &str) -> String {
        with_formula(&format!("{} + {term}", self.design.formula.source()))
    }
}

fn with_formula(formula: &str) -> String {
    format!("allow for it with --formula '{formula}' (in a config, 'formula' under 'contrast')")
}

pub(super) fn unconfound(column: &str) -> String {
    format!(
        "for the calls that can be defended, run `bunhill batch-unconfound --batch {column}` (in a config, add \
         'batch: {column}')"
    )
}

pub(super) fn ignore(column: &str) -> String {
    format!("To leave it out on purpose, give --ignore {column} (in a config, 'ignore: [{column}]')")
}
