//! Time courses: curves against limma, joint tests, and effects at a level.

use super::test;
use crate::support::{Sandbox, assert_close, fixture};

fn course() -> Sandbox {
    let sandbox = Sandbox::with_fixtures("design");
    sandbox.write("m.tsv", sandbox.read("course.tsv"));
    sandbox.write("s.tsv", sandbox.read("samples.tsv"));
    sandbox
}

#[test]
fn curves_give_the_statistics_of_limma() {
    let (sandbox, limma) = (course(), fixture("design/limma.tsv"));
    for (formula, question, column, golden) in [
        ("strain * splines::ns(hour, df=3)", "--test strain:hour", "f", "ns"),
        ("strain + bs(hour, knots = c(2, 6), degree = 2)", "--test hour", "f", "bs"),
        ("strain * poly(hour, 2)", "--test 'poly(hour, 2)'", "f", "poly"),
        ("strain * ns(hour, df = 3)", "--contrast 'x=strainwt:ns(hour, df = 3)2'", "t", "coefficient"),
        ("strain * ns(hour, df = 3)", "--contrast x=strainwt.ns.hour..df...3.2", "t", "coefficient"),
        ("relevel(strain, ref = \"wt\") * poly(hour, 2)", "--contrast 'x=poly(hour, 2)1'", "t", "relevel"),
    ] {
        test(&sandbox, &format!("--formula '~ {formula}' {question}"));
        assert_close(&sandbox.numbers("t.parquet", column), &limma.numbers(golden).unwrap(), 1e-6);
    }
    let too_wide = "contrast -i m.tsv -s s.tsv --scale log2 --test 'ns(hour, 6)' -o x.parquet";
    sandbox.refuses(too_wide, &["needs 7 different values", "factor(hour)"]);
}

#[test]
fn a_joint_test_of_contrasts_is_the_test_of_their_term() {
    let sandbox = course();
    let contrasts = "1 - 0, 2 - 0, 4 - 2, hour8 - hour0, 24 - 8";
    test(
        &sandbox,
        &format!("--formula '~ strain + factor(hour)' --test hour --test 'any={contrasts}' --test 'hour + strain'"),
    );
    let f = sandbox.numbers("t.parquet", "f");
    assert_close(&f[50..100], &f[..50], 1e-9);
    assert_eq!(sandbox.numbers("t.parquet", "df_numerator")[99..101], [5.0, 6.0]);
}

#[test]
fn an_effect_is_averaged_over_a_factor_or_taken_at_its_levels_and_the_log_says_which() {
    let sandbox = course();
    let log = test(&sandbox, "--variable hour --reference 0 --target 8 --at strain");
    assert!(log.contains("8_vs_0_at_strain_wt: hour '8' against '0', where strain is 'wt'"), "{log}");
    let (values, at_each) = (sandbox.values("m.tsv"), sandbox.numbers("t.parquet", "estimate"));
    let change = |first: usize, row: usize| {
        let row: Vec<f64> = values.row(row).collect();
        (row[first + 8] + row[first + 9] - row[first] - row[first + 1]) / 2.0
    };
    let expected: Vec<f64> = (0..100).map(|row| change(12 * (row / 50), row % 50)).collect();
    assert_close(&at_each, &expected, 1e-9);

    let averaged: Vec<f64> = (0..50).map(|row| (at_each[row] + at_each[50 + row]) / 2.0).collect();
    for contrast in ["8 - 0", "hour8 - hour0"] {
        let log = test(&sandbox, &format!("--formula '~ strain * factor(hour)' --contrast 'a={contrast}'"));
        assert!(log.contains("averaged over strain"), "{log}");
        assert_close(&sandbox.numbers("t.parquet", "estimate"), &averaged, 1e-9);
    }
    let log = test(&sandbox, "--formula '~ strain * factor(hour)' --contrast 'a=factor(hour)8'");
    assert!(log.contains("only where strain is 'mut'"), "{log}");

    let sheet = sandbox.read("s.tsv");
    sandbox.write("s.tsv", sheet.lines().filter(|line| !line.ends_with("\t0\tmut")).collect::<Vec<_>>().join("\n"));
    assert!(test(&sandbox, "--variable strain --reference wt --at hour").contains("skipped 'mut_vs_wt_at_hour_0'"));
    assert_eq!(sandbox.table("t.parquet").rows(), 5 * 50);
}
