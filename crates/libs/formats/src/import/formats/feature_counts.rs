//! featureCounts: a gene, its exons' places and its length, and then a column for each BAM file.

use bunhill_tables::Scale;

use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;
use crate::import::per_sample::{Quantities, SampleFormat};

pub(super) const TABLE: Format = Format { name: "featureCounts", reader: Reader::Wide(layout) };

pub(super) const PER_SAMPLE: Format = Format {
    name: "featureCounts",
    reader: Reader::PerSample(SampleFormat { endings: &[], has_header: true, columns }),
};

const LEADING: [&str; 6] = ["Geneid", "Chr", "Start", "End", "Strand", "Length"];

/// `--extraAttributes` puts further annotations between `Length` and the samples.
fn layout(header: &Header) -> Option<Layout> {
    let known = Known { ids: Ids::Column(header.find("Geneid")?), ..Known::default() };
    header.starts_with(&LEADING).then(|| Layout { known, scales: &[Scale::Counts], ..Layout::default() })
}

fn columns(header: &Header) -> Option<Quantities> {
    let is_one_sample = header.starts_with(&LEADING) && header.names.len() == LEADING.len() + 1;
    is_one_sample.then(|| Quantities {
        annotations: header.all_of(&["Length"]),
        ..Quantities::of_counts(header, 0, LEADING.len())
    })
}
