//! Proteome Discoverer's table of proteins, exported as text or a workbook, with plain or R-friendly names.

use bunhill_tables::Scale;
use bunhill_tables::sample_names::discoverer_file;

use super::proteins;
use crate::delimited::Exclusion;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;
use crate::text::simplified;

pub(super) const PROTEINS: Format = Format { name: "Proteome Discoverer", reader: Reader::Wide(layout) };

/// The words that lead each family of abundances, best first. Ratios, counts and groups' means are no samples.
const FAMILIES: [&[&str]; 4] = [&["Abundance"], &["Abundances", "Normalized"], &["Abundances", "Scaled"], &["Area"]];

/// A protein that is not its group's master repeats the master's peptides.
fn is_not_master(role: &str) -> bool {
    let role = simplified(role);
    role == "none" || role.ends_with("candidate") || role.ends_with("rejected")
}

fn layout(header: &Header) -> Option<Layout> {
    let id = header.find("Accession")?;
    let samples = FAMILIES.iter().find_map(|family| header.family(|name| discoverer_file(family, name).is_some()));
    if samples.is_none() && header.first_of(&["Sum PEP Score", "calc. pI"]).is_none() {
        return None;
    }
    let mut exclusions = proteins::exclusions(header, &[id]);
    let reason = "of proteins that are not their group's master";
    exclusions.extend(header.find("Master").map(|column| Exclusion { column, applies: is_not_master, reason }));
    let annotations = header.all_of(&["Description", "Gene Symbol", "Protein FDR Confidence: Combined"]);
    Some(Layout {
        known: Known::exactly(Ids::Column(id), samples.unwrap_or_default(), annotations),
        scales: &[Scale::Intensity],
        missing: &["0"],
        exclusions,
        ..Layout::default()
    })
}
