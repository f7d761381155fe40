//! The kinds of file that are given where text is expected, known by their first bytes.

use std::path::Path;

use bunhill_tables::{Error, Result};

/// Enough for the furthest signature, which is tar's.
pub(super) const START_BYTES: u64 = 512;

const UNPACK: &str = "unpack it, and give what it holds; gzip alone is read as it is";
const AS_TEXT: &str = "save the table as text";
const COUNT_READS: &str = "count its reads first, as featureCounts or salmon does";
const FETCH: &str = "download the file itself";

/// Each kind's offset, the bytes there, its name and the way on.
const SIGNATURES: &[(usize, &[u8], &str, &str)] = &[
    (0, b"PAR1", "Parquet", "name it uncompressed and not through a pipe, where a matrix or a table is expected"),
    (0, b"PK\x03\x04", "a zip archive or an Excel workbook", "unpack it, or save it as text"),
    (0, b"\xd0\xcf\x11\xe0", "an Excel workbook or another Office file", AS_TEXT),
    (0, b"\x89HDF\r\n", "an HDF5 file", "of these, .h5ad and 10x's .h5 are read, as matrices; save others as text"),
    (0, b"\x6c\x1b\x01", "a PLINK .bed file", "give it as the genotypes of genomic-select or associate"),
    (0, b"\x6c\x1b\x10", "a PLINK 2 .pgen file", "convert it with `plink2 --make-bed`"),
    (0, b"BCF\x02", "a BCF file", "convert it to VCF with `bcftools view`"),
    (0, b"BAM\x01", "a BAM file of aligned reads", COUNT_READS),
    (0, b"CRAM\x02", "a CRAM file of aligned reads", COUNT_READS),
    (0, b"CRAM\x03", "a CRAM file of aligned reads", COUNT_READS),
    (0, b"\x40\0\0\0\x04\0\0\0", "an Affymetrix CEL file", "summarise the arrays first, as RMA does"),
    (0, b"\x3b\x01\0\0\0", "an Affymetrix CEL file", "summarise the arrays first, as RMA does"),
    (0, b"IDAT\x03\0", "an Illumina IDAT file", "export a matrix of the arrays first"),
    (0, b"\x01\xa1F\0i\0n\0", "a Thermo raw file", "give the search engine's report"),
    (0, b"X\n\0\0\0", "an R object (.rds)", "write it from R with write.csv"),
    (0, b"RDX2\n", "an R workspace (.RData)", "write the table from R with write.csv"),
    (0, b"RDX3\n", "an R workspace (.RData)", "write the table from R with write.csv"),
    (0, b"ARROW1\0", "an Arrow or Feather file", "save it as Parquet"),
    (0, b"\x93NUMPY", "a NumPy array", AS_TEXT),
    (0, b"\x80\x04\x95", "a Python pickle", AS_TEXT),
    (0, b"\x80\x05\x95", "a Python pickle", AS_TEXT),
    (0, b"SQLite format 3\0", "an SQLite database, as Proteome Discoverer's .pdResult is", "export the table as text"),
    (0, b"%PDF-", "a PDF document", "give the table itself"),
    (4, b"1AY&SY", "a bzip2 archive", UNPACK),
    (0, b"\xfd7zXZ\0", "an xz archive", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "a zstd archive", UNPACK),
    (0, b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (0, b"\x1f\x8b", "gzipped twice", UNPACK),
    (257, b"ustar\0", "a tar archive", UNPACK),
    (257, b"ustar  \0", "a tar archive", UNPACK),
    (0, b"version https://git-lfs", "a Git LFS pointer to a file", FETCH),
    (0, b"<!DOCTYPE html", "a web page", FETCH),
    (0, b"<!doctype html", "a web page", FETCH),
    (0, b"<html", "a web page", FETCH),
];

/// Refuses a file that starts as one of these kinds does.
pub(super) fn require_text(path: &Path, start: &[u8]) -> Result<()> {
    let has = |offset: usize, bytes: &[u8]| start.get(offset..).is_some_and(|rest| rest.starts_with(bytes));
    match SIGNATURES.iter().find(|&&(offset, bytes, ..)| has(offset, bytes)) {
        Some((_, _, kind, remedy)) => {
            Err(Error::input(path, format!("this is {kind}, which is not read here")).remedy(remedy))
        }
        None => Ok(()),
    }
}
