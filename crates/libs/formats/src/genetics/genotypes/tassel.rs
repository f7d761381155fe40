//! TASSEL's files of traits, in which -999 is missing.
//!
//! One starts with `<Trait>` and the traits' names, or with a line `<Phenotype>`, a line of the columns' types and a
//! line of their names. Cells are parted by tabs or spaces.

use std::path::Path;

use bunhill_tables::{Error, Frame, Result};

use super::at_line;
use crate::text;

const TRAIT: &str = "<trait>";
const PHENOTYPE: &str = "<phenotype>";

pub(super) fn is_tassel(first_line: &str) -> bool {
    [TRAIT, PHENOTYPE].iter().any(|mark| first_line.to_lowercase().starts_with(mark))
}

/// The sheet, with the taxa in a first column `sample`.
pub(super) fn read(path: &Path) -> Result<Frame> {
    let whole = text::read(path)?;
    let lines = (1..).zip(whole.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    let mut rows = lines.map(|(number, line)| (number, cells(line)));
    let mut next = || rows.next().map(|(_, cells)| cells).ok_or_else(|| Error::input(path, "it ends in its header"));
    let (mut names, mut taxa) = (next()?, 0);
    if names[0].eq_ignore_ascii_case(PHENOTYPE) {
        taxa = next()?.iter().position(|kind| kind.eq_ignore_ascii_case("taxa")).unwrap_or(0);
        names = next()?;
    }
    let rows: Vec<(usize, Vec<&str>)> = rows.collect();
    if let Some((number, cells)) = rows.iter().find(|(_, cells)| cells[0].starts_with('<')) {
        let problem = format!("TASSEL's line {} is not read", text::excerpt(cells[0]));
        return Err(at_line(path, *number, problem).remedy("give each trait one column with its own name"));
    }
    if let Some((number, cells)) = rows.iter().find(|(_, cells)| cells.len() > names.len() || cells.len() <= taxa) {
        return Err(at_line(path, *number, format!("it has {} cells, and the header {}", cells.len(), names.len())));
    }
    let mut sheet = Frame::from_file(path);
    sheet.put_text("sample", rows.iter().map(|(_, cells)| cells[taxa]));
    for (column, name) in names.iter().enumerate().filter(|&(column, _)| column != taxa) {
        if sheet.has(name) {
            return Err(Error::input(path, format!("two columns are named '{name}'")).remedy("give each its own name"));
        }
        let is_present = |cell: &&&str| !text::is_missing(cell) && text::number(cell) != Some(-999.0);
        sheet.put_optional_text(name, rows.iter().map(|(_, cells)| cells.get(column).filter(is_present)));
    }
    Ok(sheet)
}

fn cells(line: &str) -> Vec<&str> {
    let line = line.trim_end();
    if line.contains('\t') { line.split('\t').map(str::trim).collect() } else { line.split_whitespace().collect() }
}
