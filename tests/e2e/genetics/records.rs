//! Repeated records, in `genomic-select`.

use bunhill_stats::summary::{correlation, mean};

use super::{column, edit, golden, transform};
use crate::support::{Sandbox, assert_close};

const TRIALS: &str = "genomic-select -i small.vcf -s small_trials.tsv --trait yield --formula '~ trial' -o out.parquet";

#[test]
fn without_a_permanent_effect_they_match_kin_blup() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let found = column(&sandbox, &format!("{TRIALS} --no-permanent"), "genetic_value");
    assert_close(&found, &golden("small_trials_rrblup.tsv", "genetic_value"), 1e-4);
    assert_eq!(sandbox.numbers("out.parquet", "records"), [vec![3.0; 75], vec![0.0; 8]].concat());
}

#[test]
fn lines_are_compared_at_the_average_trial_by_every_method() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small_trials.tsv", "shifted.tsv", |_, cells| {
        let shift = if cells[1] == "t2" { 100.0 } else { 0.0 };
        transform(&mut cells[2..], |value| value + shift);
    });
    let centred = |values: Vec<f64>| values.iter().map(|value| value - mean(&values)).collect::<Vec<_>>();
    let by_reml = centred(column(&sandbox, TRIALS, "predicted"));
    assert!(sandbox.fitted("out.parquet")["traits"][0]["permanent_variance"].as_f64().unwrap() > 0.0);
    let shifted = TRIALS.replace("small_trials", "shifted");
    assert_close(&centred(column(&sandbox, &shifted, "predicted")), &by_reml, 1e-4);
    for method in ["brr", "bayes-b", "lasso"] {
        let sampled = column(&sandbox, &format!("{shifted} --method {method} --iterations 1000"), "predicted");
        assert!(correlation(&sampled, &by_reml) > 0.99, "{method}");
    }
}

#[test]
fn a_fold_holds_out_every_record_of_a_line() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small_trials.tsv", "changed.tsv", |_, cells| {
        if cells[0] == "L01" {
            transform(&mut cells[2..], |value| 3.0 * value);
        }
    });
    let before = column(&sandbox, &format!("{TRIALS} --folds 4"), "predicted");
    let after = column(&sandbox, &format!("{TRIALS} --folds 4").replace("small_trials", "changed"), "predicted");
    assert!(before[0] == after[0] && before != after);
    sandbox.refuses(&format!("{TRIALS} --folds trial"), &["holds out whole lines"]);
}

#[test]
fn a_weight_of_zero_leaves_a_record_out_and_the_weights_have_no_units() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let predict = |unit: f64, first: &str| {
        edit(&sandbox, "small_trials.tsv", "weighed.tsv", |row, cells| {
            cells.push((unit * (1 + row % 3) as f64).to_string());
            if row == 0 {
                cells.splice(2.., first.split(' ').map(String::from));
            }
        });
        sandbox.write("weighed.tsv", sandbox.read("weighed.tsv").replacen("yield", "yield\tplots", 1));
        column(&sandbox, &format!("{TRIALS} --weights plots").replace("small_trials", "weighed"), "predicted")
    };
    let expected = predict(1.0, "NA 1");
    assert_close(&predict(1e4, "900 0"), &expected, 1e-4);
    assert!(correlation(&column(&sandbox, TRIALS, "predicted"), &expected) < 0.9999);
}

#[test]
fn rows_that_only_repeat_a_value_are_one_record() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let sheet = sandbox.read("small_samples.tsv");
    sandbox.write("twice.tsv", format!("{sheet}{}", sheet.split_once('\n').unwrap().1));
    let command = "genomic-select -i small.vcf -s twice.tsv --trait yield --formula '~ site' -o out.parquet";
    assert_close(&column(&sandbox, command, "predicted"), &golden("small_rrblup.tsv", "predicted"), 1e-5);
}
