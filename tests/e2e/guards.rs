//! Mistakes that other tools answer silently: each gets the right value, or a refusal with the way out.

use crate::support::{Sandbox, assert_close};

const UNDECLARED: &str = "contrast -i m.tsv -s s.tsv -o e.parquet --variable group --reference a --target b";
const CONTRAST: &str = "contrast -i m.tsv -s s.tsv --scale log2 -o e.parquet --variable group --reference a --target b";

fn sandbox(columns: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_matrix("m.tsv", 30, 6, |row, sample| 8.0 + ((row * 7 + sample * sample) as f64).sin());
    sandbox.write_sheet("s.tsv", columns);
    sandbox
}

#[test]
fn confounding_with_batch_is_refused_in_or_out_of_the_formula() {
    let sandbox = sandbox(&[("group", "a a a b b b"), ("Batch", "1 1 1 2 2 2")]);
    let phrases = ["'b' is only in Batch '2'", "bunhill batch-unconfound", "--batch Batch"];
    sandbox.refuses(CONTRAST, &[&phrases[..], &["--ignore-batch"]].concat());
    sandbox.refuses(&format!("{CONTRAST} --formula '~ factor(batch) + group'"), &phrases);
    sandbox.refuses(&format!("{CONTRAST} --formula '~ group + (1|batch)'"), &["batch-unconfound"]);
    sandbox.refuses("contrast -i m.tsv -s s.tsv --scale log2 --test group -o e.parquet", &["confounded with 'Batch'"]);
    sandbox.run(&format!("{CONTRAST} --ignore-batch"));
}

#[test]
fn numbered_pairs_are_never_a_slope() {
    let sandbox = sandbox(&[("group", "a b a b a b"), ("pair", "1 1 2 2 3 3")]);
    sandbox.refuses(&format!("{CONTRAST} --formula '~ group + pair'"), &["factor(pair) or numeric(pair)"]);
    for flag in ["--pair-by", "--batch"] {
        sandbox.run(&format!("{CONTRAST} {flag} pair"));
        assert_eq!(sandbox.numbers("e.parquet", "df_residual"), [2.0; 30]);
    }
}

#[test]
fn a_feature_without_its_reference_group_has_no_estimate() {
    let sandbox = sandbox(&[("group", "a a b b c c")]);
    sandbox.write("m.tsv", "id\ts0\ts1\ts2\ts3\ts4\ts5\nP\tNA\tNA\t1.5\t2.5\t7.1\t8.1\nP\t1.1\t2.1\t4.1\tNA\t3.3\t3.4\nQ\t2.5\t2.5\t2.5\t2.5\t2.5\t2.5\n");
    for formula in ["~ group", "~ 0 + group"] {
        sandbox.run(&format!("{CONTRAST} --formula '{formula}' --contrast 'other=c - b'"));
        assert_eq!(
            sandbox.texts("e.parquet", "status"),
            ["absent_in_reference", "ok", "constant", "ok", "ok", "constant"]
        );
        assert_close(
            &sandbox.numbers("e.parquet", "estimate"),
            &[f64::NAN, 2.5, f64::NAN, 5.6, -0.75, f64::NAN],
            1e-12,
        );
        assert_close(&sandbox.numbers("e.parquet", "stdev_unscaled")[3..5], &[1.0, 1.5_f64.sqrt()], 1e-12);
    }
}

#[test]
fn bad_input_names_the_place_and_the_way_out() {
    let sandbox = sandbox(&[
        ("group", "a a a b b b"),
        ("id", "p q r s t u"),
        ("age", "1.5 2.5 3.5 4.5 5.5 6..5"),
        ("sex", "F M NA F M F"),
    ]);
    for (change, phrases) in [
        (("m.tsv", "absent.tsv"), &["absent.tsv"][..]),
        (("group", "grp"), &["s.tsv", "no column 'grp'", "'group'"]),
        (("--target b", "--target z"), &["no level 'z'", "'a', 'b'"]),
        (("--target b", "--formula '~ id'"), &["cannot be estimated"]),
        (("--target b", "--formula '~ age'"), &["sample 's5'", "'6..5' is not a number"]),
        (("--target b", "--formula '~ sex'"), &["sample 's2' has no value in column 'sex'"]),
        (("e.parquet", "m.tsv"), &["also an input"]),
        (("e.parquet", "e.tsv"), &["bunhill export"]),
    ] {
        sandbox.refuses(&CONTRAST.replace(change.0, change.1), phrases);
    }
    sandbox.write("s.tsv", "sample\tgroup\ns0\ta\ns1\ta\ns2\tb\ns_3\tb\n");
    sandbox.refuses(CONTRAST, &["'s_3' is not in the data", "nearest is 's3'"]);
    sandbox.write("s.tsv", "sample\tgroup\ns0\ta\ns1\ta\ns2\tb\ns3\tb\n");
    assert!(sandbox.run(CONTRAST).contains("'s4', 's5'"));
}

#[test]
fn unlogged_values_and_stages_out_of_order_name_the_command_to_run() {
    let sandbox = sandbox(&[("group", "a a a b b b")]);
    sandbox.run(CONTRAST);
    sandbox.run("shrink-variance -i e.parquet -o t.parquet");
    sandbox.refuses("threshold -i e.parquet -o x.parquet", &["bunhill shrink-variance --input e.parquet"]);
    sandbox.refuses("shrink-variance -i t.parquet -o x.parquet", &["bunhill threshold --input t.parquet"]);
    sandbox.refuses("shrink-variance -i m.tsv -o x.parquet", &["bunhill contrast"]);
    sandbox.refuses("threshold -i t.parquet --rule median --fdr 0.1 -o x.parquet", &["--fdr has no effect"]);
    sandbox.write_matrix("m.tsv", 30, 6, |row, sample| 900.5 + (row * sample) as f64);
    sandbox.refuses(UNDECLARED, &["bunhill normalize --samples s.tsv -i m.tsv"]);
}

#[test]
fn lanes_lone_samples_and_odd_labels_do_not_hide_confounding() {
    let sandbox = sandbox(&[("group", "a a a b b b"), ("batch", "x x x y y y")]);
    sandbox.write("s.tsv", sandbox.read("s.tsv") + "s5\tb\tz\n");
    sandbox.refuses(CONTRAST, &["confounded"]);
    sandbox.write_sheet("s.tsv", &[("group", "a b a b a b"), ("batch", "x y x y y z"), ("donor", "p p q q r s")]);
    sandbox.refuses(&format!("{CONTRAST} --pair-by donor"), &["confounded with 'batch'", "factor(`donor`)"]);
    sandbox.write_sheet("s.tsv", &[("group", "a a a b b b"), ("batch", "1.1 1.1 1.2 2.1 2.1 2.2")]);
    sandbox.refuses(&format!("{CONTRAST} --formula '~ group + batch'"), &["confounded with 'batch'"]);
    sandbox.write_sheet("s.tsv", &[("group", "a a A b b b")]);
    sandbox.refuses(CONTRAST, &["both 'a' and 'A'"]);
}

#[test]
fn zeros_for_missing_logs_and_a_sample_on_another_scale_are_refused() {
    let sandbox = sandbox(&[("group", "a a a b b b")]);
    let log = |row: usize, sample: usize| 24.0 + ((row + 3 * sample) as f64).sin();
    sandbox.write_matrix("m.tsv", 100, 6, |row, sample| if row % 10 == sample { 0.0 } else { log(row, sample) });
    sandbox.refuses(UNDECLARED, &["--missing 0"]);
    sandbox.run(&format!("{CONTRAST} --missing 0"));
    assert!(sandbox.numbers("e.parquet", "estimate").iter().all(|estimate| estimate.abs() < 2.0));
    sandbox.write_matrix(
        "m.tsv",
        100,
        6,
        |row, sample| if sample == 4 { log(row, sample).exp2() } else { log(row, sample) },
    );
    sandbox.refuses(UNDECLARED, &["but 's4' do not"]);
}

#[test]
fn a_term_is_tested_beside_a_batch_without_a_formula() {
    let sandbox = sandbox(&[("group", "a a b b c c"), ("day", "1 2 1 2 1 2")]);
    sandbox.run("contrast -i m.tsv -s s.tsv --scale log2 --test group --batch day -o e.parquet");
    assert_eq!(sandbox.numbers("e.parquet", "df_numerator"), [2.0; 30]);
}

#[test]
fn a_sheet_of_one_column_from_r_and_levels_that_start_with_a_dash() {
    let sandbox = sandbox(&[("group", "a a a b b b")]);
    sandbox.run(CONTRAST);
    let expected = sandbox.numbers("e.parquet", "estimate");
    let rows = (0..6).map(|sample| format!("\"s{sample}\" \"{}\"\n", ["+/+", "-/-"][sample / 3]));
    sandbox.write("s.tsv", format!("\"group\"\n{}", rows.collect::<String>()));
    sandbox.run(&CONTRAST.replace("a --target b", "+/+ --target -/-"));
    assert_close(&sandbox.numbers("e.parquet", "estimate"), &expected, 1e-12);
}

#[test]
fn zeros_among_logarithms_in_base_ten_and_copied_samples_are_refused() {
    let sandbox = sandbox(&[("group", "a a a b b b")]);
    let log = |row: usize, sample: usize| 6.5 + ((row + 3 * sample) as f64).sin();
    sandbox.write_matrix("m.tsv", 120, 6, |row, sample| if row % 10 == sample { 0.0 } else { log(row, sample) });
    sandbox.refuses(UNDECLARED, &["--missing 0"]);
    sandbox.write_matrix("m.tsv", 120, 6, |row, sample| log(row, sample.max(1)));
    sandbox.refuses(CONTRAST, &["copies of others", "'s1'"]);
}

#[test]
fn one_mistyped_logarithm_does_not_change_the_scale() {
    let sandbox = sandbox(&[("group", "a a a b b b")]);
    let log = |row: usize, sample: usize| 8.0 + ((row + 3 * sample) as f64).sin();
    sandbox.write_matrix("m.tsv", 100, 6, |row, sample| if (row, sample) == (40, 2) { 72.5 } else { log(row, sample) });
    sandbox.refuses("normalize -i m.tsv -o n.parquet", &["'g40'", "72.5", "'s2'"]);
    sandbox.run(CONTRAST);
}

#[test]
fn slips_in_sheets_and_contrasts_tables_are_named() {
    let sandbox = sandbox(&[("group", "a a a b b b"), ("dose", "0 0 5\u{b5}M 5\u{3bc}M 0 0")]);
    sandbox.refuses(&format!("{CONTRAST} --batch dose"), &["spell them alike"]);
    sandbox.write("c.csv", "id,variable,reference,target,blocks\nx,group,a,b,dose\n");
    sandbox.refuses("contrast -i m.tsv -s s.tsv --contrasts c.csv -o e.parquet", &["'blocks'", "'blocking'"]);
    sandbox.write("s.tsv", "sample,tube,group\nliver,s0,a\nbrain,s1,b\n");
    sandbox.write("s.tsv", sandbox.read("s.tsv") + "s2,s2,b\n");
    sandbox.refuses(CONTRAST, &["ids are in column 'tube'"]);
}
