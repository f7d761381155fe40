//! DIA-NN's main report, and its matrices of protein groups, genes, precursors and sites. Zero is missing.

use bunhill_tables::Scale;
use bunhill_tables::sample_names::after;

use super::proteins;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;
use crate::import::left_out::DECOYS;
use crate::import::long::{Cut, Pivot};

pub(super) const REPORT: Format = Format { name: "DIA-NN report", reader: Reader::Long(report) };
pub(super) const MATRIX: Format = Format { name: "DIA-NN", reader: Reader::Wide(matrix) };
pub(super) const SITES: Format = Format { name: "DIA-NN sites", reader: Reader::Wide(sites) };

/// The q-values that DIA-NN's manual says to filter on. Those of the library are the global ones after matching
/// between runs.
const Q_VALUES: [&str; 6] =
    ["Q.Value", "Global.Q.Value", "Global.PG.Q.Value", "Lib.Q.Value", "Lib.PG.Q.Value", "Channel.Q.Value"];
/// The manual's cut on a protein group's q-value within one run.
const RUN_PROTEIN_Q: f64 = 0.05;

const OF_GENES: [&str; 3] = ["Genes", "N.Sequences", "N.Proteotypic.Sequences"];
const OF_PROTEINS: [&str; 5] = ["Protein.Group", "Protein.Ids", "Protein.Names", "Genes", "First.Protein.Description"];
/// FragPipe adds the last two.
const OF_PRECURSORS: [&str; 7] = [
    "Proteotypic",
    "Stripped.Sequence",
    "Modified.Sequence",
    "Precursor.Charge",
    "Precursor.Id",
    "All Mapped Proteins",
    "All Mapped Genes",
];
const OF_SITES: [&str; 6] = ["Protein", "Protein.Names", "Gene.Names", "Residue", "Site", "Sequence"];

fn report(header: &Header) -> Option<Pivot> {
    let (run, precursor) = (header.first_of(&["Run", "File.Name"])?, header.find("Precursor.Id")?);
    let (group, most) = (header.find("Protein.Group"), header.options.largest_q());
    let mut cuts = Vec::from_iter(header.find("Decoy").map(|column| Cut::of_flag(column, DECOYS)));
    cuts.extend(header.all_of(&Q_VALUES).into_iter().map(|column| Cut::of_q_value(column, most)));
    cuts.extend(header.find("PG.Q.Value").map(|column| Cut::of_q_value(column, most.max(RUN_PROTEIN_Q))));
    // A protein's or a gene's quantity is repeated in each row of its precursors.
    let is_of = |level| header.options.value_column.as_deref().is_some_and(|name| after(level, name).is_some());
    let (id, annotations) = match (group, header.find("Genes")) {
        (Some(group), _) if is_of("PG.") => {
            (group, header.all_of(&["Protein.Names", "Genes", "First.Protein.Description"]))
        }
        (_, Some(genes)) if is_of("Genes.") => (genes, group.into_iter().collect()),
        _ => (precursor, header.all_of(&[&OF_PROTEINS[..], &["Proteotypic", "Stripped.Sequence"]].concat())),
    };
    Some(Pivot {
        id: vec![("", id)],
        sample: std::iter::once(("", run)).chain(header.find("Channel").map(|channel| ("_", channel))).collect(),
        value: header.first_of(&["Precursor.Normalised", "Precursor.Quantity"]),
        annotations,
        proteins: group,
        cuts,
        exclusions: proteins::exclusions(header, group.as_slice()),
        missing: &["0"],
        scales: &[Scale::Intensity],
        ..Pivot::default()
    })
}

/// Every named column that is no annotation is a run.
fn layout(header: &Header, ids: Ids, annotations: Vec<usize>, tagged: Option<usize>) -> Layout {
    let samples = (0..header.names.len()).filter(|column| !annotations.contains(column)).collect();
    Layout {
        known: Known::exactly(ids, samples, annotations),
        scales: &[Scale::Intensity],
        missing: &["0"],
        exclusions: proteins::exclusions(header, tagged.as_slice()),
        ..Layout::default()
    }
}

fn matrix(header: &Header) -> Option<Layout> {
    let annotations = header.all_of(&[&OF_PROTEINS[..], &OF_GENES, &OF_PRECURSORS].concat());
    let is_of_proteins = header.starts_with(&["Protein.Group"]) && annotations.len() > 1;
    if !is_of_proteins && !header.starts_with(&OF_GENES) {
        return None;
    }
    let (group, precursor) = (header.find("Protein.Group"), header.find("Precursor.Id"));
    let id = precursor.or(group).or(header.find("Genes"))?;
    Some(Layout { proteins: precursor.and(group), ..layout(header, Ids::Column(id), annotations, group) })
}

/// A site's id is its protein, residue and position, as `P04637_S15`.
fn sites(header: &Header) -> Option<Layout> {
    let (protein, residue, site) = (header.find("Protein")?, header.find("Residue")?, header.find("Site")?);
    let ids = Ids::Joined(vec![("", protein), ("_", residue), ("", site)]);
    let is_matrix =
        header.starts_with(&["Protein"]) && header.first_of(&["Protein.Names", "Gene.Names", "Sequence"]).is_some();
    is_matrix.then(|| layout(header, ids, header.all_of(&OF_SITES), Some(protein)))
}
