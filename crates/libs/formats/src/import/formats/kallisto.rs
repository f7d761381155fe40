//! kallisto's `abundance.tsv`: `target_id`, `length`, `eff_length`, `est_counts` and `tpm`.

use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::per_sample::{Quantities, SampleFormat};

pub(super) const ABUNDANCE: Format = Format {
    name: "kallisto",
    reader: Reader::PerSample(SampleFormat { endings: &["abundance.tsv"], has_header: true, columns }),
};

fn columns(header: &Header) -> Option<Quantities> {
    let counts = Quantities::of_counts(header, header.find("target_id")?, header.find("est_counts")?);
    Some(Quantities { lengths: header.find("eff_length"), abundances: header.find("tpm"), ..counts })
}
