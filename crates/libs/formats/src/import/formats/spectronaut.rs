//! Spectronaut's reports, whose columns the user chooses. A field's prefix gives its level: the run (`R`), protein
//! group (`PG`), peptide (`PEP`), precursor (`EG` and `FG`), fragment (`F`) or site (`PTM`).

use bunhill_tables::Scale;
use bunhill_tables::sample_names::{after, spectronaut_column};

use super::proteins;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::header::Header;
use crate::import::ids::Ids;
use crate::import::layout::Layout;
use crate::import::left_out::DECOYS;
use crate::import::long::{Cut, Pivot};
use crate::text::simplified;

pub(super) const LONG: Format = Format { name: "Spectronaut report", reader: Reader::Long(long) };
pub(super) const PIVOT: Format = Format { name: "Spectronaut pivot report", reader: Reader::Wide(pivot) };

/// The columns that may hold a level's ids, and its quantities, each best first.
struct Level {
    ids: &'static [&'static str],
    quantities: &'static [&'static str],
    are_peptides: bool,
}

const PRECURSORS: Level = Level {
    ids: &["EG.PrecursorId", "FG.Id", "EG.ModifiedSequence", "EG.ModifiedPeptide"],
    quantities: &[
        "FG.Quantity",
        "EG.TotalQuantity (Settings)",
        "FG.MS2Quantity",
        "FG.MS2RawQuantity",
        "FG.MS1Quantity",
    ],
    are_peptides: true,
};
const PEPTIDES: Level = Level {
    ids: &["PEP.GroupingKey", "PEP.StrippedSequence"],
    quantities: &["PEP.Quantity", "PEP.MS2Quantity", "PEP.MS1Quantity"],
    are_peptides: true,
};
const PROTEINS: Level = Level {
    ids: &["PG.ProteinGroups", "PG.ProteinAccessions", "PG.UniProtIds", "PG.ProteinNames", "PG.Genes"],
    quantities: &["PG.Quantity", "PG.MS2Quantity", "PG.MS1Quantity", "PG.Log2Quantity"],
    are_peptides: false,
};
const SITES: Level = Level { ids: &["PTM.CollapseKey"], quantities: &["PTM.Quantity"], are_peptides: false };
/// The finest that a report has is read.
const LEVELS: [Level; 4] = [SITES, PRECURSORS, PEPTIDES, PROTEINS];

const OF_PROTEINS: [&str; 5] =
    ["PG.ProteinGroups", "PG.ProteinAccessions", "PG.Genes", "PG.ProteinNames", "PG.ProteinDescriptions"];
/// A precursor with no signal has the quantity 1.
const MISSING: [&str; 3] = ["Filtered", "0", "1"];

impl Level {
    /// A modified sequence needs its charge to name a precursor.
    fn id(&self, header: &Header) -> Option<Vec<(&'static str, usize)>> {
        let id = header.first_of(self.ids)?;
        let charge = header.find("FG.Charge").filter(|_| after("EG.Modified", &header.names[id]).is_some());
        Some(std::iter::once(("", id)).chain(charge.map(|charge| (".", charge))).collect())
    }
}

fn long(header: &Header) -> Option<Pivot> {
    let run = header.first_of(&["R.FileName", "R.Raw File Name", "R.Label"])?;
    let named = header.options.value_column.as_deref().map(simplified);
    let has_quantity = |level: &&Level| match &named {
        Some(named) => level.quantities.iter().any(|quantity| simplified(quantity) == *named),
        None => header.first_of(level.quantities).is_some(),
    };
    let levels = || LEVELS.iter().filter(|level| level.id(header).is_some());
    let level = levels().find(has_quantity).or_else(|| levels().next())?;
    let (mut id, mut value) = (level.id(header)?, header.first_of(level.quantities));
    let mut cuts = Vec::from_iter(header.find("EG.IsDecoy").map(|column| Cut::of_flag(column, DECOYS)));
    cuts.extend(header.find("EG.IsImputed").map(|column| Cut::of_flag(column, "of imputed values")));
    // The schema for MSstats may have quantities only for fragments.
    let is_of_fragments = named
        .as_ref()
        .map_or(value.is_none(), |_| after("F.", header.options.value_column.as_deref().unwrap_or_default()).is_some());
    if is_of_fragments && header.find("F.FrgIon").is_some() {
        id.extend(header.all_of(&["F.FrgIon", "F.FrgLossType", "F.Charge"]).into_iter().map(|column| ("_", column)));
        value = header.first_of(&["F.NormalizedPeakArea", "F.PeakArea"]);
        let excluded = header.find("F.ExcludedFromQuantification");
        cuts.extend(excluded.map(|column| Cut::of_flag(column, "that Spectronaut excluded from quantification")));
    }
    let q_values = header.all_of(&["EG.Qvalue", "PG.Qvalue"]).into_iter();
    cuts.extend(q_values.map(|column| Cut::of_q_value(column, header.options.largest_q())));
    let group = header.first_of(PROTEINS.ids);
    let mut annotations = header.all_of(&[&OF_PROTEINS[..], &["PG.UniProtIds", "PG.IsContaminant"]].concat());
    annotations.extend(header.find("PEP.StrippedSequence").filter(|_| level.are_peptides));
    let is_logged = value.is_some() && value == header.find("PG.Log2Quantity");
    Some(Pivot {
        id,
        sample: vec![("", run)],
        value,
        annotations,
        descriptions: header.all_of(&["R.Condition", "R.Replicate", "R.Fraction"]),
        proteins: group.filter(|_| level.are_peptides),
        cuts,
        exclusions: proteins::exclusions(header, group.as_slice()),
        missing: if is_logged { &MISSING[..1] } else { &MISSING },
        scales: if is_logged { &[Scale::Log2] } else { &[Scale::Intensity] },
    })
}

fn pivot(header: &Header) -> Option<Layout> {
    let runs_of = |quantity: &str| {
        let quantity = simplified(quantity);
        header.family(|name| spectronaut_column(name).is_some_and(|(_, field)| simplified(field) == quantity))
    };
    let levels = || LEVELS.iter().filter(|level| level.id(header).is_some());
    levels().next()?;
    header.family(|name| spectronaut_column(name).is_some())?;
    let found = levels()
        .find_map(|level| level.quantities.iter().find_map(|&quantity| Some((level, quantity, runs_of(quantity)?))));
    let (level, quantity, samples) = found.or_else(|| Some((levels().next()?, "", Vec::new())))?;
    let (parts, group, is_logged) = (level.id(header)?, header.first_of(PROTEINS.ids), quantity.contains("Log2"));
    let ids = if let [(_, column)] = parts[..] { Ids::Column(column) } else { Ids::Joined(parts) };
    Some(Layout {
        known: Known::exactly(ids, samples, header.all_of(&OF_PROTEINS).into_iter().chain(group).collect()),
        scales: if is_logged { &[Scale::Log2] } else { &[Scale::Intensity] },
        proteins: group.filter(|_| level.are_peptides),
        missing: if is_logged { &MISSING[..1] } else { &MISSING },
        exclusions: proteins::exclusions(header, group.as_slice()),
        ..Layout::default()
    })
}
