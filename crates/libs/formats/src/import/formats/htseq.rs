//! The output of `htseq-count`, which has no header: a gene, any further attributes, and its count.

use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::names::names_ids;
use crate::import::per_sample::{Quantities, SampleFormat};
use crate::text;

pub(super) const COUNTS: Format =
    Format { name: "HTSeq", reader: Reader::PerSample(SampleFormat { endings: &[], has_header: false, columns }) };

fn columns(first_row: &Header) -> Option<Quantities> {
    let [id, attributes @ .., count] = first_row.names else { return None };
    let is_number = |cell: &String| text::number(cell).is_some_and(|value| !value.is_nan());
    if id.is_empty() || names_ids(id) || attributes.len() > 1 || attributes.iter().any(is_number) || !is_number(count) {
        return None;
    }
    let last = first_row.names.len() - 1;
    let names = ["gene_id", "gene_name"][..last].iter().chain(&["count"]).map(|&name| name.to_owned()).collect();
    Some(Quantities {
        names,
        annotations: (1..last).collect(),
        are_whole: true,
        ..Quantities::of_counts(first_row, 0, last)
    })
}
