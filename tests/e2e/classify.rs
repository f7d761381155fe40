//! `classify`.

mod cohorts;
mod leaks;

use bunhill_contracts::records::classify::{Classification, Scores};
use bunhill_stats::random::{normal, stream, uniform};
use bunhill_stats::summary::mean;

use crate::support::{Sandbox, assert_close, fixture};

const FIT: &str = "classify -i matrix.tsv -s samples.tsv --variable class --scale log2";

/// Two classes in turn. The first twenty features share a factor, and are `shift` higher in class `b`.
fn cohort(features: usize, samples: usize, shift: f64) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), stream(1, 0));
    let factor: Vec<f64> = (0..samples).map(|sample| normal(&mut random) + shift * (sample % 2) as f64).collect();
    sandbox.write_matrix("matrix.tsv", features, samples, |row, sample| {
        let value = 8.0 + (row % 5) as f64 + normal(&mut random) + if row < 20 { factor[sample] } else { 0.0 };
        if uniform(&mut random) < 0.03 { f64::NAN } else { value }
    });
    sandbox.write_sheet("samples.tsv", &[("class", "a b ".repeat(samples / 2).trim())]);
    sandbox
}

fn record(sandbox: &Sandbox) -> Classification {
    sandbox.metadata("out.parquet").record().unwrap().unwrap()
}

fn scores(sandbox: &Sandbox) -> Scores {
    record(sandbox).scores.unwrap()
}

/// The fixture's matrix with each line but the header changed, or dropped.
fn rewrite(sandbox: &Sandbox, change: impl Fn(usize, &str, Vec<f64>) -> Option<(String, Vec<f64>)>) {
    let text = sandbox.read("matrix.tsv");
    let (header, body) = text.split_once('\n').unwrap();
    let lines = body.lines().rev().enumerate().filter_map(|(row, line)| {
        let (id, cells) = line.split_once('\t').unwrap();
        let (id, values) = change(row, id, cells.split('\t').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect())?;
        Some(values.iter().fold(format!("\n{id}"), |line, value| format!("{line}\t{value}")))
    });
    sandbox.write("new.tsv", header.to_owned() + &lines.collect::<String>());
}

#[test]
fn plain_naive_bayes_matches_limma() {
    let (sandbox, expected) = (Sandbox::with_fixtures("classify"), fixture("classify/limma.tsv"));
    sandbox.run(&format!("{FIT} --top 4 --temperature 1 -o out.parquet"));
    for column in ["prob_a", "prob_b", "prob_c"] {
        assert_close(&sandbox.numbers("out.parquet", column)[24..], &expected.numbers(column).unwrap(), 1e-8);
    }
    assert_eq!(sandbox.texts("out.parquet", "fold")[24..], [""; 6]);
}

#[test]
fn a_covariate_follows_bayes_rule_under_either_prior() {
    let sandbox = Sandbox::new();
    sandbox.write_matrix("matrix.tsv", 1, 21, |_, sample| 5.5 + sample as f64);
    let (class, wears) =
        ("boy ".repeat(12) + &"girl ".repeat(8) + "NA", "trousers ".repeat(16) + &"skirt ".repeat(4) + "trousers");
    sandbox.write_sheet("samples.tsv", &[("class", &class), ("wears", &wears)]);
    for (rule, expected) in [("map", 0.75), ("ml", 2.0 / 3.0)] {
        let plain = "--top 0 --temperature 1 --covariates wears --smoothing 0 --save-model model.parquet";
        sandbox.run(&format!("{FIT} {plain} --decision {rule} -o out.parquet"));
        sandbox.run("classify -i matrix.tsv -s samples.tsv --scale log2 --model model.parquet -o new.parquet");
        assert_close(
            &["out.parquet", "new.parquet"].map(|file| sandbox.numbers(file, "prob_boy")[20]),
            &[expected; 2],
            1e-12,
        );
    }
    sandbox
        .refuses("classify -i matrix.tsv --scale log2 --model model.parquet -o no.parquet", &["'wears'", "--samples"]);
}

#[test]
fn probabilities_are_calibrated_despite_correlated_features() {
    let sandbox = cohort(100, 600, 1.5);
    sandbox.run(&format!("{FIT} -o out.parquet --drivers drivers.parquet"));
    let confidence: Vec<f64> = sandbox.numbers("out.parquet", "prob_a").iter().map(|p| p.max(1.0 - p)).collect();
    // The best possible accuracy is Phi(0.73), or 0.77.
    let (accuracy, log_loss) = (scores(&sandbox).accuracy, scores(&sandbox).log_loss);
    assert!(accuracy > 0.72 && (mean(&confidence) - accuracy).abs() < 0.04, "{accuracy}, {}", mean(&confidence));
    let mut leaders =
        sandbox.texts("drivers.parquet", "feature").into_iter().zip(sandbox.texts("drivers.parquet", "class"));
    let (feature, _) = leaders.find(|(_, class)| class == "b").unwrap();
    assert!(feature[1..].parse::<usize>().unwrap() < 20);
    sandbox.run(&format!("{FIT} -o out.parquet --temperature 1 --top 20"));
    assert!(scores(&sandbox).log_loss > 2.0 * log_loss);
}

#[test]
fn noise_is_predicted_at_chance() {
    let sandbox = cohort(3000, 60, 0.0);
    sandbox.run(&format!("{FIT} -o out.parquet"));
    assert!(scores(&sandbox).accuracy < 0.66 && (0.66..0.8).contains(&scores(&sandbox).log_loss));
}

#[test]
fn a_fold_is_predicted_as_if_its_labels_were_unknown() {
    let sandbox = cohort(300, 40, 2.0);
    let sites = "1 1 2 2 3 3 4 4 5 5 ".repeat(4);
    let run = |classes: &str, threads: usize| {
        sandbox.write_sheet("samples.tsv", &[("class", classes.repeat(4).trim()), ("site", sites.trim())]);
        sandbox.run(&format!("{FIT} --folds site --threads {threads} -o out.parquet"));
        let probabilities = sandbox.numbers("out.parquet", "prob_a");
        probabilities.chunks(10).flat_map(|run| run[..2].to_vec()).collect::<Vec<f64>>()
    };
    let held_out = run("a b a b a b a b a b ", 1);
    assert_eq!(held_out, run("a b a b a b a b a b ", 3));
    assert_close(&run("b a a b a b a b a b ", 2), &held_out, 1e-4);
    assert_close(&run("NA NA a b a b a b a b ", 2), &held_out, 1e-4);
}

#[test]
fn a_saved_model_finds_its_features_by_id() {
    let sandbox = Sandbox::with_fixtures("classify");
    sandbox.run(&format!("{FIT} -o out.parquet --save-model model.parquet"));
    let apply = "classify -i new.tsv --scale log2 --model model.parquet -o new.parquet";
    rewrite(&sandbox, |_, id, values| Some((id.into(), values)));
    sandbox.run(apply);
    assert_close(
        &sandbox.numbers("new.parquet", "prob_b")[24..],
        &sandbox.numbers("out.parquet", "prob_b")[24..],
        1e-12,
    );

    rewrite(&sandbox, |row, id, values| (row % 8 > 0).then_some((id.into(), values)));
    assert!(sandbox.run(apply).contains("10 of the 80 features"));
    rewrite(&sandbox, |row, id, values| Some((if row % 4 == 0 { id } else { "other" }.into(), values)));
    sandbox.refuses(apply, &["60 of the 80", "--min-overlap"]);
    rewrite(&sandbox, |_, id, values| Some((id.into(), values.iter().map(|value| value * 2.0_f64.ln()).collect())));
    sandbox.refuses(apply, &["different scale"]);
    rewrite(&sandbox, |_, id, values| Some((id.into(), values.iter().map(|value| value.exp2()).collect())));
    sandbox.refuses(&apply.replace("--scale log2", ""), &["normalize"]);
}

#[test]
fn samples_unlike_every_class_are_marked_and_wrong_ids_refused() {
    let sandbox = Sandbox::new();
    // Moving every row along by two keeps a sample's level and spread.
    let write = |name: &str, seed: u64, is_moved: fn(usize) -> bool| {
        let mut random = stream(seed, 0);
        sandbox.write_matrix(name, 400, 41, |row, sample| {
            let level = (row + 2 * usize::from(is_moved(sample))) % 5;
            6.0 + level as f64 + 0.5 * normal(&mut random) + if row < 20 { (sample % 2) as f64 } else { 0.0 }
        });
    };
    let last_is_marked = || {
        assert_eq!(sandbox.texts("out.parquet", "status"), [vec!["ok"; 40], vec!["unlike_any_class"]].concat());
        assert_eq!(sandbox.texts("out.parquet", "predicted")[..40], ["a", "b"].repeat(20));
        assert!(sandbox.numbers("out.parquet", "prob_a")[40].is_finite());
    };
    write("matrix.tsv", 1, |sample| sample == 40);
    sandbox.write_sheet("samples.tsv", &[("class", &("a b ".repeat(20) + "NA"))]);
    sandbox.run(&format!("{FIT} -o out.parquet --save-model model.parquet"));
    last_is_marked();
    let apply = "classify -i new.tsv --model model.parquet -o";
    write("new.tsv", 2, |sample| sample == 40);
    sandbox.run(&format!("{apply} out.parquet"));
    last_is_marked();
    write("new.tsv", 2, |_| true);
    sandbox.refuses(&format!("{apply} no.parquet"), &["41 of its 41 samples", "--trust-ids"]);
    let log = sandbox.run(&format!("{apply} out.parquet --trust-ids"));
    assert!(log.contains("41 of 41 samples have the status 'unlike_any_class'"), "{log}");
}

#[test]
fn a_variable_class_is_not_marked_and_a_noisy_batch_is_still_predicted() {
    let sandbox = Sandbox::new();
    let classes = [vec!["a"; 92], vec!["b"; 8]].concat();
    sandbox.write_sheet("samples.tsv", &[("class", &classes.join(" "))]);
    let write = |name: &str, seed: u64, noise: [f64; 2]| {
        let mut random = stream(seed, 0);
        sandbox.write_matrix(name, 400, 100, |row, sample| {
            let class = usize::from(sample >= 92);
            let effect = if row < 40 { class as f64 * [-1.0, 1.0][row % 2] } else { 0.0 };
            4.0 + (row % 9) as f64 + effect + noise[class] * normal(&mut random)
        });
    };
    write("matrix.tsv", 1, [0.1, 0.25]);
    sandbox.run(&format!("{FIT} -o out.parquet --save-model model.parquet"));
    for (noise, status) in [([0.1, 0.25], "ok"), ([0.6, 0.6], "unlike_any_class")] {
        write("new.tsv", 2, noise);
        sandbox.run("classify -i new.tsv --model model.parquet -o out.parquet");
        assert_eq!(sandbox.texts("out.parquet", "predicted"), classes);
        assert_eq!(sandbox.texts("out.parquet", "status"), [status; 100]);
    }
}

#[test]
fn noise_is_predicted_at_chance_when_each_fold_holds_one_class() {
    let sandbox = Sandbox::new();
    let pairs: Vec<String> = (0..20).map(|sample| format!("p{}", sample / 2)).collect();
    let classes = "a ".repeat(10) + &"b ".repeat(10);
    sandbox.write_sheet("samples.tsv", &[("class", classes.trim()), ("pair", &pairs.join(" "))]);
    let accuracy = |seed: u64| {
        let mut random = stream(seed, 0);
        sandbox.write_matrix("matrix.tsv", 300, 20, |row, _| 8.0 + (row % 5) as f64 + normal(&mut random));
        sandbox.run(&format!("{FIT} --folds pair -o out.parquet"));
        scores(&sandbox).accuracy
    };
    let found = mean(&(0..40).map(accuracy).collect::<Vec<_>>());
    assert!((found - 0.5).abs() < 0.06, "{found}");
}

#[test]
fn unusable_requests_are_refused() {
    let sandbox = Sandbox::with_fixtures("classify");
    for (flags, phrase) in [
        ("--folds class", "leaves none to learn from"),
        ("--folds 25", "from 2 to 24"),
        ("--covariates class", "column of classes"),
        ("--covariates sight", "'site'"),
        ("--smoothing 2", "without --covariates"),
        ("--model matrix.tsv --top 3", "--top has no effect"),
        ("--model matrix.tsv", "not a saved model"),
    ] {
        sandbox.refuses(&format!("{FIT} {flags} -o out.parquet"), &[phrase]);
    }
    sandbox.write("samples.tsv", sandbox.read("samples.tsv").replace("s25\tNA", "s25\td"));
    sandbox.refuses(&format!("{FIT} -o out.parquet"), &["only 1 of class 'd'"]);
}

#[test]
fn the_demo_diagnoses_leukaemia() {
    let sandbox = Sandbox::new();
    sandbox.run("demo classify -o demo");
    let record: Classification = sandbox.metadata("demo/classify/results.parquet").record().unwrap().unwrap();
    assert!(record.scores.unwrap().accuracy > 0.93);
    let report = sandbox.read("demo/classify/report.html");
    assert!(
        ["Confusion matrix", "ROC", "AUC (95% interval)", "Calibration"].iter().all(|title| report.contains(title))
    );
    assert!(!report.contains("could not be shown"));
}
