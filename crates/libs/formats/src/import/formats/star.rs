//! STAR's `ReadsPerGene.out.tab`, which has no header: a gene, and its reads on either strand, on its own and on the
//! opposite one. The Genomic Data Commons serves the same counts with a header.

use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::per_sample::{Quantities, SampleFormat};

pub(super) const READS_PER_GENE: Format = Format {
    name: "STAR",
    reader: Reader::PerSample(SampleFormat { endings: &["ReadsPerGene.out.tab"], has_header: false, columns }),
};

pub(super) const GDC: Format = Format {
    name: "STAR, from the Genomic Data Commons",
    reader: Reader::PerSample(SampleFormat {
        endings: &["rna_seq.augmented_star_gene_counts.tsv"],
        has_header: true,
        columns: gdc_columns,
    }),
};

const COUNTS: [&str; 3] = ["unstranded", "stranded_first", "stranded_second"];

fn columns(first_row: &Header) -> Option<Quantities> {
    let names = std::iter::once("gene_id").chain(COUNTS).map(String::from).collect();
    let counts = Quantities { names, values: vec![1, 2, 3], are_whole: true, ..Quantities::of_counts(first_row, 0, 1) };
    (first_row.names.len() == 4 && first_row.names[0] == "N_unmapped").then_some(counts)
}

fn gdc_columns(header: &Header) -> Option<Quantities> {
    let values = Some(header.all_of(&COUNTS)).filter(|values| values.len() == COUNTS.len())?;
    let counts = Quantities::of_counts(header, header.find("gene_id")?, values[0]);
    Some(Quantities { values, annotations: header.all_of(&["gene_name", "gene_type"]), are_whole: true, ..counts })
}
