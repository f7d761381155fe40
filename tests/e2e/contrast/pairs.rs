//! More pairs than a design may have columns.

use bunhill_stats::random::{normal, stream};
use bunhill_stats::summary::mean;

use super::counts::{draw, level};
use super::{B_AGAINST_A, labels, test};
use crate::support::{Sandbox, assert_close};

#[test]
fn two_thousand_pairs_of_counts_recover_their_effects() {
    let (sandbox, mut random, samples) = (Sandbox::new(), stream(1, 0), 4200);
    let mut donor = 0.0;
    sandbox.write_matrix("m.tsv", 80, samples, |row, sample| {
        donor = if sample % 2 == 0 { normal(&mut random) } else { donor };
        let effect = if row % 10 == 0 && sample % 2 == 1 { 0.3 } else { 0.0 };
        draw(8.0 * level(row) * (donor + effect).exp2(), &mut random)
    });
    let groups = vec!["a b"; samples / 2].join(" ");
    sandbox.write_sheet("s.tsv", &[("group", &groups), ("donor", &labels(samples, |sample| sample / 2))]);
    sandbox.run("normalize -i m.tsv --scale counts --method tmm -o n.parquet");
    for model in ["voom", "glm"] {
        let log = test(&sandbox, "n.parquet", &format!("{B_AGAINST_A} --pair-by donor --counts {model}"));
        assert!(log.contains("2099 residual degrees of freedom"), "{log}");
        let estimates = sandbox.numbers("t.parquet", "estimate");
        let [responding, other] =
            [0, 5].map(|first| mean(&Vec::from_iter(estimates[first..].iter().step_by(10).copied())));
        assert!((responding - other - 0.3).abs() < 0.02, "{model}: {responding} {other}");
    }
}

#[test]
fn blocks_without_columns_equal_the_block_as_a_factor() {
    let (sandbox, mut random, samples) = (Sandbox::new(), stream(2, 0), 604);
    let factor: Vec<f64> = (0..samples).map(|_| normal(&mut random)).collect();
    sandbox.write_matrix("m.tsv", 150, samples, |row, sample| match (row + 7 * sample) % 331 {
        0 => f64::NAN,
        _ => 8.0 + (sample / 3 % 5) as f64 + ((row % 5) as f64 - 2.0) * factor[sample] + normal(&mut random),
    });
    let groups = vec!["a b c"; samples / 3].join(" ") + " a";
    sandbox.write_sheet("s.tsv", &[("group", &groups), ("donor", &labels(samples, |sample| sample / 3))]);
    let results = |flags: &str| {
        test(&sandbox, "m.tsv", &format!("--scale log2 {B_AGAINST_A} --test group {flags}"));
        ["estimate", "sigma", "df_residual", "p_value"].map(|column| sandbox.numbers("t.parquet", column))
    };
    let absorbed = results("--pair-by donor");
    assert_close(&absorbed.concat(), &results("--formula '~ group + donor'").concat(), 1e-8);
    let sigma = mean(&results("--pair-by donor --latent auto")[1]);
    assert!(mean(&absorbed[1]) > 1.5 && (sigma - 1.0).abs() < 0.1, "{sigma}");
}
