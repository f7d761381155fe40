//! RSEM's results for genes and for isoforms. Each table starts with its own id, and then the other's.

use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::per_sample::{Quantities, SampleFormat};

pub(super) const RESULTS: Format = Format {
    name: "RSEM",
    reader: Reader::PerSample(SampleFormat {
        endings: &["genes.results", "isoforms.results"],
        has_header: true,
        columns,
    }),
};

fn columns(header: &Header) -> Option<Quantities> {
    let (gene, counts, lengths) =
        (header.find("gene_id")?, header.find("expected_count")?, header.find("effective_length"));
    let columns = |id| Quantities { lengths, ..Quantities::of_counts(header, id, counts) };
    Some(match header.find("transcript_id").filter(|&transcript| transcript < gene) {
        Some(transcript) => {
            Quantities { annotations: vec![gene], abundances: header.find("TPM"), ..columns(transcript) }
        }
        None => columns(gene),
    })
}
