//! Single cells into samples.

use std::fs;

use bunhill_tables::Scale;

use super::{assert_matches, input};
use crate::support::{Sandbox, repository};

const SUM: &str = "--columns sample,celltype -o out.parquet --samples-output out.tsv";

#[test]
fn every_layout_gives_the_same_sums() {
    let sandbox = Sandbox::with_fixtures("summarize");
    for source in [
        "csr.h5ad",
        "layers.h5ad --layer counts",
        "layers.h5ad --layer raw",
        "version-0.7.h5ad",
        "version-0.6.h5ad",
        "tenx.h5 -s cells.csv",
        &format!("{} -s cells.csv", input("tenx")),
    ] {
        sandbox.run(&format!("summarize -i {source} {SUM}"));
        assert_matches(&sandbox, "out.parquet", "", "sums.tsv", 0.0);
    }
}

#[test]
fn the_sheet_describes_the_samples_and_those_with_few_cells_are_listed() {
    let sandbox = Sandbox::with_fixtures("summarize");
    let log = sandbox.run(&format!("summarize -i csr.h5ad {SUM}"));
    assert!(log.contains("fewer than 10 cells") && log.contains("_rare'") && log.contains("no value"), "{log}");
    assert_eq!(sandbox.table("out.tsv").names(), ["sample", "source_sample", "celltype", "treated", "age", "cells"]);
    let [donors, kinds] = ["sample", "celltype"].map(|column| sandbox.texts("cells.csv", column));
    let cells = donors.iter().zip(&kinds).filter(|(donor, kind)| *donor == "d1" && *kind == "B").count();
    assert_eq!(sandbox.read("out.tsv").lines().nth(1).unwrap(), format!("d1_B\td1\tB\tfalse\t30\t{cells}"));
    let metadata = sandbox.metadata("out.parquet");
    assert!(metadata.scale == Some(Scale::Counts) && !metadata.units.cells);
    assert_eq!(sandbox.texts("out.parquet", "symbol")[2], "G2");
}

#[test]
fn a_sheet_of_donors_is_joined_through_the_cells_annotation() {
    let sandbox = Sandbox::with_fixtures("summarize");
    sandbox.write("donors.csv", "donor,site\nd4,south\nd1,north\nd2,north\nd3,east\n");
    sandbox.run("summarize -i csr.h5ad -s donors.csv --columns sample -o out.parquet --samples-output out.tsv");
    assert_eq!(sandbox.texts("out.tsv", "site"), ["north", "north", "east", "south"]);
}

#[test]
fn imported_cells_can_be_summed_but_not_tested() {
    let sandbox = Sandbox::with_fixtures("summarize");
    sandbox.run("import -i csr.h5ad -o cells.parquet");
    sandbox.run(&format!("summarize -i cells.parquet -s cells.csv {SUM}"));
    assert_matches(&sandbox, "out.parquet", "", "sums.tsv", 0.0);
    for matrix in ["csr.h5ad", "cells.parquet"] {
        let command = format!("contrast -i {matrix} -s csr.h5ad --variable treated -o effects.parquet");
        sandbox.refuses(&command, &["cells", "bunhill summarize"]);
    }
}

#[test]
fn normalised_values_are_refused_with_the_layers_that_hold_counts() {
    let sandbox = Sandbox::with_fixtures("summarize");
    for flags in ["", "--scale counts"] {
        let phrases = ["layers.h5ad", "normalised", "--layer counts or --layer raw"];
        sandbox.refuses(&format!("summarize -i layers.h5ad {SUM} {flags}"), &phrases);
    }
    sandbox.refuses(&format!("summarize -i layers.h5ad {SUM} --layer spliced"), &["'counts'"]);
    sandbox.refuses(&format!("summarize -i csr.h5ad {SUM} --min-cells 99"), &["--min-cells"]);
    sandbox.refuses("summarize -i csr.h5ad --rows symbol -o out.parquet", &["--columns"]);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let sandbox = Sandbox::with_fixtures("summarize");
    let whole = fs::read(sandbox.path("csr.h5ad")).unwrap();
    for length in [100, whole.len() / 5, whole.len() / 2] {
        sandbox.write("cut.h5ad", &whole[..length]);
        sandbox.refuses(&format!("summarize -i cut.h5ad {SUM}"), &["cut.h5ad", "damaged"]);
    }
}

#[test]
fn a_faulty_matrix_market_file_is_refused_with_its_cause() {
    let sandbox = Sandbox::with_fixtures("summarize");
    for name in ["features.tsv", "barcodes.tsv"] {
        sandbox
            .write(&format!("tenx/{name}"), fs::read(repository("tests/fixtures/summarize/tenx").join(name)).unwrap());
    }
    for (body, phrase) in [
        ("25 150 2\n1 1 4\n", "promises 2"),
        ("25 150 2\n1 1 4\n26 1 4\n", "line 4"),
        ("25 150 1\n1 1 -4\n", "negative"),
        ("150 25 1\n1 1 4\n", "features.tsv"),
    ] {
        sandbox.write("tenx/matrix.mtx", format!("%%MatrixMarket matrix coordinate integer general\n{body}"));
        sandbox.refuses(&format!("summarize -i tenx -s cells.csv {SUM}"), &[phrase]);
    }
}

#[test]
fn a_folder_for_each_sample_is_a_library() {
    let sandbox = Sandbox::with_fixtures("summarize");
    for name in ["features.tsv", "barcodes.tsv", "matrix.mtx.gz"] {
        let contents = fs::read(repository("tests/fixtures/summarize/tenx").join(name)).unwrap();
        ["one", "two"].iter().for_each(|library| sandbox.write(&format!("{library}/outs/{name}"), &contents));
    }
    sandbox.write("libraries.csv", "sample,group\ntwo,treated\none,control\n");
    let command =
        "summarize -i one/outs two/outs -s libraries.csv --columns sample -o out.parquet --samples-output out.tsv";
    sandbox.run(command);
    assert_eq!(
        sandbox.read("out.tsv"),
        "sample\tlibrary\tgroup\tcells\none\tone\tcontrol\t150\ntwo\ttwo\ttreated\t150\n"
    );
    let depth: f64 = sandbox.numbers("cells.csv", "depth").iter().sum();
    assert_eq!(sandbox.numbers("out.parquet", "two").iter().sum::<f64>(), depth);
    sandbox.write("two/outs/features.tsv", sandbox.read("one/outs/features.tsv").replace("ENSG7", "other"));
    sandbox.refuses(command, &["two/outs", "features are not those"]);
}
