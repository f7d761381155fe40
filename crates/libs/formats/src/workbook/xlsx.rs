//! The zipped XML workbooks of Excel 2007 and later.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use bunhill_tables::{Error, limits};
use calamine::{DataRef, Reader, Xlsx};

use super::grid::{self, Grid, Place, Result};
use crate::text::excerpt;

type Workbook = Xlsx<BufReader<File>>;

/// Refuses a whole zip archive that is no .xlsx workbook, by what it is.
pub(super) fn refuse_other_archives(path: &Path) -> bunhill_tables::Result<()> {
    let Some(archive) = File::open(path).ok().and_then(|file| zip::ZipArchive::new(BufReader::new(file)).ok()) else {
        return Ok(());
    };
    let names: Vec<String> = archive.file_names().flatten().map(|name| name.to_lowercase()).collect();
    let has = |ending: &str| names.iter().any(|name| name.ends_with(ending));
    let (kind, remedy) = if has("workbook.xml") {
        return Ok(());
    } else if has("workbook.bin") {
        ("a binary Excel workbook (.xlsb)".to_owned(), "save it as .xlsx")
    } else if has("mimetype") && has("content.xml") {
        ("an OpenDocument file".to_owned(), "save it as .xlsx or as text")
    } else {
        let first = names.iter().find(|name| !name.ends_with('/')).map_or_else(String::new, |name| excerpt(name));
        (format!("a zip archive, of such files as '{first}'"), "unzip it, and give what it holds")
    };
    Err(Error::input(path, format!("this is {kind}, which is not read here")).remedy(remedy))
}

/// The name and text of the wanted worksheet, or of each that is visible and has cells.
pub(super) fn worksheets(path: &Path, wanted: Option<&str>) -> Result<Vec<(String, String)>> {
    check_size(path)?;
    let mut workbook = Xlsx::new(BufReader::new(File::open(path)?))?;
    let (mut sheets, mut room) = (Vec::new(), limits::TEXT_BYTES);
    for name in grid::chosen(workbook.sheets_metadata(), wanted)? {
        let merged = workbook.merge_cells_by_sheet_name(&name)?;
        let (mut cells, empty) = as_text(&mut workbook, &name, Grid::new(&merged, room), &[])?;
        if let unsaved @ [_, ..] = &formulas_among(&mut workbook, &name, &empty)?[..] {
            cells = as_text(&mut workbook, &name, Grid::new(&merged, room), unsaved)?.0;
        }
        room = room.saturating_sub(cells.len());
        sheets.extend((!cells.is_empty()).then_some((name, cells)));
    }
    Ok(sheets)
}

/// Unpacks everything once, since the sizes that an archive declares need not be true.
fn check_size(path: &Path) -> Result<()> {
    let file = File::open(path)?;
    let mut room = limits::unpacked(file.metadata()?.len()).min(limits::WORKBOOK_BYTES);
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    for entry in 0..archive.len() {
        let bytes = io::copy(&mut archive.by_index(entry)?.take(room + 1), &mut io::sink())?;
        room = room
            .checked_sub(bytes)
            .ok_or("it unpacks to over 2 GB or 500 times its size, the limits; save it as text")?;
    }
    Ok(())
}

/// Programs that write formulas often leave out their values, which would then pass for missing.
fn formulas_among(workbook: &mut Workbook, name: &str, empty: &[Place]) -> Result<Vec<Place>> {
    let (mut reader, mut found) = (workbook.worksheet_cells_reader(name)?, Vec::new());
    while !empty.is_empty()
        && let Some(cell) = reader.next_formula()?
    {
        if !cell.get_value().is_empty() && empty.binary_search(&cell.get_position()).is_ok() {
            found.push(cell.get_position());
        }
    }
    Ok(found)
}

/// The text, in which the `unsaved` cells say what they are, and the cells that are stored with no value.
fn as_text(workbook: &mut Workbook, name: &str, mut grid: Grid, unsaved: &[Place]) -> Result<(String, Vec<Place>)> {
    let (mut reader, mut empty) = (workbook.worksheet_cells_reader(name)?, Vec::new());
    while let Some(cell) = reader.next_cell()? {
        let place = cell.get_position();
        match cell.get_value() {
            _ if unsaved.binary_search(&place).is_ok() => {
                grid.add(place, &DataRef::SharedString("a formula with no saved value"))?;
            }
            DataRef::Empty => empty.push(place),
            value => grid.add(place, value)?,
        }
    }
    Ok((grid.into_text()?, empty))
}
