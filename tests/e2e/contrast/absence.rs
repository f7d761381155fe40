//! Features that one group lacks.

use bunhill_stats::random::{normal, stream, uniform};

use super::{B_AGAINST_A, assert_shards_agree, discoveries, labels, runs, test};
use crate::support::Sandbox;

/// Writes log2 intensities that are missing more often the lower they are, and wherever `is_lost`.
/// The first few features are abundant.
fn write_proteins(sandbox: &Sandbox, samples: usize, seed: u64, mut is_lost: impl FnMut(usize, usize) -> bool) {
    let mut random = stream(seed, 0);
    sandbox.write_matrix("m.tsv", 2000, samples, |row, sample| {
        let value = if row < 5 { 27.0 } else { 17.0 + (row % 101) as f64 / 10.0 } + 0.3 * normal(&mut random);
        let is_seen = uniform(&mut random) < 1.0 / (1.0 + (1.5 * (19.0 - value)).exp());
        if is_seen && !is_lost(row, sample) { value } else { f64::NAN }
    });
}

#[test]
fn a_bait_is_called_with_a_direction_and_a_bound_but_no_estimate() {
    let sandbox = Sandbox::new();
    write_proteins(&sandbox, 6, 1, |row, sample| row < 2 && sample / 3 == row);
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 3))]);
    let flags = format!("--scale log2 {B_AGAINST_A}");
    test(&sandbox, "m.tsv", &flags);
    assert_eq!(discoveries(&sandbox), [0, 1]);
    assert_shards_agree(&sandbox, "m.tsv", &flags);
    sandbox.run("threshold -i t.parquet -o c.parquet");
    let column = |name: &str| sandbox.numbers("c.parquet", name)[..2].to_vec();
    assert_eq!(sandbox.texts("c.parquet", "status")[..2], ["absent_in_reference", "absent_in_target"]);
    assert_eq!([column("n_reference"), column("n_target"), column("direction")], [[0.0, 3.0], [3.0, 0.0], [1.0, -1.0]]);
    assert!(column("estimate").iter().all(|estimate| estimate.is_nan()));
    crate::support::assert_close(&column("estimate_bound"), &[8.0, -8.0], 0.1);
    assert_eq!(sandbox.table("c.parquet").flags("called").unwrap()[..2], [true; 2]);

    test(&sandbox, "m.tsv", &format!("{flags} --absence none"));
    assert_eq!(sandbox.texts("t.parquet", "status")[..2], ["not_estimable"; 2]);
}

#[test]
fn a_bait_far_above_all_else_is_called_although_abundant_proteins_go_missing_too() {
    let (sandbox, mut random) = (Sandbox::new(), stream(7, 0));
    sandbox.write_matrix("m.tsv", 1200, 6, |row, sample| {
        let level = if row == 0 { 34.0 } else { 18.0 + (row % 61) as f64 / 10.0 };
        let is_lost = uniform(&mut random) < 1.0 / (1.0 + (0.4 * (level - 17.0)).exp()) || row == 0 && sample < 3;
        if is_lost { f64::NAN } else { level + 0.3 * normal(&mut random) }
    });
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 3))]);
    test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A}"));
    assert_eq!(discoveries(&sandbox), [0]);
}

#[test]
fn the_only_gap_in_a_large_matrix_is_tested() {
    let (sandbox, mut random) = (Sandbox::new(), stream(6, 0));
    let mut value = |row: usize| 24.0 - (row % 50) as f64 / 10.0 + 0.3 * normal(&mut random);
    sandbox.write_matrix("m.tsv", 30_000, 6, |row, sample| if row == 0 && sample < 3 { f64::NAN } else { value(row) });
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 3))]);
    test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A}"));
    assert!(sandbox.numbers("t.parquet", "p_value")[0] < 1e-3);
    assert_shards_agree(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A}"));
}

#[test]
fn absence_from_a_whole_plex_is_no_evidence() {
    let sandbox = Sandbox::new();
    // The first plex has both groups, and the second only b.
    write_proteins(&sandbox, 12, 2, |row, sample| row == 0 && sample < 3 || row % 10 == 1 && sample < 6);
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b", "b", "b"], 3)), ("plex", &runs(&["p", "q"], 6))]);
    test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A} --batch plex"));
    assert_eq!(sandbox.texts("t.parquet", "status")[..2], ["absent_in_reference", "not_estimable"]);
    assert!(discoveries(&sandbox).iter().all(|&row| row == 0));
}

#[test]
fn one_subjects_samples_and_unmatched_pairs_count_for_less() {
    let sandbox = Sandbox::new();
    write_proteins(&sandbox, 12, 3, |row, sample| row < 2 && sample < 6 || row == 1 && sample > 7);
    let p_values = |units: String, flags: &str| {
        sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 6)), ("unit", &units)]);
        test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A} {flags}"));
        sandbox.numbers("t.parquet", "p_value")
    };
    let plain = p_values(labels(12, |sample| sample), "");
    let nested = p_values(labels(12, |sample| sample / 3), "--formula '~ group + (1|unit)'");
    let paired = p_values(labels(12, |sample| sample % 6), "--pair-by unit");
    assert!(
        nested[0] > 10.0 * plain[0] && paired[1] > 10.0 * plain[1],
        "{:?}",
        [&plain, &nested, &paired].map(|p| &p[..2])
    );
    assert!((paired[0] / plain[0] - 1.0).abs() < 1e-9);
}

#[test]
fn a_group_that_detects_less_of_everything_gives_no_calls() {
    let (sandbox, mut random) = (Sandbox::new(), stream(5, 0));
    write_proteins(&sandbox, 8, 4, |row, sample| {
        sample < 4 && row >= 5 && (row % 101) as f64 + 8.0 * normal(&mut random) < 45.0
    });
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 4))]);
    test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A}"));
    let absent = sandbox.texts("t.parquet", "status").iter().filter(|status| *status == "absent_in_reference").count();
    assert!(absent > 300 && discoveries(&sandbox).len() <= 2, "{absent} {:?}", discoveries(&sandbox));
}
