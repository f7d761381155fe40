//! Which sequences to align with which.

use std::collections::HashMap;
use std::path::Path;

use bunhill_formats::import;
use bunhill_stage::sequences::all_pairs;
use bunhill_stage::{Result, refuse};
use bunhill_tables::suggestion;

use crate::sequence::Sequence;

/// Above this, aligning every pair takes days and is more likely a mistake.
const MOST_SEQUENCES_UNPAIRED: usize = 10_000;

/// Pairs of positions in the file of sequences.
pub enum Pairs {
    /// Every pair of this many sequences.
    All(usize),
    /// Those that the user listed.
    Listed(Vec<(usize, usize)>),
}

impl Pairs {
    /// The pairs that the file `listed` names, or else all of them. `input` is the sequences' file.
    pub fn new(listed: Option<&Path>, input: &Path, sequences: &[Sequence]) -> Result<Self> {
        match (listed, sequences.len()) {
            (Some(path), _) => Ok(Self::Listed(read(path, input, sequences)?)),
            (None, 1) => refuse!(
                at = input,
                format!("it has only the sequence '{}', and an alignment needs two", sequences[0].id)
            ),
            (None, count @ ..=MOST_SEQUENCES_UNPAIRED) => Ok(Self::All(count)),
            (None, count) => refuse!(
                at = input,
                "it has {count} sequences, and every pair is aligned only up to {MOST_SEQUENCES_UNPAIRED}",
                "choose some with --pairs"
            ),
        }
    }

    /// The pairs, in order.
    pub fn iter(&self) -> Box<dyn Iterator<Item = (usize, usize)> + '_> {
        match self {
            Self::All(count) => Box::new(all_pairs(*count)),
            Self::Listed(pairs) => Box::new(pairs.iter().copied()),
        }
    }
}

/// Reads the columns `query` and `target`, or else the first two, with or without a header.
fn read(path: &Path, input: &Path, sequences: &[Sequence]) -> Result<Vec<(usize, usize)>> {
    let (cells, input) = (import::read_cells(path)?, input.display());
    let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
    sequences
        .iter()
        .zip(0..)
        .for_each(|(sequence, position)| positions.entry(&sequence.id).or_default().push(position));
    let names = cells.names();
    let named = |wanted: &str| names.iter().copied().find(|name| name.eq_ignore_ascii_case(wanted));
    let (header, has_header) = match (named("query"), named("target"), &names[..]) {
        (Some(query), Some(target), _) => ([query, target], true),
        (_, _, &[query, target, ..]) => {
            ([query, target], !positions.contains_key(query) && !positions.contains_key(target))
        }
        _ => refuse!(at = path, "it has one column", "give two, query and target, parted by tabs or commas"),
    };
    let (queries, targets) = (cells.text(header[0])?, cells.text(header[1])?);
    let rows = queries.iter().zip(&targets).map(|(query, target)| [query, target].map(Option::unwrap_or_default));
    let find = |row: usize, id: &str| match positions.get(id).map(Vec::as_slice) {
        Some(&[position]) => Ok(position),
        Some(_) => refuse!(at = path, "row {row}: '{id}' names several sequences in {input}", "give each its own id"),
        None => {
            let ids: Vec<&str> = sequences.iter().map(|sequence| sequence.id.as_str()).collect();
            refuse!(at = path, "row {row}: there is no sequence '{id}' in {input}", suggestion(id, &ids))
        }
    };
    let rows = (!has_header).then_some(header).into_iter().chain(rows).zip(1..);
    let pairs =
        rows.map(|([query, target], row)| Ok((find(row, query)?, find(row, target)?))).collect::<Result<Vec<_>>>()?;
    if pairs.is_empty() {
        refuse!(at = path, "it lists no pair of the sequences in {input}", "add a row for each, or leave out --pairs");
    }
    Ok(pairs)
}
