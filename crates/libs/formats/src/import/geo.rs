//! A GEO series matrix: `!Sample_` lines that make a sample sheet, then a table of values on no stated scale.

use std::collections::HashMap;

use bunhill_tables::{Frame, Result, limits};

use super::columns::Known;
use super::layout::Layout;
use super::{ReadOptions, Source};
use crate::delimited::Delimited;
use crate::text;

pub(super) fn read(mut file: Delimited, options: &ReadOptions) -> Result<Source> {
    let (sheet, origin) = (read_sheet(&mut file)?, file.origin.clone());
    let header = file.next_filled_row()?.ok_or_else(|| origin.error("it is cut short").remedy("download it again"))?;
    if file.peek_data()?.is_empty() {
        return Err(origin
            .error(
                "this GEO series matrix has no rows: GEO keeps the values of sequencing studies in the series' \
             supplementary files",
            )
            .remedy("import one of those, and give this file as the sample sheet (-s)"));
    }
    let known = Known { id: Some(0), samples: Some((1..header.cells.len()).collect()), annotations: None };
    let layout = Layout { known, closing_note: Some("!series_matrix_table_end"), ..Layout::default() };
    Ok(Source::of_text("GEO series matrix", layout.plan(file, header, options)?, sheet))
}

/// Consumes the lines above the table. Each characteristic, `key: value`, becomes a column of that key.
pub(super) fn read_sheet(file: &mut Delimited) -> Result<Option<Frame>> {
    const MOST_CELLS: usize = 20_000_000;
    let (mut columns, mut samples) = (Columns::default(), 0);
    while let Some(row) = file.next_row()?.filter(|row| row.cell(0) != "!series_matrix_table_begin") {
        let Some(field) = row.cell(0).strip_prefix("!Sample_") else { continue };
        samples = samples.max(row.extent() - 1);
        for (sample, cell) in row.cells[1..].iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            // Submitters' lines are not aligned: one line can hold different keys for different samples.
            match (field.strip_prefix("characteristics_"), characteristics(cell)) {
                (Some(channel), Some(pairs)) => {
                    let ending = if channel == "ch1" { String::new() } else { format!("_{channel}") };
                    pairs
                        .iter()
                        .for_each(|(key, value)| columns.add(&(column_name(key) + &ending), sample, value.trim()));
                }
                _ if field == "geo_accession" => columns.add("sample", sample, cell),
                _ if field.starts_with("contact_") || field.contains("protocol") => {}
                _ => columns.add(field, sample, cell),
            }
            if columns.cells.len() > limits::TEXT_COLUMNS || columns.cells.len() * samples > MOST_CELLS {
                return Err(file.origin.error_at(row.line, "the samples have too many different characteristics"));
            }
        }
    }
    let Some(&ids) = columns.positions.get("sample") else { return Ok(None) };
    columns.cells[..=ids].rotate_right(1);
    let mut sheet = Frame::from_file(&file.origin.path);
    for (name, mut cells) in columns.cells {
        cells.resize(samples, String::new());
        sheet.put_optional_text(&name, cells.iter().map(|cell| Some(cell).filter(|cell| !text::is_missing(cell))));
    }
    Ok(Some(sheet))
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

#[derive(Default)]
struct Columns {
    cells: Vec<(String, Vec<String>)>,
    positions: HashMap<String, usize>,
}

impl Columns {
    /// A second value for one sample is joined to the first.
    fn add(&mut self, name: &str, sample: usize, value: &str) {
        let position = *self.positions.entry(name.to_owned()).or_insert(self.cells.len());
        if position == self.cells.len() {
            self.cells.push((name.to_owned(), Vec::new()));
        }
        let cells = &mut self.cells[position].1;
        cells.resize(cells.len().max(sample + 1), String::new());
        let joint = if cells[sample].is_empty() { "" } else { "; " };
        cells[sample].extend([joint, value]);
    }
}
