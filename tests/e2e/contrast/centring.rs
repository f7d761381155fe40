//! One-way responses and uneven loading.

use bunhill_stats::random::{normal, stream};
use rand_distr::{Distribution, Poisson};

use super::{B_AGAINST_A, assert_shards_agree, discoveries, record, runs, test};
use crate::support::{Sandbox, assert_close};

const FEATURES: usize = 3000;

fn rises(row: usize) -> bool {
    row.is_multiple_of(3)
}

/// log2 values of groups a, b and c, of five samples each. A third of the features rise in b.
fn one_way() -> impl FnMut(usize, usize) -> f64 {
    let mut random = stream(1, 0);
    move |row, sample| {
        let effect = if rises(row) && sample / 5 == 1 { 0.6 + (row % 20) as f64 / 10.0 } else { 0.0 };
        4.0 + (row % 97) as f64 / 16.0 + effect + 0.25 * normal(&mut random)
    }
}

fn with_three_groups() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b", "c"], 5))]);
    sandbox
}

/// The true discoveries, and the share of all that are false.
fn outcome(sandbox: &Sandbox) -> (usize, f64) {
    let found = discoveries(sandbox);
    let correct = found.iter().filter(|&&row| rises(row)).count();
    (correct, 1.0 - correct as f64 / found.len() as f64)
}

#[test]
fn a_one_way_response_makes_few_false_calls_under_every_model() {
    let (sandbox, mut level, mut random) = (with_three_groups(), one_way(), stream(2, 0));
    sandbox.write_matrix("logs.tsv", FEATURES, 15, &mut level);
    sandbox.run("normalize -i logs.tsv --scale log2 --method median -o logs.parquet");
    let count = |row, sample| Poisson::new(level(row, sample).exp2()).unwrap().sample(&mut random);
    sandbox.write_matrix("counts.tsv", FEATURES, 15, count);
    sandbox.run("normalize -i counts.tsv --method tmm -o counts.parquet");
    for (matrix, model) in
        [("logs.parquet", ""), ("counts.parquet", "--counts voom"), ("counts.parquet", "--counts glm")]
    {
        for question in [B_AGAINST_A, "--test group"] {
            test(&sandbox, matrix, &format!("{question} {model} --centre none"));
            let before = outcome(&sandbox);
            assert!(record(&sandbox).models[0].centred.is_empty());
            let log = test(&sandbox, matrix, &format!("{question} {model}"));
            let after = outcome(&sandbox);
            assert!(
                before.1 > 0.12 && after.1 < 0.06 && after.0 > before.0,
                "{question} {model}: {before:?} {after:?}"
            );
            assert!(log.contains("--centre none"), "{log}");
            assert_shards_agree(&sandbox, matrix, &format!("{question} {model}"));
        }
    }
}

#[test]
fn uneven_loading_is_measured_and_no_level_is_special() {
    let (sandbox, mut level) = (with_three_groups(), one_way());
    sandbox.write_matrix("m.tsv", FEATURES, 15, |row, sample| level(row, sample) + [0.0, 0.4, -0.3][sample / 5]);
    let estimates = |reference: &str, target: &str| {
        test(&sandbox, "m.tsv", &format!("--scale log2 --variable group --reference {reference} --target {target}"));
        (sandbox.numbers("t.parquet", "estimate"), record(&sandbox).models[0].centred[0].shift)
    };
    let ((forward, shift), (backward, _)) = (estimates("c", "b"), estimates("b", "c"));
    assert!((shift - 0.7).abs() < 0.02, "{shift}");
    assert_close(&forward, &backward.iter().map(|estimate| -estimate).collect::<Vec<_>>(), 1e-9);

    let f = |formula: &str| {
        test(&sandbox, "m.tsv", &format!("--scale log2 --formula \"{formula}\" --test group"));
        sandbox.numbers("t.parquet", "f")
    };
    let first = f("~ group");
    assert!(outcome(&sandbox).1 < 0.06);
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["z", "y", "x"], 5))]);
    assert_close(&f("~ 0 + group"), &first, 1e-8);
}

#[test]
fn uneven_loading_does_not_pass_for_what_hidden_factors_miss() {
    let (sandbox, mut level) = (with_three_groups(), one_way());
    sandbox.write_matrix("m.tsv", FEATURES, 15, |row, sample| {
        level(row, sample) + f64::from(sample >= 5) + 0.3 * ((row % 7) as f64 - 3.0) * ((sample % 5) as f64 - 2.0)
    });
    test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A} --latent auto"));
    let (correct, false_share) = outcome(&sandbox);
    assert!(correct > 800 && false_share < 0.06, "{correct} {false_share}");
}

#[test]
fn a_shard_finds_the_centre_without_a_saved_model() {
    let (sandbox, mut level) = (with_three_groups(), one_way());
    sandbox.write_matrix("m.tsv", FEATURES, 15, |row, sample| level(row, sample) + 0.4 * f64::from(sample >= 5));
    test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A}"));
    sandbox.run(&format!("contrast -i m.tsv -s s.tsv --scale log2 {B_AGAINST_A} --shard 1/2 -o half.parquet"));
    let whole = sandbox.numbers("e.parquet", "estimate");
    assert_close(&sandbox.numbers("half.parquet", "estimate"), &whole[..FEATURES / 2], 1e-12);
}

#[test]
fn nothing_is_centred_without_cause_or_leave() {
    let (sandbox, mut level) = (with_three_groups(), one_way());
    let is_centred = |matrix: &str| {
        test(&sandbox, matrix, &format!("--scale log2 {B_AGAINST_A}"));
        !record(&sandbox).models[0].centred.is_empty()
    };
    sandbox.write_matrix("even.tsv", FEATURES, 15, &mut level);
    let mut loaded = |row, sample| level(row, sample) + f64::from(sample >= 5);
    sandbox.write_matrix("panel.tsv", 60, 15, &mut loaded);
    sandbox.write_matrix("raw.tsv", FEATURES, 15, |row, sample| loaded(row, sample).exp2());
    sandbox.run("normalize -i raw.tsv --scale intensity --method log2 -o logged.parquet");
    assert!(!is_centred("even.tsv") && !is_centred("panel.tsv") && !is_centred("logged.parquet"));
}
