//! `qtl-scan`.

use std::collections::HashMap;

use crate::support::{Sandbox, assert_close, fixture};

const HYPER: &str = "-i hyper.csv.gz --cross backcross --genotypes BB,BA,AA --trait bp";
const LISTERIA: &str = "-i listeria.csv.gz --cross f2 --genotypes 'CC,CB,BB,not BB,not CC'";

#[test]
fn lods_match_r_qtl() {
    let sandbox = Sandbox::with_fixtures("genetics");
    for (flags, cross, column) in [
        (HYPER, "hyper", "plain"),
        (&format!("{HYPER} --formula '~ dose + room'"), "hyper", "covariates"),
        (LISTERIA, "listeria", "plain"),
        ("-i lines.csv.gz --cross ril --step 2.5", "lines", "selfed"),
        ("-i lines.csv.gz --cross ril --step 2.5 --sib-mated --genotypes A,B", "lines", "sib_mated"),
    ] {
        sandbox.run(&format!("qtl-scan {flags} -o scan.parquet"));
        let expected = fixture(&format!("genetics/{cross}_lod.tsv.gz")).numbers(column).unwrap();
        let autosomal = sandbox.texts("scan.parquet", "chromosome").iter().filter(|name| *name != "X").count();
        assert_close(&sandbox.numbers("scan.parquet", "lod")[..autosomal], &expected, 1e-6);
    }
}

/// The intervals are those of R/qtl's bayesint, and the thresholds those of its 1,000 permutations.
#[test]
fn peaks_match_r_qtl() {
    let sandbox = Sandbox::with_fixtures("genetics");
    for (flags, chromosomes, threshold, expected) in [
        (HYPER, ["1", "4"], 2.69, [[48.3, 29.5], [36.3, 17.5], [83.3, 31.0]]),
        (LISTERIA, ["5", "13"], 3.58, [[28.0, 26.16], [19.0, 16.0], [35.0, 29.0]]),
    ] {
        sandbox.run(&format!("qtl-scan {flags} --permutations 4000 --peaks peaks.parquet -o scan.parquet"));
        assert_eq!(sandbox.texts("peaks.parquet", "chromosome"), chromosomes);
        for (column, expected) in ["position", "credible_low", "credible_high"].into_iter().zip(expected) {
            assert_close(&sandbox.numbers("peaks.parquet", column), &expected, 1e-4);
        }
        assert_close(&sandbox.numbers("peaks.parquet", "threshold"), &[threshold; 2], 0.05);
        assert_eq!(sandbox.numbers("peaks.parquet", "n_qtl"), [2.0; 2]);
        assert_close(&[sandbox.numbers("scan.parquet", "posterior").iter().sum()], &[20.0], 1e-9);
    }
}

#[test]
fn expression_qtl_are_found_and_their_intervals_cover() {
    let sandbox = Sandbox::new();
    for cross in ["backcross", "f2", "ril"] {
        sandbox.run(&format!(
            "simulate cross --cross {cross} --chromosomes 6 --qtl 0 --heritability 0.2 --expression 600 -o ."
        ));
        sandbox.run(&format!("qtl-scan -i cross.csv --cross {cross} --expression expression.parquet --peaks peaks.parquet -o scan.parquet"));
        let places = |file: &str| sandbox.texts(file, "trait").into_iter().zip(sandbox.texts(file, "chromosome"));
        let truth: HashMap<_, _> = places("truth.parquet").zip(sandbox.numbers("truth.parquet", "position")).collect();
        let [low, high] = ["credible_low", "credible_high"].map(|column| sandbox.numbers("peaks.parquet", column));
        let covers = |(row, place)| truth.get(&place).map(|position| (low[row]..=high[row]).contains(position));
        let q_values = sandbox.numbers("peaks.parquet", "q_value");
        let called = places("peaks.parquet").enumerate().filter(|(row, _)| q_values[*row] <= 0.05);
        let peaks: Vec<Option<bool>> = called.map(covers).collect();
        let count = |wanted: Option<bool>| peaks.iter().filter(|&&peak| peak == wanted).count();
        assert!(
            count(Some(true)) >= 270 && count(None) as f64 <= 0.08 * peaks.len() as f64,
            "{cross}: {} of 300 covered, {} false",
            count(Some(true)),
            count(None)
        );
    }
}

#[test]
fn a_matrix_or_a_sheet_gives_the_scan_of_the_same_column() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate cross --individuals 60 --chromosomes 3 -o .");
    // In reverse order, in other units, and without the first individual.
    let cross = sandbox.read("cross.csv");
    let rows: Vec<Vec<&str>> = cross.lines().skip(4).map(|line| line.split(',').collect()).collect();
    let scaled = |row: &Vec<&str>| row[2].parse::<f64>().unwrap() / 4.0;
    let line = |start: &str, cell: &dyn Fn(&Vec<&str>) -> String| {
        rows.iter().rev().fold(start.to_owned(), |line, row| format!("{line}\t{}", cell(row))) + "\n"
    };
    let patchy = |row: &Vec<&str>| if row[0].ends_with('7') { "NA".into() } else { scaled(row).to_string() };
    let matrix = [
        line("feature", &|row| row[0].into()),
        line("flat", &|_| "1.5".into()),
        line("patchy", &patchy),
        line("whole", &|row| scaled(row).to_string()),
    ];
    sandbox.write("matrix.tsv", matrix.concat());
    let sheet_row = |row: &Vec<&str>| format!("{}\t{}\n", row[0], patchy(row));
    sandbox.write("sheet.tsv", "sample\tpatchy\n".to_owned() + &rows.iter().rev().map(sheet_row).collect::<String>());

    let scan = |flags: &str| {
        sandbox.run(&format!("qtl-scan -i cross.csv --cross f2 --formula '~ sex' -o scan.parquet {flags}"));
        sandbox.numbers("scan.parquet", "lod")
    };
    let (patchy, whole) = (scan("-s sheet.tsv --trait patchy"), scan("-s sheet.tsv --trait weight"));
    let all = scan("--expression matrix.tsv --scale log2 --threads 3");
    assert_close(&all, &[vec![f64::NAN; whole.len()], patchy, whole.clone()].concat(), 1e-9);
    assert_close(&scan("--expression matrix.tsv --scale log2 --threads 1"), &all, 0.0);
    assert_close(&scan("--expression matrix.tsv --scale log2 --trait whole"), &whole, 1e-9);
}

#[test]
fn refuses_what_it_cannot_use() {
    let sandbox = Sandbox::with_fixtures("genetics");
    sandbox.run("simulate cross --chromosomes 3 --expression 2 -o .");
    let cross = sandbox.read("cross.csv");
    sandbox.write("renamed.csv", cross.replace("\nid", "\nmouse"));
    for (flags, phrases) in [
        ("-i hyper.csv.gz --cross backcross", &["line 4", "'BA'", "--genotypes"][..]),
        ("-i cross.csv", &["--cross"]),
        ("-i small.bed --cross f2", &["a PLINK .bed", "bunhill associate"]),
        ("-i small.vcf --cross f2", &["a VCF"]),
        ("-i iron.zip --cross ril", &["cross type 'f2'"]),
        ("-i iron.zip --marker-covariates D16Mit3", &["no scanned chromosome has a marker 'D16Mit3'"]),
        ("-i cross.csv --cross backcross", &["a backcross has only"]),
        ("-i cross.csv --cross ril", &["inbred lines are homozygous"]),
        ("-i cross.csv --cross f2 --genotypes A,B,H", &["1:2:1"]),
        ("-i hyper.csv.gz --cross f2 --genotypes BB,BA,AA", &["1:2:1"]),
        ("-i renamed.csv --cross f2 --expression expression.parquet", &["only 0 of its 250 ids"]),
        ("-i lines.csv.gz --cross ril --expression expression.parquet", &["never by position"]),
        ("-i cross.csv --cross f2 --trait weigth", &["no column 'weigth'"]),
        ("-i cross.csv --cross f2 --sib-mated", &["--sib-mated has no effect"]),
        ("-i cross.csv --cross f2 --step 1e-9", &["larger --step"]),
    ] {
        sandbox.refuses(&format!("qtl-scan {flags} -o scan.parquet"), phrases);
    }
}

/// Writes a copy of cross.csv, whose phenotypes are id, sex and weight, with each row's cells edited.
fn edit(sandbox: &Sandbox, to: &str, change: impl Fn(usize, &mut Vec<String>)) {
    let line = |(row, line): (usize, &str)| {
        let mut cells: Vec<String> = line.split(',').map(String::from).collect();
        change(row, &mut cells);
        cells.join(",") + "\n"
    };
    sandbox.write(to, sandbox.read("cross.csv").lines().enumerate().map(line).collect::<String>());
}

#[test]
fn other_spellings_of_a_cross_give_the_same_scan() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate cross --individuals 60 --chromosomes 3 -o .");
    let scan = |flags: &str| {
        sandbox.run(&format!("qtl-scan --cross f2 --formula '~ sex' -o scan.parquet -i {flags}"));
        sandbox.numbers("scan.parquet", "lod")
    };
    for (file, weight, call) in [("coded.csv", "-999", "-1"), ("cross.csv", "-", "-")] {
        edit(&sandbox, file, |row, cells| {
            if row % 10 == 5 {
                (cells[2], cells[4]) = (weight.into(), call.into());
            }
            if row > 2 && file == "coded.csv" {
                cells[1] = u8::from(cells[1] == "male").to_string();
            }
        });
    }
    let expected = scan("cross.csv");
    assert_eq!(sandbox.fitted("scan.parquet")["individuals"], 54);
    assert_close(&scan("coded.csv --missing=-1 --missing=-999"), &expected, 1e-9);
    sandbox.refuses("qtl-scan --cross f2 -i coded.csv --missing=-1 -o x.parquet", &["--missing=-999"]);

    // R/qtl's two files, with the ids last among the phenotypes.
    edit(&sandbox, "gen.csv", |_, cells| drop(cells.drain(1..3)));
    edit(&sandbox, "phe.csv", |_, cells| *cells = cells[..3].iter().rev().cloned().collect());
    sandbox.write("phe.csv", sandbox.read("phe.csv").replace(",,\n", ""));
    assert_close(&scan("gen.csv -s phe.csv"), &expected, 1e-9);
    assert_close(&scan("cross.csv -s phe.csv"), &expected, 1e-9);

    sandbox.write("other.csv", sandbox.read("phe.csv").replace("\n-,", "\n3.5,").replacen(",male,", ",female,", 1));
    sandbox.run("qtl-scan --cross f2 -i cross.csv -s other.csv -o scan.parquet");
    sandbox.refuses(
        "qtl-scan --cross f2 -i cross.csv -s other.csv --formula sex -o x.parquet",
        &["both have a column 'sex'"],
    );
}

#[test]
fn a_map_in_morgans_is_refused_until_declared_and_a_short_one_is_not() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate cross --individuals 60 --chromosomes 3 -o .");
    for (file, is_linked) in [("morgans.csv", false), ("short.csv", true)] {
        edit(&sandbox, file, |row, cells| {
            if row == 2 {
                cells[3..].iter_mut().for_each(|cell| *cell = (cell.parse::<f64>().unwrap() / 100.0).to_string());
            } else if row > 2 && is_linked {
                cells[3..].fill(["A", "H", "H", "B"][row % 4].into());
            }
        });
    }
    sandbox.refuses("qtl-scan -i morgans.csv --cross f2 -o scan.parquet", &["--map morgans"]);
    let scan = |input: &str| {
        sandbox.run(&format!("qtl-scan -i {input} --cross f2 -o scan.parquet"));
        sandbox.numbers("scan.parquet", "lod")
    };
    assert_close(&scan("morgans.csv --map morgans"), &scan("cross.csv"), 1e-9);
    assert_eq!(scan("short.csv").len(), 33);
}

#[test]
fn the_report_lists_the_highest_peaks_and_says_how_many_there_are() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate cross --chromosomes 20 --expression 4 -o .");
    let flags = "--expression expression.parquet --permutations 20 --alpha 1";
    sandbox.run(&format!("qtl-scan -i cross.csv --cross f2 {flags} --peaks peaks.parquet -o scan.parquet"));
    sandbox.run("report -i scan.parquet -o report.html");
    let (page, lods) = (sandbox.read("report.html"), sandbox.numbers("peaks.parquet", "lod"));
    assert!(page.contains(&format!("the 15 highest of the {} peaks", lods.len())), "{}", lods.len());
    let (markers, rising) = (sandbox.texts("peaks.parquet", "marker"), bunhill_stats::summary::order(&lods));
    assert!(rising.iter().rev().take(15).all(|&row| page.contains(&format!(">{}</td>", markers[row]))));
}
