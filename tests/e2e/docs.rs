//! The manual stays true: the tutorial and each job's page run, every flag that a page shows exists, and every link leads somewhere.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use bunhill_stats::summary::median;

use crate::support::{Sandbox, program, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain(["README.md", "ARCHITECTURE.md"].map(repository));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Runs a page's shell blocks in an empty folder.
fn follow(page: &str) -> Sandbox {
    let (sandbox, page) = (Sandbox::new(), fs::read_to_string(repository("docs").join(page)).unwrap());
    let script: String = page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    let path = format!("{}:{}", program("bunhill").parent().unwrap().display(), std::env::var("PATH").unwrap());
    let output =
        Command::new("sh").args(["-ec", &script]).env("PATH", path).current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(["results/report.html", "results/results.xlsx"].iter().all(|name| sandbox.path(name).exists()));
    sandbox
}

/// A row's id, with its stratum if it has one.
fn keys(sandbox: &Sandbox, table: &str) -> Vec<String> {
    let ids = sandbox.texts(table, "feature");
    if !sandbox.table(table).has("stratum") {
        return ids;
    }
    ids.iter().zip(sandbox.texts(table, "stratum")).map(|(id, stratum)| format!("{id} {stratum}")).collect()
}

/// Asserts that the calls are many, are mostly true, and estimate the simulated effects at their size.
fn assert_finds_the_truth(sandbox: &Sandbox, fewest_calls: usize) {
    const RESULTS: &str = "results/results.parquet";
    let effects = sandbox.numbers("truth.parquet", "effect");
    let truth: HashMap<String, f64> = keys(sandbox, "truth.parquet").into_iter().zip(effects).collect();
    let called = sandbox.table(RESULTS).flags("called").unwrap();
    let rows = keys(sandbox, RESULTS).into_iter().zip(sandbox.numbers(RESULTS, "estimate")).zip(called);
    let calls: Vec<(f64, f64)> =
        rows.filter(|(_, called)| *called).map(|((key, found), _)| (truth[&key], found)).collect();
    let false_calls = calls.iter().filter(|(effect, _)| *effect == 0.0).count();
    assert!(calls.len() >= fewest_calls && 10 * false_calls <= calls.len(), "{false_calls} of {}", calls.len());
    let measured = calls.iter().filter(|(effect, found)| *effect != 0.0 && found.is_finite());
    let kept = median(&mut measured.map(|(effect, found)| found / effect).collect::<Vec<_>>());
    assert!((0.85..1.15).contains(&kept), "{kept}");
}

#[test]
fn the_tutorial_runs_as_it_stands() {
    let sandbox = follow("tutorial.md");
    assert_eq!(sandbox.numbers("calls.parquet", "t"), sandbox.numbers("results/results.parquet", "t"));
    assert!(sandbox.path("confounded-results/results.parquet").exists());
}

#[test]
fn the_page_on_rna_seq_finds_the_genes_and_the_set() {
    let sandbox = follow("rna-seq.md");
    assert_finds_the_truth(&sandbox, 80);
    let (sets, called) =
        (sandbox.texts("results/sets.parquet", "set"), sandbox.table("results/sets.parquet").flags("called").unwrap());
    assert!(sets.iter().zip(called).filter(|(_, called)| *called).map(|(set, _)| set).eq(["PATHWAY_1"]));
}

#[test]
fn the_page_on_single_cells_finds_each_types_response() {
    let sandbox = follow("single-cell.md");
    assert_finds_the_truth(&sandbox, 70);
    assert!(sandbox.read("results/report.html").contains("Platelets"));
}

#[test]
fn the_page_on_proteomics_finds_the_bait_and_its_partners() {
    let sandbox = follow("proteomics.md");
    assert_finds_the_truth(&sandbox, 40);
    assert!(sandbox.read("hits.csv").contains("BAIT,absent_in_reference"));
}

#[test]
fn the_page_on_arrays_finds_a_known_marker() {
    let sandbox = follow("arrays.md");
    let marker = sandbox.texts("results/results.parquet", "feature").iter().position(|id| id == "M27891").unwrap();
    assert!(sandbox.numbers("results/results.parquet", "credible_low")[marker] > 2.0);
}

#[test]
fn the_page_on_methylation_finds_the_log_odds_ratios() {
    assert_finds_the_truth(&follow("methylation.md"), 120);
}

#[test]
fn every_command_that_a_page_shows_has_those_flags() {
    let sandbox = Sandbox::new();
    for (path, page) in pages() {
        for line in page.replace("\\\n", " ").lines().map(str::trim).filter_map(|line| line.strip_prefix("bunhill ")) {
            let words = shlex::split(line).unwrap_or_default();
            if let Some(first) = words.first().filter(|_| !line.starts_with(' ')) {
                let mode = words
                    .get(1)
                    .filter(|_| first == "simulate")
                    .map_or("", |mode| if mode.starts_with('-') { "expression" } else { mode });
                let help = sandbox.run(&format!("{first} {mode} --help"));
                let mut flags = words.iter().take_while(|word| *word != "|").filter(|word| word.starts_with("--"));
                assert!(flags.all(|flag| help.contains(flag.split('=').next().unwrap())), "{}: {line}", path.display());
            }
        }
    }
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, page) in pages() {
        for target in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"))
        {
            assert!(path.with_file_name(target).exists() || target.is_empty(), "{}: {target}", path.display());
        }
    }
}
