//! `camera` and `fry` against limma's p-values.

use crate::support::{Sandbox, assert_close, fixture, repository};

const LOGS: &str = "-i logs.tsv.gz -s samples.tsv";
const VOOM: &str = "-i normalized.parquet -s samples.tsv";
const B_AGAINST_A: &str = "--variable group --reference a --target b";
const ADJUSTED: &str = "--formula '~ group + age' --variable group --reference a --target b --ignore donor";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_fixtures("expression");
    for name in ["sets.gmt", "results.csv"] {
        std::fs::copy(repository("tests/fixtures/enrich").join(name), sandbox.path(name)).unwrap();
    }
    sandbox.run("normalize -i counts.tsv.gz --method tmm --no-filter -o normalized.parquet");
    sandbox
}

/// On the logarithm of p. Bunhill reads voom's weights from a table, and limma from the trend itself.
fn tolerance(column: &str) -> f64 {
    if column.contains("voom") { 1e-5 } else { 1e-7 }
}

#[track_caller]
fn assert_like_limma(sandbox: &Sandbox, flags: &str, column: &str, tolerance: f64) {
    sandbox.run(&format!("enrich {flags} --sets sets.gmt -o sets.parquet"));
    let (sets, found) = (sandbox.texts("sets.parquet", "set"), sandbox.numbers("sets.parquet", "p_value"));
    let golden = fixture("enrich/limma.tsv");
    let found = |set: Option<&str>| found[sets.iter().position(|own| Some(own.as_str()) == set).unwrap()].ln();
    let expected: Vec<f64> = golden.numbers(column).unwrap().into_iter().map(f64::ln).collect();
    assert_close(&Vec::from_iter(golden.text("set").unwrap().iter().map(found)), &expected, tolerance);
}

#[test]
fn camera_equals_limmas() {
    let sandbox = sandbox();
    for (flags, column) in [
        (format!("{LOGS} {ADJUSTED}"), "camera"),
        (format!("{LOGS} {ADJUSTED} --correlation estimate"), "camera_estimated"),
        (format!("{VOOM} {ADJUSTED}"), "camera_voom"),
        (format!("{VOOM} {ADJUSTED} --correlation estimate"), "camera_voom_estimated"),
    ] {
        assert_like_limma(&sandbox, &format!("{flags} --method camera"), column, tolerance(column));
    }
}

#[test]
fn fry_equals_limmas() {
    let sandbox = sandbox();
    for (flags, column) in [
        (format!("{LOGS} {ADJUSTED}"), "fry"),
        (format!("{VOOM} {ADJUSTED}"), "fry_voom"),
        (format!("{LOGS} {B_AGAINST_A} --pair-by donor"), "fry_paired"),
        (format!("{LOGS} --formula '~ 0 + group' --contrast 'late=c - b' --ignore donor"), "fry_means"),
    ] {
        assert_like_limma(&sandbox, &format!("{flags} --method fry"), column, tolerance(column));
    }
    // The correlation within donors is itself only near limma's.
    let blocked = format!("{LOGS} {B_AGAINST_A} --formula '~ group + age + (1|donor)' --method fry");
    assert_like_limma(&sandbox, &blocked, "fry_block", 1e-2);
    let gappy =
        format!("enrich -i gappy.tsv.gz -s samples.tsv {ADJUSTED} --method fry --sets sets.gmt -o gappy.parquet");
    sandbox.refuses(&gappy, &["missing values", "--method score"]);
}

#[test]
fn a_table_of_results_needs_camera_and_records_its_assumption() {
    let sandbox = sandbox();
    sandbox.refuses("enrich -i results.csv --sets sets.gmt -o sets.parquet", &["--method camera"]);
    assert_like_limma(&sandbox, "-i results.csv --method camera", "camera_ranked", 1e-9);
    assert_eq!(sandbox.fitted("sets.parquet")["assumed_correlation"], 0.01);
    assert!(sandbox.metadata("sets.parquet").history[0].warnings[0].contains("assumed"));
}

#[test]
fn log_counts_from_another_program_are_taken_as_they_are() {
    let sandbox = sandbox();
    let logs = sandbox.values("normalized.parquet");
    let (samples, ids) = (sandbox.texts("samples.tsv", "sample"), sandbox.texts("normalized.parquet", "feature"));
    let line = |row: usize| logs.row(row).fold(ids[row].clone(), |line, value| format!("{line}\t{value}")) + "\n";
    sandbox.write("cpm.tsv", format!("gene\t{}\n{}", samples.join("\t"), (0..logs.rows).map(line).collect::<String>()));
    let command = format!("enrich -i cpm.tsv -s samples.tsv {ADJUSTED} --sets sets.gmt -o sets.parquet");
    assert!(sandbox.run(&command).contains("voom"));
    assert!(!sandbox.run(&format!("{command} --method camera")).contains("voom"));
}
