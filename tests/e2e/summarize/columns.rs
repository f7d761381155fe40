//! Lanes and technical replicates into samples.

use crate::support::{Sandbox, assert_close};

const LANES: &str = "summarize -i lanes.tsv -s runs.csv --columns sample -o out.parquet --samples-output out.tsv";

fn lanes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lanes.tsv", "gene\tr1.bam\tr2.bam\tr3.bam\tr4.bam\ng1\t10\t20\t30\t7\ng2\t0\t0\t50\t1\n");
    sandbox.write("runs.csv", "sample,run,lane,group\nb,r3,1,treated\na,r1,1,control\na,r2,2,control\n");
    sandbox
}

#[test]
fn lanes_are_summed_and_the_sheet_keeps_what_is_constant() {
    let sandbox = lanes();
    let log = sandbox.run(&format!("{LANES} --scale counts"));
    assert!(log.contains("left out 1 columns") && log.contains("'lane'"), "{log}");
    assert_eq!(sandbox.values("out.parquet").values, [30.0, 0.0, 30.0, 50.0]);
    assert_eq!(sandbox.read("out.tsv"), "sample\tgroup\na\tcontrol\nb\ttreated\n");
}

#[test]
fn replicate_intensities_are_averaged() {
    let sandbox = lanes();
    sandbox.run(&format!("{LANES} --scale intensity"));
    assert_close(&sandbox.numbers("out.parquet", "a"), &[15.0, f64::NAN], 0.0);
}

#[test]
fn summed_lanes_keep_their_abundance_through_their_length() {
    let sandbox = lanes();
    sandbox
        .write("lengths.tsv", "gene\tr1.bam\tr2.bam\tr3.bam\tr4.bam\ng1\t100\t400\t200\t200\ng2\t100\t300\t200\t200\n");
    sandbox.run(&format!("{LANES} --scale counts --lengths lengths.tsv"));
    assert_close(&sandbox.numbers("out.parquet", "effective_length:a"), &[30.0 / (0.1 + 0.05), 200.0], 1e-12);
}

#[test]
fn a_sheet_that_cannot_say_what_to_join_is_refused() {
    let (sandbox, command) = (lanes(), format!("{LANES} --scale counts"));
    sandbox.refuses("summarize -i lanes.tsv -s runs.csv --columns sample -o out.parquet", &["--samples-output"]);
    sandbox.refuses(&command.replace("-s runs.csv", ""), &["-s"]);
    sandbox.refuses(&format!("{command} --method maxlfq"), &["joins rows"]);
    for (sheet, phrase) in [
        ("run,sample\nr1,a\nr1,b\nr2,a\n", "two rows"),
        ("run,sample\nr1,a\nr9,b\n", "'r9'"),
        ("run,sample\nr1,Liver\nr2,liver\n", "both"),
        ("run,sample\nx,a\ny,b\n", "r1.bam"),
    ] {
        sandbox.write("runs.csv", sheet);
        sandbox.refuses(&command, &["runs.csv", phrase]);
    }
}
