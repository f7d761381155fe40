//! `contrast`, `shrink-variance` and `threshold` against the answers of limma and of numerical integration.

use crate::support::{Sandbox, assert_close, fixture};

const B_AGAINST_A: &str = "--variable group --reference a --target b";

/// A sandbox in which t.parquet holds the tests of `input` under these flags.
fn tested(input: &str, contrast: &str, shrink: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixtures("expression");
    sandbox.run("normalize -i counts.tsv.gz --method tmm --no-filter -o tmm.parquet");
    sandbox.run(&format!("contrast -i {input} -s samples.tsv {contrast} -o e.parquet"));
    sandbox.run(&format!("shrink-variance -i e.parquet {shrink} -o t.parquet"));
    sandbox
}

fn with_age(input: &str, contrast: &str, shrink: &str) -> Sandbox {
    tested(input, &format!("--formula '~ group + age' {B_AGAINST_A} {contrast}"), shrink)
}

#[track_caller]
fn agrees(sandbox: &Sandbox, columns: &[(&str, &str)], tolerance: f64) {
    for (ours, theirs) in columns {
        assert_close(
            &sandbox.numbers("t.parquet", ours),
            &fixture("expression/limma.tsv.gz").numbers(theirs).unwrap(),
            tolerance,
        );
    }
}

#[test]
fn estimates_with_covariates_and_missing_values() {
    let columns = [("estimate", "gappy_estimate"), ("stdev_unscaled", "gappy_unscaled"), ("sigma", "gappy_sigma")];
    agrees(&with_age("gappy.tsv.gz", "", ""), &columns, 1e-10);
    agrees(&tested("logs.tsv.gz", "--formula '~ group + age' --variable age", ""), &[("estimate", "slope")], 1e-10);
}

#[test]
fn moderated_t_under_each_prior() {
    let columns = [("t", "constant_t"), ("q_value", "q_value"), ("ci_low", "ci_low"), ("log_odds", "log_odds")];
    agrees(&with_age("logs.tsv.gz", "", "--prior constant"), &columns, 1e-8);
    agrees(&with_age("logs.tsv.gz", "", ""), &[("t", "trend_t")], 1e-8);
    agrees(&with_age("logs.tsv.gz", "", "--robust"), &[("t", "robust_t")], 1e-6);
}

#[test]
fn a_least_effect_and_an_f_test() {
    agrees(
        &with_age("logs.tsv.gz", "", "--prior constant --min-effect 0.5"),
        &[("t", "treat_t"), ("p_value", "treat_p")],
        1e-8,
    );
    let sandbox = tested("logs.tsv.gz", "--formula '~ 0 + age + group' --test group", "--prior constant");
    agrees(&sandbox, &[("f", "f"), ("p_value", "f_p")], 1e-8);
    sandbox.run("threshold -i t.parquet -o c.parquet");
    let expected: Vec<bool> = sandbox.numbers("t.parquet", "q_value").iter().map(|&q| q <= 0.05).collect();
    assert!(expected.contains(&true) && sandbox.table("c.parquet").flags("called").unwrap() == expected);
}

#[test]
fn pairs_blocks_and_interactions() {
    let of = |design: &str| tested("logs.tsv.gz", design, "--prior constant");
    agrees(&of(&format!("{B_AGAINST_A} --pair-by donor")), &[("t", "paired_t")], 1e-8);
    agrees(&of(&format!("{B_AGAINST_A} --formula '~ group + age + (1|donor)'")), &[("t", "block_t")], 0.01);
    agrees(&of("--formula '~ group * sex' --contrast 'x=groupb:sexM'"), &[("t", "interaction_t")], 1e-8);
}

#[test]
fn sample_weights_and_voom() {
    agrees(&with_age("logs.tsv.gz", "--sample-weights", "--prior constant"), &[("t", "weighted_t")], 0.01);
    agrees(&with_age("tmm.parquet", "--counts voom", ""), &[("t", "voom_t")], 1e-3);
}

#[test]
fn differences_of_pairs_equal_the_pair_as_a_factor() {
    let sandbox = Sandbox::with_fixtures("expression");
    sandbox.write(
        "pairs.tsv",
        sandbox.read("samples.tsv").lines().filter(|line| !line.contains("\tc\t")).collect::<Vec<_>>().join("\n"),
    );
    for (name, design) in [("one", "--formula '~ age' --pair-by donor"), ("other", "--formula '~ donor + age'")] {
        sandbox.run(&format!("contrast -i gappy.tsv.gz -s pairs.tsv {B_AGAINST_A} {design} -o e.parquet"));
        sandbox.run(&format!("shrink-variance -i e.parquet -o {name}.parquet"));
    }
    for column in ["estimate", "abundance", "df_residual", "t"] {
        assert_close(&sandbox.numbers("one.parquet", column), &sandbox.numbers("other.parquet", column), 1e-5);
    }
}

#[test]
fn posterior_medians_of_another_tools_table() {
    let sandbox = Sandbox::with_fixtures("expression");
    sandbox.run("threshold -i medians.tsv.gz --weight 0.2 --slab-rate 0.5 -o c.parquet");
    assert_close(&sandbox.numbers("c.parquet", "posterior_median"), &sandbox.numbers("c.parquet", "median"), 1e-7);
}

#[test]
fn nf_core_contrasts_files_give_what_the_flags_do() {
    let sandbox = with_age("logs.tsv.gz", "", "");
    sandbox.write("c.csv", "id,variable,reference,target,blocking,exclude_samples_col,exclude_samples_values\npaired,group,a,b,donor,,\nsome,group,a,b,NA,donor,d1;d2\n");
    sandbox.write("c.yaml", "contrasts:\n- id: paired\n  comparison: [group, a, b]\n  blocking_factors: [donor]\n- id: x\n  formula: ~ group * sex\n  make_contrasts_str: groupb.sexM\n");
    let limma = fixture("expression/limma.tsv.gz");
    for file in ["c.yaml", "c.csv"] {
        sandbox.run(&format!("contrast -i logs.tsv.gz -s samples.tsv --contrasts {file} -o e.parquet"));
        sandbox.run("shrink-variance -i e.parquet --prior constant -o t.parquet");
        let t = sandbox.numbers("t.parquet", "t");
        assert_close(&t[..400], &limma.numbers("paired_t").unwrap(), 1e-8);
        match file {
            "c.yaml" => assert_close(&t[400..], &limma.numbers("interaction_t").unwrap(), 1e-8),
            _ => assert_eq!(sandbox.numbers("t.parquet", "n_obs")[400..], [6.0; 400]),
        }
    }
}

#[test]
fn a_table_in_limmas_style_gives_the_same_calls() {
    let sandbox = with_age("logs.tsv.gz", "", "--prior constant");
    sandbox.run("threshold -i t.parquet -o ours.parquet");
    sandbox.run("export -i t.parquet --style limma -o limma.csv");
    sandbox.run("threshold -i limma.csv -o theirs.parquet");
    assert_eq!(sandbox.texts("theirs.parquet", "feature"), sandbox.texts("ours.parquet", "feature"));
    assert_close(
        &sandbox.numbers("theirs.parquet", "posterior_median"),
        &sandbox.numbers("ours.parquet", "posterior_median"),
        1e-5,
    );
}

#[test]
fn edgers_p_values_stand_in_for_standard_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("edger.csv", "\"\",logFC,PValue\nnoisy,3,0.3173105078629141\nsteady,-0.5,5.733031437583878e-7\n");
    sandbox.run("threshold -i edger.csv --weight 0.2 --slab-rate 0.5 -o c.parquet");
    assert_close(&sandbox.numbers("c.parquet", "se"), &[3.0, 0.1], 1e-9);
    assert_eq!(sandbox.table("c.parquet").flags("called").unwrap(), [false, true]);
    sandbox.write("treat.csv", "\"\",logFC,t,P.Value\nsmall,0.4,0,0.9\nlarge,3,5,0.001\n");
    sandbox.refuses("threshold -i treat.csv -o x.parquet", &["least effect"]);
}
