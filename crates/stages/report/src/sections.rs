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
mod shared_calls;
mod shrink_variance;
mod summarize;
mod summary;
mod threshold;

use std::collections::HashSet;

use bunhill_stage::Result;
use rayon::prelude::*;

use crate::inputs::{Inputs, Study};
use crate::section::Section;

/// Fills a section, or leaves it empty if its stage did not run. In a run with strata, it is called for each.
type Fill = fn(&Inputs, &mut Section) -> Result<()>;
/// Fills a section that spans the strata.
type FillOnce = fn(&Study, &mut Section) -> Result<()>;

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

const OVERALL: &[(&str, FillOnce)] = &[("Summary", summary::answer), ("Shared calls", shared_calls::fill)];

pub(crate) struct Sections {
    /// For each analysis, every section in order.
    pub(crate) of_analyses: Vec<Vec<Section>>,
    /// Those that span the analyses.
    pub(crate) overall: Vec<Section>,
}

impl Sections {
    pub(crate) fn build(study: &Study) -> Self {
        let filled = |title, stratum: Option<&String>, fill: &dyn Fn(&mut Section) -> Result<()>| {
            let mut section = Section::new(title, stratum.cloned());
            section.attempt(title, fill);
            section
        };
        let of_analysis = |inputs: &Inputs| {
            let one =
                |&(title, fill): &(_, Fill)| filled(title, inputs.stratum.as_ref(), &|section| fill(inputs, section));
            SECTIONS.par_iter().map(one).collect()
        };
        let overall = |&(title, fill): &(_, FillOnce)| filled(title, None, &|section| fill(study, section));
        let (of_analyses, overall) = rayon::join(
            || study.analyses.par_iter().map(of_analysis).collect(),
            || OVERALL.par_iter().map(overall).collect(),
        );
        let mut sections = Self { of_analyses, overall };
        let mut files = HashSet::new();
        sections
            .of_analyses
            .iter_mut()
            .flatten()
            .chain(&mut sections.overall)
            .for_each(|one| one.name_files(&mut files));
        sections
    }

    /// Those that span the analyses, then each analysis's.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Section> {
        self.overall.iter().chain(self.of_analyses.iter().flatten())
    }
}
