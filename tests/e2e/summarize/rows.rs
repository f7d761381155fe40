//! Peptides into proteins, and transcripts into genes.

use bunhill_tables::Scale;

use super::{assert_matches, input};
use crate::support::{Sandbox, assert_close};

#[test]
fn polish_is_the_default_and_equals_medpolish() {
    let sandbox = Sandbox::with_fixtures("summarize");
    sandbox.run("summarize -i peptides.tsv --scale log2 --rows protein -o proteins.parquet");
    assert_matches(&sandbox, "proteins.parquet", "", "polish.tsv", 1e-10);
    let (proteins, peptides) =
        (sandbox.texts("proteins.parquet", "feature"), sandbox.numbers("proteins.parquet", "peptides"));
    assert_eq!(peptides[proteins.iter().position(|protein| protein == "P12").unwrap()], 19.0);
}

#[test]
fn maxlfq_equals_least_squares_on_any_number_of_threads() {
    let sandbox = Sandbox::with_fixtures("summarize");
    for threads in [1, 3] {
        let flags = format!("--method maxlfq --threads {threads} -o {threads}.parquet");
        sandbox.run(&format!("summarize -i peptides.tsv --scale log2 --rows protein {flags}"));
    }
    assert_matches(&sandbox, "1.parquet", "", "maxlfq.tsv", 1e-10);
    assert_close(&sandbox.values("1.parquet").values, &sandbox.values("3.parquet").values, 0.0);
}

#[test]
fn samples_that_share_no_peptide_keep_their_own_totals() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "peptides.tsv",
        "id\tprotein\ta\tb\tc\td\np1\tP\t100\t400\t0\t0\np2\tP\t0\t0\t50\t0\np3\tP\t300\t0\t0\t0\n",
    );
    sandbox.run("summarize -i peptides.tsv --scale intensity --rows protein --method maxlfq -o out.parquet");
    assert_close(&sandbox.values("out.parquet").values, &[160.0, 640.0, 50.0, f64::NAN], 1e-12);
    assert_eq!(sandbox.metadata("out.parquet").scale, Some(Scale::Intensity));
}

#[test]
fn logarithms_are_summed_as_intensities_and_shared_peptides_follow_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.write("peptides.tsv", "id\tprotein\ta\tb\np1\tP\t3\t1\np2\tP\t3\tNA\np3\tP;Q\t9\t9\np4\tR;S\t5\t6\n");
    let command = "summarize -i peptides.tsv --scale log2 --rows protein -o out.parquet";
    assert!(sandbox.run(&format!("{command} --method sum")).contains("left out 1 rows that are shared"));
    assert_eq!(sandbox.texts("out.parquet", "feature"), ["P", "R;S"]);
    assert_close(&sandbox.values("out.parquet").values, &[4.0, 5.0, 1.0, 6.0], 1e-12);
    sandbox.run(&format!("{command} --method mean --keep-shared"));
    assert_close(&sandbox.numbers("out.parquet", "a"), &[3.0, 9.0, 5.0], 1e-12);
}

#[test]
fn transcripts_give_tximports_counts_and_lengths() {
    let sandbox = Sandbox::with_fixtures("summarize");
    sandbox.run(&format!("import -i {} -o transcripts.parquet", input("salmon")));
    for source in [input("salmon"), "transcripts.parquet".into()] {
        let log = sandbox.run(&format!("summarize -i {source} --features tx2gene.tsv --rows gene -o genes.parquet"));
        assert!(log.contains("left out 1 of 50 rows"), "{log}");
        assert_matches(&sandbox, "genes.parquet", "", "tximport-counts.tsv", 1e-12);
        assert_matches(&sandbox, "genes.parquet", "effective_length:", "tximport-lengths.tsv", 1e-6);
    }
    assert_eq!(sandbox.texts("genes.parquet", "symbol")[3], "G04");
    assert!(!sandbox.table("genes.parquet").has("biotype"));
    assert_eq!(sandbox.metadata("genes.parquet").scale, Some(Scale::Counts));
}

#[test]
fn what_cannot_be_joined_is_refused() {
    let sandbox = Sandbox::with_fixtures("summarize");
    let peptides = "summarize -i peptides.tsv --scale log2 -o out.parquet";
    sandbox.refuses(peptides, &["--rows", "--columns"]);
    sandbox.refuses(&format!("{peptides} --rows gene"), &["no annotation 'gene'", "'protein'"]);
    sandbox.write_matrix("counts.tsv", 200, 4, |row, sample| (20 + row * (sample + 3) % 97) as f64);
    sandbox.refuses("summarize -i counts.tsv --scale counts --rows gene -o out.parquet", &["--features"]);
    sandbox
        .refuses("summarize -i counts.tsv --scale counts --rows feature --method polish -o out.parquet", &["counts"]);
    sandbox.run("normalize -i counts.tsv --scale counts -o normalized.parquet");
    sandbox.refuses("summarize -i normalized.parquet --rows feature -o out.parquet", &["raw counts"]);
}
