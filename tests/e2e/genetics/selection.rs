//! `genomic-select`.

use bunhill_stats::simd::dot;
use bunhill_stats::summary::{correlation, mean};

use super::{column, edit, golden, transform};
use crate::support::{Sandbox, assert_close};

const WHEAT: &str = "genomic-select -i wheat.tsv.gz -s wheat_samples.tsv -o out.parquet";
const SMALL: &str = "genomic-select -s small_samples.tsv --trait yield -o out.parquet";
const SAMPLERS: [&str; 5] = ["brr", "bayes-a", "bayes-b", "bayes-c", "lasso"];

#[test]
fn reml_matches_rrblup_on_wheat() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let predicted =
        column(&sandbox, &format!("{WHEAT} --trait env1 --effects effects.parquet --effect-sd"), "predicted");
    assert_close(&predicted, &golden("wheat_rrblup.tsv.gz", "predicted"), 1e-4);
    for name in ["effect", "effect_sd"] {
        assert_close(&sandbox.numbers("effects.parquet", name), &golden("wheat_rrblup_effects.tsv.gz", name), 1e-5);
    }
    // Other traits in the run change nothing.
    let several = column(&sandbox, &format!("{WHEAT} --trait env1,env2 --method gblup"), "predicted");
    assert_eq!((&several[..599], several.len()), (&predicted[..], 2 * 599));
}

#[test]
fn every_format_matches_rrblup_with_covariates_and_missing_calls() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small.tsv", "centred.tsv", |_, cells| transform(&mut cells[5..], |copies| copies - 1.0));
    edit(&sandbox, "small.tsv", "dosages.tsv", |_, cells| transform(&mut cells[5..], |copies| 0.1 + 0.9 * copies));
    edit(&sandbox, "small.tsv", "tetraploid.tsv", |_, cells| transform(&mut cells[5..], |copies| 2.0 * copies));
    for input in ["small.vcf", "small.bed", "small.tsv", "centred.tsv", "dosages.tsv", "tetraploid.tsv --ploidy 4"] {
        let log = sandbox.run(&format!("{SMALL} -i {input} --formula '~ site'"));
        assert_close(&sandbox.numbers("out.parquet", "predicted"), &golden("small_rrblup.tsv", "predicted"), 1e-5);
        let missing = sandbox.read("small.vcf").matches("./.").count();
        assert!(log.contains(&format!("{missing} missing calls")), "{log}");
    }
}

#[test]
fn samplers_are_as_near_to_bglr_as_it_is_to_itself() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let distance = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
    for method in SAMPLERS {
        sandbox.run(&format!("{WHEAT} --trait env1 --method {method} --effects effects.parquet"));
        let ours = sandbox.numbers("effects.parquet", "effect");
        let [first, second] = [1, 2].map(|chain| golden("wheat_bglr_effects.tsv.gz", &format!("{method}_{chain}")));
        let (between, within) = (0.5 * (distance(&ours, &first) + distance(&ours, &second)), distance(&first, &second));
        assert!(between <= within, "{method}: {between} from BGLR, whose chains are {within} apart");
        assert!(sandbox.fitted("out.parquet")["traits"][0]["chains"][0]["rhat"].as_f64().unwrap() < 1.05);
    }
}

#[test]
fn every_method_predicts_wheat_over_its_own_folds() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let samplers = SAMPLERS.map(|method| format!("{method} --chains 1 --iterations 1000 --burn-in 200"));
    for method in samplers.iter().map(String::as_str).chain(["rrblup"]) {
        let predicted = column(&sandbox, &format!("{WHEAT} --trait env1 --folds fold --method {method}"), "predicted");
        let found = correlation(&predicted, &sandbox.numbers("out.parquet", "observed"));
        assert!((0.49..0.52).contains(&found), "{method}: {found}");
    }
}

#[test]
fn a_held_out_phenotype_cannot_reach_its_own_prediction() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small_samples.tsv", "changed.tsv", |_, cells| {
        if cells[0] == "L01" {
            cells[1] = "900".into();
        }
    });
    for method in ["rrblup", "bayes-b --iterations 50"] {
        let command = format!("{SMALL} -i small.bed --folds 4 --method {method}");
        let before = column(&sandbox, &command, "predicted");
        let after = column(&sandbox, &command.replace("small_samples", "changed"), "predicted");
        assert!(before[0] == after[0] && before != after);
        let full = sandbox.numbers("out.parquet", "full_genetic_value");
        assert_eq!(
            full,
            column(&sandbox, &command.replace("small_samples", "changed").replace("--folds 4", ""), "genetic_value")
        );
    }
}

#[test]
fn units_threads_and_instruction_sets_change_nothing() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small_samples.tsv", "grams.tsv", |_, cells| {
        transform(&mut cells[1..2], |value| 1000.0 * value - 7.0)
    });
    let samplers = SAMPLERS.map(|method| format!("{method} --iterations 200 --burn-in 50"));
    for method in samplers.iter().map(String::as_str).chain(["rrblup"]) {
        let command = format!("{SMALL} -i small.vcf --formula '~ site' --folds 3 --method {method}");
        let predicted = column(&sandbox, &format!("{command} --threads 3"), "predicted");
        assert!(
            sandbox
                .command(&format!("{command} --threads 1"))
                .env("BUNHILL_SIMD", "scalar")
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(sandbox.numbers("out.parquet", "predicted"), predicted, "{method}");
        let grams = column(&sandbox, &command.replace("small_samples", "grams"), "predicted");
        assert_close(&grams.iter().map(|value| (value + 7.0) / 1000.0).collect::<Vec<_>>(), &predicted, 1e-9);
    }
}

#[test]
fn reliability_is_the_squared_accuracy_of_unphenotyped_lines() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate genotypes --samples 1600 --markers 800 --qtl 800 --unphenotyped 0.5 -o .");
    let truth = sandbox.numbers("truth.parquet", "genetic_value");
    for method in ["rrblup", "bayes-c --iterations 1000 --burn-in 200"] {
        let command = format!(
            "genomic-select -i genotypes.bed -s samples.tsv --trait yield --formula '~ site' --method {method} -o out.parquet"
        );
        let accuracy = correlation(&column(&sandbox, &command, "genetic_value")[800..], &truth[800..]);
        let reliability = mean(&sandbox.numbers("out.parquet", "reliability")[800..]);
        assert!((accuracy.powi(2) - reliability).abs() < 0.08, "{method}: {accuracy} and {reliability}");
        assert!((sandbox.fitted("out.parquet")["traits"][0]["heritability"].as_f64().unwrap() - 0.5).abs() < 0.1);
    }
}

#[test]
fn a_saved_model_follows_the_alleles() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let fitted = column(&sandbox, &format!("{SMALL} -i small.vcf --save-model model.parquet"), "predicted");
    let apply = "genomic-select --model model.parquet -o out.parquet -i";
    // PLINK has swapped the alleles of many markers.
    let log = sandbox.run(&format!("{apply} small.bed"));
    assert_close(&sandbox.numbers("out.parquet", "predicted"), &fitted, 1e-12);
    assert!(
        sandbox.fitted("out.parquet")["swapped"].as_u64().unwrap() > 30 && log.contains("30 markers are A/T or C/G"),
        "{log}"
    );

    // A sample's prediction does not depend on which others are with it.
    let first_sample = |line: &str| line.split('\t').take(10).collect::<Vec<_>>().join("\t") + "\n";
    sandbox.write("one.vcf", sandbox.read("small.vcf").lines().map(first_sample).collect::<String>());
    assert_close(&column(&sandbox, &format!("{apply} one.vcf"), "predicted"), &fitted[..1], 1e-12);

    sandbox.write("few.vcf", sandbox.read("small.vcf").lines().take(53).collect::<Vec<_>>().join("\n"));
    sandbox.refuses(&format!("{apply} few.vcf"), &["only 50 of the model's 120 markers", "--min-overlap"]);
}

#[test]
fn names_redundant_covariates() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small_samples.tsv", "twice.tsv", |_, cells| cells.push(cells[2].clone()));
    sandbox.write("twice.tsv", sandbox.read("twice.tsv").replacen("site", "site\tfarm", 1));
    let log = sandbox.run(&format!("{SMALL} -i small.bed --formula '~ site + farm'").replace("small_samples", "twice"));
    assert!(log.contains("redundant") && log.contains("'farmsouth', 'farmwest'"), "{log}");
    assert_close(&sandbox.numbers("out.parquet", "predicted"), &golden("small_rrblup.tsv", "predicted"), 1e-5);
}

#[test]
fn refuses_what_it_cannot_use() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small.tsv", "coded.tsv", |row, cells| {
        cells[6] = if row == 2 { "-9".into() } else { cells[6].clone() }
    });
    edit(&sandbox, "small_samples.tsv", "flat.tsv", |_, cells| cells[1] = "3.3".into());
    sandbox.write("strangers.tsv", sandbox.read("small_samples.tsv").replace("\nL", "\nM").replace("M0", "L0"));
    sandbox.refuses(&format!("{SMALL} -i coded.tsv"), &["marker 'snp3', sample 'L02': -9"]);
    let command = format!("{SMALL} -i small.bed");
    sandbox.refuses(&command.replace("small_samples", "flat"), &["'yield' does not vary"]);
    sandbox.refuses(&command.replace("small_samples", "strangers"), &["only 9 of its 83 ids", "nearest is 'L52'"]);
    sandbox.refuses(&command.replace("yield", "site"), &["is not a number"]);
    for (flags, phrase) in [
        ("--chains 4", "--chains has no effect"),
        ("--method brr --pi 0.1", "--pi has no effect"),
        ("--dosages", "--dosages has no effect"),
        ("--folds 500", "--folds 500"),
        ("--formula '~ (1|site)'", "no random effect"),
        ("--effects small.fam", "also an input"),
    ] {
        sandbox.refuses(&format!("{command} {flags}"), &[phrase]);
    }
}

#[test]
fn a_plink_phenotype_file_is_joined_on_the_individual() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let expected = column(&sandbox, &format!("{SMALL} -i small.bed"), "predicted");
    let (ids, values) = (sandbox.texts("out.parquet", "sample"), sandbox.numbers("out.parquet", "observed"));
    let last = ids.len() - 1;
    // Families named as other individuals are, and then ids that repeat between families.
    let namings: [&dyn Fn(usize) -> String; 2] =
        [&|row| format!("{} {}", ids[last - row], ids[row]), &|row| format!("{} {}", row / 10, row % 10)];
    for (name, header) in namings.into_iter().zip(["FID IID", "#FID IID"]) {
        sandbox.write("small.fam", (0..=last).map(|row| name(row) + " 0 0 0 -9\n").collect::<String>());
        let line = |row: usize| format!("{} {}\n", name(row), values[row]).replace("NaN", "-9");
        sandbox.write("plink.pheno", format!("{header} yield\n{}", (0..=last).rev().map(line).collect::<String>()));
        let command = format!("{SMALL} -i small.bed").replace("small_samples.tsv", "plink.pheno");
        assert_eq!(column(&sandbox, &command, "predicted"), expected);
    }
}

#[test]
fn a_code_for_a_missing_phenotype_is_not_a_value() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let predict = |code: &str, flags: &str| {
        edit(&sandbox, "small_samples.tsv", "coded.tsv", |row, cells| {
            if row % 7 == 0 {
                cells[1] = code.into();
            }
        });
        column(&sandbox, &format!("{SMALL} -i small.bed {flags}").replace("small_samples", "coded"), "predicted")
    };
    let expected = predict("NA", "");
    for (code, flags) in
        [("-9", "--missing=-9"), ("-999.0", "--missing=-999"), ("0", "--missing 0"), ("lost", "--missing lost")]
    {
        assert_eq!(predict(code, flags), expected, "{code}");
    }
    predict("-999", "--missing=-999");
    sandbox.refuses(&format!("{SMALL} -i small.bed").replace("small_samples", "coded"), &["--missing=-999"]);
}

#[test]
fn a_covariate_of_minus_nine_is_a_value() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let predict = |cold: &str| {
        edit(&sandbox, "small_samples.tsv", "cold.tsv", |row, cells| cells[2] = [cold, "4", "5"][row % 3].into());
        let command = format!("{SMALL} -i small.bed --formula '~ factor(site)'").replace("small_samples", "cold");
        column(&sandbox, &command, "predicted")
    };
    assert_close(&predict("-9"), &predict("-8"), 1e-9);
}

#[test]
fn an_unseen_level_keeps_the_other_covariates() {
    let sandbox = Sandbox::new();
    sandbox.write_matrix("g.tsv", 20, 60, |marker, sample| ((marker + 1) * (sample * sample + 3) % 31 % 3) as f64);
    let age = |sample: usize| 0.5 + (sample * 7 % 20) as f64;
    let each = |cell: &dyn Fn(usize) -> String| (0..60).map(cell).collect::<Vec<_>>().join(" ");
    let y =
        each(&|sample| (2.0 * age(sample) + 10.0 * (sample / 20) as f64 + 0.01 * (sample as f64).sin()).to_string());
    let (ages, sites) = (each(&|sample| age(sample).to_string()), each(&|sample| ["a", "b", "c"][sample / 20].into()));
    sandbox.write_sheet("s.tsv", &[("y", &y), ("age", &ages), ("site", &sites)]);
    let command = "genomic-select -i g.tsv -s s.tsv --trait y --formula '~ age + site' --folds site -o out.parquet";
    let found = column(&sandbox, command, "predicted");
    for (sample, found) in found.iter().enumerate() {
        let other_sites = [15.0, 10.0, 5.0][sample / 20];
        assert!((found - 2.0 * age(sample) - other_sites).abs() < 0.05, "{sample}: {found}");
    }
}

#[test]
fn fixed_effects_earn_the_markers_no_credit_and_are_not_lent_to_another_level() {
    let sandbox = Sandbox::with_fixtures("genetics");
    edit(&sandbox, "small_samples.tsv", "sites.tsv", |row, cells| {
        let noise = (row * row) as f64;
        cells[1] = match &*cells[2] {
            "south" => (50.0 + noise.sin()).to_string(),
            "west" => noise.sin().to_string(),
            _ => "NA".into(),
        };
    });
    let log =
        sandbox.run(&format!("{SMALL} -i small.bed --formula '~ site' --folds 4").replace("small_samples", "sites"));
    let fitted = &sandbox.fitted("out.parquet")["traits"][0];
    let markers = fitted["cross_validation"]["genetic_correlation"].as_f64().unwrap();
    assert!(markers < 0.5 && log.contains(&format!("correlation {markers:.3} over 4 folds")), "{log}");
    assert!(log.contains("no phenotype at 'site north'") && !log.contains("redundant"), "{log}");
    let [observed, predicted, genetic] =
        ["observed", "predicted", "genetic_value"].map(|name| sandbox.numbers("out.parquet", name));
    for row in (0..observed.len()).filter(|&row| observed[row].is_nan()) {
        assert_close(&[predicted[row] - genetic[row]], &[fitted["baseline"].as_f64().unwrap()], 1e-9);
    }
}

#[test]
fn a_saved_model_without_alleles_follows_the_coding_and_refuses_swaps() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let cells = |line: &str| line.split('\t').take(1).chain(line.split('\t').skip(5)).collect::<Vec<_>>().join("\t");
    sandbox.write("bare.tsv", sandbox.read("small.tsv").lines().map(|line| cells(line) + "\n").collect::<String>());
    edit(&sandbox, "bare.tsv", "centred.tsv", |_, cells| transform(&mut cells[1..], |copies| copies - 1.0));
    edit(&sandbox, "bare.tsv", "swapped.tsv", |row, cells| {
        transform(&mut cells[1..], |copies| if row % 4 == 0 { 2.0 - copies } else { copies })
    });
    let fitted = column(&sandbox, &format!("{SMALL} -i centred.tsv --save-model model.parquet"), "predicted");
    let apply = "genomic-select --model model.parquet -o out.parquet -i";
    assert_close(&column(&sandbox, &format!("{apply} bare.tsv"), "predicted"), &fitted, 1e-12);
    sandbox.refuses(&format!("{apply} swapped.tsv"), &["seem to count the other allele", "--trust-alleles"]);

    let log = sandbox.run(&format!("{apply} swapped.tsv --trust-alleles"));
    assert!(log.contains("their other allele's frequency") && !log.contains("cannot be used"), "{log}");
    assert_eq!(sandbox.fitted("out.parquet")["markers"], sandbox.fitted("model.parquet")["markers"]);

    let traw = |(row, line): (usize, &str)| {
        let (id, calls) = line.split_once('\t').unwrap();
        if row == 0 { format!("CHR\tSNP\t(C)M\tPOS\t{calls}\n") } else { format!("1\t{id}\t0\t{row}\t{calls}\n") }
    };
    sandbox.write("plink.traw", sandbox.read("bare.tsv").lines().enumerate().map(traw).collect::<String>());
    assert_close(&column(&sandbox, &format!("{apply} plink.traw"), "predicted"), &fitted, 1e-12);
}

#[test]
fn a_distant_population_is_not_taken_for_swapped_alleles() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let wheat = sandbox.values("wheat.tsv.gz");
    // Wheat's two groups are the ends of its first principal component.
    let centred = |marker: usize| {
        let calls: Vec<f64> = wheat.row(marker).collect();
        let centre = mean(&calls);
        calls.iter().map(|call| call - centre).collect::<Vec<_>>()
    };
    let markers: Vec<Vec<f64>> = (0..wheat.rows).map(centred).collect();
    let mut scores = markers[0].clone();
    for _ in 0..20 {
        let loadings: Vec<f64> = markers.iter().map(|marker| dot(marker, &scores)).collect();
        scores = (0..599).map(|line| markers.iter().zip(&loadings).map(|(at, by)| at[line] * by).sum()).collect();
    }
    let (one, other): (Vec<usize>, Vec<usize>) = (0..599).partition(|&line| scores[line] > 0.0);
    for (file, lines) in [("one.tsv", &one), ("other.tsv", &other)] {
        sandbox.write_matrix(file, wheat.rows, lines.len(), |marker, line| wheat.column(lines[line])[marker]);
    }
    let values: Vec<String> = one.iter().map(|&line| markers[1][line].to_string()).collect();
    sandbox.write_sheet("sheet.tsv", &[("y", &values.join(" "))]);
    sandbox.run("genomic-select -i one.tsv -s sheet.tsv --trait y --save-model model.parquet -o out.parquet");
    sandbox.run("genomic-select -i other.tsv --model model.parquet -o out.parquet");
    assert_eq!(sandbox.fitted("out.parquet")["markers"], 1279);
}
