//! salmon's and sailfish's `quant.sf`: `Name`, `Length`, `EffectiveLength`, `TPM` and `NumReads`.

use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::per_sample::{Quantities, SampleFormat};

pub(super) const QUANT: Format = Format {
    name: "salmon or sailfish",
    reader: Reader::PerSample(SampleFormat { endings: &["quant.sf", "quant.genes.sf"], has_header: true, columns }),
};

fn columns(header: &Header) -> Option<Quantities> {
    let counts = Quantities::of_counts(header, header.find("Name")?, header.find("NumReads")?);
    Some(Quantities { lengths: header.find("EffectiveLength"), abundances: header.find("TPM"), ..counts })
}
