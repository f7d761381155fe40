//! Small classes, measurements as covariates, and cohorts of another platform.

use bunhill_stats::random::{normal, stream, uniform};
use bunhill_stats::summary::mean;

use super::{FIT, record, scores};
use crate::support::{Sandbox, assert_close};

#[test]
fn a_small_class_is_calibrated_although_some_of_the_large_one_look_like_it() {
    let sandbox = Sandbox::new();
    sandbox.write_sheet("samples.tsv", &[("class", ("a ".repeat(40) + &"b ".repeat(8)).trim())]);
    let mut bins = [const { (Vec::new(), Vec::new()) }; 3];
    for seed in 0..60 {
        let mut random = stream(seed, 0);
        let looks_small: Vec<bool> = (0..48).map(|sample| sample >= 40 || uniform(&mut random) < 0.1).collect();
        sandbox.write_matrix("matrix.tsv", 200, 48, |row, sample| {
            8.0 + (row % 5) as f64 + normal(&mut random) + 2.0 * f64::from(row < 30 && looks_small[sample])
        });
        sandbox.run(&format!("{FIT} -o out.parquet"));
        for (sample, probability) in sandbox.numbers("out.parquet", "prob_b").into_iter().enumerate() {
            let (stated, observed) = &mut bins[usize::from(probability > 0.2) + usize::from(probability > 0.5)];
            stated.push(probability);
            observed.push(f64::from(sample >= 40));
        }
    }
    for (stated, observed) in [&bins[0], &bins[2]] {
        assert!(
            stated.len() > 300 && (mean(stated) - mean(observed)).abs() < 0.1,
            "{}, {}",
            mean(stated),
            mean(observed)
        );
    }
}

#[test]
fn a_measurement_is_evidence_in_any_units_and_is_saved() {
    let (sandbox, mut random) = (Sandbox::new(), stream(1, 0));
    sandbox.write_matrix("matrix.tsv", 100, 301, |row, _| 8.0 + (row % 5) as f64 + normal(&mut random));
    let ages: Vec<f64> =
        (0..301).map(|sample| 50.0 + 16.0 * f64::from(sample % 2) + 8.0 * normal(&mut random)).collect();
    let run = |factor: f64| {
        let mut cells: Vec<String> = ages.iter().map(|age| (factor * age).to_string()).collect();
        cells[7] = "NA".into();
        sandbox.write_sheet("samples.tsv", &[("class", &("a b ".repeat(150) + "NA")), ("age", &cells.join(" "))]);
        sandbox.run(&format!("{FIT} --covariates age -o out.parquet --save-model model.parquet"));
        sandbox.numbers("out.parquet", "prob_b")
    };
    let in_months = run(12.0);
    let in_years = run(1.0);
    assert_close(&in_months, &in_years, 1e-6);
    // Means two SDs apart give an area of 0.921.
    let auc = scores(&sandbox).by_class[1].auc;
    assert!((auc.low..auc.high).contains(&0.921) && auc.high - auc.low < 0.09, "{auc:?}");
    sandbox.run("classify -i matrix.tsv -s samples.tsv --model model.parquet -o new.parquet");
    assert_close(&sandbox.numbers("new.parquet", "prob_b")[300..], &in_years[300..], 1e-12);

    sandbox.write("samples.tsv", sandbox.read("samples.tsv").replace(&ages[3].to_string(), ">89"));
    sandbox.refuses(&format!("{FIT} --covariates age -o no.parquet"), &["'>89' is not a number"]);
}

#[test]
fn standardising_carries_a_classifier_to_another_platform_and_another_mix_of_classes() {
    let (sandbox, mut random) = (Sandbox::new(), stream(1, 0));
    let mut value = |row: usize, is_b: bool| normal(&mut random) + 1.5 * f64::from(row < 20 && is_b);
    sandbox.write_matrix("matrix.tsv", 200, 80, |row, sample| 8.0 + (row % 5) as f64 + value(row, sample % 2 == 1));
    // Each probe has its own gain and offset, and only one sample in eight is of class b.
    let mut other =
        |row: usize, sample| 2.0 + (row % 7) as f64 + (0.2 + 0.1 * (row % 4) as f64) * value(row, sample % 8 == 0);
    sandbox.write_matrix("new.tsv", 200, 80, &mut other);
    sandbox.write_matrix("few.tsv", 200, 6, &mut other);
    sandbox.write_sheet("samples.tsv", &[("class", "a b ".repeat(40).trim())]);
    sandbox.write_sheet("new.samples.tsv", &[("class", "b a a a a a a a ".repeat(10).trim())]);
    sandbox.run(&format!("{FIT} -o out.parquet --save-model plain.parquet"));
    sandbox.run(&format!("{FIT} -o out.parquet --save-model portable.parquet --standardize"));

    let apply = "classify -i new.tsv -s new.samples.tsv -o out.parquet --model";
    sandbox.refuses(&format!("{} plain.parquet", apply.replace("out.", "no.")), &["different scale", "--standardize"]);
    for model in ["portable.parquet", "plain.parquet --standardize"] {
        sandbox.run(&format!("{apply} {model}"));
        assert!(scores(&sandbox).accuracy > 0.97 && record(&sandbox).standardized, "{:?}", scores(&sandbox));
    }
    sandbox.refuses("classify -i few.tsv --model portable.parquet -o no.parquet", &["6 samples", "needs 10"]);
}

#[test]
fn a_classifier_applies_to_new_intensities_under_the_default_normalisation() {
    let (sandbox, mut random) = (Sandbox::new(), stream(1, 0));
    for (name, samples) in [("matrix", 40), ("new", 6)] {
        sandbox.write_matrix(&format!("{name}.tsv"), 1000, samples, |row, sample| {
            let effect = f64::from(row < 40 && sample % 2 == 1);
            (7.0 + (row % 9) as f64 + 0.1 * (sample % 5) as f64 + effect + 0.4 * normal(&mut random)).exp2()
        });
    }
    sandbox.write_sheet("samples.tsv", &[("class", "a b ".repeat(20).trim())]);
    sandbox.run("normalize -i matrix.tsv --scale intensity -o matrix.parquet --save-model scale.parquet");
    sandbox.run("classify -i matrix.parquet -s samples.tsv --variable class -o out.parquet --save-model model.parquet");
    for flags in ["", "--model scale.parquet"] {
        sandbox.run(&format!("normalize -i new.tsv --scale intensity -o new.parquet {flags}"));
        sandbox.run("classify -i new.parquet --model model.parquet -o out.parquet");
        assert_eq!(sandbox.texts("out.parquet", "predicted"), ["a", "b"].repeat(3));
        assert_eq!(sandbox.texts("out.parquet", "status"), ["ok"; 6]);
    }
}
