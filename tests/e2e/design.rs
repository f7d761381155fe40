//! Formulas, and what the sheet says.

mod curves;
mod left_out;
mod plexes;

use crate::support::Sandbox;

/// Runs `contrast` and `shrink-variance` on `m.tsv` and `s.tsv` into `t.parquet`, and returns the first one's log.
fn test(sandbox: &Sandbox, flags: &str) -> String {
    let log = sandbox.run(&format!("contrast -i m.tsv -s s.tsv --scale log2 {flags} -o e.parquet"));
    sandbox.run("shrink-variance -i e.parquet --prior constant -o t.parquet");
    log
}

/// The share of the p-values in `t.parquet` that are under 0.05.
fn share_significant(sandbox: &Sandbox) -> f64 {
    let p_values = sandbox.numbers("t.parquet", "p_value");
    p_values.iter().filter(|&&p_value| p_value < 0.05).count() as f64 / p_values.len() as f64
}
