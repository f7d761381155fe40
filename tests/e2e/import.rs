//! `bunhill import`: each format gives the right ids, values, scale and sheet.

mod per_sample;
mod proteomics;
mod saved;

use std::fs;

use bunhill_formats::import::read_sheet;
use bunhill_tables::Scale;

use crate::support::{Sandbox, assert_close, repository};

const NA: f64 = f64::NAN;

fn sandbox() -> Sandbox {
    Sandbox::with_fixtures("formats")
}

/// Writes a file in which bars stand for tabs, and makes its folder.
fn write(sandbox: &Sandbox, name: &str, text: &str) {
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    sandbox.write(name, text.replace('|', "\t"));
}

/// Imports, and checks that this is refused with these phrases and leaves no output.
#[track_caller]
fn refuses(sandbox: &Sandbox, flags: &str, phrases: &[&str]) {
    sandbox.refuses(&format!("import -o refused.parquet -i {flags}"), phrases);
    assert!(!sandbox.path("refused.parquet").exists());
}

/// Imports as `m.parquet` and checks its columns, which are parted by bars, its ids, and its values sample by sample.
#[track_caller]
fn imports(sandbox: &Sandbox, flags: &str, columns: &str, ids: &[&str], values: &[f64]) -> Option<Scale> {
    sandbox.run(&format!("import -o m.parquet -i {flags}"));
    assert_eq!(sandbox.table("m.parquet").names().join("|"), columns, "{flags}");
    assert_eq!(sandbox.texts("m.parquet", "feature"), ids, "{flags}");
    assert_close(&sandbox.values("m.parquet").values, values, 0.0);
    sandbox.metadata("m.parquet").scale
}

#[test]
fn geo_gives_its_values_and_a_column_for_each_characteristic() {
    let (sandbox, flags) = (sandbox(), "series_matrix.txt --samples-output s.tsv");
    assert_eq!(imports(&sandbox, flags, "feature|GSM1|GSM2", &["7892501", "7892502"], &[7.25, 6.5, NA, 8.0]), None);
    assert_eq!(sandbox.read("s.tsv"), "sample\ttitle\tcell_type\tage\nGSM1\tone\tliver\t31\nGSM2\ttwo\tNA\t40\n");
}

#[test]
fn a_geo_series_with_no_rows_is_refused_but_serves_as_a_sheet() {
    let sandbox = sandbox();
    let whole = sandbox.read("series_matrix.txt");
    sandbox.write("empty.txt", whole.lines().filter(|line| !line.starts_with('7')).collect::<Vec<_>>().join("\n"));
    sandbox.refuses("import -i empty.txt -o m.parquet", &["empty.txt", "no rows", "supplementary"]);
    assert_eq!(read_sheet(&sandbox.path("empty.txt")).unwrap().numbers("age").unwrap(), [31.0, 40.0]);
    sandbox.write("cut.txt", whole.replace("!series_matrix_table_end\n", ""));
    sandbox.refuses("import -i cut.txt -o m.parquet", &["cut short"]);
}

#[test]
fn gct_keeps_numeric_annotations_and_sample_descriptions_out_of_the_values() {
    let (sandbox, ids) = (sandbox(), ["p1", "p2"]);
    assert_eq!(imports(&sandbox, "version2.gct", "feature|Description|A|B", &ids, &[-214.0, 12.0, 35.0, NA]), None);
    imports(&sandbox, "version3.gct --samples-output s.parquet", "feature|entrez|A|B", &ids, &[0.5, -1.5, NA, 2.0]);
    assert_eq!(
        [sandbox.texts("s.parquet", "dose"), sandbox.texts("s.parquet", "cell")],
        [["0.5", ""], ["MCF7", "PC3"]]
    );
    sandbox.write("cut.gct", sandbox.read("version2.gct").replace("p2\t6197\t12\t\n", ""));
    sandbox.refuses("import -i cut.gct -o cut.parquet", &["promises 2 rows and has 1"]);
}

#[test]
fn counts_are_recorded_as_counts_and_other_tables_of_the_same_shape_are_not() {
    let (sandbox, columns) = (sandbox(), "feature|Chr|Start|End|Strand|Length|/data/A.bam|/data/B.bam");
    assert_eq!(
        imports(&sandbox, "featureCounts.txt", columns, &["100", "200"], &[0.0, 12.0, 7.0, 3.0]),
        Some(Scale::Counts)
    );
    sandbox.refuses("import -i featureCounts.txt --scale log2 -o other.parquet", &["counts", "--scale"]);

    let salmon =
        |name| imports(&sandbox, name, "feature|gene_name|X1O|X2O", &["ENSG1", "ENSG2"], &[1033.0, 0.0, 740.999, 2.0]);
    sandbox.write("salmon.merged.gene_tpm.tsv", sandbox.read("salmon.merged.gene_counts.tsv"));
    assert_eq!(salmon("salmon.merged.gene_counts.tsv"), Some(Scale::Counts));
    assert_eq!(salmon("salmon.merged.gene_tpm.tsv"), Some(Scale::Tpm));
    assert_eq!(salmon("salmon.merged.gene_tpm.tsv --scale intensity"), Some(Scale::Intensity));
}

#[test]
fn max_quant_gives_lfq_without_flagged_rows_or_zeros() {
    let (sandbox, ids) = (sandbox(), ["P2", "P6"]);
    let columns = "feature|Gene names|LFQ intensity A|LFQ intensity B";
    assert_eq!(
        imports(&sandbox, "proteinGroups.txt", columns, &ids, &[NA, 7000.0, 2500.0, 8000.0]),
        Some(Scale::Intensity)
    );
    // Values this small could be logarithms, so the header is not trusted for their scale.
    let flags = "proteinGroups.txt --sample-columns 'iBAQ *'";
    assert_eq!(imports(&sandbox, flags, "feature|Gene names|iBAQ A|iBAQ B", &ids, &[1.0; 4]), None);
}

#[test]
fn dia_nn_gives_its_runs() {
    let columns = r"feature|Protein.Ids|Protein.Names|Genes|First.Protein.Description|R:\runs\A.d|R:\runs\B.d";
    let scale =
        imports(&sandbox(), "report.pg_matrix.tsv", columns, &["P1;P2", "P3"], &[7086.61, 19159.2, NA, 37726.4]);
    assert_eq!(scale, Some(Scale::Intensity));
}

#[test]
fn genepix_gives_a_column_for_each_slide_and_channel() {
    let sandbox = sandbox();
    let columns = "feature|print_tip|name|spot_row|spot_column|slide1_635|slide1_532|slide2_635|slide2_532";
    let values = [1000.0, -10.0, 300.0, 650.0, 10.0, 300.0, 2000.0, -10.0, NA, 650.0, 10.0, NA];
    ["slide1.gpr", "slide2.gpr"]
        .iter()
        .for_each(|name| write(&sandbox, &format!("slides/{name}"), &sandbox.read(name)));
    for flags in ["slides", "slide1.gpr slide2.gpr --samples-output s.csv"] {
        assert_eq!(imports(&sandbox, flags, columns, &["g1", "g1", "g2"], &values), Some(Scale::Intensity));
    }
    assert_eq!(sandbox.texts("m.parquet", "print_tip"), ["1", "1", "2"]);
    assert!(sandbox.read("s.csv").starts_with("sample,chip,channel\nslide1_635,slide1,F635\nslide1_532,slide1,F532\n"));
    sandbox.write("other.gpr", sandbox.read("slide2.gpr").replace("g2", "g3"));
    sandbox.refuses("import -i slide1.gpr other.gpr -o x.parquet", &["other.gpr", "spots"]);
    sandbox.refuses("import -i slide1.gpr version2.gct -o x.parquet", &["version2.gct", "not a GenePix file"]);
}

#[test]
fn one_workbook_holds_both_matrix_and_sheet() {
    let sandbox = sandbox();
    imports(&sandbox, "study.xlsx", "feature|A|B", &["SEPT2", "100"], &[1.5, 2.5, NA, 4.0]);
    let sheet = read_sheet(&sandbox.path("study.xlsx")).unwrap();
    assert_eq!((sheet.names(), sheet.text("day").unwrap().value(1)), (vec!["sample", "group", "day"], "2024-01-31"));
    sandbox.refuses("import -i study.xlsx --worksheet Valeus -o x.parquet", &["'Valeus'", "'Values'"]);
}

#[test]
fn parquet_reads_alike_from_every_writer() {
    let sandbox = sandbox();
    for entry in fs::read_dir(repository("tests/fixtures/formats/parquet")).unwrap() {
        let path = format!("'{}'", entry.unwrap().path().display());
        imports(&sandbox, &path, "feature|A|B", &["11", "12", "13"], &[1.5, NA, -2.25, 4.0, 5.0, 600.0]);
    }
    sandbox.run("export -i sheet.parquet -o sheet.csv");
    for name in ["sheet.parquet", "sheet.csv"] {
        let sheet = read_sheet(&sandbox.path(name)).unwrap();
        let row =
            |row| sheet.names().iter().map(|name| sheet.text(name).unwrap().value(row).to_owned()).collect::<Vec<_>>();
        assert_eq!(row(0), ["A", "2024-01-31", "2024-01-31", "control", "1"]);
        assert_eq!(row(1), ["B", "", "2024-02-01 09:30:00", "treated", ""]);
    }
}

#[test]
fn a_stray_word_is_refused_with_the_flags_that_allow_it() {
    let sandbox = Sandbox::new();
    sandbox.write("m.csv", "gene,A,B\ng1,1,Filtered\ng2,3,4\n");
    sandbox.refuses("import -i m.csv -o m.parquet", &["m.csv: line 2", "column 'B'", "--missing 'Filtered'"]);
    imports(&sandbox, "m.csv --missing Filtered --missing -3", "feature|A|B", &["g1", "g2"], &[1.0, 3.0, NA, 4.0]);
    imports(&sandbox, "m.csv --annotation-columns B", "feature|B|A", &["g1", "g2"], &[1.0, 3.0]);
    sandbox.refuses("import -i m.csv --id-column gen -o x.parquet", &["--id-column", "'gene'"]);
    sandbox.refuses("import -i m.parquet --decimal comma -o x.parquet", &["--decimal"]);
}

#[test]
fn a_sheet_that_the_user_has_added_to_is_not_overwritten() {
    let sandbox = Sandbox::with_fixtures("formats");
    let import = "import -i series_matrix.txt -o m.parquet --samples-output s.tsv";
    sandbox.run(import);
    sandbox.run(import);
    sandbox.write("s.tsv", sandbox.read("s.tsv").replace('\n', "\tgroup\n"));
    sandbox.refuses(import, &["'group' would be lost"]);
}

#[test]
fn genepix_colours_that_were_not_scanned_are_no_samples() {
    let sandbox = Sandbox::new();
    let header = "Block\tID\tF1 Median\tB1 Median\tF2 Median\tB2 Median\tF3 Median\tB3 Median";
    sandbox
        .write("s.gpr", format!("ATF\t1.0\n0\t8\n{header}\n1\ta\t90\t10\t70\t20\t0\t0\n1\tb\t60\t10\t50\t20\t0\t0\n"));
    sandbox.run("import -i s.gpr -o m.parquet");
    assert_eq!(sandbox.values("m.parquet").values, [80.0, 50.0, 50.0, 30.0]);
}
