//! Any table with a header, from text or a workbook, held in memory.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, StringArray};
use bunhill_tables::{Dataset, Frame, Result, Table, is_parquet, number_array};
use rayon::prelude::*;

use super::content::Content;
use super::names::{has_sample_column, names_ids};
use super::pandas;
use crate::delimited::{Delimited, Plan};
use crate::text::{self, Notation};
use crate::workbook;

/// A table's cells as they were written, but trimmed.
pub(super) struct Cells {
    /// The first name is empty if R or pandas wrote row names.
    pub(super) columns: Vec<(String, StringArray)>,
    pub(super) notation: Notation,
}

pub(super) fn strings(column: &StringArray) -> impl Iterator<Item = &str> + Clone {
    column.iter().map(Option::unwrap_or_default)
}

/// Opens a table. Of a workbook's sheets, one of `fitting` columns is preferred to any other table.
pub(super) fn open(path: &Path, fitting: &dyn Fn(&[String]) -> bool) -> Result<Delimited> {
    let rank = |file: &mut Delimited| match file.header() {
        Ok(header) if header.filled() > 1 => 1 + u8::from(fitting(&header.cells)),
        _ => 0,
    };
    workbook::open_cells(path, None, &rank, "save the right one in a file of its own")
}

impl Cells {
    /// `ragged` lets a row lack its last cells, as happens when a table is typed by hand.
    pub(super) fn read(mut file: Delimited, ragged: bool) -> Result<Self> {
        let (header, origin) = (file.header()?, file.origin.clone());
        file.pass_units(&header)?;
        let plan = Plan { texts: (0..header.cells.len()).collect(), names: header.cells, ragged, ..Plan::default() };
        let body = file.read_body(&plan)?;
        if let Some(line) = body.short_line {
            tracing::warn!(
                "{}",
                origin.error_at(line, "it has fewer cells than the header").remedy("the last are taken as empty")
            );
        }
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for (position, (name, column)) in plan.names.into_iter().zip(&body.texts).enumerate() {
            let column: &StringArray = column.as_string();
            if name.is_empty() && strings(column).all(str::is_empty) {
                continue;
            }
            let name = if name.is_empty() && !columns.is_empty() { format!("column_{}", position + 1) } else { name };
            if !seen.insert(name.clone()) {
                return Err(origin
                    .error_at(header.line, format!("two columns are named '{name}'"))
                    .remedy("give each its own name"));
            }
            columns.push((name, column.clone()));
        }
        if columns.len() > 1 && columns[0].0.is_empty() && Content::of(strings(&columns[0].1)) == Content::RowNumbers {
            let (name, next) = &columns[1];
            if names_ids(name)
                || has_sample_column(std::slice::from_ref(name))
                || Content::of(strings(next)) == Content::Text && is_distinct(next)
            {
                columns.remove(0);
            }
        }
        let numeric = |column: &&StringArray| Content::of(strings(column).take(1000)) != Content::Text;
        let cells = columns
            .iter()
            .skip(1)
            .map(|(_, column)| column)
            .filter(numeric)
            .flat_map(|column| strings(column).take(1000));
        // Cells that stay in doubt stay text, and are refused if they are ever needed as numbers.
        let notation = Notation::detect(cells, origin.separator == b';').unwrap_or_default();
        Ok(Self { columns, notation })
    }

    /// A column as numbers, if every cell is one or is missing.
    pub(super) fn numbers(&self, column: &StringArray) -> Option<Vec<f64>> {
        let values: Vec<f64> = strings(column).map(|cell| self.notation.parse(cell)).collect::<Option<_>>()?;
        (values.iter().any(|value| !value.is_nan()) || strings(column).all(text::is_missing)).then_some(values)
    }
}

fn is_distinct(column: &StringArray) -> bool {
    let mut seen = HashSet::new();
    strings(column).all(|cell| seen.insert(cell))
}

/// Opens a table of results: Parquet, text or a workbook.
pub fn open_table(path: &Path) -> Result<Table> {
    if !is_parquet(path) {
        return Ok(Table::in_memory(path, None, read_table(path)?));
    }
    let dataset = Dataset::open(path)?;
    match pandas::table(&dataset, "feature")? {
        Some(reordered) => Ok(Table::in_memory(path, dataset.metadata()?, reordered)),
        None => Table::on_disk(dataset),
    }
}

/// Another tool's table of results. Columns of numbers are Float64, ids stay text, and row names become `feature`.
fn read_table(path: &Path) -> Result<Frame> {
    let cells = Cells::read(open(path, &|_| false)?, false)?;
    let convert = |(position, (name, column)): (usize, &(String, StringArray))| -> ArrayRef {
        let leads = position == 0 && (name.is_empty() || Content::of(strings(column).take(1000)) != Content::Fractions);
        if leads || names_ids(name) {
            return Arc::new(column.clone());
        }
        let present = || strings(column).map(|cell| Some(cell).filter(|cell| !text::is_missing(cell)));
        cells.numbers(column).map_or_else(|| Arc::new(present().collect::<StringArray>()) as ArrayRef, number_array)
    };
    let converted: Vec<ArrayRef> = cells.columns.par_iter().enumerate().map(convert).collect();
    let unnamed = if cells.columns.iter().any(|(name, _)| name == "feature") { "row_names" } else { "feature" };
    let mut frame = Frame::from_file(path);
    for ((name, _), column) in cells.columns.iter().zip(converted) {
        frame.put(if name.is_empty() { unnamed } else { name }, column);
    }
    Ok(frame)
}
