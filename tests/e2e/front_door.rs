//! `demo`, `run` and `plan`, and configs.

mod settings;
mod strata;

use serde_json::Value;

use crate::support::{Sandbox, assert_close, program};

fn plan(sandbox: &Sandbox, config: &str) -> (String, Vec<String>) {
    let plan: Value = serde_json::from_str(&sandbox.run(&format!("plan {config} --quiet"))).unwrap();
    let names = plan["steps"].as_array().unwrap().iter().map(|step| step["name"].as_str().unwrap().to_owned());
    (plan["route"].as_str().unwrap().to_owned(), names.filter(|name| name != "report" && name != "export").collect())
}

#[test]
fn the_demo_finds_the_known_marker_and_the_planted_effects() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run("demo -o d");
    for finding in ["PSA (KLK3)", "The bait is absent from every control", "Cystatin C"] {
        assert!(printed.contains(finding), "{printed}");
    }
    let marker = sandbox.texts("d/golub/results.parquet", "feature").iter().position(|id| id == "M27891").unwrap();
    assert!(sandbox.numbers("d/golub/results.parquet", "credible_low")[marker] > 2.0);
    let (truth, called) = (
        sandbox.numbers("d/bladder/truth.parquet", "effect"),
        sandbox.table("d/bladder/results.parquet").flags("called").unwrap(),
    );
    let count = |planted: bool| {
        truth.iter().zip(&called).filter(|&(&effect, &called)| called && (effect != 0.0) == planted).count()
    };
    assert!(count(true) > 300 && 100 * count(false) < 7 * count(true));
}

#[test]
fn the_design_picks_the_route() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 200 --batches 2 --scale counts -o balanced");
    sandbox.run("simulate --features 200 --confounded -o confounded");
    assert_eq!(
        plan(&sandbox, "balanced/config.yaml"),
        ("upper".into(), ["normalize", "contrast", "shrink-variance", "threshold"].map(String::from).to_vec())
    );
    assert_eq!(plan(&sandbox, "confounded/config.yaml"), ("lower".into(), vec!["batch-unconfound".into()]));
    sandbox.write("balanced/lower.yaml", sandbox.read("balanced/config.yaml") + "route: lower\n");
    assert_eq!(plan(&sandbox, "balanced/lower.yaml").0, "lower");
    sandbox.write("balanced/shards.yaml", sandbox.read("balanced/config.yaml") + "shards: 2\n");
    assert_eq!(plan(&sandbox, "balanced/shards.yaml").1[1..4], ["contrast-model", "contrast-1", "contrast-2"]);
    sandbox.write("confounded/upper.yaml", sandbox.read("confounded/config.yaml") + "route: upper\n");
    sandbox.refuses("run confounded/upper.yaml", &["confounded with 'batch'"]);
}

#[test]
fn a_run_equals_its_stages_and_flags_beat_the_config() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 500 --batches 2 -o 'my data'");
    sandbox.write(
        "my data/c.yaml",
        sandbox.read("my data/config.yaml") + "shrink_variance: {robust: true, prior: constant}\n",
    );
    sandbox.run("run 'my data/c.yaml' -o out");
    for words in [
        "contrast --config|my data/c.yaml|-o|e.parquet",
        "shrink-variance --config|my data/c.yaml|-i|e.parquet|-o|t.parquet",
    ] {
        let (stage, words) = words.split_once(' ').unwrap();
        let output = std::process::Command::new(program(&format!("bunhill-{stage}")))
            .args(words.split('|'))
            .current_dir(sandbox.path(""))
            .output();
        assert!(output.unwrap().status.success());
    }
    assert_close(&sandbox.numbers("t.parquet", "t"), &sandbox.numbers("out/results.parquet", "t"), 0.0);
    let log = sandbox
        .run("shrink-variance --config 'my data/c.yaml' --prior trend -i e.parquet -o t.parquet --log-format json");
    assert_eq!(serde_json::from_str::<Value>(log.lines().next().unwrap()).unwrap()["stage"], "shrink-variance");
    let settings = sandbox.metadata("t.parquet").history.pop().unwrap().settings;
    assert!(settings["prior"] == "trend" && settings["robust"] == true);
}

#[test]
fn a_wrong_config_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 100 -o .");
    for (line, phrase) in [
        ("treshold: {fdr: 0.1}", "the nearest is 'threshold'"),
        ("threshold: {fdt: 0.1}", "unknown key 'fdt' under 'threshold'"),
        ("threshold: {fdr: 5}", "at most 1"),
        ("contrasts: c.csv", "contrast: {contrasts:"),
        ("batch: run", "no column 'run'"),
        ("route: sideways", "'route' is 'sideways'"),
    ] {
        sandbox.write("c.yaml", sandbox.read("config.yaml") + line);
        sandbox.refuses("run c.yaml", &[phrase]);
    }
}

#[test]
fn the_batch_reaches_the_model_from_wherever_the_config_names_it() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 200 --batches 2 -o .");
    sandbox.write("samples.tsv", sandbox.read("samples.tsv").replacen("batch", "day", 1));
    for (shared, own) in
        [("batch: day", "ignore-batch: false"), ("batch-unconfound: {batch: day}", "sample-weights: no")]
    {
        let contrast = format!("contrast: {{variable: group, reference: control, {own}}}");
        sandbox.write("c.yaml", format!("input: matrix.parquet\nsamples: samples.tsv\n{shared}\n{contrast}\n"));
        sandbox.run("run c.yaml");
        assert_eq!(sandbox.numbers("results/results.parquet", "df_residual")[0], 9.0);
    }
}

#[test]
fn an_analysis_runs_beside_the_route_and_every_run_writes_a_workbook() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 300 --samples 20 --responding 0.2 -o .");
    sandbox.write("c.yaml", sandbox.read("config.yaml") + "classify: {variable: group, folds: 2}\n");
    sandbox.run("run c.yaml");
    assert_eq!(sandbox.table("results/results.parquet").rows(), 300);
    assert_eq!(sandbox.table("results/classes.parquet").rows(), 20);
    assert!(sandbox.read("results/report.html").contains("Classification"));
    assert!(sandbox.path("results/results.xlsx").exists());
    sandbox.write("d.yaml", sandbox.read("config.yaml") + "evo-distance: {}\n");
    sandbox.refuses("run d.yaml -o other", &["'contrast' has no effect beside 'evo-distance'"]);
}
