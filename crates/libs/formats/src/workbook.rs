//! Reads an Excel workbook. A worksheet becomes tab-separated text, so that it is read as any other table is.

mod grid;
mod xls;
mod xlsx;

use std::path::Path;

use bunhill_tables::{Error, Result, contain, starts_with};

use crate::delimited::Delimited;

const ZIP: &[u8; 4] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8; 4] = b"\xd0\xcf\x11\xe0";

/// Whether this is a file that starts as an .xlsx or .xls workbook does.
pub(crate) fn is_workbook(path: &Path) -> bool {
    starts_with(path, ZIP) || starts_with(path, COMPOUND_FILE)
}

/// Opens text; or of a workbook the `wanted` worksheet, or else the one to which `rank` gives the highest mark.
pub(crate) fn open_cells(
    path: &Path,
    wanted: Option<&str>,
    rank: &dyn Fn(&mut Delimited) -> u8,
    way_out: &str,
) -> Result<Delimited> {
    if !is_workbook(path) {
        return Delimited::open(path);
    }
    let is_zip = starts_with(path, ZIP);
    if is_zip {
        xlsx::refuse_other_archives(path)?;
    }
    let read = || if is_zip { xlsx::worksheets(path, wanted) } else { xls::worksheets(path, wanted) };
    let sheets = contain(read).unwrap_or_else(|| Err("it is damaged".into()));
    let sheets = sheets.map_err(|error| Error::input(path, format!("cannot be read as an Excel workbook: {error}")))?;
    let mark = |(name, cells): &(String, String)| {
        let start = &cells[..cells.floor_char_boundary(1 << 20)];
        if sheets.len() == 1 { 1 } else { rank(&mut Delimited::of_worksheet(path, name, start.to_owned())) }
    };
    let marks: Vec<u8> = sheets.iter().map(mark).collect();
    let top = marks.iter().max();
    let mut best: Vec<_> =
        sheets.into_iter().zip(&marks).filter(|&(_, mark)| Some(mark) == top).map(|pair| pair.0).collect();
    if best.len() > 1 && top > Some(&0) {
        let names: Vec<&str> = best.iter().map(|(name, _)| name.as_str()).collect();
        return Err(
            Error::input(path, format!("the worksheets '{}' could each be meant", names.join("', '"))).remedy(way_out)
        );
    }
    best.sort_by_key(|(_, cells)| cells.len());
    let (name, cells) = best.pop().ok_or_else(|| Error::input(path, "the workbook is empty"))?;
    if marks.len() > 1 {
        tracing::info!("{}: reading the worksheet '{name}'", path.display());
    }
    Ok(Delimited::of_worksheet(path, &name, cells))
}
