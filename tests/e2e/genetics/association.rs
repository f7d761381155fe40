//! `associate`.

use bunhill_stats::random::{normal, stream};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::{mean, order};

use super::{column, edit, golden, transform};
use crate::support::{Sandbox, assert_close};

const SMALL: &str = "associate -s small_samples.tsv --trait yield --formula '~ site' -o out.parquet";

fn heights(p_values: &[f64]) -> Vec<f64> {
    p_values.iter().map(|p_value| -p_value.log10()).collect()
}

#[test]
fn tests_match_a_mixed_model_fitted_to_each_marker() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let expected = heights(&golden("small_tests_rrblup.tsv", "p_value"));
    for input in ["small.bed", "small.tsv", "small.vcf"] {
        let found = heights(&column(&sandbox, &format!("{SMALL} -i {input} --no-loco"), "p_value"));
        assert!(found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 0.02), "{input}");
    }
    assert_close(&sandbox.numbers("out.parquet", "estimate"), &golden("small_tests_rrblup.tsv", "estimate"), 0.02);
}

#[test]
fn a_chromosome_is_tested_against_the_others_and_units_and_threads_change_nothing() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let expected = column(&sandbox, &format!("{SMALL} -i small.vcf --threads 3"), "p_value");
    assert_eq!(column(&sandbox, &format!("{SMALL} -i small.vcf --threads 1"), "p_value"), expected);
    edit(&sandbox, "small_samples.tsv", "grams.tsv", |_, cells| {
        transform(&mut cells[1..2], |value| 1000.0 * value - 7.0)
    });
    assert_close(
        &column(&sandbox, &format!("{SMALL} -i small.vcf").replace("small_samples", "grams"), "p_value"),
        &expected,
        1e-9,
    );

    // The chromosomes' markers in turn, and last first.
    let panel = sandbox.read("small.tsv");
    let lines: Vec<&str> = panel.lines().collect();
    let mixed: Vec<usize> = (0..120).rev().map(|place| place % 3 * 40 + place / 3).collect();
    sandbox.write(
        "mixed.tsv",
        [0].into_iter()
            .chain(mixed.iter().map(|row| row + 1))
            .map(|row| lines[row].to_owned() + "\n")
            .collect::<String>(),
    );
    let found = column(&sandbox, &format!("{SMALL} -i mixed.tsv"), "p_value");
    assert_close(&found, &mixed.iter().map(|&row| expected[row]).collect::<Vec<_>>(), 1e-5);

    // A marker that competes with itself in the kinship has a larger standard error.
    let left_out = mean(&sandbox.numbers("out.parquet", "se"));
    assert!(left_out < mean(&column(&sandbox, &format!("{SMALL} -i small.vcf --no-loco"), "se")));
}

#[test]
fn rare_markers_and_copies_of_a_covariate_are_left_out() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let frequencies = column(&sandbox, &format!("{SMALL} -i small.vcf"), "frequency");
    let common: Vec<f64> = frequencies.into_iter().filter(|frequency| (0.3..=0.7).contains(frequency)).collect();
    assert_eq!(column(&sandbox, &format!("{SMALL} -i small.vcf --min-maf 0.3"), "frequency"), common);

    let (panel, sheet) = (sandbox.read("small.tsv"), sandbox.read("small_samples.tsv"));
    let is_west = |id: &str| sheet.lines().any(|line| line.starts_with(id) && line.ends_with("west"));
    let ids = panel.lines().next().unwrap().split('\t').skip(5);
    let calls: String = ids.map(|id| if is_west(id) { "\t2" } else { "\t0" }).collect();
    sandbox.write("more.tsv", format!("{panel}west\t3\t999000\tA\tG{calls}\n"));
    assert_eq!(column(&sandbox, &format!("{SMALL} -i more.tsv"), "p_value").len(), 120);
    sandbox.refuses(&format!("{SMALL} -i small.bed").replace("out.parquet", "small.bim"), &["also an input"]);
}

/// Wheat's lines fall into two groups and many families, which a plain regression takes for associations.
#[test]
fn structure_is_allowed_for_and_a_planted_marker_leads() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let (wheat, mut stream) = (sandbox.values("wheat.tsv.gz"), stream(1, 0));
    sandbox.write_matrix("g.tsv", wheat.rows, 599, |marker, line| 2.0 * wheat.column(line)[marker]);
    let mut simulate = |planted: f64| {
        let mut effects: Vec<f64> = (0..wheat.rows).map(|_| 0.06 * normal(&mut stream)).collect();
        effects[1] += planted;
        let values = (0..599).map(|line| (dot(wheat.column(line), &effects) + normal(&mut stream)).to_string());
        values.collect::<Vec<_>>().join(" ")
    };
    let traits: Vec<(String, String)> =
        (0..9).map(|place| (format!("y{place}"), simulate(if place == 0 { 2.0 } else { 0.0 }))).collect();
    sandbox.write_sheet("s.tsv", &traits.iter().map(|(name, values)| (&**name, &**values)).collect::<Vec<_>>());
    sandbox.run("associate -i g.tsv -s s.tsv --trait y0,y1,y2,y3,y4,y5,y6,y7,y8 --no-loco -o out.parquet");
    let fitted = sandbox.fitted("out.parquet");
    let inflation =
        mean(&(1..9).map(|place| fitted["traits"][place]["inflation"].as_f64().unwrap()).collect::<Vec<_>>());
    assert!((0.95..1.05).contains(&inflation), "{inflation}");
    let (best, names) = (order(&sandbox.numbers("out.parquet", "p_value"))[0], sandbox.texts("out.parquet", "feature"));
    assert!(best == 1 && fitted["traits"][0]["leads"][0]["feature"] == names[1]);
    assert!((sandbox.numbers("out.parquet", "estimate")[1] - 1.0).abs() < 0.25);

    sandbox.run("report -i out.parquet -o report.html");
    let page = sandbox.read("report.html");
    assert!(["Manhattan plot", "QQ plot", "Lead markers"].iter().all(|title| page.contains(title)));
    assert!(!page.contains("could not be shown"));
}

#[test]
fn replicates_of_a_line_are_not_taken_for_independent_lines() {
    let (sandbox, mut stream) = (Sandbox::with_fixtures("genetics"), stream(2, 0));
    let wheat = sandbox.read("wheat_samples.tsv");
    let (mut long, mut means) = ("sample\ty\n".to_owned(), "sample\ty\n".to_owned());
    for id in wheat.lines().skip(1).take(200).map(|line| line.split('\t').next().unwrap()) {
        let own = normal(&mut stream);
        let records = [0; 4].map(|_| own + 0.5 * normal(&mut stream));
        long.extend(records.map(|value| format!("{id}\t{value}\n")));
        means += &format!("{id}\t{}\n", mean(&records));
    }
    // With equal replication and no covariates, the lines' means hold all that the records say of a marker.
    let [long, means] = [long, means].map(|sheet| {
        sandbox.write("sheet.tsv", sheet);
        column(&sandbox, "associate -i wheat.tsv.gz -s sheet.tsv --trait y --no-loco -o out.parquet", "se")
    });
    assert!(long.iter().zip(&means).all(|(long, means)| (long / means - 1.0).abs() < 0.1));
}
