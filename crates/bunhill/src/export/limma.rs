//! Results with the columns of limma's topTable.

use std::f64::consts::LN_10;

use bunhill_contracts::columns::{
    ABUNDANCE, CONTRAST, ESTIMATE, F, FEATURE, LOG_ODDS, LOG10_BAYES_FACTOR, P_VALUE, Q_VALUE, SE, STATUS, T,
};
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Frame, Kind, Table};

pub(super) fn check_tested(table: &Table) -> Result<()> {
    let (names, path) = (table.names(), table.path().to_string_lossy());
    let Some(absent) = [FEATURE, ESTIMATE, P_VALUE, Q_VALUE].into_iter().find(|name| !names.contains(name)) else {
        return Ok(());
    };
    if table.metadata.as_ref().is_some_and(|metadata| metadata.kind == Kind::Effects) {
        let command = bunhill_stage::shell_words(&["bunhill", "shrink-variance", "-i", &path, "-o", "tests.parquet"]);
        refuse!(
            at = table.path(),
            "--style limma needs tests, and these effects are untested",
            "run first:\n  {command}"
        );
    }
    refuse!(at = table.path(), "--style limma needs tests, and there is no column '{absent}'", "leave out --style")
}

/// limma's columns; then `F` if a term was tested, `contrast` if there are several, and the annotations.
pub(super) fn convert(results: &Frame, with_contrast: bool) -> bunhill_tables::Result<Frame> {
    let numbers = |name| results.numbers_or_missing(name);
    // Some calls have neither t nor log_odds, but have what defines them. B takes 1% of features to respond.
    let t = match results.has(T) {
        true => numbers(T)?,
        false => numbers(ESTIMATE)?.iter().zip(numbers(SE)?).map(|(estimate, se)| estimate / se).collect(),
    };
    let log_odds = match results.has(LOG_ODDS) {
        true => numbers(LOG_ODDS)?,
        false => numbers(LOG10_BAYES_FACTOR)?.iter().map(|factor| factor * LN_10 - 99_f64.ln()).collect(),
    };
    let mut limma = Frame::default();
    limma.put(FEATURE, results.column(FEATURE)?.clone());
    limma.put_numbers("logFC", numbers(ESTIMATE)?).put_numbers("AveExpr", numbers(ABUNDANCE)?).put_numbers("t", t);
    limma.put_numbers("P.Value", numbers(P_VALUE)?).put_numbers("adj.P.Val", numbers(Q_VALUE)?);
    limma.put_numbers("B", log_odds);
    if results.has(F) {
        limma.put_numbers("F", numbers(F)?);
    }
    if with_contrast {
        limma.put(CONTRAST, results.column(CONTRAST)?.clone());
    }
    let mut annotations = Frame::default();
    for (name, column) in results.columns() {
        if column.as_any().is::<bunhill_tables::StringArray>() && ![CONTRAST, STATUS].contains(&name.as_str()) {
            annotations.put(name, column.clone());
        }
    }
    limma.annotate(&annotations);
    Ok(limma)
}
