//! Reads an .xlsx workbook. A worksheet becomes tab-separated text, so that it is read as any other table is.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use bunhill_tables::{Error, Result, contain, limits, suggestion};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use crate::delimited::Delimited;

type Failure = Box<dyn std::error::Error>;
type Workbook = Xlsx<BufReader<File>>;
/// A row and a column.
type Place = (u32, u32);

/// Whether this is a file that starts as a zip archive does.
pub(crate) fn is_workbook(path: &Path) -> bool {
    bunhill_tables::starts_with(path, b"PK\x03\x04")
}

/// The worksheet that is `wanted`, or else the one to which `rank` gives the highest mark.
pub(crate) fn open(
    path: &Path,
    wanted: Option<&str>,
    rank: &dyn Fn(&mut Delimited) -> u8,
    way_out: &str,
) -> Result<Delimited> {
    let sheets = contain(|| worksheets(path, wanted)).unwrap_or_else(|| Err("it is damaged".into()));
    let sheets = sheets.map_err(|error| Error::input(path, format!("cannot be read as an .xlsx workbook: {error}")))?;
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

/// The name and text of the wanted worksheet, or of each that is visible and has cells.
fn worksheets(path: &Path, wanted: Option<&str>) -> std::result::Result<Vec<(String, String)>, Failure> {
    check_size(path)?;
    let mut workbook = Xlsx::new(BufReader::new(File::open(path)?))?;
    let names: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .filter(|sheet| {
            wanted.map_or(sheet.visible == SheetVisible::Visible, |name| sheet.name.trim().eq_ignore_ascii_case(name))
        })
        .map(|sheet| sheet.name.clone())
        .collect();
    if let Some(name) = wanted.filter(|_| names.is_empty()) {
        return Err(format!("there is no worksheet '{name}'; {}", suggestion(name, &workbook.sheet_names())).into());
    }
    let (mut sheets, mut room) = (Vec::new(), limits::TEXT_BYTES);
    for name in names {
        let (mut cells, empty) = as_text(&mut workbook, &name, room, &[])?;
        if let unsaved @ [_, ..] = &formulas_among(&mut workbook, &name, &empty)?[..] {
            cells = as_text(&mut workbook, &name, room, unsaved)?.0;
        }
        room = room.saturating_sub(cells.len());
        sheets.extend((!cells.is_empty()).then_some((name, cells)));
    }
    Ok(sheets)
}

/// Unpacks everything once, since the sizes that an archive declares need not be true.
fn check_size(path: &Path) -> std::result::Result<(), Failure> {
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
fn formulas_among(workbook: &mut Workbook, name: &str, empty: &[Place]) -> std::result::Result<Vec<Place>, Failure> {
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
fn as_text(
    workbook: &mut Workbook,
    name: &str,
    room: usize,
    unsaved: &[Place],
) -> std::result::Result<(String, Vec<Place>), Failure> {
    const TOO_LARGE: &str = "it holds over 1 GB of text, the limit; save it as text";
    // Each row's number, last column and text.
    let (mut rows, mut bytes) = (Vec::<(usize, usize, String)>::new(), 0);
    let (mut reader, mut empty) = (workbook.worksheet_cells_reader(name)?, Vec::new());
    while let Some(cell) = reader.next_cell()? {
        let is_unsaved = unsaved.binary_search(&cell.get_position()).is_ok();
        let value = if is_unsaved { &DataRef::SharedString("a formula with no saved value") } else { cell.get_value() };
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        match rows.last() {
            _ if *value == DataRef::Empty => {
                empty.push(cell.get_position());
                continue;
            }
            _ if row >= 1 << 20 || column >= 1 << 14 => return Err("a cell is outside the grid".into()),
            Some(last) if (row, column) <= (last.0, last.1) => return Err("its cells are out of order".into()),
            Some(last) if last.0 == row => {}
            _ => rows.push((row, 0, String::new())),
        }
        let Some((_, last, text)) = rows.last_mut() else { continue };
        let before = text.len();
        text.extend(std::iter::repeat_n('\t', column - std::mem::replace(last, column)));
        write_cell(text, value)?;
        bytes += text.len() - before;
        if bytes > room {
            return Err(TOO_LARGE.into());
        }
    }
    let width = rows.iter().map(|row| row.1).max().unwrap_or(0);
    if rows.len() * width > room {
        return Err(TOO_LARGE.into());
    }
    let (mut whole, mut line) = (String::with_capacity(bytes + rows.len()), 0);
    for (row, last, text) in rows {
        whole.extend(std::iter::repeat_n('\n', row - std::mem::replace(&mut line, row)));
        whole += &text;
        whole.extend(std::iter::repeat_n('\t', width - last));
    }
    Ok((whole, empty))
}

fn write_cell(text: &mut String, cell: &DataRef) -> std::fmt::Result {
    let mut quoted = |value: &str| write!(text, "\"{}\"", value.replace(['\t', '\r', '\n'], " ").replace('"', "\"\""));
    match cell {
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => quoted(value),
        DataRef::SharedString(value) => quoted(value),
        DataRef::Int(value) => write!(text, "{value}"),
        DataRef::Float(value) => write!(text, "{value}"),
        DataRef::Bool(value) => write!(text, "{}", if *value { "TRUE" } else { "FALSE" }),
        DataRef::Error(error) => write!(text, "{error}"),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            write!(text, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => write!(text, "{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                write!(text, "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Empty => Ok(()),
    }
}
