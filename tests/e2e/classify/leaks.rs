//! Subjects, batches and adjustments do not pass for a diagnosis.

use std::collections::HashSet;

use bunhill_stats::random::{normal, stream};
use bunhill_stats::summary::mean;

use super::{FIT, record, scores};
use crate::support::Sandbox;

const SAMPLES: usize = 60;

/// Sixty samples, the first half of class `a`, with a `column` whose every `group` has its own profile.
/// The first ten features are higher by `effect` in class `b`.
fn study(column: &str, group: fn(usize) -> usize, effect: f64, seed: u64) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), stream(seed, 0));
    let profiles: Vec<f64> = (0..200 * SAMPLES).map(|_| normal(&mut random)).collect();
    sandbox.write_matrix("matrix.tsv", 200, SAMPLES, |row, sample| {
        let signal = if row < 10 && sample >= 30 { effect } else { 0.0 };
        8.0 + (row % 5) as f64 + signal + profiles[200 * group(sample) + row] + 0.5 * normal(&mut random)
    });
    let groups: Vec<String> = (0..SAMPLES).map(|sample| format!("g{}", group(sample))).collect();
    sandbox.write_sheet(
        "samples.tsv",
        &[("class", ("a ".repeat(30) + &"b ".repeat(30)).trim()), (column, &groups.join(" "))],
    );
    sandbox
}

/// The mean accuracy over studies without any signal.
fn null_accuracy(column: &str, group: fn(usize) -> usize, flags: &str) -> f64 {
    let accuracy = |seed| {
        let sandbox = study(column, group, 0.0, seed);
        sandbox.run(&format!("{FIT} -o out.parquet {flags}"));
        scores(&sandbox).accuracy
    };
    mean(&(0..8).map(accuracy).collect::<Vec<_>>())
}

/// Four fifths of each class are in a batch of their own.
fn lopsided(sample: usize) -> usize {
    usize::from((sample >= 30) != sample.is_multiple_of(5))
}

#[test]
fn subjects_are_held_out_whole() {
    for flags in ["", "--folds 2", "--folds Patient_ID"] {
        assert!((null_accuracy("Patient_ID", |sample| sample / 3, flags) - 0.5).abs() < 0.12, "{flags}");
    }
    assert!(null_accuracy("Patient_ID", |sample| sample / 3, "--ignore patient_id") > 0.85);

    let sandbox = study("donor", |sample| sample / 3, 4.0, 1);
    sandbox.run(&format!("{FIT} -o out.parquet"));
    let folds = sandbox.texts("out.parquet", "fold");
    assert!(folds.chunks(3).all(|donor| donor.iter().all(|fold| *fold == donor[0])));
    assert_eq!(folds.iter().collect::<HashSet<_>>().len(), 5);
    assert_eq!(record(&sandbox).held_out_whole, ["donor"]);
    // Ten donors of ten, and not thirty samples of thirty.
    let sensitivity = scores(&sandbox).by_class[1].sensitivity;
    assert!(sensitivity.estimate == 1.0 && (sensitivity.low - 0.7225).abs() < 1e-3, "{sensitivity:?}");
}

#[test]
fn a_batch_does_not_pass_for_a_diagnosis() {
    assert!(null_accuracy("plate", lopsided, "--ignore plate") > 0.75);
    assert!(null_accuracy("plate", lopsided, "") < 0.6);
    assert!(null_accuracy("shelf", lopsided, "--batch shelf") < 0.6);
    assert!(null_accuracy("run_date", |sample| sample / 10, "") < 0.65);
}

#[test]
fn the_final_classifier_learns_the_classes_and_not_their_batches() {
    for seed in 0..4 {
        let sandbox = study("plate", lopsided, 0.0, seed);
        sandbox.run(&format!("{FIT} -o out.parquet --save-model model.parquet"));
        sandbox.run("classify -i matrix.tsv --model model.parquet -o out.parquet");
        let probabilities = sandbox.numbers("out.parquet", "prob_b");
        // Samples of one class, by their batch.
        let of_batch =
            |batch| mean(&(0..30).filter(|&at| lopsided(at) == batch).map(|at| probabilities[at]).collect::<Vec<_>>());
        assert!(of_batch(1) - of_batch(0) < 0.15, "{probabilities:?}");

        let sandbox = study("plate", lopsided, 1.5, seed);
        sandbox.run(&format!("{FIT} -o out.parquet --top 10 --drivers drivers.parquet"));
        assert!(sandbox.texts("drivers.parquet", "feature").iter().all(|id| id[1..].parse::<usize>().unwrap() < 10));
        assert!((mean(&sandbox.numbers("drivers.parquet", "estimate")) - 1.5).abs() < 0.2);
    }
}

#[test]
fn an_even_batch_changes_nothing() {
    let sandbox = study("batch", |sample| sample % 2, 2.0, 1);
    sandbox.run(&format!("{FIT} -o out.parquet"));
    sandbox.run(&format!("{FIT} -o ignored.parquet --ignore batch"));
    assert_eq!(sandbox.table("out.parquet").columns(), sandbox.table("ignored.parquet").columns());
}

#[test]
fn classes_that_cannot_be_told_from_a_batch_are_refused() {
    let sandbox = study("batch", |sample| sample / 30, 0.0, 1);
    sandbox.refuses(&format!("{FIT} -o out.parquet"), &["class 'a' has 'g0' in column 'batch'", "--ignore batch"]);
    let text = sandbox.read("samples.tsv");
    let rows = text.lines().skip(1).zip(0..).map(|(line, sample)| format!("{line}\td{}\n", sample / 3));
    sandbox.write("samples.tsv", "sample\tclass\tbatch\tdonor\n".to_owned() + &rows.collect::<String>());
    sandbox.refuses(&format!("{FIT} -o out.parquet --folds donor"), &["'batch' give the classes away"]);
    sandbox.refuses(&format!("{FIT} -o out.parquet --ignore bach"), &["no column 'bach'"]);
    sandbox.run(&format!("{FIT} -o out.parquet --ignore batch"));
    assert_eq!(record(&sandbox).ignored, ["batch"]);
}

#[test]
fn a_matrix_that_was_adjusted_using_its_classes_is_refused() {
    let sandbox = study("batch", lopsided, 0.0, 1);
    let design = "-s samples.tsv --batch batch --variable class --reference a";
    sandbox.run(&format!("batch-unconfound -i matrix.tsv {design} --method combat --adjusted adjusted.parquet"));
    let command = "classify -i adjusted.parquet -s samples.tsv --variable class -o out.parquet";
    sandbox.refuses(command, &["adjusted using the classes in 'class'", "matrix.tsv", "--batch batch"]);
}
