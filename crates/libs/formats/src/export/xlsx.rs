//! A workbook of one worksheet. Text is stored as text, so that `SEPT2` is no date and `=1+1` no formula.

use std::borrow::Cow;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use arrow_array::Array;
use bunhill_tables::{Error, Result, contain};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use super::{Column, Piece};

const MOST_ROWS: usize = (1 << 20) - 1;
const MOST_COLUMNS: usize = 1 << 14;

pub(super) struct Writer {
    path: PathBuf,
    workbook: Workbook,
    /// The rows so far, with the header.
    rows: u32,
}

/// A cell's text, cut to what Excel holds. Lists of protein ids can be longer.
fn fitting<'a>(text: &'a str, column: &str, row: u32) -> Cow<'a, str> {
    const MOST_CHARACTERS: usize = 32_767;
    if text.len() <= MOST_CHARACTERS || text.chars().count() <= MOST_CHARACTERS {
        return text.into();
    }
    tracing::warn!("row {} of '{column}' is cut to Excel's limit of 32,767 characters; .tsv keeps it whole", row + 1);
    text.chars().take(MOST_CHARACTERS - 1).chain(['…']).collect()
}

impl Writer {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), workbook: Workbook::new(), rows: 0 }
    }

    pub(super) fn check_shape(&self, rows: usize, columns: usize) -> Result<()> {
        if rows > MOST_ROWS || columns > MOST_COLUMNS {
            let message = format!(
                "a worksheet holds {MOST_ROWS} rows and {MOST_COLUMNS} columns, and the table has {rows} and {columns}; \
                 export it as .tsv"
            );
            return Err(Error::input(&self.path, message));
        }
        Ok(())
    }

    pub(super) fn write(&mut self, piece: &Piece) -> Result<()> {
        self.check_shape(self.rows.saturating_sub(1) as usize + piece.rows, piece.columns.len())?;
        let written = contain(|| self.write_cells(piece));
        self.explained(written)
    }

    pub(super) fn save(mut self, file: File) -> Result<()> {
        let saved = contain(|| {
            // A fixed date makes the same table give the same bytes.
            let properties = DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?);
            let mut file = BufWriter::new(file);
            self.workbook.set_properties(&properties).save_to_writer(&mut file)?;
            Ok(std::io::Write::flush(&mut file)?)
        });
        self.explained(saved)
    }

    /// The library keeps rows in a file under `TMPDIR`, and panics if that cannot be written.
    fn explained(&self, outcome: Option<std::result::Result<(), XlsxError>>) -> Result<()> {
        match outcome {
            Some(Ok(())) => Ok(()),
            Some(Err(error)) => Err(Error::output(&self.path, error)),
            None => Err(Error::output(&self.path, "there is no room for it, either there or under TMPDIR")),
        }
    }

    fn write_cells(&mut self, piece: &Piece) -> std::result::Result<(), XlsxError> {
        if self.rows == 0 {
            let (sheet, bold) = (self.workbook.add_worksheet_with_constant_memory()?, Format::new().set_bold());
            sheet.set_freeze_panes(1, 1)?;
            for (name, column) in piece.names.iter().zip(0..) {
                sheet.set_column_width(column, name.len().clamp(if column == 0 { 18 } else { 11 }, 40) as f64 + 1.0)?;
                sheet.write_string_with_format(0, column, *name, &bold)?;
            }
            self.rows = 1;
        }
        // The text format keeps an id as text even after someone edits its cell.
        let (sheet, text) = (self.workbook.worksheet_from_index(0)?, Format::new().set_num_format("@"));
        for row in 0..piece.rows {
            for (cells, column) in piece.columns.iter().zip(0..) {
                match cells {
                    Column::Numbers(values) if values[row].is_finite() => {
                        sheet.write_number(self.rows, column, values[row])
                    }
                    Column::Numbers(values) if values[row].is_infinite() => {
                        sheet.write_string(self.rows, column, if values[row] > 0.0 { "Inf" } else { "-Inf" })
                    }
                    Column::Flags(flags) if flags.is_valid(row) => {
                        sheet.write_boolean(self.rows, column, flags.value(row))
                    }
                    Column::Text(cells) if cells.is_valid(row) => sheet.write_string_with_format(
                        self.rows,
                        column,
                        fitting(cells.value(row), piece.names[usize::from(column)], self.rows),
                        &text,
                    ),
                    _ => continue,
                }?;
            }
            self.rows += 1;
        }
        Ok(())
    }
}
