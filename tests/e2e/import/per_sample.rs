//! A file for each sample, effective lengths, and annotation.

use std::fs;
use std::os::unix::fs::symlink;

use bunhill_formats::{ReadOptions, companions, open_matrix};
use bunhill_tables::Scale;

use super::{imports, refuses, write};
use crate::support::Sandbox;

const SALMON: &str = "Name|Length|EffectiveLength|TPM|NumReads\n";
const LAYERED: &str = "feature|A|B|effective_length:A|effective_length:B|abundance_tpm:A|abundance_tpm:B";
const IDS: [&str; 2] = ["ENST1.1", "ENST2.4"];
const COUNTS: [f64; 4] = [10.5, 0.0, 30.0, 40.0];

/// Two samples, of which the second lists its transcripts in another order.
fn salmon() -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox, "salmon/A/quant.sf", &format!("{SALMON}ENST1.1|900|700.5|1|10.5\nENST2.4|400|200|0|0\n"));
    write(&sandbox, "salmon/B/quant.sf", &format!("{SALMON}ENST2.4|400|210|4|40\nENST1.1|900|710|3|30\n"));
    write(&sandbox, "salmon/multiqc/report.txt", "not a sample");
    sandbox
}

fn lengths(sandbox: &Sandbox, sample: usize) -> Option<Vec<f64>> {
    let matrix = open_matrix(&sandbox.path("m.parquet"), &ReadOptions::default()).unwrap();
    matrix.with_samples(&[sample]).lengths().map(|lengths| lengths.column(0).unwrap())
}

#[test]
fn a_folder_a_list_and_a_sheet_give_the_same_matrix() {
    let sandbox = salmon();
    write(&sandbox, "sheets/s.tsv", "sample|quant|group\nA|../salmon/A/quant.sf|x\nB|../salmon/B|y\n");
    for input in ["salmon", "salmon/A salmon/B/quant.sf", "sheets/s.tsv", "sheets/s.tsv --file-column quant"] {
        assert_eq!(imports(&sandbox, input, LAYERED, &IDS, &COUNTS), Some(Scale::Counts));
        assert_eq!(lengths(&sandbox, 1).unwrap(), [710.0, 210.0]);
    }
    assert_eq!(sandbox.numbers("m.parquet", "abundance_tpm:B"), [3.0, 4.0]);
    assert_eq!(["salmon", "sheets/s.tsv"].map(|input| companions(&sandbox.path(input)).len()), [2, 2]);
    imports(&sandbox, "salmon --no-lengths", "feature|A|B", &IDS, &COUNTS);
    let scale = imports(&sandbox, "salmon --value-column TPM", "feature|A|B", &IDS, &[1.0, 0.0, 3.0, 4.0]);
    assert_eq!(scale, Some(Scale::Tpm));
}

#[test]
fn a_file_that_a_workflow_has_linked_keeps_its_samples_name() {
    let sandbox = salmon();
    for (folder, sample) in [("input1", "A"), ("input2", "B")] {
        fs::create_dir(sandbox.path(folder)).unwrap();
        symlink(sandbox.path(&format!("salmon/{sample}/quant.sf")), sandbox.path(&format!("{folder}/quant.sf")))
            .unwrap();
    }
    imports(&sandbox, "input1/quant.sf input2/quant.sf", LAYERED, &IDS, &COUNTS);
}

#[test]
fn each_quantifier_gives_its_counts_and_lengths() {
    let sandbox = Sandbox::new();
    write(&sandbox, "kallisto/A/abundance.tsv", "target_id|length|eff_length|est_counts|tpm\nt|900|700|5.5|9\n");
    imports(&sandbox, "kallisto", "feature|A|effective_length:A|abundance_tpm:A", &["t"], &[5.5]);
    assert_eq!(lengths(&sandbox, 0).unwrap(), [700.0]);

    let numbers = "length|effective_length|expected_count|TPM|FPKM";
    write(&sandbox, "rsem/A.genes.results", &format!("gene_id|transcript_id(s)|{numbers}\ng|t,u|900|650|7.25|9|8\n"));
    write(&sandbox, "rsem/A.isoforms.results", &format!("transcript_id|gene_id|{numbers}|IsoPct\nt|g|9|6|2|9|8|50\n"));
    imports(&sandbox, "rsem", "feature|A|effective_length:A", &["g"], &[7.25]);
    assert_eq!(lengths(&sandbox, 0).unwrap(), [650.0]);
    imports(
        &sandbox,
        "rsem/A.isoforms.results",
        "feature|gene_id|A|effective_length:A|abundance_tpm:A",
        &["t"],
        &[2.0],
    );

    write(&sandbox, "htseq/A_S1.counts.txt", "g|3\nh|0\n__no_feature|9\n");
    write(&sandbox, "htseq/B_S2.counts.txt", "g|4\nh|1\nno_feature|9\nambiguous|1\n");
    imports(&sandbox, "htseq", "feature|A_S1|B_S2", &["g", "h"], &[3.0, 0.0, 4.0, 1.0]);
    write(&sandbox, "s.tsv", "sample|file\nA|\nsecond|B_S2.counts.txt\n");
    imports(&sandbox, "htseq -s s.tsv", "feature|A|second", &["g", "h"], &[3.0, 0.0, 4.0, 1.0]);

    write(&sandbox, "other/A.tsv", "gene|length|reads\ng|100|3\n");
    refuses(&sandbox, "other", &["--value-column"]);
    assert_eq!(imports(&sandbox, "other --value-column reads", "feature|A", &["g"], &[3.0]), None);
}

#[test]
fn stars_column_follows_the_strand_that_the_reads_are_on() {
    let sandbox = Sandbox::new();
    for (rows, flags, counts) in [
        (["100|2|99", "200|5|197"], "", [99.0, 197.0]),
        (["100|98|3", "200|190|11"], "", [98.0, 190.0]),
        (["100|48|53", "200|104|98"], "", [100.0, 200.0]),
        (["100|2|99", "200|104|98"], "", [100.0, 200.0]),
        (["100|2|99", "200|5|197"], " --strandedness forward", [2.0, 5.0]),
    ] {
        for (sample, row) in ["A_", "B."].into_iter().zip(rows) {
            let text = format!("N_unmapped|7|7|7\nN_noFeature|9|9000|9\ng|{row}\n");
            write(&sandbox, &format!("star/{sample}ReadsPerGene.out.tab"), &text);
        }
        imports(&sandbox, &format!("star{flags}"), "feature|A|B", &["g"], &counts);
    }
}

#[test]
fn a_sample_that_does_not_fit_is_refused_with_its_file_and_the_cause() {
    let sandbox = salmon();
    for (rows, cause) in [
        ("ENST1.1|9|7|1|1\n", "lacks 1 of the features"),
        ("ENST1.1|9|7|1|1\nENST3.1|9|7|1|1\n", "line 3: it lists the feature 'ENST3.1'"),
        ("ENST1.1|9|7|1|1\nENST1.1|9|7|1|1\n", "'ENST1.1' again"),
        ("ENST1.1|9|7|1|-1\nENST2.4|9|7|1|1\n", "line 2: column 5 holds '-1', and no count is negative"),
        ("ENST1.1|9|7|1|1\nENST2.4|9|7", "line 3: it has 3 cells"),
        ("ENST1.1|9|7|400000.5|400000.5\nENST2.4|9|7|599999.5|599999.5\n", "already normalised"),
    ] {
        write(&sandbox, "salmon/B/quant.sf", &format!("{SALMON}{rows}"));
        refuses(&sandbox, "salmon", &["B/quant.sf", cause]);
    }
    fs::remove_file(sandbox.path("salmon/B/quant.sf")).unwrap();
    refuses(&sandbox, "salmon", &["salmon/B", "no file"]);
    refuses(&sandbox, "salmon/A/quant.sf salmon/B/quant.sf", &["B/quant.sf", "cannot be read"]);
    write(&sandbox, "s.tsv", "sample|file\nA|salmon/A/quant.sf\nB|salmon/B/quant.sf\n");
    refuses(&sandbox, "s.tsv", &["sample 'B'", "does not exist"]);
    write(&sandbox, "cpm/A.txt", "g|3.25\n");
    refuses(&sandbox, "cpm", &["A.txt", "normalised"]);
}

#[test]
fn negative_or_normalised_values_are_no_counts() {
    let sandbox = Sandbox::new();
    write(&sandbox, "m.tsv", "gene|A|B\ng|1|2\nh|3|-4\n");
    refuses(&sandbox, "m.tsv --scale counts", &["line 3", "'B'", "negative"]);
    write(&sandbox, "salmon.merged.gene_counts.tsv", "gene_id|gene_name|A|B\ng|G|999999.5|0.25\nh|H|0.5|999999.75\n");
    refuses(&sandbox, "salmon.merged.gene_counts.tsv", &["sums to a million"]);
}

#[test]
fn lengths_beside_merged_counts_are_used_unless_the_counts_are_scaled() {
    let (sandbox, header) = (Sandbox::new(), "gene_id|gene_name|A|B\n");
    let counts = format!("{header}g|G|100.5|200\nh|H|300|400\n");
    let (plain, layered) = ("feature|gene_name|A|B", "feature|gene_name|A|B|effective_length:A|effective_length:B");
    let check = |flags: &str, columns| imports(&sandbox, flags, columns, &["g", "h"], &[100.5, 300.0, 200.0, 400.0]);
    for name in ["normal.merged.gene_counts", "normal.merged.gene_counts_length_scaled", "my_gene_counts_cpm"] {
        write(&sandbox, &format!("{name}.tsv"), &counts);
    }
    write(&sandbox, "normal.merged.gene_lengths.tsv", "gene_id|gene_name|B|A\nh|H|4|3\nx|X|9|9\ng|G|2|1\n");
    assert_eq!(check("normal.merged.gene_counts.tsv", layered), Some(Scale::Counts));
    assert_eq!(lengths(&sandbox, 1).unwrap(), [2.0, 4.0]);
    assert_eq!(check("normal.merged.gene_counts_length_scaled.tsv", plain), Some(Scale::Counts));
    assert_eq!(check("my_gene_counts_cpm.tsv --lengths normal.merged.gene_lengths.tsv", layered), None);
    write(&sandbox, "normal.merged.gene_lengths.tsv", &format!("{header}g|G|2|1\n"));
    refuses(&sandbox, "normal.merged.gene_counts.tsv", &["gene_lengths.tsv", "no feature 'h'", "--no-lengths"]);
    check("normal.merged.gene_counts.tsv --no-lengths", plain);
}

#[test]
fn annotation_is_joined_whichever_side_has_versions() {
    let sandbox = salmon();
    let exon = |transcript: &str| {
        format!("7|x|exon|1|9|.|+|.|gene_id \"G1\"; transcript_id \"{transcript}\"; gene_name \"a b\";\n")
    };
    write(&sandbox, "genes.gtf", &format!("#!genome-build x\n{}{}", exon("ENST2").repeat(2), exon("ENST9")));
    write(&sandbox, "headed.tsv", "gene_id|tx\nG1|ENST2.5\n");
    write(&sandbox, "headless.tsv", "ENST2|G1|a b\nENST9|G1|a b\n");
    for table in ["genes.gtf", "headed.tsv", "headless.tsv"] {
        sandbox.run(&format!("import -i salmon --features {table} -o m.parquet"));
        assert_eq!(sandbox.texts("m.parquet", "gene_id"), ["", "G1"], "{table}");
    }
    write(&sandbox, "other.tsv", "tx|gene\nNM_1|G1\n");
    refuses(&sandbox, "salmon --features other.tsv", &["other.tsv", "'ENST1.1'"]);
}
