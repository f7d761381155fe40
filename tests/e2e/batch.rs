//! `batch-unconfound`: the sampler in each layout, ComBat against sva, saved models and refusals.

use bunhill_stats::random::{normal, stream};
use bunhill_stats::summary::{correlation, mean, order};

use crate::support::{Sandbox, assert_close};

const GIBBS: &str = "batch-unconfound -i m.tsv -s s.tsv --batch run --variable group --reference a";
const COMBAT: &str = "batch-unconfound -s samples.tsv --scale log2 --batch batch --method combat";
const CONFOUNDED: [&str; 2] = ["a a a a a b b b b b", "1 1 1 1 1 2 2 2 2 2"];
const NESTED: [&str; 2] = ["a a a a a a b b b b b b", "1 1 2 2 3 3 4 4 5 5 6 6"];
const BRIDGED: [&str; 2] = ["a a a a a b a b b b b b", "1 1 1 1 1 1 2 2 2 2 2 2"];
const BALANCED: [&str; 2] = ["a a b b a a b b a a b b", "1 1 1 1 2 2 2 2 3 3 3 3"];

/// Log values with heavy-tailed batch effects, in which every tenth feature is 3 higher or lower in group `b`.
struct Study {
    sandbox: Sandbox,
    values: Vec<Vec<f64>>,
}

fn effect(feature: usize) -> f64 {
    [3.0, -3.0][feature / 10 % 2] * f64::from(feature.is_multiple_of(10))
}

impl Study {
    fn new([groups, runs]: [&str; 2], features: usize) -> Self {
        let (sandbox, mut random) = (Sandbox::new(), stream(5, 0));
        let feature = |feature: usize| {
            let (level, sd) = (8.0 + 1.5 * normal(&mut random), 0.25 * (0.3 * normal(&mut random)).exp());
            let tail = (6.0 / (0..6).map(|_| normal(&mut random).powi(2)).sum::<f64>()).sqrt();
            let shift = |run: usize| 0.04 * run as f64 * (level - 6.0) + 0.8 * sd * tail * normal(&mut random);
            let shifts: Vec<f64> = (0..7).map(shift).collect();
            let value = |(group, run): (&str, &str)| {
                let treatment = effect(feature) * f64::from(group == "b");
                level + treatment + shifts[run.parse::<usize>().unwrap()] + sd * normal(&mut random)
            };
            groups.split(' ').zip(runs.split(' ')).map(value).collect()
        };
        sandbox.write_sheet("s.tsv", &[("group", groups), ("run", runs)]);
        let study = Self { values: (0..features).map(feature).collect(), sandbox };
        study.write(|_, _, value| value);
        study
    }

    fn write(&self, change: impl Fn(usize, usize, f64) -> f64) {
        let value = |row: usize, sample: usize| change(row, sample, self.values[row][sample]);
        self.sandbox.write_matrix("m.tsv", self.values.len(), self.values[0].len(), value);
    }

    /// Checks that most responding features are called, few others, and that null p-values are uniform.
    #[track_caller]
    fn check_calls(&self, file: &str) {
        let called = self.sandbox.table(file).flags("called").unwrap();
        let count =
            |real: bool| (0..called.len()).filter(|&row| called[row] && (effect(row) != 0.0) == real).count() as f64;
        assert!(count(true) > 0.08 * called.len() as f64, "found {}", count(true));
        assert!(count(false) <= 0.07 * (count(true) + count(false)), "{} false calls", count(false));
        let p_values = self.sandbox.numbers(file, "p_value");
        let nulls = (0..called.len()).filter(|&row| effect(row) == 0.0);
        let share = mean(&nulls.map(|row| f64::from(p_values[row] < 0.05)).collect::<Vec<_>>());
        assert!((0.02..0.075).contains(&share), "{share} of null p-values are under 0.05");
    }
}

#[test]
fn every_layout_is_named_and_gives_honest_calls() {
    for (layout, name) in [(CONFOUNDED, "confounded"), (NESTED, "nested"), (BRIDGED, "bridged"), (BALANCED, "balanced")]
    {
        let study = Study::new(layout, 6000);
        let log = study.sandbox.run(&format!("{GIBBS} -o calls.parquet"));
        assert!(log.contains(&format!("the layout is {name}")) && log.contains("smallest effect"), "{log}");
        study.check_calls("calls.parquet");
        let fitted = &study.sandbox.fitted("calls.parquet")["contrasts"][0];
        assert!(fitted["converged"] == true && fitted["parameters"].as_array().unwrap().len() == 7);
    }
}

#[test]
fn batch_effects_alone_give_no_calls_and_controls_are_never_called() {
    let study = Study::new(CONFOUNDED, 1000);
    let controls: String = (0..300).filter(|row| row % 10 != 0).map(|row| format!("\"g{row}\",\r\n")).collect();
    study.sandbox.write("controls.csv", format!("\u{feff}gene,\r\n{controls}"));
    study.sandbox.run(&format!("{GIBBS} --controls controls.csv -o calls.parquet"));
    study.check_calls("calls.parquet");
    assert_eq!(study.sandbox.numbers("calls.parquet", "prob_nonzero")[1], 0.0);

    study.write(|row, sample, value| value - effect(row) * f64::from(sample >= 5));
    assert!(study.sandbox.run(&format!("{GIBBS} -o null.parquet")).contains("called 0 of 1000"));
}

#[test]
fn controls_that_cannot_speak_for_the_rest_are_refused() {
    let study = Study::new(CONFOUNDED, 2000);
    let values = study.sandbox.values("m.tsv");
    let refuses_lowest = |key: &dyn Fn(&[f64]) -> f64, phrase: &str| {
        let keys: Vec<f64> = (0..values.rows).map(|row| key(&values.row(row).collect::<Vec<_>>())).collect();
        let ids = order(&keys).into_iter().take(100).map(|row| format!("g{row}\n"));
        study.sandbox.write("controls.txt", ids.collect::<String>());
        study.sandbox.refuses(&format!("{GIBBS} --controls controls.txt -o calls.parquet"), &[phrase]);
    };
    refuses_lowest(&|row| -mean(row), "range of abundance");
    refuses_lowest(&|row| (mean(&row[..5]) - mean(&row[5..])).abs(), "less than chance");
}

#[test]
fn a_balanced_layout_agrees_with_the_batch_as_a_covariate() {
    let study = Study::new(BALANCED, 600);
    let sandbox = &study.sandbox;
    for counts in [false, true] {
        if counts {
            study.write(
                |row, sample, value| if row == 7 { 0.0 } else { (value - 3.0 + 0.3 * sample as f64).exp2().round() },
            );
        }
        let input = if counts { "cpm.parquet" } else { "m.tsv" };
        if counts {
            sandbox.run("normalize -i m.tsv --scale counts --method tmm --no-filter -o cpm.parquet");
        }
        let design = format!("-i {input} -s s.tsv --variable group --reference a --formula '~ group + factor(run)'");
        sandbox.run(&format!("batch-unconfound {design} --batch run -o calls.parquet"));
        let model = if counts { "--counts voom" } else { "" };
        sandbox.run(&format!("contrast {design} {model} -o effects.parquet"));
        sandbox.run("shrink-variance -i effects.parquet -o tests.parquet");
        let both = |column| ["calls.parquet", "tests.parquet"].map(|file| sandbox.numbers(file, column));
        let ([ours, theirs], [our_t, their_t]) = (both("estimate"), both("t"));
        assert_close(&ours, &theirs, if counts { 0.1 } else { 1e-9 });
        assert!(correlation(&our_t[8..], &their_t[8..]) > 0.995);
        assert_eq!(sandbox.texts("calls.parquet", "status"), sandbox.texts("tests.parquet", "status"));
    }
}

#[test]
fn a_one_way_response_after_normalising_makes_no_false_calls() {
    for layout in [BALANCED, BRIDGED] {
        let study = Study::new(layout, 3000);
        let in_b: Vec<f64> = layout[0].split(' ').map(|group| f64::from(group == "b")).collect();
        let rise = |row: usize| 2.0 * f64::from(row.is_multiple_of(4)) - effect(row);
        study.write(|row, sample, value| value + in_b[sample] * (rise(row) - 0.5));
        let false_share = |more: &str| {
            study.sandbox.run(&format!("{GIBBS} -o calls.parquet {more}"));
            let called = study.sandbox.table("calls.parquet").flags("called").unwrap();
            let calls: Vec<usize> = (0..3000).filter(|&row| called[row]).collect();
            assert!(calls.len() > 600);
            calls.iter().filter(|row| !row.is_multiple_of(4)).count() as f64 / calls.len() as f64
        };
        assert!(false_share("") < 0.07);
        assert!(layout == BRIDGED || false_share("--centre none") > 0.2);
    }
}

#[test]
fn the_forecast_of_bridging_comes_true() {
    let study = Study::new(["a a a a a b b b b b a a", "1 1 1 1 1 6 6 6 6 6 6 6"], 3000);
    let (sandbox, fitted) = (&study.sandbox, || study.sandbox.fitted("calls.parquet")["contrasts"][0].clone());
    sandbox.run(&format!("{GIBBS} -o calls.parquet"));
    let bridged = fitted()["smallest_callable_effect"].as_f64().unwrap();
    sandbox.write_sheet("s.tsv", &[("group", CONFOUNDED[0]), ("run", CONFOUNDED[1])]);
    assert!(sandbox.run(&format!("{GIBBS} -o calls.parquet")).contains("run again in the other's batch"));
    let forecast = &fitted()["bridging"][1];
    let ratio = forecast["smallest_callable_effect"].as_f64().unwrap() / bridged;
    assert!(forecast["samples"] == 2 && (0.7..1.3).contains(&ratio), "{ratio}");

    study.write(|row, sample, value| {
        value + f64::from(sample >= 5) * 3.0 * (row as f64).sin().powi(5) / (row as f64 * 0.37).cos()
    });
    assert!(sandbox.run(&format!("{GIBBS} --scale log2 -o calls.parquet")).contains("no effect of any plausible size"));
}

#[test]
fn effects_that_dwarf_their_errors_are_found_whole() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 1000 --samples 400 --batches 4 --effect-sd 3 -o study");
    let design = "-i study/matrix.parquet -s study/samples.tsv --variable group --reference control";
    sandbox.run(&format!("batch-unconfound {design} --batch batch -o calls.parquet"));
    let fitted = &sandbox.fitted("calls.parquet")["contrasts"][0];
    assert!(fitted["converged"] == true && (2.2..4.0).contains(&fitted["effect_scale"].as_f64().unwrap()));
    let truth = sandbox.numbers("study/truth.parquet", "effect");
    assert_close(&sandbox.numbers("calls.parquet", "posterior_mean"), &truth, 0.2);
}

#[test]
fn missing_values_and_covariates_are_allowed_for() {
    let study = Study::new(NESTED, 1000);
    study.sandbox.write_sheet("s.tsv", &[("group", NESTED[0]), ("run", NESTED[1]), ("sex", "f m f m f m m m f m m m")]);
    study.write(|row, sample, value| match (row, sample) {
        (1, ..6) | (2, _) => f64::NAN,
        (3, _) => 0.0,
        _ if (7 * row + 3 * sample) % 13 == 0 => f64::NAN,
        (_, 0 | 2 | 4 | 8) => value + (row % 5) as f64,
        _ => value,
    });
    study.sandbox.run(&format!("{GIBBS} --formula '~ group + sex' -o calls.parquet"));
    study.check_calls("calls.parquet");
    assert_eq!(study.sandbox.texts("calls.parquet", "status")[..4], ["ok", "not_estimable", "all_missing", "constant"]);
}

#[test]
fn results_do_not_depend_on_threads_units_row_order_or_empty_rows() {
    let study = Study::new(BRIDGED, 400);
    let sandbox = &study.sandbox;
    let run = |more: &str| {
        sandbox.run(&format!("{GIBBS} --iterations 20 -o calls.parquet {more}"));
        ["prob_nonzero", "posterior_mean"].map(|column| sandbox.numbers("calls.parquet", column))
    };
    let first = run("--threads 1");
    assert!(first == run("--threads 2") && first == run("--threads 8"));

    let text = sandbox.read("m.tsv");
    sandbox.write("m.tsv", format!("{text}empty{}\nzero{}\n", "\tNA".repeat(12), "\t0".repeat(12)));
    assert_eq!(run("")[0][..400], first[0]);

    // Other rounding errors send the chains along other paths, so these agree to the error of so short a run.
    let (header, rows) = text.split_once('\n').unwrap();
    let reversed: String = rows.lines().rev().map(|line| format!("{line}\n")).collect();
    sandbox.write("m.tsv", format!("{header}\n{reversed}"));
    let [mut again, _] = run("");
    again.reverse();
    assert_close(&again, &first[0], 0.1);
    study.write(|_, _, value| 2.0 * value);
    assert_close(&run("")[1].iter().map(|mean| mean / 2.0).collect::<Vec<_>>(), &first[1], 0.1);
}

#[test]
fn the_adjusted_matrix_keeps_effects_and_loses_batches_for_every_contrast() {
    let study = Study::new(["a a a a b b b b c c c c", "1 1 1 1 3 3 3 3 6 6 6 6"], 1000);
    let sandbox = &study.sandbox;
    sandbox.run(&format!("{GIBBS} -o calls.parquet --adjusted adjusted.parquet --save-model model.parquet"));
    assert_eq!(sandbox.texts("calls.parquet", "contrast")[999..1001], ["b_vs_a", "c_vs_a"]);
    let [raw, adjusted] = ["m.tsv", "adjusted.parquet"].map(|file| sandbox.values(file));
    let difference = |block: &bunhill_tables::Block, row: usize, group: usize| {
        let values: Vec<f64> = block.row(row).collect();
        mean(&values[4 * group..][..4]) - mean(&values[..4])
    };
    for group in [1, 2] {
        let error = |block| {
            mean(&Vec::from_iter(
                (0..1000).map(|row| (difference(block, row, group) - effect(row) * f64::from(group == 1)).powi(2)),
            ))
        };
        assert!(error(&adjusted) < 0.4 * error(&raw), "{} against {}", error(&adjusted), error(&raw));
    }
    let removed: Vec<f64> = (0..1000).map(|row| difference(&raw, row, 1) - difference(&adjusted, row, 1)).collect();
    assert_close(&removed, &sandbox.numbers("calls.parquet", "batch_effect")[..1000], 1e-9);

    let apply = "batch-unconfound -i m.tsv -s s.tsv --model model.parquet --adjusted again.parquet";
    sandbox.run(apply);
    assert_eq!(sandbox.values("again.parquet").values, adjusted.values);
    sandbox.write_sheet("s.tsv", &[("run", "1 1 1 1 3 3 3 3 9 9 9 9")]);
    sandbox.refuses(apply, &["batch '9' is not among the model's", "fit again"]);
}

#[test]
fn combat_matches_sva() {
    let sandbox = Sandbox::with_fixtures("batch");
    for (flags, expected) in [
        ("-i complete.tsv", "sva_plain.tsv"),
        ("-i complete.tsv --formula '~ group + age'", "sva_covariates.tsv"),
        ("-i complete.tsv --formula '~ age + batch' --variable group --reference b", "sva_covariates.tsv"),
        ("-i complete.tsv --formula '~ 0 + group + age' --reference-batch b2", "sva_reference.tsv"),
        ("-i gaps.tsv --formula '~ group + age'", "sva_gaps.tsv"),
    ] {
        sandbox.run(&format!("{COMBAT} {flags} --adjusted adjusted.parquet"));
        assert_close(&sandbox.values("adjusted.parquet").values, &sandbox.values(expected).values, 1e-4);
    }
}

#[test]
fn combat_adjusts_awkward_features_on_what_is_there_and_keeps_them_out_of_the_priors() {
    let sandbox = Sandbox::with_fixtures("batch");
    let awkward = [
        "stuck 5 5 5 5 5 5 7.1 7.4 6.8 7.0 6.1 6.3 5.8 6.6 6.2",
        "absent NA NA NA NA NA NA 7.1 7.4 6.8 7.0 6.1 6.3 5.8 6.6 6.2",
        "aliased 5.1 5.3 5.2 4.9 NA NA NA 7.4 6.8 7.0 NA NA 5.8 6.6 6.2",
        "zero 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0",
        "empty NA NA NA NA NA NA NA NA NA NA NA NA NA NA NA",
    ];
    sandbox.write("more.tsv", sandbox.read("complete.tsv") + &awkward.join("\n").replace(' ', "\t"));
    sandbox.run(&format!("{COMBAT} -i complete.tsv --variable group --adjusted plain.parquet"));
    sandbox.run(&format!("{COMBAT} -i more.tsv --variable group --adjusted more.parquet"));
    let [before, plain, more] = ["more.tsv", "plain.parquet", "more.parquet"].map(|file| sandbox.values(file));
    let row = |block: &bunhill_tables::Block, row: usize| block.row(row).collect::<Vec<_>>();
    (0..60).for_each(|feature| assert_close(&row(&more, feature), &row(&plain, feature), 1e-12));
    let status = sandbox.texts("more.parquet", "batch_status");
    assert_eq!(status[59..62], ["ok", "constant in batch b1", "absent in batch b1"]);
    assert!(status[62].starts_with("not adjusted"));
    for adjusted in [60, 61].map(|feature| row(&more, feature)) {
        assert!((mean(&adjusted[6..10]) - mean(&adjusted[10..])).abs() < 0.3, "{adjusted:?}");
    }
    (62..65).for_each(|feature| assert_close(&row(&more, feature), &row(&before, feature), 0.0));

    sandbox.write("samples.tsv", sandbox.read("samples.tsv").replace("s15\tb3", "s15\tlone"));
    assert!(
        sandbox.run(&format!("{COMBAT} -i complete.tsv --adjusted lone.parquet")).contains("'lone' has one sample")
    );
    assert!(sandbox.values("lone.parquet").values.iter().all(|value| value.is_finite()));
}

#[test]
fn a_saved_combat_model_adjusts_known_batches_as_before_and_estimates_unseen_ones() {
    let sandbox = Sandbox::with_fixtures("batch");
    let design = "--formula '~ group + scale(age)'";
    sandbox.run(&format!("{COMBAT} -i complete.tsv {design} --adjusted all.parquet --save-model model.parquet"));
    let (all, sheet) = (sandbox.values("all.parquet"), sandbox.read("samples.tsv"));
    let apply = "batch-unconfound -i complete.tsv -s new.tsv --scale log2 --model model.parquet --adjusted new.parquet";
    let only = |samples: std::ops::RangeInclusive<usize>| -> String {
        sheet
            .lines()
            .enumerate()
            .filter(|(line, _)| *line == 0 || samples.contains(line))
            .map(|(_, line)| format!("{line}\n"))
            .collect()
    };
    sandbox.write("new.tsv", only(8..=8));
    sandbox.run(apply);
    assert_close(&sandbox.values("new.parquet").values, all.column(7), 1e-10);

    sandbox.write("new.tsv", only(11..=15).replace("b3", "later"));
    assert!(sandbox.run(apply).contains("batch 'later' is not among the model's"));
    assert_close(&sandbox.values("new.parquet").values, &all.values[10 * 60..], 1e-8);
    sandbox.write("new.tsv", "sample\tbatch\ns11\tlater\ns12\tlater\ns13\tlater\n");
    sandbox.refuses(apply, &["groups are unknown", "add 'group', 'age'"]);
    sandbox.run(&format!("{apply} --same-mix"));
    sandbox.write("new.tsv", only(11..=11).replace("b3", "later"));
    sandbox.refuses(apply, &["'later'", "its one sample"]);
    sandbox.write("new.tsv", only(1..=2).replace("\ta\t", "\tother\t"));
    sandbox.refuses(apply, &["sample 's1'", "never saw"]);
}

#[test]
fn a_batch_is_not_removed_twice() {
    let study = Study::new(BALANCED, 500);
    let sandbox = &study.sandbox;
    let combat = "batch-unconfound -s s.tsv --batch run --method combat";
    sandbox.run(&format!("{combat} -i m.tsv --variable group --adjusted once.parquet"));
    sandbox.refuses(&format!("{combat} -i once.parquet --adjusted twice.parquet"), &["already removed 'run'"]);
    let test = "batch-unconfound -i once.parquet -s s.tsv --batch run --variable group --reference a -o calls.parquet";
    sandbox.refuses(&format!("{test} --allow-adjusted"), &["already removed 'run'"]);
    sandbox.refuses("contrast -i once.parquet -s s.tsv --variable group --reference a -o effects.parquet", &["m.tsv"]);

    let once = sandbox.values("once.parquet");
    study.write(|row, sample, _| once.column(sample)[row]);
    sandbox.refuses(&format!("{GIBBS} -o calls.parquet"), &["removed already", "--allow-adjusted"]);
    sandbox.refuses(&format!("{combat} -i m.tsv --adjusted twice.parquet"), &["removed already"]);
    sandbox.run(&format!("{combat} -i m.tsv --adjusted twice.parquet --allow-adjusted"));
}

#[test]
fn wrong_flags_and_designs_are_refused() {
    let study = Study::new(CONFOUNDED, 60);
    let sandbox = &study.sandbox;
    sandbox.write("controls.txt", "g1\ng2\n");
    for (flags, phrase) in [
        ("", "say what to write"),
        ("--method combat --adjusted a.parquet", "the Gibbs sampler can"),
        ("--method combat -o c.parquet", "makes no calls"),
        ("--method combat --adjusted a.parquet --chains 2", "--chains has no effect"),
        ("-o c.parquet --reference-batch 1", "--reference-batch has no effect"),
        ("-o c.parquet --controls controls.txt", "2 controls"),
        ("-o c.parquet --controls s.tsv", "one id on each line"),
        ("-o c.parquet --latent 9", "at most 8 factors"),
        ("-o c.parquet --formula '~ group + (1|sample)'", "--pair-by"),
        ("-o c.parquet --formula '~ 0 + group' --contrast level=groupa", "not a difference"),
    ] {
        sandbox.refuses(&format!("{GIBBS} --scale log2 {flags}"), &[phrase]);
    }
    study.write(|_, _, value| value.exp2());
    sandbox.refuses(&format!("{GIBBS} -o c.parquet"), &["normalize"]);
    sandbox.write_matrix("m.tsv", 10, 10, |row, sample| study.values[row][sample]);
    sandbox.refuses(&format!("{GIBBS} --scale log2 -o c.parquet"), &["10 features"]);
    sandbox.write_sheet("s.tsv", &[("group", CONFOUNDED[0]), ("run", "x x x x x x x x x x")]);
    sandbox.refuses(&format!("{GIBBS} --scale log2 -o c.parquet"), &["only the batch 'x'"]);
}

#[test]
fn a_saved_model_needs_repeated_ids_in_their_old_order() {
    let study = Study::new(BALANCED, 100);
    let (sandbox, text) = (&study.sandbox, study.sandbox.read("m.tsv").replace("g1\t", "g0\t"));
    let apply = "batch-unconfound -i m.tsv -s s.tsv --scale log2 --model model.parquet --adjusted again.parquet";
    sandbox.write("m.tsv", &text);
    sandbox.run("batch-unconfound -i m.tsv -s s.tsv --batch run --method combat --save-model model.parquet");
    sandbox.run(apply);
    let lines: Vec<&str> = text.lines().collect();
    for rows in [lines[2..].to_vec(), lines[1..].iter().rev().copied().collect()] {
        sandbox.write("m.tsv", [&lines[..1], &rows].concat().join("\n"));
        sandbox.refuses(apply, &["'g0' repeat"]);
    }
}
