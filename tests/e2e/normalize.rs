//! `normalize` against its peers, and its saved models and refusals.

mod counts;
mod ratio;
mod scales;

use bunhill_stats::random::{normal, stream, uniform};
use bunhill_stats::summary::{mean, median};
use bunhill_tables::Frame;

use crate::support::{Sandbox, assert_close};

fn sandbox() -> Sandbox {
    Sandbox::with_fixtures("expression")
}

#[test]
fn vsn_matches_vsn2_in_any_units() {
    let sandbox = sandbox();
    let log = sandbox.run("normalize -i raw.tsv.gz -o n.parquet");
    assert!(log.contains("by vsn") && log.contains("of a fold change at the median feature"), "{log}");
    let (raw, found) = (sandbox.values("raw.tsv.gz"), sandbox.values("n.parquet").values);
    assert!(
        found.iter().zip(sandbox.values("vsn.tsv.gz").values).all(|(found, expected)| (found - expected).abs() < 0.01)
    );
    sandbox.write_matrix("large.tsv", raw.rows, raw.columns, |row, sample| 1e5 * raw.column(sample)[row]);
    sandbox.run("normalize -i large.tsv -o large.parquet");
    assert_close(
        &sandbox.values("large.parquet").values,
        &found.iter().map(|value| value + 1e5_f64.log2()).collect::<Vec<_>>(),
        1e-9,
    );
}

#[test]
fn vsn_stays_near_log2_where_there_is_no_additive_noise() {
    let (sandbox, mut random) = (Sandbox::new(), stream(6, 0));
    let levels: Vec<f64> = (0..2000).map(|_| 24.0 + 2.5 * normal(&mut random)).collect();
    sandbox.write_matrix("lfq.tsv", levels.len(), 8, |row, sample| {
        let log = levels[row] + 0.1 * sample as f64 + 0.3 * normal(&mut random);
        if uniform(&mut random) < 0.15 { 0.0 } else { log.exp2().round() }
    });
    sandbox.run("normalize -i lfq.tsv --method vsn -o vsn.parquet");
    sandbox.run("normalize -i lfq.tsv --method median -o median.parquet");
    let pairs = sandbox.values("vsn.parquet").values.into_iter().zip(sandbox.values("median.parquet").values);
    let mut gaps: Vec<f64> = pairs.map(|(vsn, plain)| (vsn - plain).abs()).filter(|gap| !gap.is_nan()).collect();
    assert!(median(&mut gaps) < 0.1 && gaps.iter().all(|&gap| gap < 2.0));
}

#[test]
fn strata_get_their_own_gains() {
    let sandbox = sandbox();
    let raw = sandbox.values("raw.tsv.gz");
    let line = |row: usize| {
        let values = raw
            .row(row)
            .zip([1.0, if row.is_multiple_of(2) { 4.0 } else { 1.0 }, 1.0, 1.0])
            .map(|(value, gain)| format!("\t{}", value * gain));
        format!("g{row}\t{}{}\n", row % 2, values.collect::<String>())
    };
    sandbox.write("tips.tsv", format!("feature\ttip\ta\tb\tc\td\n{}", (0..raw.rows).map(line).collect::<String>()));
    sandbox.run("normalize -i tips.tsv --strata tip -o n.parquet");
    let found = sandbox.values("n.parquet");
    for tip in 0..2 {
        let ratios: Vec<f64> =
            (tip..raw.rows).step_by(2).map(|row| found.column(1)[row] - found.column(0)[row]).collect();
        assert!(mean(&ratios).abs() < 0.1);
    }
}

#[test]
fn quantiles_match_limma_with_ties_and_gaps() {
    let sandbox = sandbox();
    let gappy = sandbox.values("gappy.tsv.gz");
    sandbox.write_matrix("tied.tsv", gappy.rows, gappy.columns, |row, sample| {
        (gappy.column(sample)[row] * 4.0).floor() / 4.0
    });
    sandbox.run("normalize -i tied.tsv --method quantile -o n.parquet");
    assert_close(&sandbox.values("n.parquet").values, &sandbox.values("quantile-of-tied.tsv.gz").values, 1e-12);
}

#[test]
fn a_saved_model_puts_each_new_sample_on_the_old_scale() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 3000 --samples 8 --scale intensity --responding 0 -o .");
    sandbox.write("old.tsv", "sample\nsample1\nsample2\nsample3\nsample4\nsample5\nsample6\n");
    sandbox.write("one.tsv", "sample\nsample8\n");
    for method in ["vsn", "quantile", "ratio"] {
        sandbox.run(&format!(
            "normalize -i matrix.parquet -s old.tsv --method {method} --save-model m.parquet -o old.parquet"
        ));
        sandbox.run("normalize -i matrix.parquet --model m.parquet -o all.parquet");
        sandbox.run("normalize -i matrix.parquet -s one.tsv --model m.parquet -o one.parquet");
        let (old, all) = (sandbox.values("old.parquet"), sandbox.values("all.parquet"));
        assert_close(&sandbox.values("one.parquet").values, all.column(7), 1e-12);
        for (sample, tolerance) in [(0, 0.02), (7, 0.05)] {
            let mut gaps: Vec<f64> = all
                .column(sample)
                .iter()
                .zip(old.column(0))
                .map(|(new, old)| new - old)
                .filter(|gap| !gap.is_nan())
                .collect();
            assert!(median(&mut gaps).abs() < tolerance, "{method}");
        }
    }
    sandbox.write_matrix("other.tsv", 100, 2, |row, sample| 100.5 + (row * (sample + 2)) as f64);
    sandbox.refuses("normalize -i other.tsv --model m.parquet -o x.parquet", &["only 0 of the model's"]);
}

#[test]
fn refuses_the_wrong_scale_and_a_second_normalisation() {
    let sandbox = sandbox();
    sandbox.refuses("normalize -i logs.tsv.gz --method vsn -o x.parquet", &["look like logarithms", "--method ratio"]);
    sandbox.refuses("normalize -i counts.tsv.gz --method vsn -o x.parquet", &["look like counts", "--method tmm"]);
    sandbox.refuses("normalize -i raw.tsv.gz --method tmm -o x.parquet", &["--method vsn"]);
    sandbox.refuses("normalize -i raw.tsv.gz --no-filter -o x.parquet", &["--no-filter has no effect"]);
    sandbox.run("normalize -i raw.tsv.gz -o n.parquet");
    sandbox.refuses("normalize -i n.parquet --method quantile -o x.parquet", &["normalised already", "raw.tsv.gz"]);
}

/// Normalises `m.tsv` with these flags, and tests its last four samples against its first four.
fn analyse(sandbox: &Sandbox, flags: &str) -> Frame {
    sandbox.write_sheet("s.tsv", &[("group", "a a a a b b b b")]);
    sandbox.run(&format!("normalize -i m.tsv {flags} -o n.parquet"));
    sandbox.run("contrast -i n.parquet -s s.tsv --variable group --reference a -o e.parquet");
    sandbox.run("shrink-variance -i e.parquet -o t.parquet");
    sandbox.run("threshold -i t.parquet -o c.parquet");
    sandbox.table("c.parquet")
}

/// The estimates of those among the first 50 rows that are called.
fn called_estimates(sandbox: &Sandbox, flags: &str) -> Vec<f64> {
    let results = analyse(sandbox, flags);
    let rows = results.numbers("estimate").unwrap().into_iter().zip(results.flags("called").unwrap());
    rows.take(50).filter_map(|(estimate, called)| called.then_some(estimate)).collect()
}

#[test]
fn ratios_scaled_abundances_and_shares_keep_their_fold_changes() {
    let (sandbox, mut random) = (Sandbox::new(), stream(11, 0));
    for (level, spread) in [(-14.0, 1.5), (0.0, 0.0), (6.6, 0.0)] {
        let levels: Vec<f64> = (0..2000).map(|_| level + spread * normal(&mut random)).collect();
        sandbox.write_matrix("m.tsv", 2000, 8, |row, sample| {
            let effect = if row >= 50 { 0.0 } else { f64::from(sample >= 4) * 2.0 - 1.0 };
            (levels[row] + effect + 0.3 * normal(&mut random)).exp2()
        });
        let mut estimates = called_estimates(&sandbox, "");
        assert!(estimates.len() > 45 && (median(&mut estimates) - 2.0).abs() < 0.15, "{level}: {estimates:?}");
    }
    sandbox.refuses("normalize -i m.tsv --method vsn -o x.parquet", &["one level", "--method median"]);
    sandbox.run("normalize -i m.tsv --method vsn --scale intensity -o x.parquet");
}

#[test]
fn genes_that_switch_on_are_called_in_scaled_counts_and_in_tpm() {
    let (sandbox, mut random) = (Sandbox::new(), stream(12, 0));
    let levels: Vec<f64> = (0..3000).map(|row| if row < 50 { 9.0 } else { 6.5 + 3.5 * normal(&mut random) }).collect();
    for (unit, scale, method) in [(0.93, "", "tmm"), (0.17, "--scale tpm", "ratio")] {
        sandbox.write_matrix("m.tsv", 3000, 8, |row, sample| {
            let reads = (levels[row] + 0.4 * normal(&mut random)).exp2() + uniform(&mut random);
            if row < 50 && sample < 4 { 0.0 } else { unit * reads.floor() }
        });
        assert_eq!(called_estimates(&sandbox, scale).len(), 50);
        assert_eq!(sandbox.fitted("n.parquet")["method"], method);
    }
    sandbox.write("one.tsv", "sample\ns0\n");
    sandbox.run("normalize -i m.tsv --scale tpm --save-model model.parquet -o all.parquet");
    sandbox.run("normalize -i m.tsv -s one.tsv --model model.parquet -o one.parquet");
    assert_close(&sandbox.values("one.parquet").values[..50], &sandbox.values("all.parquet").values[..50], 1e-12);
}

#[test]
fn filtering_features_does_not_move_a_saved_quantile_scale() {
    let (sandbox, mut random) = (Sandbox::new(), stream(13, 0));
    let values: Vec<f64> = (0..8000).map(|cell| 14.0 - (cell / 4) as f64 / 200.0 + 0.1 * normal(&mut random)).collect();
    sandbox.write_matrix("all.tsv", 2000, 4, |row, sample| values[4 * row + sample]);
    sandbox.write_matrix("high.tsv", 1700, 4, |row, sample| values[4 * row + sample]);
    for (old, new) in [("all", "high"), ("high", "all")] {
        sandbox.run(&format!("normalize -i {old}.tsv --method quantile --save-model m.parquet -o old.parquet"));
        sandbox.run(&format!("normalize -i {new}.tsv --model m.parquet -o new.parquet"));
        let [old, new] = ["old.parquet", "new.parquet"].map(|file| sandbox.values(file).column(0)[..1600].to_vec());
        assert_close(&new, &old, 1e-12);
    }
}
