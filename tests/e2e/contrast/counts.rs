//! The negative binomial model, and the choice between it and voom.

use bunhill_stats::distributions::normal::quantile;
use bunhill_stats::random::{Stream, normal, stream};
use bunhill_stats::summary::{correlation, mean, observed, variance};
use rand_distr::{Distribution, Gamma, Poisson};

use super::{B_AGAINST_A, assert_shards_agree, discoveries, labels, record, runs, size, test};
use crate::support::{Sandbox, assert_close, fixture};

/// A count whose biological coefficient of variation is a quarter.
pub(super) fn draw(mean: f64, random: &mut Stream) -> f64 {
    let own: f64 = Gamma::new(16.0, mean / 16.0).unwrap().sample(random);
    Poisson::new(own.max(1e-9)).unwrap().sample(random)
}

/// Means from 1 to about 500.
pub(super) fn level(row: usize) -> f64 {
    ((row % 91) as f64 / 10.0).exp2()
}

#[test]
fn agrees_with_edger() {
    let (sandbox, edger) = (Sandbox::with_fixtures("expression"), fixture("expression/edger.tsv.gz"));
    std::fs::copy(sandbox.path("samples.tsv"), sandbox.path("s.tsv")).unwrap();
    sandbox.run("normalize -i counts.tsv.gz --method tmm --no-filter -o n.parquet");
    let theirs = |column: &str| edger.numbers(column).unwrap();
    let rows: Vec<usize> =
        theirs("least_mean").iter().enumerate().filter(|row| *row.1 >= 10.0).map(|row| row.0).collect();
    let scores = |p_values: Vec<f64>| rows.iter().map(|&row| quantile(0.5 * p_values[row])).collect::<Vec<_>>();

    test(&sandbox, "n.parquet", &format!("--formula '~ group + sex' {B_AGAINST_A} --counts glm"));
    let (ours, expected) = (sandbox.numbers("t.parquet", "estimate"), theirs("estimate"));
    // The two fit their trends of dispersion differently, which shows in the odd gene with a wild count.
    let close = rows.iter().filter(|&&row| (ours[row] - expected[row]).abs() < 0.02).count();
    assert!(rows.len() > 200 && close * 100 >= 99 * rows.len(), "{close} of {}", rows.len());
    assert!(correlation(&scores(sandbox.numbers("t.parquet", "p_value")), &scores(theirs("p_value"))) > 0.99);
    test(&sandbox, "n.parquet", "--formula '~ group + sex' --test group --counts glm");
    assert!(correlation(&scores(sandbox.numbers("t.parquet", "p_value")), &scores(theirs("group_p_value"))) > 0.99);
}

#[test]
fn a_shallow_group_gives_no_calls_under_any_structure() {
    let (sandbox, mut random) = (Sandbox::new(), stream(3, 0));
    // The third group is deep, so features pass the filter that have no reads in the other two.
    let mean = |row: usize, sample: usize| match sample / 6 {
        2 => 20.0 + level(row),
        _ if row.is_multiple_of(50) => 0.0,
        group => level(row) * [0.5, 0.05][group],
    };
    sandbox.write_matrix("m.tsv", 2500, 18, |row, sample| draw(mean(row, sample).max(1e-9), &mut random));
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b", "c"], 6)), ("unit", &labels(18, |sample| sample % 6))]);
    sandbox.run("normalize -i m.tsv --method tmm -o n.parquet");
    test(&sandbox, "n.parquet", &format!("{B_AGAINST_A} --counts voom --centre none"));
    let by_voom = discoveries(&sandbox);
    assert!(by_voom.len() > 50 && by_voom.iter().all(|row| row % 50 != 0), "{by_voom:?}");
    for structure in ["", "--pair-by unit", "--formula '~ group + (1|unit)'", "--sample-weights", "--latent 2"] {
        let log = test(&sandbox, "n.parquet", &format!("{B_AGAINST_A} {structure}"));
        assert!(record(&sandbox).glm && log.contains("not voom"), "{log}");
        // At such depths TMM itself is a little off, which moves all the scores; so their spread is judged.
        let (calls, spread) = (discoveries(&sandbox).len(), variance(&observed(&sandbox.numbers("t.parquet", "t"))));
        assert!(calls <= 1 && (0.8..1.1).contains(&spread), "{structure}: {calls} {spread}");
        let row = sandbox.texts("t.parquet", "feature").iter().position(|id| id == "g450").unwrap();
        assert_eq!(sandbox.texts("t.parquet", "status")[row], "constant");
    }
}

#[test]
fn correlated_donors_keep_the_size_and_effects_are_recovered() {
    let (sandbox, mut random) = (Sandbox::new(), stream(4, 0));
    let donors: Vec<[f64; 8]> = (0..3000).map(|_| std::array::from_fn(|_| 0.5 * normal(&mut random))).collect();
    let nested = "--formula '~ group + (1|donor)' --counts glm";
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 12)), ("donor", &labels(24, |sample| sample / 3))]);
    for effect in [0.0, 2.0] {
        sandbox.write_matrix("m.tsv", 3000, 24, |row, sample| {
            let own = if row % 20 == 0 && sample >= 12 { effect } else { 0.0 };
            draw(level(row) * (donors[row][sample / 3] + own).exp2(), &mut random)
        });
        sandbox.run("normalize -i m.tsv --method tmm --no-filter -o n.parquet");
        test(&sandbox, "n.parquet", &format!("{B_AGAINST_A} {nested}"));
        assert!(effect > 0.0 || (0.035..0.07).contains(&size(&sandbox)), "{}", size(&sandbox));
    }
    let found = mean(&sandbox.numbers("t.parquet", "estimate").into_iter().step_by(20).collect::<Vec<_>>());
    assert!((found - 2.0).abs() < 0.15, "{found}");
    assert_shards_agree(&sandbox, "n.parquet", &format!("{B_AGAINST_A} {nested}"));
}

#[test]
fn a_gene_without_reads_in_one_group_has_a_finite_effect_and_is_found() {
    let (sandbox, mut random) = (Sandbox::new(), stream(5, 0));
    let count = |row, sample| if row == 60 && sample < 3 { 0.0 } else { draw(level(row), &mut random) };
    sandbox.write_matrix("m.tsv", 1000, 6, count);
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 3))]);
    sandbox.run("normalize -i m.tsv --method tmm --no-filter -o n.parquet");
    test(&sandbox, "n.parquet", B_AGAINST_A);
    let (estimate, t) = (sandbox.numbers("t.parquet", "estimate")[60], sandbox.numbers("t.parquet", "t")[60]);
    assert!(record(&sandbox).glm && (8.0..10.0).contains(&estimate) && discoveries(&sandbox) == [60], "{estimate}");
    test(&sandbox, "n.parquet", "--test group");
    assert_close(&[sandbox.numbers("t.parquet", "f")[60]], &[t * t], 1e-3);
}

#[test]
fn deep_and_even_counts_keep_voom_and_other_values_take_neither() {
    let (sandbox, mut random) = (Sandbox::with_fixtures("expression"), stream(6, 0));
    sandbox.write_matrix("m.tsv", 1000, 8, |row, _| draw(8.0 * level(row), &mut random));
    sandbox.write_sheet("s.tsv", &[("group", &runs(&["a", "b"], 4))]);
    sandbox.run("normalize -i m.tsv --method tmm -o n.parquet");
    test(&sandbox, "n.parquet", &format!("{B_AGAINST_A} --save-model model.parquet"));
    assert!(record(&sandbox).voom && sandbox.texts("e.parquet", "count_model")[0] == "voom");
    let glm = format!("{B_AGAINST_A} --counts glm -o x.parquet");
    sandbox.refuses(&format!("contrast -i n.parquet -s s.tsv --model model.parquet {glm}"), &["saved model"]);
    sandbox.refuses(&format!("contrast -i logs.tsv.gz -s samples.tsv {glm}"), &["--counts is for counts"]);
}

#[test]
fn excluded_samples_shape_neither_the_filter_nor_the_factors() {
    let (sandbox, mut random) = (Sandbox::new(), stream(7, 0));
    sandbox.write_matrix("m.tsv", 1500, 12, |row, sample| {
        draw(if sample < 8 { level(row) } else { 9.0 * level(7 * row) }, &mut random)
    });
    sandbox.write_sheet("s.tsv", &[("group", &["a b"; 6].join(" ")), ("tissue", &runs(&["gut", "gut", "skin"], 4))]);
    sandbox.write_sheet("gut.tsv", &[("group", &["a b"; 4].join(" "))]);
    let header = "id,variable,reference,target,blocking,exclude_samples_col,exclude_samples_values";
    sandbox.write("c.csv", format!("{header}\ngut,group,a,b,,tissue,skin\n"));
    sandbox.write("excluded.yaml", "input: m.tsv\nsamples: s.tsv\ncontrast: {contrasts: c.csv}\n");
    sandbox.write("alone.yaml", "input: m.tsv\nsamples: gut.tsv\ncontrast: {variable: group, reference: a}\n");
    for name in ["excluded", "alone"] {
        sandbox.run(&format!("run {name}.yaml -o {name}"));
    }
    for column in ["estimate", "p_value"] {
        let [found, expected] =
            ["excluded", "alone"].map(|name| sandbox.numbers(&format!("{name}/results.parquet"), column));
        assert_close(&found, &expected, 1e-6);
    }
}
