//! FragPipe's combined tables of proteins, peptides, ions and sites, and TMT-Integrator's abundances and ratios.

use bunhill_tables::Scale;
use bunhill_tables::sample_names::before;

use super::proteins;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;

pub(super) const COMBINED: Format = Format { name: "FragPipe", reader: Reader::Wide(combined) };
pub(super) const TMT: Format = Format { name: "TMT-Integrator", reader: Reader::Wide(tmt) };

/// How the quantities from razor peptides end, best first. Before IonQuant the last of these did not exist.
const QUANTITIES: [&str; 3] = [" MaxLFQ Intensity", " Razor Intensity", " Intensity"];
/// Quantities from other peptides, which end as those do.
const OTHER_PEPTIDES: [&str; 2] = [" Unique Intensity", " Total Intensity"];
const ANNOTATIONS: [&str; 8] =
    ["Protein", "Protein ID", "ProteinID", "Entry Name", "Gene", "Gene Names", "Description", "Protein Description"];

fn combined(header: &Header) -> Option<Layout> {
    let (protein, accession) = (header.find("Protein")?, header.find("Protein ID")?);
    let (sequence, site) =
        (header.first_of(&["Modified Sequence", "Peptide Sequence", "Sequence"]), header.find("Index"));
    let is_of_sites = site.is_some() && header.first_of(&["Peptide", "Best Localization Probability"]).is_some();
    let is_of = |suffix: &str, name: &str| {
        // A sample may itself be named `lysate Total`, but then it has no column without that word.
        let is_other =
            |other: &&str| before(other, name).is_some_and(|sample| header.find(&[sample, suffix].concat()).is_some());
        before(suffix, name).is_some() && !OTHER_PEPTIDES.iter().any(is_other)
    };
    // A peptide's MaxLFQ intensity is missing wherever it has too few ions, so its own intensity is preferred.
    let mut families = QUANTITIES;
    let is_peptide_level = sequence.is_some() || is_of_sites;
    let family = |suffix: &str| {
        header.family(|name| is_of(suffix, name) && (suffix == QUANTITIES[0] || before(QUANTITIES[0], name).is_none()))
    };
    families.rotate_left(usize::from(is_peptide_level));
    let samples = families.into_iter().find_map(family);
    header.family(|name| before(" Spectral Count", name).is_some()).or(samples.clone())?;
    // One experiment's own table has these columns with no sample's name before them.
    if header.first_of(&["Razor Intensity", "Spectrum"]).is_some() {
        return None;
    }
    let ids = match (sequence, header.find("Charge"), site) {
        (_, _, Some(site)) if is_of_sites => Ids::Column(site),
        (Some(sequence), Some(charge), _) => Ids::Joined(vec![("", sequence), (".", charge)]),
        (Some(sequence), None, _) => Ids::Column(sequence),
        (None, ..) => Ids::Column(accession),
    };
    Some(Layout {
        known: Known::exactly(ids, samples.unwrap_or_default(), header.all_of(&ANNOTATIONS)),
        scales: &[Scale::Intensity],
        proteins: sequence.filter(|_| !is_of_sites).map(|_| accession),
        missing: &["0"],
        exclusions: proteins::exclusions(header, &[protein, accession]),
        ..Layout::default()
    })
}

/// The channels follow the reference's intensity. They are logarithms unless the workflow turned that off.
fn tmt(header: &Header) -> Option<Layout> {
    let (id, reference) = (header.find("Index")?, header.find("ReferenceIntensity")?);
    let is_reference = |name: &str| ["RefInt_", "RefDInt_"].iter().any(|prefix| name.starts_with(prefix));
    let samples = (reference + 1..header.names.len()).filter(|&column| !is_reference(&header.names[column])).collect();
    let mut annotations = header.all_of(&ANNOTATIONS);
    annotations.extend(header.all_of(&["NumberPSM", "Peptide", "SequenceWindow"]));
    let tagged = header.all_of(&["Index", "Protein", "ProteinID"]);
    Some(Layout {
        known: Known::exactly(Ids::Column(id), samples, annotations),
        scales: &[Scale::Log2, Scale::Intensity],
        exclusions: proteins::exclusions(header, &tagged),
        ..Layout::default()
    })
}
