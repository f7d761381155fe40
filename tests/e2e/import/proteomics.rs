//! Search engines' tables: the quantities are the samples, and decoys and contaminants are left out.

use bunhill_contracts::records::import::Imported;
use bunhill_tables::Scale;

use super::{NA, imports, refuses, sandbox, write};
use crate::support::Sandbox;

/// A table, in which bars stand for tabs, and the matrix that it gives.
struct Case {
    text: &'static str,
    columns: &'static str,
    ids: &'static [&'static str],
    values: &'static [f64],
    proteins: Option<&'static str>,
    left_out: usize,
}

/// Checks the table as it is written, and with the header that R's `read.delim` gives it.
#[track_caller]
fn check(case: Case) -> Option<Scale> {
    let sandbox = Sandbox::new();
    let (header, rows) = case.text.split_once('\n').unwrap();
    let dotted = header.replace(|letter: char| !letter.is_alphanumeric() && !"|_".contains(letter), ".");
    write(&sandbox, "dotted.txt", &format!("{}\n{rows}", dotted.replace("|.", "|X.")));
    sandbox.run("import -i dotted.txt -o dotted.parquet");
    write(&sandbox, "table.txt", case.text);
    let scale = imports(&sandbox, "table.txt", case.columns, case.ids, case.values);
    assert_eq!(sandbox.texts("dotted.parquet", "feature"), case.ids);
    crate::support::assert_close(&sandbox.values("dotted.parquet").values, case.values, 0.0);
    let metadata = sandbox.metadata("m.parquet");
    let left_out = metadata.record::<Imported>().unwrap().unwrap().left_out;
    assert_eq!(left_out.iter().map(|left_out| left_out.rows).sum::<usize>(), case.left_out);
    assert_eq!(metadata.units.peptides_of.as_deref(), case.proteins);
    scale
}

const DIA_NN: &str = "Run|Protein.Group|Precursor.Id|RT|Q.Value|PG.Q.Value|Precursor.Normalised|PG.MaxLFQ
a|P1|AK2|5|0.001|0.03|100|150
a|P1|CK2|6|0.02|0.03|200|150
a|cRAP-P2|DK2|7|0.001|0.001|300|300
b|P1|CK2|6|0.001|0.001|400|450
b|P1|AK2|5|0.001|0.001|0|450
b|P3|EK2|8|0.001|0.5|500|500
";

#[test]
fn dia_nns_report_is_filtered_and_pivoted_as_text_and_as_parquet() {
    let (columns, ids, values) = ("feature|Protein.Group|a|b", &["AK2", "CK2"], &[100.0, NA, NA, 400.0]);
    let scale = check(Case { text: DIA_NN, columns, ids, values, proteins: Some("Protein.Group"), left_out: 3 });
    assert_eq!(scale, Some(Scale::Intensity));
    let sandbox = sandbox();
    imports(&sandbox, "report.parquet", columns, ids, values);
    imports(&sandbox, "report.parquet --max-q 0.05", columns, ids, &[100.0, NA, 300.0, 400.0]);
    write(&sandbox, "report.tsv", DIA_NN);
    imports(&sandbox, "report.tsv --value-column PG.MaxLFQ", "feature|a|b", &["P1"], &[150.0, 450.0]);
    assert_eq!(sandbox.metadata("m.parquet").units.peptides_of, None);
}

#[test]
fn a_wide_table_that_was_saved_as_parquet_is_cleaned_as_its_text_is() {
    let sandbox = sandbox();
    let scale = imports(&sandbox, "pr_matrix.parquet", "feature|Protein.Group|a|b", &["AK2"], &[100.0, NA]);
    let proteins = sandbox.metadata("m.parquet").units.peptides_of;
    assert_eq!((scale, proteins.as_deref()), (Some(Scale::Intensity), Some("Protein.Group")));
}

#[test]
fn a_long_table_with_two_values_or_none_is_refused_with_the_line_and_the_way_out() {
    let sandbox = Sandbox::new();
    write(&sandbox, "twice.tsv", &format!("{DIA_NN}a|P1|AK2|5|0.001|0.001|101|150\n"));
    refuses(&sandbox, "twice.tsv", &["line 8", "'AK2' has two values in sample 'a'", "--id-column"]);
    write(&sandbox, "none.tsv", &DIA_NN.replace("Precursor.Normalised", "Score"));
    refuses(&sandbox, "none.tsv", &["line 1", "--value-column"]);
    write(&sandbox, "words.tsv", &DIA_NN.replace("|400|", "|high|"));
    refuses(&sandbox, "words.tsv", &["line 5", "'high'", "--missing"]);
    write(&sandbox, "zeros.tsv", &DIA_NN.replace("|400|", "|0|").replace("|100|", "||").replace("|300|", "|0|"));
    refuses(&sandbox, "zeros.tsv", &["line 1", "no usable quantity", "--value-column"]);
}

#[test]
fn any_long_table_keeps_the_columns_that_describe_its_features_or_its_samples() {
    let sandbox = Sandbox::new();
    let rows = "P1|AK|a|x|1.5|7\nP1|CK|a|x|2.5|8\nP1|AK|b|y|3.5|9\nCON__P2|DK|b|y|4.5|6\n";
    write(&sandbox, "long.tsv", &format!("Protein|Peptide|Run|group|area|score\n{rows}"));
    refuses(&sandbox, "long.tsv", &["long table", "--sample-column 'Run'"]);
    let flags = "long.tsv --sample-column Run --value-column area --samples-output s.csv";
    imports(&sandbox, flags, "feature|Protein|a|b", &["AK", "CK"], &[1.5, 2.5, 3.5, NA]);
    assert_eq!(sandbox.read("s.csv"), "sample,group\na,x\nb,y\n");
    assert_eq!(sandbox.metadata("m.parquet").units.peptides_of.as_deref(), Some("Protein"));
}

#[test]
fn dia_nns_matrices_of_precursors_and_sites() {
    check(Case {
        text: "Protein.Group|Precursor.Charge|Precursor.Id|All Mapped Genes|a.raw\nP1|2|AK2|G|100\ncRAP-P2|2|CK2|H|200\n",
        columns: "feature|Protein.Group|Precursor.Charge|All Mapped Genes|a.raw",
        ids: &["AK2"],
        values: &[100.0],
        proteins: Some("Protein.Group"),
        left_out: 1,
    });
    check(Case {
        text: "Protein|Gene.Names|Residue|Site|Sequence|a.raw|b.raw\nP1|G|S|15|AASAA|100|0\nCont_P2|H|T|9|AATAA|1|1\n",
        columns: "feature|Protein|Gene.Names|Residue|Site|Sequence|a.raw|b.raw",
        ids: &["P1_S15"],
        values: &[100.0, NA],
        proteins: None,
        left_out: 1,
    });
}

#[test]
fn spectronauts_long_and_pivot_reports() {
    check(Case {
        text: "R.Condition|R.FileName|PG.ProteinGroups|PG.Quantity|EG.PrecursorId|EG.Qvalue|EG.IsDecoy|FG.Quantity|F.PeakArea
x|a|P1|9|_AK_.2|0,001|False|100,5|60\nx|a|P1|9|_AK_.2|0,001|False|100,5|40
y|b|P1|9|_AK_.2|Profiled|False|200,5|70\ny|b|P1|9|_KA_.2|1,5E-12|True|300,5|80\n",
        columns: "feature|PG.ProteinGroups|a|b",
        ids: &["_AK_.2"],
        values: &[100.5, NA],
        proteins: Some("PG.ProteinGroups"),
        left_out: 2,
    });
    check(Case {
        text: "PG.ProteinGroups|PG.Qvalue|[1] a.raw.PG.NrOfPrecursorsIdentified|[1] a.raw.PG.Quantity|[2] b.raw.PG.Quantity
P1|0.001|3|100.5|Filtered\nCON__P2|0.001|3|200|300\n",
        columns: "feature|[1] a.raw.PG.Quantity|[2] b.raw.PG.Quantity",
        ids: &["P1"],
        values: &[100.5, NA],
        proteins: None,
        left_out: 1,
    });
}

#[test]
fn fragpipes_combined_tables_and_tmt_abundances() {
    check(Case {
        text:
            "Protein|Protein ID|Protein Length|a Spectral Count|a Intensity|a MaxLFQ Intensity|a MaxLFQ Total Intensity
sp_P1|P1|400|3|100|200|300\ncontam_sp_P2|P2|500|3|100|200|300\n",
        columns: "feature|Protein|a MaxLFQ Intensity",
        ids: &["P1"],
        values: &[200.0],
        proteins: None,
        left_out: 1,
    });
    check(Case {
        text: "Modified Sequence|Start|Charge|Protein|Protein ID|a Spectral Count|a Intensity|b Intensity|a MaxLFQ Intensity
AK|5|2|sp_P1|P1|3|100|0|7\n",
        columns: "feature|Modified Sequence|Charge|Protein|Protein ID|a Intensity|b Intensity",
        ids: &["AK.2"],
        values: &[100.0, NA],
        proteins: Some("Protein ID"),
        left_out: 0,
    });
    let scale = check(Case {
        text: "Index|NumberPSM|MaxPepProb|ReferenceIntensity|a|b\nG1|9|0.99|20.1|20.5|NA\ncontam_G2|9|0.99|20.1|20|21\n",
        columns: "feature|NumberPSM|a|b",
        ids: &["G1"],
        values: &[20.5, NA],
        proteins: None,
        left_out: 1,
    });
    assert_eq!(scale, Some(Scale::Log2));
}

#[test]
fn max_quants_peptides_sites_and_plexes() {
    check(Case {
        text: "Sequence|Proteins|Leading razor protein|PEP|Intensity|Intensity a|Intensity b|Reverse
AK|P1;P2|P1|0.1|100|100|0|\nKA||REV__P1|0.1|200|100|100|+\n",
        columns: "feature|Proteins|Leading razor protein|Intensity a|Intensity b",
        ids: &["AK"],
        values: &[100.0, NA],
        proteins: Some("Leading razor protein"),
        left_out: 1,
    });
    check(Case {
        text: "Protein|Localization prob|Amino acid|Position|Intensity___1|Intensity a|Intensity a___1|Potential contaminant
P1|0.9|S|15|60|100|60|\nP2|0.9|T|9|60|100|60|+\n",
        columns: "feature|Protein|Localization prob|Amino acid|Position|Intensity a",
        ids: &["P1_S15"],
        values: &[100.0],
        proteins: None,
        left_out: 1,
    });
    check(Case {
        text: "Protein|Localization prob|Amino acid|Position|Reporter intensity corrected 1___1|\
            Reporter intensity corrected 1 x___1|Reporter intensity corrected 1 x___2\nP1|0.9|S|15|999|100|20\n",
        columns: "feature|Protein|Localization prob|Amino acid|Position|Reporter intensity corrected 1 x",
        ids: &["P1_S15"],
        values: &[120.0],
        proteins: None,
        left_out: 0,
    });
}

#[test]
fn proteome_discoverers_master_proteins() {
    check(Case {
        text: "Master|Accession|Contaminant|# PSMs|Abundance Ratio: (F2) / (F1)|Abundance: F1: Sample|Abundances Count: F1: Sample
Master Protein|P1|FALSE|9|2|100|3\nMaster Protein|P2|TRUE|9|2|200|3\nMaster Protein Candidate|P3|FALSE|9|2|100|3\n",
        columns: "feature|Abundance: F1: Sample",
        ids: &["P1"],
        values: &[100.0],
        proteins: None,
        left_out: 2,
    });
}

#[test]
fn a_table_of_spectra_is_named_and_its_scores_are_no_samples() {
    let sandbox = Sandbox::new();
    write(
        &sandbox,
        "evidence.txt",
        "Sequence|Modified sequence|Proteins|Raw file|Charge|PEP|Intensity\nAK|_AK_|P1|a|2|0.1|9\n",
    );
    refuses(&sandbox, "evidence.txt", &["MaxQuant", "peptides.txt"]);
}
