//! Tables and models of every released format version open, whole, in every later release.

use std::collections::BTreeSet;

use bunhill_contracts::NormalizationMethod;
use bunhill_contracts::records::contrast::Contrasted;
use bunhill_contracts::records::normalize::Normalized;

use crate::support::{Sandbox, assert_close};

/// Each released version, with the number of kinds of table that it has.
const VERSIONS: [(u32, usize); 2] = [(1, 15), (2, 17)];

fn fixtures(version: u32) -> Sandbox {
    Sandbox::with_fixtures(&format!("format-{version}"))
}

#[test]
fn every_kind_of_table_opens_whole() {
    VERSIONS.into_iter().for_each(|(version, kinds)| open_every_table(version, kinds));
}

#[test]
fn later_stages_take_the_tables() {
    VERSIONS.into_iter().for_each(|(version, _)| continue_from_the_tables(&fixtures(version)));
}

#[test]
fn every_saved_model_applies() {
    VERSIONS.into_iter().for_each(|(version, _)| apply_the_models(&fixtures(version)));
}

#[test]
fn version_1_gains_its_properties_and_records() {
    let metadata = fixtures(1).metadata("calls.parquet");
    assert_eq!(metadata.normalization.as_ref().unwrap().method, NormalizationMethod::Vsn);
    let record: Contrasted = metadata.record().unwrap().unwrap();
    assert_eq!(record.batch.as_deref(), Some("batch"));
    assert_eq!(record.models[0].comparisons[0].levels, Some(["control", "treated"].map(String::from)));
    assert_eq!(fixtures(1).metadata("adjusted.parquet").adjustment.unwrap().batch, "batch");
}

#[test]
fn what_version_2_added_is_still_used() {
    let sandbox = fixtures(2);
    for table in ["sets", "associations", "strata"] {
        sandbox.run(&format!("report -i {table}.parquet -o report.html"));
        assert!(sandbox.read("report.html").contains("<svg"), "{table}");
    }
    sandbox.run("normalize -i lengths.parquet -o x.parquet");
    assert!(sandbox.metadata("x.parquet").record::<Normalized>().unwrap().unwrap().length_scaled);
    sandbox.run("normalize -i matrix.parquet --model model-ratio.parquet -o x.parquet");
    assert_close(&sandbox.values("x.parquet").values, &sandbox.values("ratios.parquet").values, 1e-6);
}

fn open_every_table(version: u32, kinds_of_table: usize) {
    let (sandbox, mut kinds) = (fixtures(version), BTreeSet::new());
    let names =
        std::fs::read_dir(sandbox.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name.ends_with(".parquet")).collect::<Vec<_>>() {
        let (metadata, rows) = (sandbox.metadata(&name), sandbox.table(&name).rows());
        assert!(metadata.format_version == version && rows > 0, "{name}");
        assert!(sandbox.run(&format!("inspect {name}")).starts_with(&format!("{}: {rows} ", metadata.kind)));
        sandbox.run(&format!("export -i {name} -o all.tsv"));
        assert_eq!(sandbox.read("all.tsv").lines().count(), 1 + rows, "{name}");
        kinds.insert(metadata.kind.to_string());
    }
    assert_eq!(kinds.len(), kinds_of_table, "{kinds:?}");
}

fn continue_from_the_tables(sandbox: &Sandbox) {
    sandbox.run("shrink-variance -i effects.parquet -o t.parquet");
    sandbox.run("threshold -i tests.parquet -o c.parquet");
    assert_close(&sandbox.numbers("t.parquet", "t"), &sandbox.numbers("tests.parquet", "t"), 1e-6);
    assert_close(
        &sandbox.numbers("c.parquet", "posterior_mean"),
        &sandbox.numbers("calls.parquet", "posterior_mean"),
        1e-5,
    );
    for tables in [
        "matrix.parquet normalized.parquet calls.parquet -s samples.tsv",
        "adjusted.parquet batch-calls.parquet",
        "classes.parquet drivers.parquet",
        "predictions.parquet markers.parquet",
        "scan.parquet peaks.parquet",
        "distances.parquet",
        "alignments.parquet residues.parquet",
    ] {
        sandbox.run(&format!("report -i {tables} -o report.html"));
        assert!(sandbox.read("report.html").contains("<svg"), "{tables}");
    }
}

fn apply_the_models(sandbox: &Sandbox) {
    let same_values = |expected: &str, tolerance| {
        assert_close(&sandbox.values("x.parquet").values, &sandbox.values(expected).values, tolerance)
    };
    let same_column = |expected: &str, column| {
        assert_close(&sandbox.numbers("x.parquet", column), &sandbox.numbers(expected, column), 1e-6)
    };
    sandbox.run("normalize -i matrix.parquet --method quantile -o quantile.parquet");
    sandbox.run("normalize -i matrix.parquet --model model-quantile.parquet -o x.parquet");
    same_values("quantile.parquet", 1e-9);
    sandbox.run("normalize -i matrix.parquet --model model-vsn.parquet -o x.parquet");
    same_values("normalized.parquet", 0.1);

    let design = "-i normalized.parquet -s samples.tsv --batch batch --variable group --reference control";
    sandbox.run(&format!("contrast {design} --sample-weights --model model-contrast.parquet -o x.parquet"));
    same_column("effects.parquet", "estimate");
    sandbox.run(&format!("batch-unconfound {design} --method combat --adjusted combat.parquet"));
    for (model, expected) in [("gibbs", "adjusted.parquet"), ("combat", "combat.parquet")] {
        sandbox.run(&format!(
            "batch-unconfound -i normalized.parquet -s samples.tsv --model model-{model}.parquet --adjusted x.parquet"
        ));
        same_values(expected, 1e-6);
    }
    sandbox.run("classify -i normalized.parquet --model model-classify.parquet -o x.parquet");
    assert_eq!(sandbox.texts("x.parquet", "predicted"), ["control", "treated"].repeat(4));
    sandbox.run("genomic-select -i genotypes.bed --model model-genomic-select.parquet -o x.parquet");
    same_column("predictions.parquet", "predicted");
}
