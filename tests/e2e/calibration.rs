//! Recovery of simulated truth, and calibration where nothing differs.

use bunhill_stats::random::{normal, permutation, stream, uniform};
use bunhill_stats::summary::mean;

use crate::support::{Sandbox, repository};

const TREATED: &str = "--variable group --reference control";

fn share(values: &[f64], test: impl Fn(f64) -> bool) -> f64 {
    values.iter().filter(|&&value| test(value)).count() as f64 / values.len() as f64
}

#[test]
fn replicate_spots_give_both_components_and_honest_p_values() {
    let (sandbox, mut random) = (Sandbox::new(), stream(7, 0));
    let (genes, chips, between, within) = (4000, 5, 0.09_f64, 0.16_f64);
    let mut text = (0..2 * chips).fold("feature".to_owned(), |header, sample| format!("{header}\ts{sample}"));
    for gene in 0..genes {
        let chip_effects: Vec<f64> = (0..chips).map(|_| between.sqrt() * normal(&mut random)).collect();
        for _ in 0..2 + gene % 3 {
            text += &format!("\ng{gene}");
            for effect in &chip_effects {
                let level = if uniform(&mut random) < 0.05 { f64::NAN } else { 8.0 + normal(&mut random) };
                text += &format!("\t{level}\t{}", level + effect + within.sqrt() * normal(&mut random));
            }
        }
    }
    sandbox.write("spots.tsv", text);
    sandbox.write_sheet("s.tsv", &[("group", &["control treated"; 5].join(" ")), ("chip", "1 1 2 2 3 3 4 4 5 5")]);
    sandbox.run(&format!("contrast -i spots.tsv -s s.tsv {TREATED} --pair-by chip --spots -o e.parquet"));
    let shown: serde_json::Value = serde_json::from_str(&sandbox.run("inspect e.parquet --json")).unwrap();
    for (name, truth) in [("between_chip_variance", between), ("within_chip_variance", within)] {
        assert!((shown["history"][0]["fitted"][name].as_f64().unwrap() / truth - 1.0).abs() < 0.05, "{shown}");
    }
    sandbox.run("shrink-variance -i e.parquet -o t.parquet");
    let p_values = sandbox.numbers("t.parquet", "p_value");
    assert!(p_values.len() == genes && (share(&p_values, |p| p < 0.05) - 0.05).abs() < 0.01);
    assert!(sandbox.numbers("t.parquet", "df_residual").iter().all(|&df| df <= 4.0));
    sandbox.run("threshold -i t.parquet --noise pooled -o c.parquet");
    let pooled = sandbox.fitted("c.parquet")["contrasts"][0]["common_se"].as_f64().unwrap();
    assert!((pooled / ((between + within * 0.38) / 5.0).sqrt() - 1.0).abs() < 0.03, "{pooled}");
}

#[test]
fn every_model_holds_its_size_and_finds_the_truth() {
    for (data, normalize, contrast, shrink) in [
        ("--missing 0.1", "median", "", "--prior smooth"),
        ("--missing 0.1", "quantile", "--sample-weights", "--robust"),
        ("--scale counts --batches 3", "tmm --no-filter", "--batch batch", ""),
        ("--scale counts --batches 3", "tmm --no-filter", "--batch batch --counts glm", ""),
        ("--scale counts --correlation 0.5", "tmm --no-filter", "--pair-by donor --counts glm", ""),
        ("--scale counts --correlation 0.5", "tmm --no-filter", "--formula '~ group + (1|donor)' --sample-weights", ""),
        ("--scale intensity --correlation 0.5", "vsn", "--pair-by donor", ""),
        ("--batches 3", "median", "--latent auto --ignore-batch", ""),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("simulate --features 5000 --samples 12 {data} -o ."));
        sandbox.run(&format!("normalize -i matrix.parquet --method {normalize} -o n.parquet"));
        sandbox.run(&format!("contrast -i n.parquet -s samples.tsv {TREATED} {contrast} -o e.parquet"));
        sandbox.run(&format!("shrink-variance -i e.parquet {shrink} -o t.parquet"));
        sandbox.run("threshold -i t.parquet -o c.parquet");
        let (truth, calls) = (sandbox.numbers("truth.parquet", "effect"), sandbox.table("c.parquet"));
        let of = |values: Vec<f64>, null: bool| {
            values
                .into_iter()
                .zip(&truth)
                .filter(|(_, effect)| (**effect == 0.0) == null)
                .map(|pair| pair.0)
                .collect::<Vec<_>>()
        };
        let size = share(&of(calls.numbers("p_value").unwrap(), true), |p| p < 0.05);
        let called: Vec<f64> = calls.flags("called").unwrap().into_iter().map(f64::from).collect();
        let [false_calls, true_calls] = [true, false].map(|null| of(called.clone(), null).iter().sum::<f64>());
        assert!(
            (0.03..0.065).contains(&size) && true_calls > 100.0 && false_calls < 0.1 * true_calls,
            "{data} {contrast}: {size} {true_calls} {false_calls}"
        );
    }
}

#[test]
fn random_splits_of_one_real_group_mostly_give_no_call() {
    let sandbox = Sandbox::new();
    let sheet = std::fs::read_to_string(repository("crates/bunhill/data/golub.samples.tsv")).unwrap();
    std::fs::copy(repository("crates/bunhill/data/golub.tsv.gz"), sandbox.path("golub.tsv.gz")).unwrap();
    let patients: Vec<&str> =
        sheet.lines().filter(|line| line.ends_with("\tB")).filter_map(|line| line.split('\t').next()).collect();
    sandbox.run("normalize -i golub.tsv.gz --scale intensity -o n.parquet");
    let mut quiet_splits = 0;
    for split in 0..12 {
        let chosen = permutation(patients.len(), &mut stream(8, split));
        let rows = (0..10).map(|place| format!("{}\t{}\n", patients[chosen[place]], ["control", "treated"][place % 2]));
        sandbox.write("s.tsv", format!("sample\tgroup\n{}", rows.collect::<String>()));
        sandbox.run(&format!("contrast -i n.parquet -s s.tsv {TREATED} -o e.parquet"));
        sandbox.run("shrink-variance -i e.parquet -o t.parquet");
        sandbox.run("threshold -i t.parquet -o c.parquet");
        let (called, q_values) =
            (sandbox.table("c.parquet").flags("called").unwrap(), sandbox.numbers("c.parquet", "q_value"));
        assert!(called.iter().zip(q_values).all(|(&called, q)| !called || q <= 0.05));
        quiet_splits += usize::from(!called.contains(&true));
    }
    // At a false discovery rate of 5%, three or more splits of twelve would give calls one time in fifty.
    assert!(quiet_splits >= 10, "{quiet_splits}");
}

#[test]
fn an_adjusted_matrix_is_tested_exactly_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 600 --batches 2 -o .");
    let adjust = format!("batch-unconfound -i matrix.parquet -s samples.tsv --batch batch {TREATED}");
    sandbox.run(&format!("{adjust} --adjusted shifted.parquet"));
    sandbox.run(&format!("{adjust} --method combat --adjusted rescaled.parquet"));
    sandbox.run(&format!("contrast -i matrix.parquet -s samples.tsv {TREATED} --batch batch -o raw.parquet"));
    sandbox.run(&format!("contrast -i shifted.parquet -s samples.tsv {TREATED} -o e.parquet"));
    for column in ["estimate", "sigma", "df_residual"] {
        crate::support::assert_close(
            &sandbox.numbers("e.parquet", column),
            &sandbox.numbers("raw.parquet", column),
            1e-9,
        );
    }
    sandbox.refuses(
        &format!("contrast -i rescaled.parquet -s samples.tsv {TREATED} -o x.parquet"),
        &["--input matrix.parquet --batch batch"],
    );
}

#[test]
fn a_matrix_that_another_program_adjusted_is_tested_exactly_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 600 --batches 2 -o .");
    let test = |matrix: &str| format!("contrast -i {matrix} -s samples.tsv {TREATED} -o {matrix}.parquet");
    let adjust = "batch-unconfound -i matrix.parquet -s samples.tsv --batch batch --variable group";
    sandbox.run(&format!("{adjust} --method combat --adjusted rescaled.parquet"));
    sandbox.run("export -i rescaled.parquet -o rescaled.tsv");
    sandbox.refuses(&format!("{} --batch batch", test("rescaled.tsv")), &["removed already", "from before"]);
    sandbox.run(&format!("{} --allow-adjusted", test("rescaled.tsv")));

    let (raw, batches) = (sandbox.values("matrix.parquet"), sandbox.texts("samples.tsv", "batch"));
    sandbox.write_matrix("centred.tsv", raw.rows, raw.columns, |row, sample| {
        let own = raw.row(row).zip(&batches).filter(|(_, batch)| **batch == batches[sample]);
        raw.column(sample)[row] - mean(&own.map(|(value, _)| value).collect::<Vec<_>>())
    });
    let groups = sandbox.texts("samples.tsv", "group");
    sandbox.run(&format!("{} --batch batch", test("matrix.parquet")));
    sandbox.write_sheet("samples.tsv", &[("group", &groups.join(" ")), ("batch", &batches.join(" "))]);
    sandbox.refuses(&test("centred.tsv"), &["test it with --batch batch"]);
    sandbox.run(&format!("{} --batch batch", test("centred.tsv")));
    let [found, expected] =
        ["centred.tsv.parquet", "matrix.parquet.parquet"].map(|file| sandbox.numbers(file, "sigma"));
    crate::support::assert_close(&found, &expected, 1e-9);
}

#[test]
fn hidden_factors_leave_the_correlation_of_donors_alone() {
    let (sandbox, mut random) = (Sandbox::new(), stream(9, 0));
    let groups: Vec<&str> = (0..24).map(|sample| if sample < 12 { "control" } else { "treated" }).collect();
    let donors: Vec<String> = (0..24).map(|sample| format!("d{}", sample / 4)).collect();
    sandbox.write_sheet("s.tsv", &[("group", &groups.join(" ")), ("donor", &donors.join(" "))]);
    let factor: Vec<f64> = (0..24).map(|sample| normal(&mut random) + f64::from(sample >= 12)).collect();
    let effects: Vec<[f64; 7]> = (0..3000).map(|_| std::array::from_fn(|_| normal(&mut random))).collect();
    let mut write = |strength: f64| {
        sandbox.write_matrix("m.tsv", 3000, 24, |row, sample| {
            effects[row][sample / 4] + strength * effects[row][6] * factor[sample] + normal(&mut random)
        })
    };
    let p_values = |flags: &str| {
        sandbox.run(&format!("contrast -i m.tsv -s s.tsv {TREATED} --formula '~ (1|donor)' {flags} -o e.parquet"));
        sandbox.run("shrink-variance -i e.parquet -o t.parquet");
        sandbox.numbers("t.parquet", "p_value")
    };
    write(0.0);
    assert_eq!(p_values("--latent auto"), p_values(""));
    write(1.5);
    let size = share(&p_values("--latent auto"), |p| p < 0.05);
    let correlation = sandbox.fitted("e.parquet")["models"][0]["weighting"]["correlation"].as_f64().unwrap();
    assert!((0.4..0.55).contains(&correlation) && (0.03..0.07).contains(&size), "{correlation} {size}");
}
