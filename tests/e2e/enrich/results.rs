//! The table of sets, the scores, and the report.

use super::{COMPARE, ENRICH, SETS, Simulation, called, members, planted};
use crate::support::assert_close;

#[test]
fn planted_sets_are_found_with_their_direction_size_and_members() {
    let sandbox = Simulation::new(5).write(planted);
    let parent = [members(0), members(7)].concat().join("\t");
    sandbox.write("sets.gmt", format!("{}parent\t\t{parent}\n", sandbox.read("sets.gmt")));
    sandbox.run(&format!("{ENRICH} {COMPARE}"));
    assert_eq!(called(&sandbox), ["parent", "set0", "set1"]);
    let sets = sandbox.texts("sets.parquet", "set");
    let row = |set: &str| sets.iter().position(|own| own == set).unwrap();
    let number = |set: &str, column: &str| sandbox.numbers("sets.parquet", column)[row(set)];
    assert_eq!([number("set0", "direction"), number("set1", "direction")], [1.0, -1.0]);
    assert_close(&[number("set0", "mean_effect"), number("set1", "mean_effect")], &[1.0, -1.0], 0.3);
    assert!(number("set0", "ci_low") > 0.0 && number("set1", "ci_high") < 0.0);
    let repeats = sandbox.texts("sets.parquet", "repeats");
    assert_eq!([&repeats[row("parent")], &repeats[row("set0")]], ["set0", ""]);
    let leading = &sandbox.texts("sets.parquet", "leading_features")[row("parent")];
    assert!(leading.split(';').all(|member| members(0).contains(&member.to_owned())), "{leading}");
}

#[test]
fn neither_threads_nor_the_reference_level_change_a_p_value() {
    let sandbox = Simulation { missing: 0.1, ..Simulation::new(6) }.write(planted);
    let run = |flags: &str| {
        sandbox.run(&format!("{ENRICH} --variable group {flags}"));
        sandbox.numbers("sets.parquet", "t")
    };
    let t = run("--reference a --threads 1");
    assert_close(&run("--reference a --threads 3"), &t, 0.0);
    assert_close(&Vec::from_iter(run("--reference b").iter().map(|t| -t)), &t, 1e-9);
}

#[test]
fn scores_are_a_matrix_that_other_stages_take() {
    let sandbox = Simulation::new(7).write(planted);
    sandbox.run(&format!("{ENRICH} {COMPARE} --scores scores.parquet"));
    sandbox.run(&format!("contrast -i scores.parquet -s samples.tsv {COMPARE} -o effects.parquet"));
    let estimates = sandbox.numbers("effects.parquet", "estimate");
    assert_eq!(estimates.len(), SETS);
    assert_close(&estimates[..3], &[1.0, -1.0, 0.0], 0.35);
}

#[test]
fn a_confounded_comparison_is_refused_or_left_uncalled() {
    let sandbox = Simulation::new(8).write(planted);
    sandbox.write_sheet("samples.tsv", &[("group", "a a a a a a b b b b b b"), ("batch", "x x x x x x y y y y y y")]);
    for batch in ["", "--batch batch"] {
        sandbox.refuses(&format!("{ENRICH} {COMPARE} {batch}"), &["batch-unconfound"]);
    }
    assert!(sandbox.run(&format!("{ENRICH} {COMPARE} --batch batch --allow-confounded")).contains("no set is called"));
    assert_eq!(sandbox.texts("sets.parquet", "contrast"), ["b_vs_a"; SETS]);
    assert!(called(&sandbox).is_empty() && sandbox.numbers("sets.parquet", "p_value").iter().all(|p| p.is_nan()));
    sandbox.run("report -i sets.parquet -o report.html");
    assert!(sandbox.read("report.html").contains("confounded with batch"));
}

#[test]
fn the_report_draws_the_top_sets_and_keeps_their_names_as_text() {
    let sandbox = Simulation::new(9).write(planted);
    sandbox.write("sets.gmt", sandbox.read("sets.gmt").replacen("set0", "<b>bold</b>", 1));
    sandbox.run(&format!("{ENRICH} {COMPARE}"));
    sandbox.run("report -i sets.parquet -o report.html");
    let page = sandbox.read("report.html");
    for phrase in
        ["2 of 50 gene sets called", "Strongest sets", "Members along the ranking", "Scores of set1", "Top sets"]
    {
        assert!(page.contains(phrase), "the report lacks '{phrase}'");
    }
    assert!(page.contains("bold") && !page.contains("<b>bold"));
}
