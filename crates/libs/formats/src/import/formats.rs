//! The one list of the formats that are given as matrices. To add a format, write its file and list it here.
//!
//! Binary files that nothing reads are named by `text::open`, so that every reader of text names them.

mod cells;
mod diann;
mod discoverer;
mod feature_counts;
mod fragpipe;
mod gct;
mod genepix;
mod geo;
mod htseq;
mod kallisto;
mod maxquant;
mod nf_core;
pub(super) mod parquet;
mod perseus;
mod proteins;
mod rsem;
mod salmon;
mod spectronaut;
mod star;

pub(super) use cells::beside_cells;
pub(super) use nf_core::{NF_CORE, is_length_scaled, lengths_beside};
pub(super) use proteins::flag_or_tag_exclusions;

use super::format::{Format, Reader};

/// The first that knows a file reads it. One that none knows is plain Parquet or a plain table.
pub(super) static FORMATS: &[Format] = &[
    cells::CELLS,
    geo::SERIES_MATRIX,
    gct::GCT,
    genepix::SLIDES,
    salmon::QUANT,
    kallisto::ABUNDANCE,
    rsem::RESULTS,
    star::READS_PER_GENE,
    star::GDC,
    htseq::COUNTS,
    diann::REPORT,
    spectronaut::LONG,
    perseus::MATRIX,
    feature_counts::TABLE,
    feature_counts::PER_SAMPLE,
    nf_core::MERGED,
    nf_core::TPM,
    maxquant::PROTEIN_GROUPS,
    maxquant::SITES,
    maxquant::PEPTIDES,
    diann::MATRIX,
    diann::SITES,
    spectronaut::PIVOT,
    fragpipe::TMT,
    fragpipe::COMBINED,
    discoverer::PROTEINS,
    other_table("MaxQuant's table of spectra or evidence", &["Raw file", "Modified sequence", "Charge"], MAXQUANT),
    other_table("FragPipe's table of spectra", &["Spectrum", "Peptide", "Hyperscore"], FRAGPIPE),
    other_table("FragPipe's table of one experiment", &["Protein ID", "Entry Name", "Razor Intensity"], FRAGPIPE),
    other_table("DIA-NN's site report", &["Run.Index", "Precursor.Lib.Index", "Site"], DIA_NN),
    other_table("Proteome Discoverer's table of spectra", &["Annotated Sequence", "First Scan"], DISCOVERER),
    other_text("a VCF file", &["##fileformat=VCF"], "give it as the genotypes of genomic-select or associate"),
    other_text("a GTF or GFF file", &["##gff-version", "#!genome-build", "#gtf-version", "##description"], FEATURES),
    other_text("a FASTA file", &[">"], "sequences go to evo-distance and block-align"),
    other_text("a SAM file of aligned reads", &["@HD", "@SQ"], "count its reads first, as featureCounts does"),
    other_text(
        "a Matrix Market file",
        &["%%MatrixMarket"],
        "give the folder that also holds its features and barcodes",
    ),
    other_text("a GEO SOFT file", &["^DATABASE", "^SERIES", "^PLATFORM"], "give the series matrix"),
    other_text("an XML file", &["<?xml"], "save the table as text or .xlsx"),
];

const MAXQUANT: &str = "give proteinGroups.txt, peptides.txt or a table of sites";
const FRAGPIPE: &str = "give combined_protein.tsv or another combined table";
const DIA_NN: &str = "give a matrix of sites, such as report.phosphosites_90.tsv";
const DISCOVERER: &str = "export the Proteins table";
const FEATURES: &str = "give it as --features";

const fn other_text(name: &'static str, starts: &'static [&'static str], remedy: &'static str) -> Format {
    Format { name, reader: Reader::OtherText { starts, remedy } }
}

const fn other_table(name: &'static str, columns: &'static [&'static str], remedy: &'static str) -> Format {
    Format { name, reader: Reader::OtherTable { columns, remedy } }
}
