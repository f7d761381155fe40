//! Counts: TMM, the filter, lengths, controls, and what must not pass for counts.

use bunhill_stats::random::{normal, stream, uniform};
use bunhill_stats::summary::mean;

use super::{analyse, sandbox};
use crate::support::{Sandbox, assert_close, fixture};

#[test]
fn tmm_matches_edger_and_says_what_it_removed() {
    let sandbox = sandbox();
    sandbox.run("normalize -i counts.tsv.gz --method tmm --no-filter -o n.parquet");
    let factors: Vec<f64> = serde_json::from_value(sandbox.fitted("n.parquet")["factors"].take()).unwrap();
    assert_close(&factors, &fixture("expression/tmm.tsv.gz").numbers("factor").unwrap(), 1e-10);
    let log = sandbox.run("normalize -i counts.tsv.gz --method tmm -o n.parquet");
    let removed = 400 - sandbox.values("n.parquet").rows;
    assert!(removed > 0 && log.contains(&format!("removed {removed} of 400")), "{log}");
}

#[test]
fn stray_reads_in_shallow_libraries_keep_no_feature() {
    let sandbox = Sandbox::new();
    let reads = |row: usize, sample: usize| match (row, sample < 2) {
        (0, is_shallow) => usize::from(is_shallow),
        (_, true) => 20 + (row + sample) % 7,
        (_, false) => 1000 + row * sample,
    };
    sandbox.write_matrix("m.tsv", 200, 5, |row, sample| reads(row, sample) as f64);
    let log = sandbox.run("normalize -i m.tsv --method tmm -o n.parquet");
    assert!(log.contains("removed 1 of 200") && log.contains("may have failed: 's0', 's1'"), "{log}");
}

/// Writes 1,000 genes in 8 samples of uneven depth, each count multiplied by `change(row, sample)`.
fn write_counts(sandbox: &Sandbox, name: &str, change: impl Fn(usize, usize) -> f64) {
    let mut random = stream(21, 0);
    let levels: Vec<f64> = (0..1000).map(|row| if row < 50 { 10.0 } else { 7.0 + 3.0 * normal(&mut random) }).collect();
    sandbox.write_matrix(name, levels.len(), 8, |row, sample| {
        let expected =
            (levels[row] + 0.2 * (sample % 3) as f64 + 0.1 * normal(&mut random)).exp2() * change(row, sample);
        (expected + expected.sqrt() * normal(&mut random) + uniform(&mut random)).floor().max(0.0)
    });
}

#[test]
fn a_switch_of_isoform_is_not_a_change_of_abundance() {
    let sandbox = Sandbox::new();
    let shortening = |row: usize, sample: usize| if row < 50 && sample >= 4 { 0.4 } else { 1.0 };
    write_counts(&sandbox, "m.tsv", shortening);
    sandbox.write_matrix("lengths.tsv", 1000, 8, |row, sample| (1500 + row) as f64 * shortening(row, sample));
    let called =
        |flags| analyse(&sandbox, flags).flags("called").unwrap()[..50].iter().filter(|&&called| called).count();
    assert_eq!([called(""), called("--lengths lengths.tsv")], [50, 0]);
}

#[test]
fn spike_ins_show_a_rise_of_everything_else() {
    let sandbox = Sandbox::new();
    write_counts(&sandbox, "m.tsv", |row, sample| if row >= 20 && sample >= 4 { 2.0 } else { 1.0 });
    sandbox.write("spikes.txt", (0..20).map(|row| format!("g{row}\n")).collect::<String>());
    let estimates = analyse(&sandbox, "--controls spikes.txt").numbers("estimate").unwrap();
    assert!(mean(&estimates[..20]).abs() < 0.05 && (mean(&estimates[20..50]) - 1.0).abs() < 0.06, "{estimates:?}");
}

#[test]
fn negative_and_normalised_values_are_not_counts() {
    let sandbox = sandbox();
    let counts = sandbox.values("counts.tsv.gz");
    let per_million =
        |row: usize, sample: usize| 1e6 * counts.column(sample)[row] / counts.column(sample).iter().sum::<f64>();
    sandbox.write_matrix("cpm.tsv", counts.rows, counts.columns, per_million);
    sandbox
        .write_matrix("logs.tsv", counts.rows, counts.columns, |row, sample| (per_million(row, sample) + 1.0).log2());
    for (file, cause) in [("cpm.tsv", "TPM"), ("logs.tsv", "normalised already"), ("raw.tsv.gz", "give the raw counts")]
    {
        sandbox.refuses(&format!("normalize -i {file} --scale counts -o x.parquet"), &[file, cause]);
    }
}

#[test]
fn voom_outlives_the_loss_of_metadata() {
    let sandbox = Sandbox::new();
    write_counts(&sandbox, "m.tsv", |_, _| 1.0);
    let expected = analyse(&sandbox, "").numbers("t").unwrap();
    sandbox.run("export -i n.parquet -o n.tsv");
    let log = sandbox.run("contrast -i n.tsv -s s.tsv --variable group --reference a -o e.parquet");
    assert!(log.contains("library sizes were recovered"), "{log}");
    sandbox.run("export -i e.parquet -o e.tsv");
    sandbox.run("shrink-variance -i e.tsv -o t.parquet");
    assert_close(&sandbox.numbers("t.parquet", "t"), &expected, 1e-6);
}

#[test]
fn excluding_samples_from_a_contrast_equals_leaving_them_out_of_the_sheet() {
    let sandbox = Sandbox::new();
    // The excluded samples are shallow, so without them the filter asks less of the rest.
    write_counts(&sandbox, "m.tsv", |_, sample| if sample % 4 == 3 { 0.2 } else { 1.0 + sample as f64 / 4.0 });
    sandbox.write_sheet("all.tsv", &[("group", "a a a a b b b b"), ("qc", "ok ok ok bad ok ok ok bad")]);
    sandbox.write("few.tsv", "sample\tgroup\ns0\ta\ns1\ta\ns2\ta\ns4\tb\ns5\tb\ns6\tb\n");
    let header = "id,variable,reference,target,exclude_samples_col,exclude_samples_values";
    sandbox.write("contrasts.csv", format!("{header}\nb_vs_a,group,a,b,qc,bad\n"));
    sandbox.run("normalize -i m.tsv -s all.tsv --contrasts contrasts.csv -o all.parquet");
    sandbox.run("contrast -i all.parquet -s all.tsv --contrasts contrasts.csv -o excluded.parquet");
    sandbox.run("normalize -i m.tsv -s few.tsv -o few.parquet");
    sandbox.run("contrast -i few.parquet -s few.tsv --variable group --reference a -o left-out.parquet");
    for column in ["estimate", "sigma"] {
        assert_close(&sandbox.numbers("excluded.parquet", column), &sandbox.numbers("left-out.parquet", column), 1e-9);
    }
}
