//! Columns of batches and subjects that the model leaves out.

use bunhill_stats::random::{normal, stream};

use super::{share_significant, test};
use crate::support::Sandbox;

const GROUPS: &str = "a a a a a a b b b b b b";
const COMPARISON: &str = "--variable group --reference a";
const CONTRAST: &str = "contrast -i m.tsv -s s.tsv --scale log2 --variable group --reference a -o x.parquet";

/// Nothing responds, and each level of the column shifts each feature with this SD.
fn study(column: &str, levels: &str, sd: f64) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), stream(3, 0));
    let codes: Vec<usize> = levels.split(' ').map(|level| level.parse().unwrap()).collect();
    let shifts: Vec<Vec<f64>> = (0..2000).map(|_| (0..13).map(|_| sd * normal(&mut random)).collect()).collect();
    sandbox.write_matrix("m.tsv", 2000, 12, |row, sample| 8.0 + shifts[row][codes[sample]] + 0.3 * normal(&mut random));
    sandbox.write_sheet("s.tsv", &[("group", GROUPS), (column, levels)]);
    sandbox
}

#[test]
fn uneven_batches_stop_the_run_only_if_they_matter() {
    let levels = "1 1 1 1 1 2 1 2 2 2 2 2";
    let sandbox = study("seq_batch", levels, 0.5);
    sandbox.refuses(CONTRAST, &["'seq_batch'", "uneven", "--batch seq_batch", "--ignore seq_batch"]);
    test(&sandbox, &format!("{COMPARISON} --ignore seq_batch"));
    assert!(share_significant(&sandbox) > 0.1);
    test(&sandbox, &format!("{COMPARISON} --batch seq_batch"));
    assert!(share_significant(&sandbox) < 0.065);
    sandbox.refuses(&format!("{CONTRAST} --ignore absent"), &["no column 'absent'"]);

    study("seq_batch", levels, 0.0).run(CONTRAST);
    assert!(
        study("run_date", "1 2 1 2 1 2 1 2 1 2 1 2", 2.0).run(CONTRAST).contains("leaves out the sheet's 'run_date'")
    );
}

#[test]
fn a_batch_by_any_name_that_coincides_with_the_groups_stops_run_and_the_stage() {
    let sandbox = study("Plate", "1 1 1 1 1 1 2 2 2 2 2 2", 0.5);
    sandbox.refuses(CONTRAST, &["batch-unconfound --batch Plate", "--ignore Plate"]);
    let config = "input: m.tsv\nsamples: s.tsv\nscale: log2\ncontrast: {variable: group, reference: a}\n";
    sandbox.write("c.yaml", config);
    sandbox.refuses("run c.yaml -o out", &["'batch: Plate'", "'ignore: [Plate]'"]);
    sandbox.write("c.yaml", format!("{config}batch: Plate\n"));
    assert!(sandbox.run("run c.yaml -o out").contains("called 0 of 2000"));
}

#[test]
fn subjects_nested_in_groups_are_given_a_random_effect() {
    let sandbox = study("mouse", "1 1 2 2 3 3 4 4 5 5 6 6", 0.5);
    for more in ["", "--formula '~ factor(mouse) + group'", "--batch mouse", "--pair-by mouse"] {
        let message = sandbox.refuses(&format!("{CONTRAST} {more}"), &["--formula '~ factor(group) + (1|mouse)'"]);
        assert!(!message.contains("batch-unconfound"), "{message}");
    }
    test(&sandbox, &format!("{COMPARISON} --formula '~ factor(group) + (1|mouse)'"));
    assert!(share_significant(&sandbox) < 0.07);
}

#[test]
fn the_sampler_checks_the_part_of_a_comparison_that_lies_within_batches() {
    let mice = "1 1 1 2 2 2 3 3 3 4 4 4";
    let sandbox = study("mouse", mice, 0.5);
    let sampler = format!("batch-unconfound -i m.tsv -s s.tsv --scale log2 {COMPARISON} --batch run -o x.parquet");
    sandbox.write_sheet("s.tsv", &[("group", GROUPS), ("mouse", mice), ("run", "1 2 1 2 1 2 1 2 1 2 1 2")]);
    sandbox.refuses(&sampler, &["'mouse'", "--ignore mouse"]);
    sandbox.run(&format!("{sampler} --ignore mouse"));
    assert_eq!(sandbox.fitted("x.parquet")["ignored"][0], "mouse");
    sandbox.write_sheet("s.tsv", &[("group", GROUPS), ("mouse", mice), ("run", "1 1 1 1 1 1 2 2 2 2 2 2")]);
    assert!(sandbox.run(&sampler).contains("called 0 of 2000"));
}

#[test]
fn columns_that_cannot_make_false_calls_are_let_be() {
    let sandbox = study("donor", "1 2 3 4 5 6 1 2 3 4 5 6", 1.0);
    assert!(sandbox.run(CONTRAST).contains("--pair-by donor"));
    let unique = "1 2 3 4 5 6 7 8 9 10 11 12";
    let patient = "no no no no no no yes yes yes yes yes yes";
    let day = "0 0 0 0 0 0 7 7 7 7 7 7";
    sandbox.write_sheet(
        "s.tsv",
        &[("group", GROUPS), ("run", unique), ("patient", patient), ("day", day), ("donor_sex", day)],
    );
    assert!(!sandbox.run(CONTRAST).contains("leaves out"));
}

#[test]
fn signs_in_ids_tell_samples_apart() {
    let sandbox = study("donor", "1 2 3 4 5 6 1 2 3 4 5 6", 0.0);
    sandbox.write("m.tsv", sandbox.read("m.tsv").replace("s0", "CD4-"));
    sandbox.write("s.tsv", sandbox.read("s.tsv").replace("s0", "CD4+"));
    sandbox.refuses(CONTRAST, &["'CD4+' is not in the data"]);
}
