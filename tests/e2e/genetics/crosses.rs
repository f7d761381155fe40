//! `qtl-scan` on the X chromosome, on other layouts of a cross, and with its defaults.

use bunhill_stats::random::{normal, stream};
use bunhill_stats::summary::correlation;

use super::{column, golden};
use crate::support::{Sandbox, assert_close};

fn lods(sandbox: &Sandbox, flags: &str) -> Vec<f64> {
    column(sandbox, &format!("qtl-scan --step 0 -o out.parquet {flags}"), "lod")
}

#[test]
fn every_type_of_cross_matches_qtl2_with_its_x_chromosome() {
    let sandbox = Sandbox::with_fixtures("genetics");
    assert_close(&lods(&sandbox, "-i iron.zip --trait liver"), &golden("iron_lod.tsv", "plain"), 1e-6);
    let given = lods(&sandbox, "-i iron.zip --trait liver --marker-covariates D16Mit30");
    assert_close(&given, &golden("iron_lod.tsv", "given"), 1e-6);
    for (cross, name) in [("backcross", "bc"), ("ril --sib-mated", "risib"), ("dh", "dh")] {
        let found = lods(&sandbox, &format!("-i two_states.csv --genotypes A,B --cross {cross}"));
        assert_close(&found, &golden("two_states_lod.tsv", name), 1e-6);
    }
}

#[test]
fn a_peak_on_the_x_has_each_sexs_means_and_without_sexes_it_is_left_out() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let flags = "--genotypes A,B --cross backcross --peaks peaks.parquet";
    lods(&sandbox, &format!("-i two_states.csv {flags} --alpha 0.3"));
    let row = sandbox.texts("peaks.parquet", "chromosome").iter().position(|name| name == "X").unwrap();
    let [aa, ab, ay, by] =
        ["AA", "AB", "AY", "BY"].map(|name| sandbox.numbers("peaks.parquet", &format!("raw_mean_{name}"))[row]);
    assert!(aa < ab && ay < by && aa + 1.0 < ay, "{aa} {ab} {ay} {by}");

    sandbox.write("sexless.csv", sandbox.read("two_states.csv").replacen("sex", "cage", 1));
    let log = sandbox.run(&format!("qtl-scan -i sexless.csv {flags} -o out.parquet"));
    assert!(log.contains("left out chromosome 'X': there is no column 'sex'"), "{log}");
}

#[test]
fn one_null_trait_in_twenty_gets_a_peak_and_hardly_any_a_small_q() {
    let (sandbox, mut stream) = (Sandbox::with_fixtures("genetics"), stream(1, 0));
    let ids: String = (1..=284).map(|id| format!("\t{id}")).collect();
    let row = |name: usize| {
        (0..284).fold(format!("t{name}"), |row, _| format!("{row}\t{:.3}", 8.0 + normal(&mut stream))) + "\n"
    };
    sandbox.write("null.tsv", format!("feature{ids}\n{}", (0..600).map(row).collect::<String>()));
    lods(&sandbox, "-i iron.zip --expression null.tsv --scale log2 --peaks peaks.parquet");
    let mut traits = sandbox.texts("peaks.parquet", "trait");
    traits.dedup();
    assert!((18..=44).contains(&traits.len()), "{} of 600", traits.len());
    assert!(sandbox.fitted("out.parquet")["discoveries"]["traits"].as_u64().unwrap() <= 1);
}

#[test]
fn the_number_of_qtl_does_not_depend_on_the_step() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let model = |step: f64| {
        sandbox.run(&format!("qtl-scan -i iron.zip --trait liver --step {step} -o out.parquet"));
        sandbox.fitted("out.parquet")["traits"][0]["model"].clone()
    };
    let expected = model(1.0);
    assert!(expected.as_array().unwrap().len() >= 2);
    assert!([0.0, 0.4, 10.0].into_iter().all(|step| model(step) == expected));
}

#[test]
fn every_layout_gives_the_same_scan() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate cross --individuals 150 --chromosomes 3 -o .");
    let cross = sandbox.read("cross.csv");
    let rows: Vec<Vec<&str>> = cross.lines().map(|line| line.split(',').collect()).collect();
    let (all_rows, all_columns) = ((0..rows.len()).collect::<Vec<_>>(), (0..rows[0].len()).collect::<Vec<_>>());
    let write = |name: &str, down: &[usize], across: &[usize], is_turned: bool| {
        let cell = |down: usize, across: usize| if is_turned { rows[across][down] } else { rows[down][across] };
        let line = |&down: &usize| across.iter().map(|&across| cell(down, across)).collect::<Vec<_>>().join(",") + "\n";
        sandbox.write(name, down.iter().map(line).collect::<String>());
    };
    let (individuals, markers) = ([&[0], &all_rows[3..]].concat(), [&[0], &all_columns[3..]].concat());
    let mut unsorted = all_columns.clone();
    unsorted[4..9].reverse();
    write("rotated.csv", &all_columns, &all_rows, true);
    sandbox.write("rotated.csv", format!("Weights in grams\n\n{}", sandbox.read("rotated.csv")));
    write("unsorted.csv", &all_rows, &unsorted, false);
    write("ordered.csv", &[&[0, 1], &all_rows[3..]].concat(), &all_columns, false);
    write("geno.csv", &markers, &individuals, true);
    write("gmap.csv", &markers, &[0, 1, 2], true);
    write("pheno.csv", &individuals, &[0, 2], false);
    sandbox.write("pheno.csv", format!("# weights in grams\n{}parent,30\n", sandbox.read("pheno.csv")));
    let control = r#"{"crosstype": "f2", "geno": "geno.csv", "geno_transposed": true, "gmap": ["gmap.csv"],
        "pheno": "pheno.csv", "genotypes": {"A": 1, "H": 2, "B": 3}, "na.strings": ["-"]}"#;
    sandbox.write("control.json", control);

    let expected = lods(&sandbox, "-i cross.csv --cross f2");
    for input in ["rotated.csv --cross f2", "unsorted.csv --cross f2", "control.json"] {
        assert_close(&lods(&sandbox, &format!("-i {input}")), &expected, 1e-9);
    }
    assert!(correlation(&lods(&sandbox, "-i ordered.csv --cross f2"), &expected) > 0.999);
    assert!((80.0..125.0).contains(&sandbox.numbers("out.parquet", "position")[10]));
    sandbox.refuses("qtl-scan -i control.json -o geno.csv", &["also an input"]);
    sandbox.write("outbred.json", control.replace("f2", "do"));
    sandbox.refuses("qtl-scan -i outbred.json -o x.parquet", &["'do' is not scanned"]);
}
