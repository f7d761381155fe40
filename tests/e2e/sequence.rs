//! `evo-distance` and `block-align`.

mod models;

use bunhill_formats::sequences;
use bunhill_stats::summary::mean;

use crate::support::{Sandbox, assert_close, fixture};

#[test]
fn modes_are_phangorns_distances() {
    let sandbox = Sandbox::with_fixtures("sequence");
    for (name, model) in [("protein", ""), ("dna", "--kappa 1")] {
        let expected = fixture(&format!("sequence/{name}.phangorn.tsv")).numbers("distance").unwrap();
        sandbox.run(&format!("evo-distance -i {name}.fasta -o out.parquet --phylip out.phy {model}"));
        let modes: Vec<f64> = sandbox.numbers("out.parquet", "pam_map").iter().map(|pam| pam / 100.0).collect();
        assert_close(&modes, &expected, 1e-4);
        let matrix = sandbox.read("out.phy");
        let first_row = matrix.lines().nth(1).unwrap().split_whitespace().skip(2).map(|cell| cell.parse().unwrap());
        assert_close(&first_row.collect::<Vec<f64>>(), &modes[..5], 1e-8);
    }
}

#[test]
fn distances_depend_on_neither_layout_nor_threads() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate sequences --sequences 200 --length 150 -o family");
    sandbox.write("untidy.fasta", sandbox.read("family/aligned.fasta").to_lowercase().replace('\n', " \r\n\r\n"));
    sandbox.run("evo-distance -i family/aligned.fasta -o one.parquet --threads 1");
    sandbox.run("evo-distance -i untidy.fasta -o three.parquet --threads 3");
    assert_eq!(sandbox.table("one.parquet").columns(), sandbox.table("three.parquet").columns());
    let (truth, modes) = (sandbox.numbers("family/truth.parquet", "pam"), sandbox.numbers("one.parquet", "pam_map"));
    assert!((mean(&modes) / mean(&truth) - 1.0).abs() < 0.15);
}

#[test]
fn pairs_without_a_usable_distance_say_why() {
    let sandbox = Sandbox::new();
    sandbox.write("in.fasta", ">a\nACGTACGTAC\n>b\nACGUACGUAC\n>c\nCATGCATGCA\n>d\n-----NNNNN\n");
    sandbox.run("evo-distance -i in.fasta -o out.parquet");
    assert_eq!(sandbox.texts("out.parquet", "status")[..3], ["ok", "saturated", "no_shared_sites"]);
    assert_close(&sandbox.numbers("out.parquet", "pam_map")[..3], &[0.0, 500.0, f64::NAN], 1e-9);
    let evidence = sandbox.numbers("out.parquet", "log10_bayes_factor");
    assert!(evidence[0] > 4.0 && evidence[1] < 0.0);
    sandbox.refuses("evo-distance -i in.fasta -o no.parquet --phylip no.phy", &["'a' and 'd' share no site"]);
}

#[test]
fn sequences_alike_only_in_composition_are_not_related() {
    let sandbox = Sandbox::new();
    sandbox.write("in.fasta", format!(">a\n{}\n>b\n{}\n", "AATT".repeat(100), "ATAT".repeat(100)));
    sandbox.run("evo-distance -i in.fasta -o out.parquet");
    assert_ne!(sandbox.texts("out.parquet", "status"), ["ok"]);
    sandbox.run("evo-distance -i in.fasta -o out.parquet --kappa 1");
    assert_eq!(sandbox.texts("out.parquet", "status"), ["by_composition"]);
    assert!(sandbox.numbers("out.parquet", "log10_bayes_factor_adjusted")[0] < 0.0);
}

#[test]
fn the_bayes_factor_is_the_papers_whatever_the_composition() {
    let sandbox = Sandbox::new();
    sandbox.write("in.fasta", format!(">a\n{}\n>b\n{}{}\n", "A".repeat(100), "A".repeat(40), "CGT".repeat(20)));
    sandbox.run("evo-distance -i in.fasta -o out.parquet --kappa 1");
    assert!((sandbox.numbers("out.parquet", "log10_bayes_factor")[0] - 1.5).abs() < 0.01);
}

#[test]
fn identical_simple_sequences_align() {
    let sandbox = Sandbox::new();
    sandbox.write("in.fasta", format!(">a\n{0}\n>b\n{0}\n", "A".repeat(30)));
    sandbox.run("block-align --method blocks -i in.fasta -o out.parquet");
    assert_eq!(sandbox.numbers("out.parquet", "aligned"), [30.0]);
}

#[test]
fn unusable_sequences_are_refused() {
    let (sandbox, bases) = (Sandbox::new(), "ACGT".repeat(15));
    for (text, flags, phrase) in [
        (">a\nACGT\n>b\nACG\n".to_owned(), "", "line 3: 'b' has length 3"),
        (">a\nACG\n>b\nACGT\n>c\nACGT\n".to_owned(), "", "line 1: 'a' has length 3"),
        (">a\nACGT\n>b\nACGT\n".to_owned(), "--gamma auto", "--gamma auto needs 4"),
        (">a\nACGT\n>b\nACGT\n".to_owned(), "--gamma 0", "or auto"),
        (">a\nACGT\n".to_owned(), "", "needs two"),
        (">a\nACGT\n>b\nACGT\n".to_owned(), "--matrix lg", "--matrix has no effect on DNA"),
        (">a\nMEEP\n>b\nMEEP\n".to_owned(), "--kappa 2", "--kappa has no effect on proteins"),
        (format!(">a\n{bases}A\n>b\n{bases}E\n"), "", "'E' at position 61"),
        (format!(">a\n{bases}\n>b\n{}\n", "MEEP".repeat(15)), "", "'a' looks like DNA"),
    ] {
        sandbox.write("in.fasta", text);
        sandbox.refuses(&format!("evo-distance -i in.fasta -o out.parquet {flags}"), &[phrase]);
    }
}

#[test]
fn both_methods_recover_a_true_alignment_with_honest_probabilities() {
    for (alphabet, pam, method) in [("protein", 120, "gapped"), ("dna", 30, "gapped"), ("protein", 80, "blocks")] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("simulate sequences --alphabet {alphabet} --max-pam {pam} --sequences 6 -o family"));
        sandbox.run(&format!(
            "block-align -i family/sequences.fasta --method {method} -o out.parquet --residues pairs.parquet"
        ));
        let truth = sequences::read(&sandbox.path("family/aligned.fasta")).unwrap();
        let true_columns = |side: &str| -> Vec<usize> {
            let column = |(id, position): (&String, f64)| {
                let letters = &truth.iter().find(|record| record.id == *id).unwrap().residues;
                (0..letters.len()).filter(|&column| letters[column] != b'-').nth(position as usize - 1).unwrap()
            };
            sandbox
                .texts("pairs.parquet", side)
                .iter()
                .zip(sandbox.numbers("pairs.parquet", &format!("{side}_pos")))
                .map(column)
                .collect()
        };
        let (queries, targets, residues) =
            (true_columns("query"), true_columns("target"), sandbox.table("pairs.parquet"));
        let (decoded, probabilities) = (residues.flags("decoded").unwrap(), residues.numbers("probability").unwrap());
        let decoded = (0..decoded.len()).filter(|&row| decoded[row]);
        let (right, expected): (Vec<f64>, Vec<f64>) =
            decoded.map(|row| (f64::from(queries[row] == targets[row]), probabilities[row])).unzip();
        assert!(
            right.len() > 15 * 260
                && right.len() as f64 == sandbox.numbers("out.parquet", "aligned").iter().sum::<f64>()
        );
        assert!(
            mean(&right) > 0.93 && (mean(&right) - mean(&expected)).abs() < 0.04,
            "{method}: {}, {}",
            mean(&right),
            mean(&expected)
        );
        assert!(sandbox.numbers("out.parquet", "log10_bayes_factor").iter().all(|&evidence| evidence > 10.0));
    }
}

#[test]
fn alignments_as_ape_writes_them_give_the_distances_of_their_fasta() {
    let sandbox = Sandbox::with_fixtures("sequence");
    sandbox.run("evo-distance -i small.fasta -o fasta.parquet");
    for name in ["small.interleaved.phy", "small.sequential.phy", "small.nex"] {
        sandbox.run(&format!("evo-distance -i {name} -o out.parquet"));
        assert_eq!(sandbox.table("out.parquet").columns(), sandbox.table("fasta.parquet").columns(), "{name}");
        sandbox.write("cut", sandbox.read(name).lines().take(14).collect::<Vec<_>>().join("\n"));
        sandbox.refuses("evo-distance -i cut -o no.parquet", &["line 14", "cut short"]);
    }
}

#[test]
fn the_descriptions_of_pir_are_not_residues() {
    let sandbox = Sandbox::new();
    sandbox.write("in.pir", ">P1;a\nheat shock protein\nMKWVTFISLLEH*\n>P1;b\nheat shock protein\nMRWVTF-SLLEH*\n");
    sandbox.run("evo-distance -i in.pir -o out.parquet");
    assert_eq!(["sites", "mismatches"].map(|column| sandbox.numbers("out.parquet", column)[0]), [11.0, 1.0]);
    assert_eq!(sandbox.texts("out.parquet", "query"), ["a"]);
}

#[test]
fn a_reverse_complement_aligns_as_the_sequence_does() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate sequences --alphabet dna --sequences 2 --max-pam 15 --indels 0.1 -o family");
    let family = sequences::read(&sandbox.path("family/sequences.fasta")).unwrap();
    let [query, target] = [0, 1].map(|at| String::from_utf8(family[at].residues.clone()).unwrap());
    let target = "GATTACAGGCTTAACCGTAT".to_owned() + &target;
    let complement = |letter| "TGCA".chars().nth("ACGT".find(letter).unwrap()).unwrap();
    let opposite: String = target.chars().rev().map(complement).collect();
    sandbox.write("in.fasta", format!(">query\n{query}\n>given\n{target}\n>opposite\n{opposite}\n"));
    let mirror = |position: f64| target.len() as f64 + 1.0 - position;
    for method in ["gapped", "blocks"] {
        let flags = format!("--method {method} --residues pairs.parquet --text out.txt");
        sandbox.run(&format!("block-align -i in.fasta -o out.parquet {flags}"));
        assert_eq!(sandbox.texts("out.parquet", "strand"), ["+", "-", "-"]);
        let (numbers, texts) = (|name| sandbox.numbers("out.parquet", name), |name| sandbox.texts("out.parquet", name));
        assert!(["cigar", "target_aligned"].map(texts).iter().all(|cells| cells[0] == cells[1]));
        assert!(
            ["identity", "log10_bayes_factor", "query_first"].map(numbers).iter().all(|cells| cells[0] == cells[1])
        );
        assert!(["target_first", "target_last"].map(numbers).iter().all(|cells| cells[1] == mirror(cells[0])));
        assert_eq!(numbers("identity")[2], 1.0);
        let positions = sandbox.numbers("pairs.parquet", "target_pos");
        let first_opposite = sandbox.texts("pairs.parquet", "target").iter().position(|id| id == "opposite").unwrap();
        assert_eq!(positions[first_opposite], mirror(positions[0]));
        assert!(sandbox.read("out.txt").contains("target opposite (reverse complement)"));
    }
    sandbox.run("block-align -i in.fasta -o out.parquet --strand forward");
    assert_eq!(sandbox.texts("out.parquet", "strand"), ["+"; 3]);
    assert!(sandbox.numbers("out.parquet", "log10_bayes_factor")[1] < 2.0);
}

#[test]
fn listed_pairs_are_aligned_either_way_round() {
    let sandbox = Sandbox::new();
    sandbox.write("in.fasta", ">long\nMKWVTFISLLFHCYGPDNRAYSWQEMCHKIDW*\n>short\nmkwvtfisllfhcy----rayswqemchkidw\n");
    for pairs in ["target,note,query\nshort,x,long\nlong,y,short\n", "long\tshort\nshort\tlong\n"] {
        sandbox.write("pairs.txt", pairs);
        sandbox.run("block-align -i in.fasta --pairs pairs.txt -o out.parquet --text out.txt");
        assert_eq!(sandbox.texts("out.parquet", "cigar"), ["14M4I14M", "14M4D14M"]);
        assert!(sandbox.read("out.txt").contains("target      1 MKWVTFISLLFHCY----RAYSWQEMCHKIDW 28\n"));
    }
    sandbox.run("block-align -i in.fasta --method blocks --matrix pam30,PAM250 --max-blocks 3 -o out.parquet");
    assert_eq!(sandbox.texts("out.parquet", "matrix_map"), ["pam30"]);
    let by_count = [1, 2, 3].map(|count| sandbox.numbers("out.parquet", &format!("prob_blocks_{count}"))[0]);
    assert!(by_count[1] > 0.8 && (by_count.iter().sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn unusable_alignment_requests_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("in.fasta", format!(">one\n{0}\n>two\n{0}\n", "ACGT".repeat(25_000)));
    sandbox.write("pairs.tsv", "query\ttarget\none\ttoo\n");
    for (flags, phrase) in [
        ("", "too long a pair for the memory limit of 2048 MB"),
        ("--pairs pairs.tsv", "there is no sequence 'too'"),
        ("--max-blocks 3", "no effect with --method gapped"),
        ("--method blocks --matrix blosum62", "is for proteins"),
        ("--min-probability 0.1", "without --residues"),
    ] {
        sandbox.refuses(&format!("block-align -i in.fasta -o out.parquet {flags}"), &[phrase]);
    }
}

#[test]
fn the_demos_run_their_configs() {
    let sandbox = Sandbox::new();
    let said = sandbox.run("demo evo-distance block-align -o demo");
    assert!(said.contains("of the 276") && sandbox.read("demo/evo-distance/distances.phy").lines().count() == 25);
    assert_eq!(sandbox.table("demo/block-align/results.parquet").rows(), 10);
    for (demo, title) in [
        ("evo-distance", "The closest pair is"),
        ("evo-distance", "neighbour-joining tree of 24"),
        ("block-align", "Posterior dot plot"),
    ] {
        let report = sandbox.read(&format!("demo/{demo}/report.html"));
        assert!(report.contains(title) && !report.contains("could not be shown"), "{demo}");
    }
}
