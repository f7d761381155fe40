//! The binary workbooks of Excel 97 to 2003.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use bunhill_tables::limits;
use calamine::{Data, DataRef, Reader, Xls};

use super::grid::{self, Grid, Result};

/// The name and text of the wanted worksheet, or of each that is visible and has cells.
pub(super) fn worksheets(path: &Path, wanted: Option<&str>) -> Result<Vec<(String, String)>> {
    let mut workbook = Xls::new(BufReader::new(File::open(path)?))?;
    let (mut sheets, mut room) = (Vec::new(), limits::TEXT_BYTES);
    for name in grid::chosen(workbook.sheets_metadata(), wanted)? {
        let mut grid = Grid::new(&workbook.merge_cells_by_sheet_name(&name)?, room);
        let range = workbook.worksheet_range(&name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            grid.add((top + row as u32, left + column as u32), &borrowed(value))?;
        }
        let cells = grid.into_text()?;
        room = room.saturating_sub(cells.len());
        sheets.extend((!cells.is_empty()).then_some((name, cells)));
    }
    Ok(sheets)
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Int(value) => DataRef::Int(*value),
        Data::Float(value) => DataRef::Float(*value),
        Data::Bool(value) => DataRef::Bool(*value),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
