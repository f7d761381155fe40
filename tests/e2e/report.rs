//! `bunhill report`: what the page says. What it does in a browser is tested in `tests/browser`.

use std::fs;

use crate::support::Sandbox;

/// Noise that is the same on every run.
fn noise(row: usize, sample: usize) -> f64 {
    (((row * 31 + sample * 977 + 5) as f64).sin() * 43758.5453).fract()
}

/// 300 features in two groups of four. `g0` rises most, `g1` falls most, and the next eight rise a little.
fn value(row: usize, sample: usize) -> f64 {
    let effect = match row {
        0 => 5.0,
        1 => -5.0,
        2..10 => 2.0,
        _ => 0.0,
    };
    6.0 + (row % 50) as f64 / 8.0 + 0.3 * noise(row, sample) + if sample < 4 { 0.0 } else { effect }
}

fn analysis(value: impl Fn(usize, usize) -> f64, config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_matrix("matrix.tsv", 300, 8, value);
    sandbox.write_sheet("samples.tsv", &[("group", "a a a a b b b b"), ("batch", "x x y y x x y y")]);
    let design = "contrast: {variable: group, reference: a}";
    sandbox.write("config.yaml", format!("input: matrix.tsv\nsamples: samples.tsv\nbatch: batch\n{design}\n{config}"));
    sandbox
}

#[track_caller]
fn assert_says(page: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(page.contains(phrase), "the page should say '{phrase}'");
    }
    let (text, _data) = page.split_once("<script").unwrap();
    assert!(!text.contains("could not be shown") && !text.contains("NaN"));
}

#[test]
fn markup_in_a_users_files_is_escaped() {
    let sandbox = analysis(value, "");
    let matrix = sandbox.read("matrix.tsv").replace("g0\t", "</script><img src=x>\t");
    sandbox.write("matrix.tsv", matrix.replace("s7", "<b>7"));
    sandbox.write("samples.tsv", sandbox.read("samples.tsv").replace("\tb\t", "\t<b>&\t").replace("s7", "<b>7"));
    sandbox.run("run config.yaml");
    let page = sandbox.read("results/report.html");
    assert!(page.contains("&lt;b&gt;7") && !page.contains("<img") && !page.contains("<b>"));
}

#[test]
fn the_page_opens_with_the_calls_and_is_the_same_in_any_order_of_inputs() {
    let sandbox = analysis(|row, sample| value(row, sample).exp2(), "normalize: {method: quantile}");
    assert!(sandbox.run("run config.yaml -o .").contains("report.html"));
    let fitted = &sandbox.fitted("results.parquet")["contrasts"][0];
    let answer = format!("In b against a: {} up and {} down, of 300 features tested", fitted["up"], fitted["down"]);
    let page = sandbox.read("report.html");
    assert_says(
        &page,
        &[&answer, "before normalising", "Samples by group and batch", "Bolstad BM", "bunhill threshold"],
    );
    assert!(!page.contains("More inputs would") && !page.contains("Huber"));

    sandbox.run("report -i results.parquet matrix.tsv -i normalized.parquet -s samples.tsv -o other.html --figures svg --threads 1");
    let before_commands = |page: &str| page.split("<pre>").next().unwrap().to_owned();
    assert!(before_commands(&sandbox.read("other.html")) == before_commands(&page));
    let figures: Vec<_> = fs::read_dir(sandbox.path("svg")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(figures.len(), page.matches(" data-file=").count());
    let volcano = sandbox.read("svg/effects-volcano-plot-b-vs-a.svg");
    assert!(volcano.contains(">Volcano plot: b_vs_a</text>"));
}

#[test]
fn any_one_table_gives_a_report_that_says_what_more_would_add() {
    let sandbox = analysis(|row, sample| value(row, sample).exp2(), "normalize: {method: median}");
    sandbox.run("run config.yaml -o .");
    for (input, figure, wanted) in [
        ("matrix.tsv", "Distributions", "A table of effects"),
        ("normalized.parquet", "Correlations between samples", "The matrix before normalising"),
        ("effects.parquet", "MA plot", "bunhill shrink-variance, or"),
        ("tests.parquet", "Fit of the prior", "would add posterior effects"),
        ("results.parquet", "The fitted prior", "matrix that was analysed"),
    ] {
        sandbox.run(&format!("report -i {input} -o alone.html"));
        assert_says(&sandbox.read("alone.html"), &[figure, wanted, "The sample sheet (-s)"]);
    }
}

#[test]
fn a_confounded_analysis_is_flagged_and_shows_its_chains() {
    let sandbox = analysis(|row, sample| value(row, sample) + 0.3 * noise(row + 999, sample / 4), "");
    sandbox.write_sheet("samples.tsv", &[("group", "a a a a b b b b"), ("batch", "x x x x y y y y")]);
    sandbox.run("run config.yaml");
    let phrases =
        ["Treatment and batch coincide", "The fitted null", "Traces of the chains", "R-hat", "after adjusting"];
    assert_says(&sandbox.read("results/report.html"), &phrases);
}

#[test]
fn an_outlier_is_named_and_no_calls_are_explained() {
    let sandbox =
        analysis(|row, sample| value(row + 10, sample) + if sample == 5 { 2.0 * noise(row, 99) } else { 0.0 }, "");
    sandbox.run("run config.yaml");
    assert_says(
        &sandbox.read("results/report.html"),
        &["Outliers: s5.", "Nothing is called in b_vs_a", "Volcano plot"],
    );
}

#[test]
fn slopes_and_terms_are_described_as_what_they_are() {
    let sandbox = analysis(value, "");
    sandbox.write_sheet("samples.tsv", &[("group", "a a a a b b b b"), ("dose", "0 1 0 1 9 8 9 8")]);
    for (design, phrases) in [
        ("variable: dose", ["As dose increases: 9 up and 1 down", "log₂ per unit"]),
        ("formula: '~ group', test: group", ["called, of 300 features", "moderated F"]),
    ] {
        sandbox.write(
            "config.yaml",
            format!("input: matrix.tsv\nsamples: samples.tsv\ncontrast: {{{design}}}\nthreshold: {{fdr: 0.001}}"),
        );
        sandbox.run("run config.yaml");
        assert_says(&sandbox.read("results/report.html"), &phrases);
    }
}

#[test]
fn odd_matrices_are_drawn_as_far_as_they_can_be() {
    let sandbox = Sandbox::new();
    let empty_sample = |row, sample| if sample == 1 || row == 2 { f64::NAN } else { value(row, sample) };
    let values: [fn(usize, usize) -> f64; 3] = [|_, _| 1.5, empty_sample, |row, _| -(row as f64)];
    for (value, (rows, samples)) in
        values.into_iter().flat_map(|value| [(1, 1), (1, 5), (9, 1), (9, 5)].map(|shape| (value, shape)))
    {
        sandbox.write_matrix("odd.tsv", rows, samples, value);
        sandbox.run("report -i odd.tsv --scale log2 -o odd.html");
        assert_says(&sandbox.read("odd.html"), &["Distributions"]);
    }
}

#[test]
fn inputs_that_are_not_one_analysis_are_refused_or_flagged() {
    let sandbox = analysis(value, "normalize: {method: median}");
    sandbox.run("run config.yaml -o .");
    sandbox.run("threshold -i tests.parquet --fdr 0.2 -o loose.parquet");
    sandbox.refuses("report -i results.parquet loose.parquet -o two.html", &["loose.parquet", "both tables of calls"]);
    sandbox.write("calls.tsv", "feature\testimate\tp_value\ng0\t1.5\t0.01\n");
    sandbox.refuses("report -i calls.tsv -o text.html", &["calls.tsv", "Parquet"]);
    sandbox.refuses("report -i results.parquet --scale log2 -o flag.html", &["--scale has no effect"]);

    sandbox.run("normalize -i matrix.tsv --method quantile -o unrelated.parquet");
    sandbox.run("report -i results.parquet unrelated.parquet -o mixed.html");
    assert_says(&sandbox.read("mixed.html"), &["do not share one history"]);
}

#[test]
fn results_and_sets_of_one_run_share_a_history() {
    let sandbox = analysis(value, "enrich: {sets: sets.gmt}");
    let set =
        |set: usize| (0..15).fold(format!("set{set}\tabout"), |line, gene| format!("{line}\tg{}", 15 * set + gene));
    sandbox.write("sets.gmt", (0..8).map(set).collect::<Vec<_>>().join("\n"));
    sandbox.run("run config.yaml");
    let page = sandbox.read("results/report.html");
    assert_says(&page, &["Gene sets", "Volcano plot"]);
    assert!(!page.contains("do not share one history"));
}

#[test]
fn strata_are_listed_with_those_that_were_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write_matrix("matrix.tsv", 300, 18, |row, sample| value(row, sample % 8) + 0.1 * noise(row, sample + 20));
    let (tissues, groups) = ("x x x x x x x x y y y y y y y y z z", "a a a a b b b b a a a a b b b b a a");
    sandbox.write_sheet("samples.tsv", &[("tissue", tissues), ("group", groups)]);
    let design = "by: tissue\ncontrast: {variable: group, reference: a}";
    sandbox.write("config.yaml", format!("input: matrix.tsv\nsamples: samples.tsv\n{design}"));
    sandbox.run("run config.yaml -o .");
    let phrases = ["b against a, by tissue", "The tissue z was not analysed", "Volcano plot: b_vs_a, y", "x and y"];
    assert_says(&sandbox.read("report.html"), &[&phrases[..], &["Principal components, by group: x"]].concat());
    sandbox.run("report -i results.parquet -o alone.html");
    assert_says(&sandbox.read("alone.html"), &phrases);
}
