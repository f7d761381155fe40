//! `contrast` where least squares on normalised values is not enough.

mod absence;
mod centring;
mod counts;
mod pairs;

use bunhill_contracts::records::contrast::Contrasted;

use crate::support::Sandbox;

const B_AGAINST_A: &str = "--variable group --reference a --target b";

/// Each of these words, so many times in a row, as a column of a sheet.
fn runs(words: &[&str], length: usize) -> String {
    words.iter().flat_map(|word| std::iter::repeat_n(*word, length)).collect::<Vec<_>>().join(" ")
}

/// A column of `samples` labels, each its own `level` after a letter.
fn labels(samples: usize, level: impl Fn(usize) -> usize) -> String {
    (0..samples).map(|sample| format!("x{}", level(sample))).collect::<Vec<_>>().join(" ")
}

/// Leaves in t.parquet the tests of a matrix with the sheet s.tsv, and returns the log of `contrast`.
fn test(sandbox: &Sandbox, matrix: &str, flags: &str) -> String {
    let log = sandbox.run(&format!("contrast -i {matrix} -s s.tsv {flags} -o e.parquet"));
    sandbox.run("shrink-variance -i e.parquet -o t.parquet");
    log
}

/// The numbers of the features in t.parquet that have a q-value of at most 0.05.
fn discoveries(sandbox: &Sandbox) -> Vec<usize> {
    let rows = sandbox.texts("t.parquet", "feature").into_iter().zip(sandbox.numbers("t.parquet", "q_value"));
    rows.filter(|(_, q_value)| *q_value <= 0.05).map(|(id, _)| id[1..].parse().unwrap()).collect()
}

/// The share of the p-values in t.parquet that are under 0.05.
fn size(sandbox: &Sandbox) -> f64 {
    let p_values = bunhill_stats::summary::observed(&sandbox.numbers("t.parquet", "p_value"));
    p_values.iter().filter(|&&p_value| p_value < 0.05).count() as f64 / p_values.len() as f64
}

fn record(sandbox: &Sandbox) -> Contrasted {
    sandbox.metadata("e.parquet").record().unwrap().unwrap()
}

/// Asserts that three shards with a saved model give what is in t.parquet.
#[track_caller]
fn assert_shards_agree(sandbox: &Sandbox, matrix: &str, flags: &str) {
    let command = format!("contrast -i {matrix} -s s.tsv {flags}");
    sandbox.run(&format!("{command} --save-model model.parquet"));
    for shard in 1..=3 {
        sandbox.run(&format!("{command} --model model.parquet --shard {shard}/3 -o {shard}.parquet"));
    }
    sandbox.run("shrink-variance -i 1.parquet 2.parquet 3.parquet -o gathered.parquet");
    for column in ["estimate", "p_value"] {
        let [found, expected] = ["gathered.parquet", "t.parquet"].map(|table| sandbox.numbers(table, column));
        crate::support::assert_close(&found, &expected, 1e-10);
    }
}
