//! Rows between a header and its values: units, groups, or a second line of the header itself.

use std::collections::HashSet;

use bunhill_tables::Result;

use super::{Delimited, Row};
use crate::text::{self, simplified};

/// More rows of words than this are features, whose words must be explained.
const MOST_ROWS: usize = 3;
/// The rows further down that show which columns hold numbers.
const ROWS_BELOW: usize = 200;

fn is_figure(cell: &str) -> bool {
    text::number(cell).is_some_and(|value| !value.is_nan()) || text::resembles_number(cell)
}

fn is_word(cell: &str) -> bool {
    text::number(cell).is_none() && !text::resembles_number(cell)
}

/// The columns in which most of these rows that have a value have a number.
fn number_columns(width: usize, rows: &[Row]) -> Vec<usize> {
    let count = |column, test: fn(&str) -> bool| rows.iter().filter(|row| test(row.cell(column))).count();
    (0..width).filter(|&column| count(column, is_figure) > count(column, is_word)).collect()
}

fn is_bracketed(cell: &str) -> bool {
    cell.starts_with(['(', '[']) && cell.ends_with([')', ']'])
}

fn has_distinct_names(row: &Row, columns: &[usize]) -> bool {
    let mut seen = HashSet::from([""]);
    columns.iter().all(|&column| seen.insert(row.cell(column)))
}

impl Delimited {
    /// Consumes Perseus's rows below the header, such as `#!{Type}E`, and returns them.
    pub(crate) fn perseus_rows(&mut self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        while self.first_cell()?.starts_with("#!{") {
            rows.extend(self.next_row()?);
        }
        Ok(rows)
    }

    /// Consumes a row of units in a sheet or a program's table: words or dashes above numbers, and no id.
    pub(crate) fn pass_units(&mut self, header: &Row) -> Result<()> {
        let Some((row, below)) = self.next_and_below()? else { return Ok(()) };
        let numbers = number_columns(header.cells.len(), &below);
        let is_unit = |(column, cell): (usize, &String)| {
            let is_label = column == 0 && ["unit", "units"].contains(&simplified(cell).as_str());
            text::number(cell).is_some_and(f64::is_nan)
                || is_label
                || is_bracketed(cell)
                || column > 0 && numbers.contains(&column) && is_word(cell)
        };
        if numbers.iter().any(|&column| !row.cell(column).is_empty()) && row.cells.iter().enumerate().all(is_unit) {
            self.pass(&row)?;
        }
        Ok(())
    }

    /// Consumes the rows of a matrix that have words, and no number, above the samples' numbers. If the header
    /// names only groups of samples, as merged cells do, the row that names each becomes the header.
    pub(crate) fn pass_descriptions(&mut self, header: &mut Row, missing: &[String]) -> Result<()> {
        for _ in 0..MOST_ROWS {
            let is_all_words = |row: &Row| !row.cells.iter().skip(1).any(|cell| is_figure(cell));
            if self.peek_row()?.is_some_and(|row| !is_all_words(&row)) {
                break;
            }
            let Some((row, mut below)) = self.next_and_below()? else { break };
            below.retain(|later| !is_all_words(later));
            let mut numbers = number_columns(header.cells.len().max(row.cells.len()), &below);
            numbers.retain(|&column| column > 0);
            let words: HashSet<&str> =
                numbers.iter().map(|&column| row.cell(column)).filter(|cell| is_word(cell)).collect();
            // A word that stands for a missing value comes again among the numbers.
            let among_numbers = below.iter().flat_map(|later| &later.cells);
            let is_value = among_numbers.chain(missing).any(|cell| words.contains(cell.as_str()));
            let is_labelled = ["", "unit", "units"].contains(&simplified(row.cell(0)).as_str());
            let fills_samples = numbers.len() > 1 && numbers.iter().all(|&column| is_word(row.cell(column)));
            let is_error = words.iter().any(|word| word.starts_with('#'));
            if words.is_empty() || is_value || is_error || !is_all_words(&row) || !(is_labelled || fills_samples) {
                break;
            }
            if has_distinct_names(header, &numbers) || !has_distinct_names(&row, &numbers) {
                self.pass(&row)?;
            } else {
                let name = |column| if row.cell(column).is_empty() { header.cell(column) } else { row.cell(column) };
                header.cells = (0..row.cells.len()).map(|column| name(column).to_owned()).collect();
                self.next_filled_row()?;
            }
        }
        Ok(())
    }

    fn next_and_below(&mut self) -> Result<Option<(Row, Vec<Row>)>> {
        let mut rows = self.peek()?.into_iter().filter(|row| row.filled() > 0);
        Ok(rows.next().map(|row| (row, rows.filter(Row::is_data).take(ROWS_BELOW).collect())))
    }

    fn pass(&mut self, row: &Row) -> Result<()> {
        let example =
            row.cells.iter().rfind(|cell| !cell.is_empty()).map_or_else(String::new, |cell| text::excerpt(cell));
        let note = format!("left out this row, which describes the columns with such words as '{example}'");
        tracing::info!("{}", self.origin.error_at(row.line, note));
        self.next_filled_row().map(drop)
    }
}
