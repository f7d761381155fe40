//! Sets whose members move together are not called when nothing differs.

use super::{COMPARE, ENRICH, Simulation, called};

const DRAWS: u64 = 12;

/// The share of p-values under 0.05, and the mean number of calls.
fn rates(simulation: impl Fn(u64) -> Simulation, effect: fn(usize) -> f64, flags: &str) -> (f64, f64) {
    let (mut p_values, mut calls) = (Vec::new(), 0);
    for seed in 0..DRAWS {
        let sandbox = simulation(seed).write(effect);
        sandbox.run(&format!("{ENRICH} {COMPARE} {flags}"));
        p_values.extend(sandbox.numbers("sets.parquet", "p_value"));
        calls += called(&sandbox).len();
    }
    (p_values.iter().filter(|&&p| p < 0.05).count() as f64 / p_values.len() as f64, calls as f64 / DRAWS as f64)
}

#[track_caller]
fn assert_calibrated(simulation: impl Fn(u64) -> Simulation, flags: &str) {
    let (share, calls) = rates(simulation, |_| 0.0, flags);
    assert!((0.02..=0.07).contains(&share) && calls <= 0.25, "{share} of p-values under 0.05, and {calls} calls");
}

#[test]
fn two_groups_are_calibrated_where_an_assumed_correlation_is_not() {
    assert_calibrated(Simulation::new, "");
    assert!(rates(Simulation::new, |_| 0.0, "--method camera").1 > 3.0);
}

#[test]
fn pairs_are_calibrated() {
    assert_calibrated(
        |seed| Simulation { subjects: (0..16).map(|sample| sample % 8).collect(), ..Simulation::new(seed) },
        "--pair-by donor",
    );
}

#[test]
fn repeated_donors_are_calibrated_although_sets_follow_them_more_than_genes_do() {
    let repeated = |seed| Simulation { subjects: (0..30).map(|sample| sample / 3).collect(), ..Simulation::new(seed) };
    assert_calibrated(repeated, "--formula '~ group + (1|donor)'");
}

#[test]
fn missing_values_are_calibrated() {
    assert_calibrated(|seed| Simulation { missing: 0.2, ..Simulation::new(seed) }, "");
}

#[test]
fn responses_that_ignore_the_sets_call_few() {
    let scattered = |gene: usize| match gene * gene % 1009 % 10 {
        0 => 1.2,
        1 => -1.2,
        _ => 0.0,
    };
    assert!(rates(Simulation::new, scattered, "").1 <= 0.5);
}
