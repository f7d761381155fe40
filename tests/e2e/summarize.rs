//! Rows into genes and proteins, and columns into samples.

mod cells;
mod columns;
mod rows;

use crate::support::{Sandbox, assert_close, fixture, repository};

/// The path of one of this stage's fixtures, quoted for a command.
fn input(name: &str) -> String {
    shlex::try_quote(&repository("tests/fixtures/summarize").join(name).to_string_lossy()).unwrap().into_owned()
}

/// Asserts that a matrix has a golden table's features, and its values in the columns that start with `prefix`.
#[track_caller]
fn assert_matches(sandbox: &Sandbox, matrix: &str, prefix: &str, golden: &str, tolerance: f64) {
    let (found, golden) = (sandbox.table(matrix), fixture(&format!("summarize/{golden}")));
    assert_eq!(found.text("feature").unwrap(), golden.text("feature").unwrap());
    assert_eq!(sandbox.values(matrix).columns, golden.names().len() - 1);
    for sample in &golden.names()[1..] {
        assert_close(
            &found.numbers(&format!("{prefix}{sample}")).unwrap(),
            &golden.numbers(sample).unwrap(),
            tolerance,
        );
    }
}
