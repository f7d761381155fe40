//! The sections, in the order of the page. To add one, write its file and list it here.

mod associate;
mod batch_unconfound;
mod block_align;
mod classify;
mod contrast;
mod enrich;
mod evo_distance;
mod genome;
mod genomic_select;
mod normalize;
mod qtl_scan;
mod shrink_variance;
mod summarize;
mod summary;
mod threshold;

use bunhill_stage::Result;
use rayon::prelude::*;

use crate::inputs::Inputs;
use crate::section::Section;

/// Fills a section, or leaves it empty if its stage did not run.
type Fill = fn(&Inputs, &mut Section) -> Result<()>;

const SECTIONS: &[(&str, Fill)] = &[
    ("Summary", summary::fill),
    ("Summarising", summarize::fill),
    ("Samples", normalize::fill),
    ("Design", contrast::fill),
    ("Batch effects", batch_unconfound::fill),
    ("Variances and tests", shrink_variance::fill),
    ("Effects", threshold::fill),
    ("Gene sets", enrich::fill),
    // Analyses of other kinds.
    ("Genomic selection", genomic_select::fill),
    ("Association", associate::fill),
    ("QTL mapping", qtl_scan::fill),
    ("Classification", classify::fill),
    ("Evolutionary distances", evo_distance::fill),
    ("Alignments", block_align::fill),
];

pub(crate) fn build(inputs: &Inputs) -> Vec<Section> {
    let build = |&(title, fill): &(&'static str, Fill)| {
        let mut section = Section::new(title);
        section.attempt(title, |section| fill(inputs, section));
        section
    };
    SECTIONS.par_iter().map(build).collect()
}
