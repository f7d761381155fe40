//! `by`: an analysis in each level of a column.

use bunhill_contracts::records::gather::Gathered;

use crate::support::{Sandbox, assert_close};

const CONTRAST: &str = "contrast: {variable: group, reference: control, target: treated}";

/// Counts of 22 samples: ten of liver, ten of "T cells/+", and two of skin that are both controls.
fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 600 --samples 22 --scale counts --responding 0.1 -o .");
    let (samples, groups) = (sandbox.texts("samples.tsv", "sample"), sandbox.texts("samples.tsv", "group"));
    let mut seen = [0, 0];
    let mut sheet = "sample\tgroup\ttissue\n".to_owned();
    for (sample, group) in samples.iter().zip(&groups) {
        let number = &mut seen[usize::from(group == "treated")];
        let (group, tissue) = match *number {
            0..5 => (group.as_str(), "liver"),
            5..10 => (group.as_str(), "T cells/+"),
            _ => ("control", "skin"),
        };
        *number += 1;
        sheet += &format!("{sample}\t{group}\t{tissue}\n");
    }
    sandbox.write("samples.tsv", sheet);
    sandbox.write(
        "by.yaml",
        format!("input: matrix.parquet\nsamples: samples.tsv\nscale: counts\nby: tissue\n{CONTRAST}\n"),
    );
    sandbox
}

#[test]
fn each_stratum_equals_its_own_run() {
    let sandbox = study();
    sandbox.run("run by.yaml");
    let strata = sandbox.texts("results/results.parquet", "stratum");
    for tissue in ["liver", "T cells/+"] {
        let sheet = sandbox.read("samples.tsv");
        let rows = sheet.lines().filter(|line| line.ends_with("tissue") || line.ends_with(tissue));
        sandbox.write("own.tsv", rows.collect::<Vec<_>>().join("\n"));
        sandbox.write("own.yaml", format!("input: matrix.parquet\nsamples: own.tsv\n{CONTRAST}\n"));
        sandbox.run("run own.yaml -o own");
        for column in ["estimate", "q_value", "posterior_median"] {
            let gathered = sandbox.numbers("results/results.parquet", column).into_iter().zip(&strata);
            let ours: Vec<f64> = gathered.filter(|(_, stratum)| *stratum == tissue).map(|(value, _)| value).collect();
            assert_close(&ours, &sandbox.numbers("own/results.parquet", column), 0.0);
        }
    }
}

#[test]
fn a_stratum_without_a_group_is_listed_and_skipped() {
    let sandbox = study();
    assert!(sandbox.run("run by.yaml").contains("skipped the stratum 'skin'"));
    let record: Gathered = sandbox.metadata("results/results.parquet").record().unwrap().unwrap();
    assert_eq!((record.strata.len(), record.skipped[0].name.as_str()), (2, "skin"));
    assert!(sandbox.read("results/report.html").contains("skin"));
}

#[test]
fn a_mistake_in_the_comparison_is_not_taken_for_too_few_samples() {
    let sandbox = study();
    sandbox.write("typo.yaml", sandbox.read("by.yaml").replace("reference: control", "reference: contrl"));
    sandbox.refuses("run typo.yaml", &["contrl"]);
    sandbox.refuses("contrast --config by.yaml -o effects.parquet", &["'by'", "bunhill run"]);
}
