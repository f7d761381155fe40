//! A GEO series matrix: `!Sample_` lines that make a sample sheet, then a table of values on no stated scale.

use std::collections::{HashMap, HashSet};

use bunhill_tables::{Frame, Result, limits};

use crate::delimited::Delimited;
use crate::import::columns::Known;
use crate::import::format::{Format, Reader};
use crate::import::layout::Layout;
use crate::import::options::ReadOptions;
use crate::import::source::Source;
use crate::text;

pub(super) const SERIES_MATRIX: Format = Format {
    name: "GEO series matrix",
    reader: Reader::Preamble {
        recognizes: |first| ["!Series_", "!Sample_", "!series_matrix"].iter().any(|start| first.starts_with(start)),
        read,
        sheet: |mut file| read_sheet(&mut file),
        several: None,
    },
};

/// The most cells in the sheet, which characteristics that no two samples share would make grow as a square.
const MOST_CELLS: usize = 20_000_000;

fn read(mut file: Delimited, options: &ReadOptions) -> Result<Source> {
    let (sheet, origin) = (read_sheet(&mut file)?, file.origin.clone());
    let header = file.next_filled_row()?.ok_or_else(|| origin.error("it is cut short").remedy("download it again"))?;
    if file.peek_data()?.is_empty() {
        let problem = "this GEO series matrix has no rows, as GEO keeps the values of sequencing studies in the \
            series' supplementary files";
        let remedy = "import one of those, and give this file as the sample sheet (-s); \
            --samples-output without -o writes that sheet";
        return Err(origin.error(problem).remedy(remedy));
    }
    let known = Known::of_samples(0, 1..header.cells.len());
    let closing_note = Some("!series_matrix_table_end");
    Layout { known, closing_note, sheet, ..Layout::default() }.open(file, header, options)
}

/// Consumes the lines above the table. Each characteristic, `key: value`, becomes a column of that key.
fn read_sheet(file: &mut Delimited) -> Result<Option<Frame>> {
    let (mut columns, mut samples) = (Columns::default(), 0);
    while let Some(row) = file.next_row()?.filter(|row| row.cell(0) != "!series_matrix_table_begin") {
        let Some(field) = row.cell(0).strip_prefix("!Sample_") else { continue };
        samples = samples.max(row.extent() - 1);
        for (sample, cell) in row.cells[1..].iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            // Submitters' lines are not aligned: one line can hold different keys for different samples.
            match (field.strip_prefix("characteristics_"), characteristics(cell)) {
                (Some(channel), Some(pairs)) => {
                    let ending = if channel == "ch1" { String::new() } else { format!(" {channel}") };
                    for (key, value) in pairs {
                        columns.add(Key::Characteristic(key.trim().to_lowercase() + &ending), sample, value.trim());
                    }
                }
                _ if field.starts_with("contact_") || field.contains("protocol") => {}
                _ => columns.add(Key::Field(field.to_owned()), sample, cell),
            }
            if columns.cells.len() > limits::TEXT_COLUMNS || columns.cells.len() * samples > MOST_CELLS {
                return Err(file.origin.error_at(row.line, "the samples have too many different characteristics"));
            }
        }
    }
    let mut sheet = Frame::from_file(&file.origin.path);
    for (name, mut cells) in columns.named() {
        cells.resize(samples, String::new());
        sheet.put_optional_text(&name, cells.iter().map(|cell| Some(cell).filter(|cell| !text::is_missing(cell))));
    }
    Ok(sheet.has("sample").then_some(sheet))
}

/// The keys and values of `age: 3`, or of `age: 3; sex: F`.
fn characteristics(cell: &str) -> Option<Vec<(&str, &str)>> {
    let several: Option<Vec<_>> = cell.split(';').map(|part| part.split_once(": ")).collect();
    several.or_else(|| Some(vec![cell.split_once(':')?]))
}

/// A name that a formula can use without quotes, and that is not the sheet's own `sample`.
fn column_name(key: &str) -> String {
    let key = key.replace('+', " plus ");
    let words: Vec<&str> =
        key.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    match words.join("_").to_lowercase() {
        name if name.is_empty() || name == "sample" => "sample_characteristic".to_owned(),
        name => name,
    }
}

/// What a value is of: one of GEO's own fields, or a characteristic that the submitter named.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Field(String),
    Characteristic(String),
}

#[derive(Default)]
struct Columns {
    cells: Vec<(Key, Vec<String>)>,
    /// The columns of each key. A sample's second value goes to a second column.
    positions: HashMap<Key, Vec<usize>>,
}

impl Columns {
    fn add(&mut self, key: Key, sample: usize, value: &str) {
        let positions = self.positions.entry(key.clone()).or_default();
        let taken = positions.partition_point(|&at| self.cells[at].1.get(sample).is_some_and(|cell| !cell.is_empty()));
        if taken == positions.len() {
            positions.push(self.cells.len());
            self.cells.push((key, Vec::new()));
        }
        let cells = &mut self.cells[positions[taken]].1;
        cells.resize(cells.len().max(sample + 1), String::new());
        cells[sample] = value.to_owned();
    }

    /// The columns, with `sample` first and no name twice. A characteristic keeps its name, and a field of that name
    /// becomes `geo_NAME`; any other that is taken gets a number.
    fn named(self) -> Vec<(String, Vec<String>)> {
        let as_characteristic =
            |key: &Key| if let Key::Characteristic(key) = key { Some(column_name(key)) } else { None };
        let characteristics: HashSet<String> = self.positions.keys().filter_map(as_characteristic).collect();
        let (mut columns, mut taken) = (Vec::new(), HashSet::new());
        for (key, cells) in self.cells {
            let stem = match key {
                Key::Field(field) if field == "geo_accession" => "sample".to_owned(),
                Key::Field(field) if field == "sample" || characteristics.contains(&field) => format!("geo_{field}"),
                Key::Field(field) => field,
                Key::Characteristic(key) => column_name(&key),
            };
            let numbered =
                (2..).map(|number| format!("{stem}_{number}")).filter(|name| !characteristics.contains(name));
            let name = std::iter::once(stem.clone()).chain(numbered).find(|name| taken.insert(name.clone()));
            columns.push((name.expect("some number is free"), cells));
        }
        columns.sort_by_key(|(name, _)| name != "sample");
        columns
    }
}
