//! What both kinds of workbook share: the choice of worksheets, and their cells as text.

use std::collections::BTreeMap;
use std::fmt::Write;

use bunhill_tables::suggestion;
use calamine::{DataRef, Dimensions, Sheet, SheetType, SheetVisible};

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// A row and a column.
pub(super) type Place = (u32, u32);

const TOO_LARGE: &str = "it holds over 1 GB of text, the limit; save it as text";
/// The size of Excel's grid.
const ROWS: u32 = 1 << 20;
const COLUMNS: u32 = 1 << 14;

/// The name of the wanted worksheet, or of each that is visible.
pub(super) fn chosen(sheets: &[Sheet], wanted: Option<&str>) -> Result<Vec<String>> {
    let is_chosen = |sheet: &&Sheet| match wanted {
        _ if sheet.typ != SheetType::WorkSheet => false,
        Some(name) => sheet.name.trim().eq_ignore_ascii_case(name),
        None => sheet.visible == SheetVisible::Visible,
    };
    let names: Vec<String> = sheets.iter().filter(is_chosen).map(|sheet| sheet.name.clone()).collect();
    if let Some(name) = wanted.filter(|_| names.is_empty()) {
        let all: Vec<&str> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
        return Err(format!("there is no worksheet '{name}'; {}", suggestion(name, &all)).into());
    }
    Ok(names)
}

/// Collects cells, given row by row, as tab-separated text.
///
/// A merged cell fills the rows that it spans. It does not fill the columns, as a title would then pass for a header.
pub(super) struct Grid {
    /// Each row's number, last column and text.
    rows: Vec<(u32, u32, String)>,
    /// The bytes that may still be added.
    room: usize,
    /// The last row of each merged cell, by its first place.
    merged: BTreeMap<Place, u32>,
    /// The next place that each merged cell fills, with its last row and its text.
    pending: BTreeMap<Place, (u32, String)>,
}

impl Grid {
    pub(super) fn new(merged: &[Dimensions], room: usize) -> Self {
        let merged = merged.iter().map(|cell| (cell.start, cell.end.0)).collect();
        Self { rows: Vec::new(), room, merged, pending: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, place: Place, value: &DataRef) -> Result<()> {
        self.fill_merged(place)?;
        // A value that a merged cell hides gives way to the one that shows.
        if self.pending.contains_key(&place) {
            return Ok(());
        }
        if let Some(&last_row) = self.merged.get(&place).filter(|&&last_row| last_row > place.0) {
            let mut text = String::new();
            write_cell(&mut text, value)?;
            self.pending.insert((place.0 + 1, place.1), (last_row, text));
        }
        self.write(place, |text| write_cell(text, value))
    }

    /// Writes what merged cells put before this place.
    fn fill_merged(&mut self, before: Place) -> Result<()> {
        while let Some(entry) = self.pending.first_entry().filter(|entry| *entry.key() < before) {
            let (place, (last_row, value)) = entry.remove_entry();
            self.write(place, |text| text.write_str(&value))?;
            if place.0 < last_row {
                self.pending.insert((place.0 + 1, place.1), (last_row, value));
            }
        }
        Ok(())
    }

    fn write(&mut self, (row, column): Place, write: impl FnOnce(&mut String) -> std::fmt::Result) -> Result<()> {
        match self.rows.last() {
            _ if row >= ROWS || column >= COLUMNS => return Err("a cell is outside the grid".into()),
            Some(last) if (row, column) <= (last.0, last.1) => return Err("its cells are out of order".into()),
            Some(last) if last.0 == row => {}
            _ => self.rows.push((row, 0, String::new())),
        }
        let (_, last, text) = self.rows.last_mut().expect("a row was just added");
        let before = text.len();
        text.extend(std::iter::repeat_n('\t', (column - std::mem::replace(last, column)) as usize));
        write(text)?;
        self.room = self.room.checked_sub(text.len() - before).ok_or(TOO_LARGE)?;
        Ok(())
    }

    /// The text, with every row as wide as the widest.
    pub(super) fn into_text(mut self) -> Result<String> {
        // A merged cell adds no rows below the last that has a value of its own.
        self.fill_merged((self.rows.last().map_or(0, |row| row.0 + 1), 0))?;
        let width = self.rows.iter().map(|row| row.1).max().unwrap_or(0);
        if self.rows.iter().map(|row| (width - row.1) as usize).sum::<usize>() > self.room {
            return Err(TOO_LARGE.into());
        }
        let (mut whole, mut line) = (String::new(), 0);
        for (row, last, text) in self.rows {
            whole.extend(std::iter::repeat_n('\n', (row - std::mem::replace(&mut line, row)) as usize));
            whole += &text;
            whole.extend(std::iter::repeat_n('\t', (width - last) as usize));
        }
        Ok(whole)
    }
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
