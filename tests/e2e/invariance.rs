//! What must not change the answer: order, coding, units, empty rows, threads, vector width and shards.

use bunhill_stats::random::{permutation, stream};

use crate::support::{Sandbox, assert_close};

const DESIGN: &str = "--formula '~ group + age' --variable group --reference a --target b";
const COLUMNS: [&str; 6] = ["estimate", "t", "q_value", "log_odds", "posterior_median", "posterior_sd"];

/// The calls' columns, from a matrix through every stage.
fn analyse(sandbox: &Sandbox, matrix: &str, sheet: &str, method: &str, design: &str) -> Vec<Vec<f64>> {
    sandbox.run(&format!("normalize -i {matrix} -s {sheet} --method {method} -o n.parquet"));
    sandbox.run(&format!("contrast -i n.parquet -s {sheet} {design} -o e.parquet"));
    sandbox.run("shrink-variance -i e.parquet -o t.parquet");
    sandbox.run("threshold -i t.parquet -o c.parquet");
    COLUMNS.iter().map(|column| sandbox.numbers("c.parquet", column)).collect()
}

#[test]
fn order_and_empty_rows_change_no_other_row() {
    let sandbox = Sandbox::with_fixtures("expression");
    let (rows, samples) = (permutation(400, &mut stream(1, 0)), permutation(12, &mut stream(1, 1)));
    let sheet = sandbox.read("samples.tsv");
    let lines: Vec<&str> = sheet.lines().collect();
    let renamed =
        (0..12).rev().map(|place| format!("s{place}\t{}\n", lines[1 + samples[place]].split_once('\t').unwrap().1));
    sandbox.write("shuffled-sheet.tsv", format!("{}\n{}", lines[0], renamed.collect::<String>()));
    for (matrix, method) in [
        ("gappy.tsv.gz", "quantile"),
        ("logs.tsv.gz", "median"),
        ("counts.tsv.gz", "tmm --no-filter"),
        ("counts.tsv.gz", "vsn --scale intensity"),
    ] {
        let values = sandbox.values(matrix);
        let value = |row: usize, sample: usize| {
            rows.get(row).map_or([0.0, f64::NAN][row % 2], |&row| values.column(samples[sample])[row])
        };
        sandbox.write_matrix("shuffled.tsv", 406, 12, value);
        let expected = analyse(&sandbox, matrix, "samples.tsv", method, DESIGN);
        for (found, expected) in
            analyse(&sandbox, "shuffled.tsv", "shuffled-sheet.tsv", method, DESIGN).iter().zip(expected)
        {
            assert_close(found, &rows.iter().map(|&row| expected[row]).chain([f64::NAN; 6]).collect::<Vec<_>>(), 1e-5);
        }
        assert!(sandbox.texts("c.parquet", "status")[400..].iter().all(|status| status != "ok"));
    }
}

#[test]
fn coding_term_order_and_units_change_only_what_they_should() {
    let sandbox = Sandbox::with_fixtures("expression");
    let of = |matrix: &str, design: &str| analyse(&sandbox, matrix, "samples.tsv", "median", design);
    let expected = of("gappy.tsv.gz", DESIGN);
    let values = sandbox.values("gappy.tsv.gz");
    // The sheet counts its samples from s1.
    sandbox.write_matrix("scaled.tsv", 400, 13, |row, sample| 0.5 * values.column(sample.max(1) - 1)[row] - 3.0);
    for (matrix, design, factors) in [
        ("gappy.tsv.gz", "--formula '~ 0 + scale(age) + group' --contrast 'x=b - a'", [1.0; 6]),
        (
            "gappy.tsv.gz",
            "--formula '~ age' --variable group --reference b --target a",
            [-1.0, -1.0, 1.0, 1.0, -1.0, 1.0],
        ),
        ("scaled.tsv", DESIGN, [0.5, 1.0, 1.0, f64::NAN, 0.5, 0.5]),
    ] {
        for ((found, expected), factor) in
            of(matrix, design).iter().zip(&expected).zip(factors).filter(|(_, factor)| !factor.is_nan())
        {
            assert_close(found, &expected.iter().map(|value| value * factor).collect::<Vec<_>>(), 1e-5);
        }
    }
}

#[test]
fn threads_and_vector_width_change_no_bit() {
    let sandbox = Sandbox::new();
    for (data, method, model) in [
        ("--scale intensity --missing 0.05", "vsn", "sample-weights: true"),
        ("--scale counts --correlation 0.3", "tmm", "formula: '~ group + (1|donor)'"),
        ("--scale counts", "tmm", "counts: glm"),
        ("--missing 0.05", "quantile", "test: group"),
    ] {
        sandbox.run(&format!("simulate --features 9000 --samples 8 {data} -o ."));
        let contrast = format!("contrast: {{variable: group, reference: control, {model}}}");
        sandbox.write(
            "c.yaml",
            format!("input: matrix.parquet\nsamples: samples.tsv\nnormalize: {{method: {method}}}\n{contrast}\n"),
        );
        let results = [(1, "scalar"), (2, "avx2"), (8, "")].map(|(threads, width)| {
            assert!(
                sandbox
                    .command(&format!("run c.yaml --threads {threads}"))
                    .env("BUNHILL_SIMD", width)
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            COLUMNS.map(|column| sandbox.numbers("results/results.parquet", column)).concat()
        });
        results[1..].iter().for_each(|other| assert_close(other, &results[0], 0.0));
    }
}

#[test]
fn shards_gather_to_the_single_run() {
    let sandbox = Sandbox::with_fixtures("expression");
    sandbox.run("normalize -i counts.tsv.gz --method tmm -o tmm.parquet");
    let plain = format!("contrast -i gappy.tsv.gz -s samples.tsv {DESIGN} --contrast 'other=c - b' --test group");
    let shared = "contrast -i tmm.parquet -s samples.tsv --formula '~ (1|donor)' --variable group --reference a --sample-weights --latent 1";
    sandbox.run(&format!("{shared} --save-model m.parquet"));
    for (name, command, model) in [("plain", plain.as_str(), ""), ("shared", shared, "--model m.parquet")] {
        sandbox.run(&format!("{command} -o whole.parquet"));
        (1..=3).for_each(|shard| {
            drop(sandbox.run(&format!("{command} {model} --shard {shard}/3 -o {name}{shard}.parquet")))
        });
        sandbox.run("shrink-variance -i whole.parquet -o one.parquet");
        sandbox.run(&format!("shrink-variance -i {name}3.parquet {name}1.parquet {name}2.parquet -o gathered.parquet"));
        assert_eq!(sandbox.texts("one.parquet", "feature"), sandbox.texts("gathered.parquet", "feature"));
        for column in ["estimate", "t", "q_value"] {
            assert_close(&sandbox.numbers("gathered.parquet", column), &sandbox.numbers("one.parquet", column), 1e-10);
        }
    }
    for (inputs, reason) in [
        ("plain1.parquet plain3.parquet", "shard 2/3 is missing"),
        ("plain1.parquet plain2.parquet plain2.parquet", "both shard 2/3"),
        ("plain1.parquet plain2.parquet shared3.parquet", "not shards of one run"),
        ("whole.parquet whole.parquet", "not shards of one run"),
    ] {
        sandbox.refuses(&format!("shrink-variance -i {inputs} -o x.parquet"), &[reason]);
    }
    sandbox.refuses(&format!("{shared} --shard 1/3 -o x.parquet"), &["--save-model"]);
    sandbox.refuses(&format!("{plain} --shard 1/3 --model m.parquet -o x.parquet"), &["another matrix or design"]);
}
