//! Sets as a table with a row for each set and member, as clusterProfiler, msigdbr and decoupler have them.

use std::collections::HashSet;
use std::path::Path;

use bunhill_tables::{Result, is_parquet};

use super::{Builder, Collection, fault};
use crate::import;
use crate::text::{is_missing, simplified};

const LAYOUT: &str = "a table of sets has two columns, or a header that names them 'set' and 'member'";
/// The names of a column of sets and of a column of members, simplified, best first.
const SET_COLUMNS: &str = "set setname geneset gsname pathway pathwayname term termname source signature goid go";
const MEMBER_COLUMNS: &str = "member feature genesymbol symbol gene genename geneid target protein";

/// The columns of the sets and of the members, if a header names both.
pub(super) fn named_columns<S: AsRef<str>>(header: &[S]) -> Option<[usize; 2]> {
    let names: Vec<String> = header.iter().map(|name| simplified(name.as_ref())).collect();
    let find = |known: &str| known.split(' ').find_map(|wanted| names.iter().position(|name| name == wanted));
    Some([find(SET_COLUMNS)?, find(MEMBER_COLUMNS)?])
}

/// The rows that are not blank, with their numbers.
fn rows(path: &Path) -> Result<Vec<(Vec<String>, usize)>> {
    let mut rows = Vec::new();
    if is_parquet(path) {
        let table = import::read_cells(path)?;
        let columns = table.names().into_iter().map(|name| table.text(name)).collect::<Result<Vec<_>>>()?;
        rows.push((table.names().into_iter().map(String::from).collect(), 1));
        let cells = |row| columns.iter().map(|column| column.value(row).to_owned()).collect();
        rows.extend((0..table.rows()).map(|row| (cells(row), row + 2)));
    } else {
        let mut file = import::open(path, None, &|_| 1, "save the sets in a file of their own")?;
        while let Some(mut row) = file.next_filled_row()? {
            if row.is_data() && !row.cell(0).starts_with('#') {
                row.cells.truncate(row.extent());
                rows.push((row.cells, row.line));
            }
        }
    }
    Ok(rows)
}

pub(super) fn read(path: &Path) -> Result<Collection> {
    let mut rows = rows(path)?;
    // A title has one cell.
    let titles = rows.iter().position(|(cells, _)| cells.len() > 1).unwrap_or(0);
    rows.drain(..titles);
    let [set, member] = match rows.first().and_then(|(header, _)| named_columns(header)) {
        Some(columns) => {
            let (header, _) = rows.remove(0);
            // R writes its row names under no heading.
            let shift = usize::from(rows.iter().all(|(cells, _)| cells.len() == header.len() + 1));
            columns.map(|column| column + shift)
        }
        None => unnamed_columns(path, &rows)?,
    };
    let mut builder = Builder::new(path);
    for (cells, line) in &rows {
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        if cell(set).is_empty() || cell(member).is_empty() {
            return Err(fault(path, *line, "this row lacks its set or its member", "fill it in, or remove it"));
        }
        builder.add(cell(set), *line, Some(cell(member)).filter(|id| !is_missing(id)));
    }
    Ok(builder.collection)
}

/// Of two columns, that of the sets has fewer distinct values. An unknown header becomes a set that matches nothing.
fn unnamed_columns(path: &Path, rows: &[(Vec<String>, usize)]) -> Result<[usize; 2]> {
    if let Some((cells, line)) = rows.iter().find(|(cells, _)| cells.len() != 2) {
        return Err(fault(path, *line, format!("this row has {} cells, and not two", cells.len()), LAYOUT));
    }
    let distinct = |column: usize| rows.iter().map(|(cells, _)| &cells[column]).collect::<HashSet<_>>().len();
    Ok(if distinct(1) < distinct(0) { [1, 0] } else { [0, 1] })
}
