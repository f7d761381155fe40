//! MaxQuant's tables of protein groups, peptides and sites. Zero is missing, and rows may end early.

use std::collections::HashSet;

use bunhill_tables::sample_names::after;
use bunhill_tables::{ColumnStore, Matrix, Result, Scale};

use super::proteins;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;

pub(super) const PROTEIN_GROUPS: Format =
    Format { name: "MaxQuant proteinGroups", reader: Reader::Wide(protein_groups) };
pub(super) const SITES: Format = Format { name: "MaxQuant sites", reader: Reader::Wide(sites) };
pub(super) const PEPTIDES: Format = Format { name: "MaxQuant peptides", reader: Reader::Wide(peptides) };

const LFQ: &str = "LFQ intensity ";
const REPORTERS: &str = "Reporter intensity corrected ";
const RAW: &str = "Intensity ";
/// What follows a sample's name in a table of sites, before the number of modifications on the peptide.
const MULTIPLICITY: &str = "___";

fn layout(header: &Header, ids: Ids, samples: Vec<usize>, annotations: Vec<usize>, tagged: &[&str]) -> Layout {
    // MaxQuant's own flags are the judge, and tags serve only if those were removed.
    let has_flags = header.first_of(&["Potential contaminant", "Contaminant"]).is_some();
    let tagged = if has_flags { Vec::new() } else { header.all_of(tagged) };
    Layout {
        known: Known::exactly(ids, samples, annotations),
        scales: &[Scale::Intensity],
        missing: &["0"],
        ragged: true,
        exclusions: proteins::exclusions(header, &tagged),
        ..Layout::default()
    }
}

/// The first of these families of columns that the table has, without its totals over the experiments.
fn quantities(header: &Header, families: &[&str]) -> Option<Vec<usize>> {
    let is_of = |prefix, name: &str| after(prefix, name).is_some_and(|sample| !sample.is_empty());
    let mut samples = families.iter().find_map(|prefix| header.family(|name| is_of(prefix, name)))?;
    // With labels, each channel has a total: `Intensity H` beside `Intensity H one`.
    let spaced = |column: usize| header.names[column].split(MULTIPLICITY).next().unwrap_or_default().replace('.', " ");
    let is_channel = |name: &str| {
        let is_reporter = after(REPORTERS, name).is_some_and(|channel| channel.parse::<u8>().is_ok());
        is_reporter || name.rsplit(' ').next().is_some_and(|last| ["L", "M", "H"].contains(&last))
    };
    let names: Vec<String> = samples.iter().map(|&column| spaced(column)).collect();
    let stems: HashSet<&str> =
        names.iter().flat_map(|name| name.match_indices(' ').take(4).map(|(at, _)| &name[..at])).collect();
    samples.retain(|&column| !(is_channel(&spaced(column)) && stems.contains(spaced(column).as_str())));
    Some(samples)
}

fn protein_groups(header: &Header) -> Option<Layout> {
    let id = header.find("Majority protein IDs")?;
    let mut annotations = header.all_of(&["Protein names", "Gene names"]);
    if annotations.is_empty() {
        annotations = header.all_of(&["Fasta headers"]);
    }
    let tagged = ["Majority protein IDs"];
    match quantities(header, &[LFQ, REPORTERS, RAW]) {
        // Someone has kept the ids and renamed the samples.
        None if header.first_of(&["Score", "Q-value", "Unique peptides"]).is_none() => {
            Some(Layout { exclusions: proteins::exclusions(header, &[id]), ..Layout::default() })
        }
        samples => Some(layout(header, Ids::Column(id), samples.unwrap_or_default(), annotations, &tagged)),
    }
}

/// Peptides shared between groups go to their razor protein, as in MaxQuant's own quantities.
fn peptides(header: &Header) -> Option<Layout> {
    let (sequence, proteins) = (header.find("Sequence")?, header.first_of(&["Leading razor protein", "Proteins"])?);
    let samples = quantities(header, &[REPORTERS, RAW, LFQ]);
    if header.find("Raw file").is_some() || samples.is_none() && header.find("PEP").is_none() {
        return None;
    }
    let ids = match header.find("Modifications") {
        Some(modifications) => Ids::Joined(vec![("", sequence), (" ", modifications)]),
        None => Ids::Column(sequence),
    };
    let annotations = header.all_of(&["Proteins", "Leading razor protein", "Gene names", "Protein names"]);
    Some(Layout {
        proteins: Some(proteins),
        ..layout(header, ids, samples.unwrap_or_default(), annotations, &["Proteins"])
    })
}

/// A site's id is its protein, residue and position, as `P04637_S15`.
fn sites(header: &Header) -> Option<Layout> {
    let (residue, probability) = (header.find("Amino acid")?, header.find("Localization prob")?);
    let protein = header.first_of(&["Protein", "Leading proteins", "Proteins"])?;
    let position = header.first_of(&["Position", "Positions", "Positions within proteins"])?;
    let (parts, mut samples): (Vec<usize>, Vec<usize>) = (quantities(header, &[REPORTERS, RAW]).into_iter().flatten())
        .partition(|&column| header.names[column].contains(MULTIPLICITY));
    let needs_summing = samples.is_empty() && !parts.is_empty() && header.options.sample_columns.is_empty();
    if needs_summing {
        samples = parts;
    }
    let mut annotations = header.all_of(&["Gene names", "Protein names", "Sequence window"]);
    annotations.push(probability);
    let ids = Ids::Joined(vec![("", protein), ("_", residue), ("", position)]);
    Some(Layout {
        finish: needs_summing.then_some(sum_multiplicities),
        ..layout(header, ids, samples, annotations, &["Protein"])
    })
}

/// Reporter intensities are given only by the number of modifications on the peptide, and a site's is their sum.
fn sum_multiplicities(matrix: Matrix) -> Result<Matrix> {
    let sample_of = |column: usize| matrix.samples()[column].rsplit_once(MULTIPLICITY).map_or("", |(sample, _)| sample);
    let (columns, mut seen) = (0..matrix.samples().len(), HashSet::new());
    let samples: Vec<String> =
        columns.clone().map(sample_of).filter(|sample| seen.insert(*sample)).map(String::from).collect();
    let store = ColumnStore::new(matrix.rows(), samples.len())?;
    for (position, sample) in samples.iter().enumerate() {
        let mut sums = vec![f64::NAN; matrix.rows()];
        for column in columns.clone().filter(|&column| sample_of(column) == sample) {
            let present = sums.iter_mut().zip(matrix.column(column)?).filter(|(_, value)| !value.is_nan());
            present.for_each(|(sum, value)| *sum = if sum.is_nan() { value } else { *sum + value });
        }
        store.put(position, &sums)?;
    }
    Matrix::from_blocks(matrix.path(), matrix.metadata.clone(), matrix.features().clone(), samples, store.into())
}
