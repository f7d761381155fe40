//! GMT: a line for each set, with its name, a description and its members, parted by tabs.
//!
//! Enrichr leaves the description empty, ends each line with a tab, and in older files gives each member a weight,
//! as in `TP53,1.0`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use bunhill_tables::Result;

use super::{Builder, Collection, fault, table};
use crate::text;

pub(super) const LAYOUT: &str = "each line of a GMT file has a name, a description and the members, parted by tabs";

/// The lines that are neither blank nor comments, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    text.split(ending).zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'))
}

/// A cell without the quotes that a spreadsheet puts around one that holds a comma.
fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// Whether a file of another name is GMT: it has no table's header, and its lines are long and start differently.
pub(super) fn resembles(text: &str) -> bool {
    const ENOUGH_LINES: usize = 100;
    let rows: Vec<Vec<&str>> =
        lines(text).take(ENOUGH_LINES).map(|(line, _)| line.split('\t').map(unquoted).collect()).collect();
    let names: HashSet<&str> = rows.iter().map(|row| row[0]).collect();
    let is_long = |row: &Vec<&str>| row.iter().skip(2).any(|cell| !cell.is_empty());
    rows.iter().any(is_long) && table::named_columns(&rows[0]).is_none() && 2 * names.len() > rows.len()
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Collection> {
    let (mut builder, mut seen) = (Builder::new(path), HashMap::new());
    for (line, number) in lines(text) {
        let [name, _, members] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            return Err(fault(path, number, format!("'{}' has no members", text::excerpt(line.trim())), LAYOUT));
        };
        let name = unquoted(name);
        if name.is_empty() {
            return Err(fault(path, number, "this set has no name", LAYOUT));
        }
        match seen.insert(name, (members.trim(), number)) {
            None => builder.add(name, number, members.split('\t').map(member).filter(|id| !id.is_empty())),
            Some((earlier, _)) if earlier == members.trim() => {}
            Some((_, earlier)) => {
                let problem = format!("the set '{}' has other members on line {earlier}", text::excerpt(name));
                return Err(fault(path, number, problem, "give each set its own name"));
            }
        }
    }
    Ok(builder.collection)
}

fn member(cell: &str) -> &str {
    let cell = unquoted(cell);
    cell.rsplit_once(',').filter(|(_, weight)| weight.parse::<f64>().is_ok()).map_or(cell, |(id, _)| id)
}
