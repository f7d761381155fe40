//! Ratio normalisation, controls, small panels and proportions: effects keep their size.

use bunhill_stats::random::{normal, stream, uniform};
use bunhill_stats::summary::{mean, median, observed};

use super::analyse;
use crate::support::{Sandbox, assert_close};

fn shifts(sandbox: &Sandbox) -> Vec<f64> {
    serde_json::from_value(sandbox.fitted("n.parquet")["shifts"].take()).unwrap()
}

#[test]
fn is_the_default_for_positive_intensities_and_follows_its_definition() {
    let (sandbox, mut random) = (Sandbox::new(), stream(31, 0));
    let levels: Vec<f64> = (0..600).map(|_| 22.0 + 2.0 * normal(&mut random)).collect();
    let mut log = |row: usize, sample: usize| levels[row] + 0.2 * sample as f64 + 0.3 * normal(&mut random);
    let logs: Vec<Vec<f64>> = (0..600).map(|row| (0..8).map(|sample| log(row, sample)).collect()).collect();
    sandbox.write_matrix("m.tsv", 600, 8, |row, sample| logs[row][sample].exp2());
    assert!(sandbox.run("normalize -i m.tsv -o n.parquet").contains("by ratio"));
    for sample in 0..8 {
        let shift = median(&mut logs.iter().map(|row| mean(row) - row[sample]).collect::<Vec<_>>());
        let expected: Vec<f64> = logs.iter().map(|row| row[sample] + shift).collect();
        assert_close(sandbox.values("n.parquet").column(sample), &expected, 1e-12);
    }
}

#[test]
fn recovers_the_loading_of_peptides_that_are_mostly_missing() {
    let (sandbox, mut random) = (Sandbox::new(), stream(32, 0));
    let levels: Vec<f64> = (0..3000).map(|_| 20.0 + 2.0 * normal(&mut random)).collect();
    let loading = |sample: usize| if sample < 15 { -1.0 } else { 1.0 };
    // Faint values fall under a limit, and a third of the rest are lost at random, so no peptide is complete.
    sandbox.write_matrix("m.tsv", levels.len(), 30, |row, sample| {
        let log = levels[row] + loading(sample) + 0.3 * normal(&mut random);
        if log < 20.0 || uniform(&mut random) < 0.33 { f64::NAN } else { log.exp2() }
    });
    let error = |flags: &str| {
        sandbox.run(&format!("normalize -i m.tsv {flags} -o n.parquet"));
        let shifts = shifts(&sandbox);
        (mean(&shifts[..15]) - mean(&shifts[15..]) - 2.0).abs()
    };
    assert!(error("") < 0.03 && error("--method median") > 1.0);
}

#[test]
fn values_on_a_floor_make_no_effect() {
    let (sandbox, mut random) = (Sandbox::new(), stream(33, 0));
    let levels: Vec<f64> = (0..2000).map(|row| if row < 50 { 0.0 } else { 5.0 + 2.5 * normal(&mut random) }).collect();
    sandbox.write_matrix("m.tsv", levels.len(), 8, |row, sample| {
        (levels[row] + 0.5 * f64::from(sample >= 4) + 0.2 * normal(&mut random)).exp2().max(40.0)
    });
    let calls = analyse(&sandbox, "");
    let shifts = shifts(&sandbox);
    assert!((mean(&shifts[..4]) - mean(&shifts[4..]) - 0.5).abs() < 0.03, "{shifts:?}");
    assert!(calls.flags("called").unwrap().iter().filter(|&&called| called).count() <= 2);
}

#[test]
fn a_small_panel_is_only_logged_unless_it_has_controls() {
    let (sandbox, mut random) = (Sandbox::new(), stream(34, 0));
    let levels: Vec<f64> = (0..40).map(|_| 9.0 + 2.0 * normal(&mut random)).collect();
    sandbox.write("controls.txt", "id\ng36\ng37\ng38\ng39\n");
    for (loading, flags) in [(0.0, ""), (1.0, "--controls controls.txt")] {
        sandbox.write_matrix("m.tsv", 40, 8, |row, sample| {
            let effect = f64::from(sample >= 4) * (loading + if row < 20 { 1.5 } else { 0.0 });
            (levels[row] + effect + 0.15 * normal(&mut random)).exp2()
        });
        let calls = analyse(&sandbox, flags);
        let (estimates, called) = (calls.numbers("estimate").unwrap(), calls.flags("called").unwrap());
        assert!((mean(&estimates[..20]) - 1.5).abs() < 0.15 && mean(&estimates[20..]).abs() < 0.15, "{estimates:?}");
        assert!(
            called[..20].iter().all(|&called| called) && called[20..].iter().filter(|&&called| called).count() <= 3
        );
    }
    sandbox.refuses("normalize -i m.tsv --method quantile --controls controls.txt -o x.parquet", &["no effect"]);
}

#[test]
fn proportions_and_percentages_become_the_same_logits() {
    let (sandbox, mut random) = (Sandbox::new(), stream(35, 0));
    let logits: Vec<f64> = (0..4000).map(|_| (3.0 * normal(&mut random)).clamp(-9.0, 9.0)).collect();
    for whole in [1.0, 100.0] {
        sandbox.write_matrix("m.tsv", 500, 8, |row, sample| match (row, sample) {
            (0, 0) => 0.0,
            (1, 0) => f64::NAN,
            _ => whole / (1.0 + (-logits[500 * sample + row]).exp2()),
        });
        sandbox.run("normalize -i m.tsv -o n.parquet");
        let found = sandbox.values("n.parquet").values;
        assert_close(&found[2..], &logits[2..], 1e-9);
        assert_close(&observed(&found[..2]), &[-999_f64.log2()], 1e-9);
        assert!(sandbox.metadata("n.parquet").normalization.unwrap().is_logit());
    }
    sandbox.write_matrix("over.tsv", 200, 3, |row, sample| (row + sample) as f64);
    sandbox
        .refuses("normalize -i over.tsv --scale proportion -o x.parquet", &["'g99', sample 's2'", "not a proportion"]);
}
