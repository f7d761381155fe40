//! `bunhill export`: nothing is lost, and text stays text.

use bunhill_tables::{Frame, Kind, Metadata, commit, write_table};
use calamine::{Data, Reader, Xlsx};

use crate::support::{Sandbox, assert_close};

const IDS: [&str; 8] = ["=1+1", "SEPT2", "007", "@SUM(A1)", "-", "-5", "a,\"b\";=c", "+x"];

fn write(sandbox: &Sandbox, frame: &Frame, kind: Kind) {
    commit([write_table(&sandbox.path("t.parquet"), frame, &Metadata::new(kind)).unwrap()]).unwrap();
}

#[test]
fn a_matrix_comes_back_from_every_format_to_the_last_bit() {
    let (sandbox, mut matrix) = (Sandbox::new(), Frame::default());
    let values = [0.1 + 0.2, -1e-300, f64::NAN, 12.0, 1e21, f64::MAX, -1.0 / 3.0, 0.0];
    write(&sandbox, matrix.put_text("feature", IDS).put_numbers("=A", values), Kind::Matrix);
    for name in ["m.tsv", "m.csv", "m.tsv.gz", "m.xlsx"] {
        sandbox.run(&format!("export -i t.parquet -o {name}"));
        sandbox.run(&format!("import -i {name} -o back.parquet"));
        assert_eq!(sandbox.texts("back.parquet", "feature"), IDS, "{name}");
        assert_close(&sandbox.numbers("back.parquet", "=A"), &values, 0.0);
    }
}

#[test]
fn text_that_a_spreadsheet_would_run_gets_an_apostrophe() {
    let (sandbox, mut table) = (Sandbox::new(), Frame::default());
    write(&sandbox, table.put_text("=id", IDS).put_numbers("x", [-1.0; 8]), Kind::Calls);
    sandbox.run("export -i t.parquet -o t.csv");
    let expected = ["'=1+1", "SEPT2", "007", "'@SUM(A1)", "-", "-5", "\"a,\"\"b\"\";=c\"", "'+x"];
    assert_eq!(sandbox.read("t.csv"), format!("'=id,x\n{},-1\n", expected.join(",-1\n")));
}

fn tests() -> Frame {
    let mut tests = Frame::default();
    tests.put_text("feature", ["g2", "g1", "g2"]).put_text("contrast", ["b_vs_a", "b_vs_a", "c_vs_a"]);
    for (name, first) in [("estimate", 1), ("abundance", 2), ("t", 3), ("p_value", 4), ("q_value", 5), ("log_odds", 6)]
    {
        tests.put_numbers(name, [f64::from(first), f64::NAN, 0.5]);
    }
    tests.put_text("status", ["ok"; 3]).put_text("symbol", ["B", "A", "B"]);
    tests
}

#[test]
fn limma_style_has_top_tables_columns_in_input_order() {
    let sandbox = Sandbox::new();
    write(&sandbox, &tests(), Kind::Tests);
    sandbox.run("export -i t.parquet --style limma --only b_vs_a -o one.csv");
    let header = "feature,logFC,AveExpr,t,P.Value,adj.P.Val,B";
    assert_eq!(sandbox.read("one.csv"), format!("{header},symbol\ng2,1,2,3,4,5,6,B\ng1,NA,NA,NA,NA,NA,NA,A\n"));
    sandbox.run("export -i t.parquet --style limma -o all.csv");
    assert_eq!(sandbox.texts("all.csv", "contrast"), ["b_vs_a", "b_vs_a", "c_vs_a"]);
    sandbox.refuses("export -i t.parquet --only b -o x.csv", &["'b_vs_a'", "'c_vs_a'"]);
}

#[test]
fn a_table_with_no_rows_keeps_its_header() {
    let sandbox = Sandbox::new();
    write(&sandbox, &tests().slice(0..0), Kind::Tests);
    sandbox.run("export -i t.parquet -o t.tsv");
    assert_eq!(sandbox.read("t.tsv"), tests().names().join("\t") + "\n");
}

#[test]
fn what_cannot_be_written_is_refused_or_named() {
    let (sandbox, mut effects) = (Sandbox::new(), tests());
    effects.remove("p_value");
    write(&sandbox, effects.put_text("symbol", ["A", &"x".repeat(40_000), "B"]), Kind::Effects);
    sandbox.refuses("export -i t.parquet --style limma -o x.tsv", &["bunhill shrink-variance -i t.parquet"]);
    assert!(sandbox.run("export -i t.parquet -o x.xlsx").contains("row 3 of 'symbol' is cut"));
    sandbox.refuses("export -i t.parquet -o x.json", &["x.json", ".tsv"]);
}

#[test]
fn a_private_output_stays_private_when_it_is_replaced() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    write(&sandbox, &tests(), Kind::Tests);
    sandbox.write("t.tsv", "");
    std::fs::set_permissions(sandbox.path("t.tsv"), PermissionsExt::from_mode(0o600)).unwrap();
    sandbox.run("export -i t.parquet -o t.tsv");
    assert_eq!(sandbox.path("t.tsv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

fn calls() -> Frame {
    let mut calls = Frame::default();
    calls.put_text("feature", ["g1", "g2", "g3", "g1", "g2", "g3"]);
    calls.put_text("contrast", ["b/a", "b/a", "b/a", "c_vs_a", "c_vs_a", "c_vs_a"]);
    calls.put_numbers("estimate", [0.1, -2.0, 3.0, f64::NAN, 1.0, 0.2]);
    calls.put_numbers("p_value", [0.5, 1e-3, 1e-9, f64::NAN, 1e-4, 0.9]);
    calls.put_flags("called", [false, true, true, false, true, false]);
    calls
}

/// The rows of one worksheet, with their cells joined by commas.
fn worksheet(sandbox: &Sandbox, workbook: &str, name: &str) -> Vec<String> {
    let mut workbook: Xlsx<_> = calamine::open_workbook(sandbox.path(workbook)).unwrap();
    let cells = workbook.worksheet_range(name).unwrap();
    let line = |row: &[Data]| row.iter().map(Data::to_string).collect::<Vec<_>>().join(",");
    cells.rows().map(|row| line(row).trim_end_matches(',').to_owned()).collect()
}

fn worksheets(sandbox: &Sandbox, workbook: &str) -> Vec<String> {
    calamine::open_workbook::<Xlsx<_>, _>(sandbox.path(workbook)).unwrap().sheet_names()
}

#[test]
fn rows_are_filtered_and_sorted_and_columns_chosen() {
    let sandbox = Sandbox::new();
    write(&sandbox, &calls(), Kind::Calls);
    for (flags, expected) in [
        ("--called --sort p_value --columns estimate,feature", "estimate,feature 3,g3 1,g2 -2,g2"),
        ("--sort -estimate --columns estimate", "estimate 3 1 0.2 0.1 -2 NA"),
        ("--sort estimate --only c_vs_a --columns feature", "feature g3 g2 g1"),
        ("--sort -feature --called --columns feature,contrast", "feature,contrast g3,b/a g2,b/a g2,c_vs_a"),
    ] {
        sandbox.run(&format!("export -i t.parquet {flags} -o t.csv"));
        assert_eq!(sandbox.read("t.csv").lines().collect::<Vec<_>>().join(" "), expected, "{flags}");
    }
    sandbox.refuses("export -i t.parquet --columns feature,pvalue -o x.csv", &["'pvalue'", "'p_value'"]);
    sandbox.refuses("export -i t.parquet t.parquet -o x.csv", &["worksheet each"]);
    write(&sandbox, &tests(), Kind::Tests);
    sandbox.refuses("export -i t.parquet --called -o x.csv", &["--called needs calls"]);
    sandbox.run("export -i t.parquet --style limma --sort logFC --columns logFC,symbol -o t.csv");
    assert_eq!(sandbox.read("t.csv"), "logFC,symbol\n0.5,B\n1,B\nNA,A\n");
}

#[test]
fn a_workbook_has_a_summary_and_then_a_worksheet_for_each_contrast() {
    let sandbox = Sandbox::new();
    write(&sandbox, &calls(), Kind::Sets);
    std::fs::rename(sandbox.path("t.parquet"), sandbox.path("sets.parquet")).unwrap();
    write(&sandbox, &calls(), Kind::Calls);
    sandbox.run("export -i t.parquet sets.parquet --called --sort p_value -o t.xlsx");
    assert_eq!(worksheets(&sandbox, "t.xlsx"), ["Summary", "b_a", "c_vs_a", "sets b_a", "sets c_vs_a"]);
    assert_eq!(
        worksheet(&sandbox, "t.xlsx", "Summary")[..3],
        [
            "Worksheet,Table,Contrast,Tested,Called,Up,Down,Rows",
            "b_a,calls,b/a,3,2,1,1,2",
            "c_vs_a,calls,c_vs_a,2,1,1,0,1"
        ]
    );
    assert_eq!(worksheet(&sandbox, "t.xlsx", "b_a")[1..], ["g3,b/a,3,0.000000001,true", "g2,b/a,-2,0.001,true"]);

    sandbox.run("export -i t.parquet --one-sheet -o flat.xlsx");
    assert_eq!(worksheets(&sandbox, "flat.xlsx"), ["Sheet1"]);
    assert_eq!(worksheet(&sandbox, "flat.xlsx", "Sheet1").len(), 7);

    write(&sandbox, calls().put_text("stratum", ["T", "T", "B", "T", "B", "B"]), Kind::Calls);
    sandbox.run("export -i t.parquet -o t.xlsx");
    assert_eq!(worksheets(&sandbox, "t.xlsx"), ["Summary", "T b_a", "T c_vs_a", "B b_a", "B c_vs_a"]);
}

#[test]
fn a_table_that_no_worksheet_holds_is_refused_or_abridged_to_its_strongest_rows() {
    const ROWS: usize = 1_100_000;
    let (sandbox, mut table) = (Sandbox::new(), Frame::default());
    table.put_numbers("p_value", (0..ROWS).map(|row| (ROWS - row) as f64));
    write(&sandbox, table.put_flags("called", (0..ROWS).map(|row| row == 7)), Kind::Associations);
    sandbox.refuses("export -i t.parquet -o t.xlsx", &["1100000", ".tsv"]);
    sandbox.run("export -i t.parquet --abridge --columns p_value -o t.xlsx");
    let summary = worksheet(&sandbox, "t.xlsx", "Summary").join("\n");
    assert!(summary.contains("only the strongest 1048575 of 1100000 rows, with every call"), "{summary}");
    assert!(summary.contains("bunhill export -i t.parquet -o t.tsv"));
    assert_eq!(worksheet(&sandbox, "t.xlsx", "associations")[..3], ["p_value", "1099993", "1"]);
}
