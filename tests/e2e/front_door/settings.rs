//! A config has one meaning, and each of its settings has an effect.

use crate::support::{Sandbox, assert_close};

const COMPARISON: &str = "variable: group, reference: control";

/// Intensities in which -9 stands for a missing value, with their ids in a second column.
fn with_coded_gaps() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 400 --samples 8 --missing 0.05 -o .");
    let (values, mut text) = (sandbox.values("matrix.parquet"), "note\tsymbol".to_owned());
    sandbox.texts("samples.tsv", "sample").iter().for_each(|sample| text += &format!("\t{sample}"));
    for row in 0..values.rows {
        text += &format!("\nsame\tgene{row}");
        for sample in 0..values.columns {
            let log = values.column(sample)[row];
            text += &format!("\t{}", if log.is_nan() { -9.0 } else { (log + 6.0).exp2() });
        }
    }
    sandbox.write("raw.tsv", text + "\n");
    sandbox
}

#[test]
fn two_names_for_the_batch_are_refused_by_run_and_by_a_stage() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 200 --batches 2 -o .");
    let start = "input: matrix.parquet\nsamples: samples.tsv\nbatch: batch";
    sandbox.write("c.yaml", format!("{start}\ncontrast: {{{COMPARISON}, batch: day}}\n"));
    for command in ["run c.yaml", "plan c.yaml", "contrast --config c.yaml -o effects.parquet"] {
        sandbox.refuses(command, &["'batch' and 'batch' under 'contrast' disagree"]);
    }
}

#[test]
fn how_to_read_the_input_holds_whichever_stage_reads_it() {
    let sandbox = with_coded_gaps();
    let start = "input: raw.tsv\nsamples: samples.tsv";
    let contrast = format!("contrast: {{{COMPARISON}, missing: -9, id-column: symbol}}");
    sandbox.write("plain.yaml", format!("{start}\n{contrast}\n"));
    sandbox.write("vsn.yaml", format!("{start}\nnormalize: {{method: vsn}}\n{contrast}\n"));
    for name in ["plain", "vsn"] {
        sandbox.run(&format!("run {name}.yaml -o {name}"));
        let results = format!("{name}/results.parquet");
        assert_eq!(sandbox.texts(&results, "feature")[1], "gene1");
        assert!(sandbox.numbers(&results, "df_residual").contains(&5.0));
    }
    sandbox.run("normalize --config vsn.yaml -o normalized.parquet");
    sandbox.run("contrast --config vsn.yaml -i normalized.parquet -o effects.parquet");
    let estimates = |name| sandbox.numbers(name, "estimate");
    assert_close(&estimates("effects.parquet"), &estimates("vsn/results.parquet"), 0.0);

    sandbox.write("twice.yaml", format!("{start}\nimport: {{missing: 0}}\n{contrast}\n"));
    sandbox.refuses("run twice.yaml", &["'missing' under 'import' and 'missing' under 'contrast' disagree"]);
}

#[test]
fn a_setting_that_the_route_cannot_apply_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 200 --confounded -o lower");
    sandbox.run("simulate --features 200 -o upper");
    let start = "input: matrix.parquet\nsamples: samples.tsv";
    for (folder, own, other, key) in [
        ("lower", ", save-model: m.parquet", "", "'save-model' under 'contrast'"),
        ("lower", "", "shrink-variance: {robust: true}", "'robust' under 'shrink-variance'"),
        ("upper", "", "batch-unconfound: {chains: 2}", "'chains' under 'batch-unconfound'"),
    ] {
        sandbox.write(&format!("{folder}/c.yaml"), format!("{start}\ncontrast: {{{COMPARISON}{own}}}\n{other}\n"));
        sandbox.refuses(&format!("run {folder}/c.yaml"), &[key, "has no effect"]);
    }
    sandbox.write("upper/sets.gmt", "set\t\tgene1\n");
    sandbox.write("upper/c.yaml", format!("{start}\ncontrast: {{test: group}}\nenrich: {{sets: sets.gmt}}\n"));
    sandbox.refuses("run upper/c.yaml", &["gene sets need a comparison with a direction"]);
    sandbox.write("pair.fasta", ">a\nMKTAYIAKQR\n>b\nMKTAYLAKQR\n");
    sandbox.write("c.yaml", "input: pair.fasta\nscale: counts\nblock-align: {}\n");
    sandbox.refuses("run c.yaml", &["'scale' has no effect"]);
}
