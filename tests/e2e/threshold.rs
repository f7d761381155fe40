//! `threshold` on other tools' tables, and on tables too long to hold.

use bunhill_stats::distributions::{StudentT, normal::upper_tail};
use bunhill_stats::random::{normal, stream, uniform};
use bunhill_tables::{Frame, Kind, Metadata, commit, write_table};

use crate::support::{Sandbox, assert_close};

/// Writes a CSV of 2,000 genes, a tenth of which respond. `cells` gets each one's estimate and standard error.
fn write(sandbox: &Sandbox, name: &str, header: &str, cells: impl Fn(f64, f64) -> Vec<f64>) {
    let mut random = stream(51, 0);
    let line = |row: usize| {
        let se = 0.1 + 0.4 * uniform(&mut random);
        let estimate = if row < 200 { 2.0 * normal(&mut random) } else { 0.0 } + se * normal(&mut random);
        cells(estimate, se).iter().fold(format!("g{row}"), |line, cell| format!("{line},{cell}")) + "\n"
    };
    sandbox.write(name, format!("gene,{header}\n{}", (0..2000).map(line).collect::<String>()));
}

fn wald(estimate: f64, se: f64) -> f64 {
    2.0 * upper_tail((estimate / se).abs())
}

#[test]
fn estimates_that_are_shrunken_already_are_refused() {
    let sandbox = Sandbox::new();
    let with_statistic = "log2FoldChange,lfcSE,stat,pvalue";
    write(&sandbox, "plain.csv", with_statistic, |x, se| vec![x, se, x / se, wald(x, se)]);
    let round = |value: f64| (100.0 * value).round() / 100.0;
    write(&sandbox, "rounded.csv", with_statistic, |x, se| vec![round(x), round(se), round(x / se), wald(x, se)]);
    for file in ["plain.csv", "rounded.csv"] {
        sandbox.run(&format!("threshold -i {file} -o c.parquet"));
    }

    // A heavy-tailed prior shrinks small scores most; a normal one shrinks an estimate and its error almost alike.
    write(&sandbox, "sparse.csv", "log2FoldChange,lfcSE,pvalue", |x, se| {
        let kept = x * x / (x * x + 4.0 * se * se);
        vec![kept * x, kept.sqrt() * se, wald(x, se)]
    });
    write(&sandbox, "normal.csv", with_statistic, |x, se| vec![0.8 * x, 0.79 * se, x / se, wald(x, se)]);
    for file in ["sparse.csv", "normal.csv"] {
        sandbox.refuses(&format!("threshold -i {file} -o x.parquet"), &[file, "shrunken already", "results()"]);
    }
}

#[test]
fn degrees_of_freedom_come_from_the_p_values() {
    let (sandbox, student) = (Sandbox::new(), StudentT::new(4.0));
    write(&sandbox, "stated.csv", "estimate,se,p_value,df", |x, se| vec![x, se, student.two_sided(x / se), 4.0]);
    write(&sandbox, "implied.csv", "estimate,se,p_value", |x, se| vec![x, se, student.two_sided(x / se)]);
    let [stated, implied] = ["stated", "implied"].map(|name| {
        sandbox.run(&format!("threshold -i {name}.csv -o c.parquet"));
        sandbox.numbers("c.parquet", "posterior_median")
    });
    assert_close(&implied, &stated, 1e-6);
}

#[test]
fn a_pooled_error_must_be_chosen() {
    let sandbox = Sandbox::new();
    write(&sandbox, "bare.csv", "estimate", |x, _| vec![x]);
    sandbox.refuses("threshold -i bare.csv -o x.parquet", &["no standard errors", "--se-column", "--noise pooled"]);
    sandbox.run("threshold -i bare.csv --noise pooled -o c.parquet");
    assert!(sandbox.fitted("c.parquet")["contrasts"][0]["common_se"].as_f64().unwrap() > 0.25);
}

#[test]
fn a_table_too_long_to_hold_gets_the_answers_of_a_short_one() {
    const SHORT: usize = 20_000;
    let (sandbox, mut random) = (Sandbox::new(), stream(52, 0));
    let mut row = |index: usize| {
        let sigma = (0.5 * normal(&mut random) - 0.1 * (index % 10) as f64).exp();
        [sigma * (normal(&mut random) + if index.is_multiple_of(11) { 5.0 } else { 0.0 }), sigma, (index % 10) as f64]
    };
    let values: Vec<[f64; 3]> = (0..SHORT).map(&mut row).collect();
    let [short, long] = [SHORT, 54 * SHORT].map(|rows| {
        let column = |part: usize| values.iter().cycle().take(rows).map(move |row| row[part]);
        let mut effects = Frame::default();
        effects
            .put_text("feature", (0..rows).map(|row| row.to_string()))
            .put_text("contrast", std::iter::repeat_n("b_vs_a", rows))
            .put_numbers("estimate", column(0))
            .put_numbers("stdev_unscaled", std::iter::repeat_n(1.0, rows))
            .put_numbers("sigma", column(1))
            .put_numbers("df_residual", std::iter::repeat_n(6.0, rows))
            .put_numbers("abundance", column(2));
        commit([write_table(&sandbox.path("e.parquet"), &effects, &Metadata::new(Kind::Effects)).unwrap()]).unwrap();
        sandbox.run("shrink-variance -i e.parquet -o t.parquet");
        sandbox.run("threshold -i t.parquet -o c.parquet");
        sandbox.table("c.parquet").slice(rows - SHORT..rows)
    });
    for column in ["t", "q_value", "posterior_mean"] {
        assert_close(&long.numbers(column).unwrap(), &short.numbers(column).unwrap(), 0.01);
    }
}
