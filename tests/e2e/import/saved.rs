//! Files as people save them give the clean file's result.

use std::fs;

use bunhill_formats::import::read_sheet;

use super::{imports, refuses, sandbox, write};
use crate::support::Sandbox;

#[test]
fn an_old_workbook_with_merged_cells_holds_a_matrix_and_a_sheet() {
    let sandbox = sandbox();
    imports(&sandbox, "merged.xls", "feature|A|B|C|D", &["SEPT2", "g2"], &[1.5, 5.0, 2.0, 6.0, 3.0, 7.0, 4.0, 8.0]);
    let groups = read_sheet(&sandbox.path("merged.xls")).unwrap().text("group").unwrap();
    assert!(groups.iter().flatten().eq(["control", "control", "treated", "treated"]));
}

#[test]
fn the_sheet_shows_that_samples_are_in_rows() {
    let sandbox = Sandbox::new();
    write(&sandbox, "m.tsv", "sample|group|age|p|q\n1|x|30|1.5|2\n2|y|40|3|4\n");
    write(&sandbox, "s.tsv", "sample|age\n2|40\n1|30\n");
    imports(&sandbox, "m.tsv -s s.tsv", "feature|1|2", &["p", "q"], &[1.5, 2.0, 3.0, 4.0]);
    let flags = "m.tsv --transpose --annotation-columns age --samples-output own.csv";
    imports(&sandbox, flags, "feature|1|2", &["p", "q"], &[1.5, 2.0, 3.0, 4.0]);
    assert_eq!(sandbox.read("own.csv"), "sample,group,age\n1,x,30\n2,y,40\n");
}

#[test]
fn numbered_features_are_not_taken_for_numbered_samples() {
    let sandbox = Sandbox::new();
    write(&sandbox, "m.tsv", "id|A\n1|1\n2|2\n3|3\n4|4\n5|5\n");
    write(&sandbox, "s.tsv", "sample|group\n1|x\n2|y\n");
    imports(&sandbox, "m.tsv -s s.tsv", "feature|A", &["1", "2", "3", "4", "5"], &[1.0, 2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn partitions_become_annotations_and_a_delta_table_is_named() {
    let sandbox = sandbox();
    for part in ["t/chunk=10", "t/chunk=2"] {
        fs::create_dir_all(sandbox.path(part)).unwrap();
        fs::copy(sandbox.path("part.parquet"), sandbox.path(&format!("{part}/0.parquet"))).unwrap();
    }
    imports(&sandbox, "t", "feature|chunk|A", &["p", "q", "r"].repeat(2), &[1.5, 2.5, 3.5].repeat(2));
    assert_eq!(sandbox.texts("m.parquet", "chunk"), ["2", "2", "2", "10", "10", "10"]);
    write(&sandbox, "t/_delta_log/0.json", "{}");
    refuses(&sandbox, "t", &["Delta Lake"]);
}

#[test]
fn a_number_that_a_file_marks_as_a_label_is_no_sample() {
    let sandbox = sandbox();
    imports(&sandbox, "two_levels.parquet", "feature|cluster|A", &["p", "q", "r"], &[1.5, 2.5, 3.5]);
    write(&sandbox, "perseus.txt", "A|B|Score|Protein IDs\n#!{Type}E|E|N|T\n#!{C:group}x|y||\n20.5|21|300|P1\n");
    imports(&sandbox, "perseus.txt --samples-output s.csv", "feature|A|B", &["P1"], &[20.5, 21.0]);
    assert_eq!(sandbox.read("s.csv"), "sample,group\nA,x\nB,y\n");
}

#[test]
fn a_changed_value_fails_its_pages_checksum() {
    let sandbox = sandbox();
    sandbox.run("import -i checksums.parquet -o m.parquet");
    let mut bytes = fs::read(sandbox.path("checksums.parquet")).unwrap();
    let at = bytes.windows(8).position(|value| value == 2.5_f64.to_le_bytes()).unwrap();
    bytes[at] ^= 1;
    sandbox.write("changed.parquet", bytes);
    refuses(&sandbox, "changed.parquet", &["changed.parquet", "checksum"]);
}

#[test]
fn a_slides_first_line_may_have_another_separator() {
    let sandbox = sandbox();
    sandbox.write("slide1.gpr", sandbox.read("slide1.gpr").replacen("ATF\t", "ATF,", 1));
    assert!(sandbox.run("import -i slide1.gpr -o m.parquet").contains("GenePix"));
}

#[test]
fn the_sheet_of_a_series_with_no_values_can_be_written() {
    let sandbox = sandbox();
    let whole = sandbox.read("series_matrix.txt");
    sandbox.write("empty.txt", whole.lines().filter(|line| !line.starts_with('7')).collect::<Vec<_>>().join("\n"));
    sandbox.run("import -i empty.txt --samples-output s.csv");
    assert!(sandbox.read("s.csv").starts_with("sample,title,cell_type,age\nGSM1,one"));
}

#[test]
fn a_flag_that_cannot_apply_is_refused() {
    let sandbox = sandbox();
    for flag in ["--layer counts", "--max-q 0.05", "--strandedness reverse", "--value-column A"] {
        refuses(&sandbox, &format!("version2.gct {flag}"), &[flag.split(' ').next().unwrap(), "no effect"]);
    }
}
