//! Sequences, alignments and distances.
//!
//! A file's first lines say what its format is. Letter case, line ends and gzip do not matter.

mod clustal;
mod dots;
pub mod fasta;
mod lines;
pub mod matrix;
mod nexus;
mod phylip;
mod pir;
mod record;
mod rows;
mod stockholm;

use std::io::Read;
use std::path::Path;

use bunhill_tables::{Error, Result};
use lines::{Fault, lines};
pub use record::Record;

use crate::text;

/// The start of a file that is searched for its format, so that a large file of another kind is not read whole.
const HEAD_BYTES: u64 = 1 << 16;

type Parser = fn(&[u8]) -> std::result::Result<Vec<Record>, Fault>;

/// Reads FASTA, PIR, Stockholm, Clustal, PHYLIP or NEXUS. There is at least one record, and none is empty.
pub fn read(path: &Path) -> Result<Vec<Record>> {
    let unreadable = |error| Error::input(path, format!("cannot be read: {error}"));
    let mut source = text::open(path)?;
    let mut bytes = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    let parse = parser(&bytes).map_err(|fault| fault.in_file(path))?;
    bytes.reserve(path.metadata().map_or(0, |file| file.len() as usize));
    source.read_to_end(&mut bytes).map_err(unreadable)?;
    let records = parse(&bytes).and_then(record::refuse_empty);
    Ok(records.map_err(|fault| fault.in_file(path))?)
}

fn parser(head: &[u8]) -> std::result::Result<Parser, Fault> {
    for line in lines(head) {
        let start = line.text.trim_ascii_start().to_ascii_lowercase();
        match start.as_slice() {
            [b'#', name @ ..] if name.trim_ascii_start().starts_with(b"stockholm") => return Ok(stockholm::parse),
            [b'#', name @ ..] if name.starts_with(b"nexus") => return Ok(nexus::parse),
            [] | [b'#' | b';', ..] => {}
            header if pir::is_header(header) => return Ok(pir::parse),
            [b'>', ..] => break,
            header if clustal::is_header(header) => return Ok(clustal::parse),
            header if phylip::dimensions(header).is_some() => return Ok(phylip::parse),
            _ => {
                return Err(line.fault(
                    format!("{:?} is not how a file of sequences starts", line.excerpt()),
                    "save them as FASTA, Stockholm, Clustal, PHYLIP, NEXUS or PIR, with nothing before",
                ));
            }
        }
    }
    Ok(fasta::parse)
}

#[cfg(test)]
mod tests;
