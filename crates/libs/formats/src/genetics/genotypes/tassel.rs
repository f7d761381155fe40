//! TASSEL's file of traits that starts with a line `<Phenotype>`, a line of the columns' types and a line of their
//! names. Cells are parted by tabs or spaces.

use std::path::Path;

use bunhill_tables::{Error, Frame, Result};

use super::at_line;
use crate::text;

/// The sheet, with the taxa in a first column `sample`.
pub(super) fn read(path: &Path) -> Result<Frame> {
    let whole = text::read(path)?;
    let lines = (1..).zip(whole.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    let mut rows = lines.map(|(number, line)| (number, cells(line)));
    let mut next = || rows.next().map(|(_, cells)| cells).ok_or_else(|| Error::input(path, "it ends in its header"));
    let (_, kinds, names) = (next()?, next()?, next()?);
    let taxa = kinds.iter().position(|kind| kind.eq_ignore_ascii_case("taxa")).unwrap_or(0);
    let rows: Vec<(usize, Vec<&str>)> = rows.collect();
    if let Some((number, cells)) = rows.iter().find(|(_, cells)| cells.len() > names.len() || cells.len() <= taxa) {
        return Err(at_line(path, *number, format!("it has {} cells, and the header {}", cells.len(), names.len())));
    }
    let mut sheet = Frame::from_file(path);
    sheet.put_text("sample", rows.iter().map(|(_, cells)| cells[taxa]));
    for (column, name) in names.iter().enumerate().filter(|&(column, _)| column != taxa) {
        if sheet.has(name) {
            return Err(Error::input(path, format!("two columns are named '{name}'")).remedy("give each its own name"));
        }
        let is_present = |cell: &&&str| !text::is_missing(cell);
        sheet.put_optional_text(name, rows.iter().map(|(_, cells)| cells.get(column).filter(is_present)));
    }
    Ok(sheet)
}

fn cells(line: &str) -> Vec<&str> {
    let line = line.trim_end();
    if line.contains('\t') { line.split('\t').map(str::trim).collect() } else { line.split_whitespace().collect() }
}
