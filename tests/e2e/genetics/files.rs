//! One panel of genotypes, as each program writes it.

use std::io::Write;
use std::process::Stdio;

use super::{column, golden};
use crate::support::{Sandbox, assert_close};

const FIT: &str = "genomic-select --trait yield --formula '~ site' -o out.parquet";

/// The rows of small.tsv: id, chromosome, position, ref, alt and then the samples.
fn panel(sandbox: &Sandbox) -> Vec<Vec<String>> {
    sandbox.read("small.tsv").lines().map(|line| line.split('\t').map(String::from).collect()).collect()
}

fn write(sandbox: &Sandbox, name: &str, separator: &str, rows: impl IntoIterator<Item = Vec<String>>) {
    sandbox.write(name, rows.into_iter().map(|row| row.join(separator) + "\n").collect::<String>());
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

fn fits(sandbox: &Sandbox, flags: &str) {
    let predicted = column(sandbox, &format!("{FIT} {flags}"), "predicted");
    assert_close(&predicted, &golden("small_rrblup.tsv", "predicted"), 1e-5);
    assert_eq!(sandbox.texts("out.parquet", "sample")[0], "L01", "{flags}");
}

#[test]
fn every_layout_gives_the_same_fit() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let panel = panel(&sandbox);
    let (header, markers) = (&panel[0], &panel[1..]);
    let letters = |marker: &[String], sample: usize, between: &str| match &*marker[sample] {
        "NA" => format!("N{between}N"),
        copies => [copies == "2", copies != "0"].map(|is_alt| marker[3 + usize::from(is_alt)].as_str()).join(between),
    };
    let by_marker =
        |first: &str, prefix: &str, start: &dyn Fn(&[String]) -> String, call: &dyn Fn(&[String], usize) -> String| {
            let names = header[5..].iter().map(|id| format!("{prefix}{id}"));
            let row = |marker: &Vec<String>| {
                words(&start(marker)).into_iter().chain((5..header.len()).map(|at| call(marker, at))).collect()
            };
            [words(first).into_iter().chain(names).collect::<Vec<_>>()]
                .into_iter()
                .chain(markers.iter().map(row))
                .collect::<Vec<_>>()
        };
    let by_sample =
        |first: &str, suffix: &str, start: &dyn Fn(&str) -> String, call: &dyn Fn(&[String], usize) -> String| {
            let names = markers.iter().map(|marker| format!("{}{suffix}", marker[0]));
            let row = |at: usize| {
                words(&start(&header[at])).into_iter().chain(markers.iter().map(|marker| call(marker, at))).collect()
            };
            [words(first).into_iter().chain(names).collect::<Vec<_>>()]
                .into_iter()
                .chain((5..header.len()).map(row))
                .collect::<Vec<_>>()
        };
    let copies = |marker: &[String], at: usize| marker[at].clone();
    let centred =
        |marker: &[String], at: usize| marker[at].parse::<i32>().map_or("NA".into(), |copies| (copies - 1).to_string());
    let paired = |marker: &[String], at| letters(marker, at, "");
    let iupac = |marker: &[String], at| {
        let call = letters(marker, at, "");
        [("AG", "R"), ("CT", "Y"), ("AT", "W"), ("GT", "K")]
            .iter()
            .find(|(pair, _)| *pair == call)
            .map_or(&call[..1], |code| code.1)
            .to_owned()
    };
    let hapmap = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panel QCcode";
    let site = |m: &[String]| format!("{} {}/{} {} {} + NA NA NA NA NA NA", m[0], m[3], m[4], m[1], m[2]);
    let traw = |m: &[String]| format!("{} {} 0 {} {} {}", m[1], m[0], m[2], m[4], m[3]);
    for (name, separator, rows) in [
        ("pairs.hmp.txt", "\t", by_marker(hapmap, "", &site, &paired)),
        ("iupac.hmp.txt", "\t", by_marker(hapmap, "", &site, &iupac)),
        ("slashes.csv", ",", by_marker("marker", "", &|m| m[0].clone(), &|marker, at| letters(marker, at, "/"))),
        ("plink2.traw", "\t", by_marker("CHR SNP (C)M POS COUNTED ALT", "0_", &traw, &copies)),
        ("rrblup.csv", ",", by_sample("", "", &str::to_owned, &centred)),
        ("letters.csv", ",", by_sample("line", "", &str::to_owned, &paired)),
        ("plink.raw", " ", by_sample("FID IID PAT MAT SEX PHENOTYPE", "_A", &|id| format!("f {id} 0 0 0 -9"), &copies)),
    ] {
        write(&sandbox, name, separator, rows);
        fits(&sandbox, &format!("-i {name} -s small_samples.tsv"));
    }

    // A model finds the markers in the columns, and follows HapMap's alleles.
    let fitted = column(
        &sandbox,
        &format!("{FIT} -i small.vcf -s small_samples.tsv --save-model model.parquet"),
        "genetic_value",
    );
    for name in ["rrblup.csv", "iupac.hmp.txt", "letters.csv"] {
        let command = format!("genomic-select -i {name} --model model.parquet -o out.parquet");
        assert_close(&column(&sandbox, &command, "genetic_value"), &fitted, 1e-9);
    }
    let remarks = |(row, line): (usize, &str)| format!("{line}\t{}\n", if row == 0 { "Remarks" } else { "checked" });
    let edited: String =
        sandbox.read("pairs.hmp.txt").replace("protLSID", "Prot LSID").lines().enumerate().map(remarks).collect();
    sandbox.write("edited.hmp.txt", edited);
    fits(&sandbox, "-i edited.hmp.txt -s small_samples.tsv");
    sandbox.write("typo.hmp.txt", sandbox.read("pairs.hmp.txt").replacen("\tAG\t", "\tAQ\t", 1));
    sandbox.refuses(&format!("{FIT} -i typo.hmp.txt -s small_samples.tsv"), &["line 2", "'AQ'"]);
}

#[test]
fn tassels_traits_unplaced_markers_and_ungenotyped_parents_change_nothing() {
    let sandbox = Sandbox::with_fixtures("genetics");
    let body =
        sandbox.read("small_samples.tsv").split_once('\n').unwrap().1.replace("NA", "-999") + "parent\t70\twest\n";
    sandbox.write("small.bim", sandbox.read("small.bim").replace("\t3000\t", "\t-9\t"));
    for header in [
        "<Trait>\tyield\tsite\t\n",
        "\"<Trait>\"\tyield\tsite\n",
        "<Phenotype>\ntaxa\tdata\tfactor\nTaxa\tyield\tsite\n",
    ] {
        sandbox.write("traits.txt", format!("{header}{body}"));
        fits(&sandbox, "-i small.bed -s traits.txt");
    }
    let log = sandbox.run(&format!("{FIT} -i small.bed -s traits.txt --effects effects.parquet"));
    assert!(
        log.contains("left out 1 of 84 ids") && sandbox.numbers("effects.parquet", "position")[2].is_nan(),
        "{log}"
    );
}

#[test]
fn hard_calls_stand_in_for_the_dosages_that_plink2_leaves_out() {
    let sandbox = Sandbox::with_fixtures("genetics");
    sandbox.write("plink2.vcf", sandbox.read("small.vcf").replace("\tGT\t", "\tGT:DS\t").replace("0/1", "./.:1"));
    fits(&sandbox, "-i plink2.vcf -s small_samples.tsv --dosages");
}

#[test]
fn genotypes_may_come_through_a_pipe() {
    let sandbox = Sandbox::with_fixtures("genetics");
    for name in ["small.vcf", "small.tsv"] {
        let mut child = sandbox
            .command(&format!("{FIT} -i /dev/stdin -s small_samples.tsv -q"))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(sandbox.read(name).as_bytes()).unwrap();
        assert!(child.wait().unwrap().success(), "{name}");
        assert_close(&sandbox.numbers("out.parquet", "predicted"), &golden("small_rrblup.tsv", "predicted"), 1e-5);
    }
}
