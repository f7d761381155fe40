//! A scale is guessed only when it is certain, and values that would mislead are refused.

use bunhill_stats::random::{normal, stream};
use bunhill_stats::summary::variance;

use super::called_estimates;
use crate::support::Sandbox;

/// Writes `m.tsv` with 8 samples, from log2 values about `level` and each one's row and sample.
fn write(sandbox: &Sandbox, rows: usize, level: f64, value: impl Fn(f64, usize, usize) -> f64) {
    let mut random = stream(41, 0);
    let levels: Vec<f64> = (0..rows).map(|_| level + 2.0 * normal(&mut random)).collect();
    sandbox.write_matrix("m.tsv", rows, 8, |row, sample| value(levels[row] + 0.25 * normal(&mut random), row, sample));
}

#[test]
fn zeros_of_unknown_meaning_are_asked_about_and_then_kept() {
    let sandbox = Sandbox::new();
    write(&sandbox, 3000, 10.0, |log, row, sample| if row < 50 && sample < 4 { 0.0 } else { log.exp2() });
    let choices = ["zeros may be measurements", "--scale counts", "--scale tpm", "--scale intensity", "RSEM"];
    sandbox.refuses("normalize -i m.tsv -o x.parquet", &choices);
    for flags in ["--scale counts", "--scale tpm", "--method tmm"] {
        assert_eq!(called_estimates(&sandbox, flags).len(), 50, "{flags}");
    }
}

#[test]
fn logarithms_on_a_floor_are_not_logged_again() {
    let sandbox = Sandbox::new();
    write(&sandbox, 3000, 2.5, |log, _, _| log.max(10_f64.log2()));
    sandbox.run("normalize -i m.tsv -o n.parquet");
    let spread = |file| variance(&sandbox.values(file).values);
    assert!((spread("n.parquet") / spread("m.tsv") - 1.0).abs() < 0.02);
}

#[test]
fn a_small_panel_of_concentrations_is_asked_about() {
    let sandbox = Sandbox::new();
    write(&sandbox, 30, 9.0, |log, _, _| (0.35 * log).exp2());
    sandbox.refuses("normalize -i m.tsv -o x.parquet", &["noise grows with their size", "--scale intensity"]);
    sandbox.write_sheet("s.tsv", &[("group", "a a a a b b b b")]);
    sandbox.refuses("contrast -i m.tsv -s s.tsv --variable group --reference a -o x.parquet", &["not certain"]);
    assert!(sandbox.run("normalize -i m.tsv --scale intensity -o n.parquet").contains("by log2"));
}

#[test]
fn a_code_for_missing_values_does_not_set_the_scale() {
    let sandbox = Sandbox::new();
    for unlog in [f64::abs, f64::exp2] {
        write(&sandbox, 500, 12.0, |log, row, sample| if (row + sample) % 30 == 0 { -999.0 } else { unlog(log) });
        sandbox.refuses("normalize -i m.tsv -o x.parquet", &["--missing -999"]);
    }
}

#[test]
fn copied_samples_are_refused_at_any_size() {
    let (sandbox, mut random) = (Sandbox::new(), stream(42, 0));
    // The last is beyond the size at which every sample is surveyed, and its first rows tell no samples apart.
    for (rows, samples, empty_rows) in [(12, 6, 0), (4100, 1000, 300)] {
        let mut original = 0.0;
        sandbox.write_matrix("m.tsv", rows, samples, |row, sample| {
            let value = if row < empty_rows { 0.0 } else { (6.0 + 2.0 * normal(&mut random)).exp2().round() };
            original = if sample == 2 { value } else { original };
            if sample == 5 { original } else { value }
        });
        sandbox.refuses("normalize -i m.tsv --scale counts -o x.parquet", &["exact copies", "('s5' of 's2')"]);
    }
    sandbox.write("s.tsv", "sample\ns0\ns1\ns2\ns3\n");
    sandbox.run("normalize -i m.tsv -s s.tsv -o n.parquet");
}
