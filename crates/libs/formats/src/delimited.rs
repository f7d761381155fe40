//! Rows of cells, from text with any common separator or from a worksheet.
//!
//! A format's reader looks at the first rows, consumes those above the data, and hands the rest to
//! [`Delimited::read_body`], which parses in parallel.

mod body;
#[cfg(target_arch = "x86_64")]
mod decimals;
mod descriptions;
mod fields;
mod header;
mod parser;
mod separator;
mod split;

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use body::{Exclusion, Plan};
use bunhill_tables::{Error, Result, limits};
pub(crate) use fields::Fields;
use split::{Cells, Record};

use crate::text;

/// How much is read at a time while looking at the first rows.
const HEAD_BYTES: usize = 1 << 18;

/// One of a file's first rows, with trimmed cells.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) line: usize,
    pub(crate) cells: Vec<String>,
    /// Whether its bytes were UTF-8. Those of a title need not be.
    is_utf8: bool,
}

impl Row {
    pub(crate) fn new(line: usize, cells: Vec<String>) -> Self {
        Self { line, cells, is_utf8: true }
    }

    /// A cell, which is empty beyond the row's end.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The number of cells that are not empty.
    pub(crate) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells up to the last that is not empty.
    pub(crate) fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether this is neither blank nor a note.
    pub(crate) fn is_data(&self) -> bool {
        self.extent() > usize::from(self.cell(0).starts_with(['#', '!']))
    }
}

/// A cell without the spaces around it, or the apostrophe that keeps a spreadsheet from running it.
fn cleaned(cell: &str) -> &str {
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    cell.strip_prefix('\'').filter(|rest| text::is_formula(rest)).unwrap_or(cell)
}

/// A file's name and layout, which the threads that parse it share.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) path: PathBuf,
    pub(crate) separator: u8,
    worksheet: Option<String>,
}

impl Origin {
    pub(crate) fn error(&self, message: impl Display) -> Error {
        Error::input(&self.path, message)
    }

    pub(crate) fn error_at(&self, line: usize, message: impl Display) -> Error {
        match &self.worksheet {
            Some(name) => self.error(format!("worksheet '{name}', row {line}: {message}")),
            None => Error::input_at(&self.path, line, message),
        }
    }

    fn not_utf8(&self, line: usize) -> Error {
        self.error_at(line, "the text is UTF-8 above this line, and not here")
            .remedy("save the file as UTF-8 (in Excel, as 'CSV UTF-8')")
    }
}

/// The rows of a file that are still to be read.
pub(crate) struct Delimited {
    pub(crate) origin: Origin,
    source: Box<dyn Read + Send>,
    /// Bytes taken from the source; those from `start` on are not yet consumed.
    buffer: Vec<u8>,
    start: usize,
    ended: bool,
    /// The number of the next line.
    line: usize,
}

impl Delimited {
    /// Opens a text file, and finds its separator.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut file =
            Self::new(Origin { path: path.to_owned(), separator: b'\t', worksheet: None }, text::open(path)?);
        file.fill(0)?;
        if file.buffer.iter().take(1024).any(|&byte| byte == 0) {
            return Err(file
                .origin
                .error("this is not a kind of file that Bunhill reads")
                .remedy("give text (gzipped or not), Parquet or an Excel workbook"));
        }
        file.origin.separator = separator::find(&mut file)?;
        Ok(file)
    }

    /// A worksheet's cells, as tab-separated text.
    pub(crate) fn of_worksheet(path: &Path, name: &str, cells: String) -> Self {
        let origin = Origin { path: path.to_owned(), separator: b'\t', worksheet: Some(name.to_owned()) };
        Self { buffer: cells.into_bytes(), ended: true, ..Self::new(origin, std::io::empty()) }
    }

    fn new(origin: Origin, source: impl Read + Send + 'static) -> Self {
        Self { origin, source: Box::new(source), buffer: Vec::new(), start: 0, ended: false, line: 1 }
    }

    /// Reads more, when `unfinished` bytes of a line are held. Doubling keeps the cost of a long line linear.
    fn fill(&mut self, unfinished: usize) -> Result<()> {
        self.check_line(unfinished)?;
        self.buffer.drain(..std::mem::take(&mut self.start));
        let wanted = HEAD_BYTES.max(unfinished);
        let count = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer);
        self.ended = count.map_err(|error| self.origin.error(format!("cannot be read: {error}")))? < wanted;
        Ok(())
    }

    fn check_line(&self, bytes: usize) -> Result<()> {
        if bytes >= limits::LINE_BYTES {
            return Err(self
                .origin
                .error("a line is over 64 MB, the limit")
                .remedy("look for a quote that is never closed"));
        }
        Ok(())
    }

    /// The record that starts `offset` bytes into what is not yet consumed.
    fn record_at(&mut self, offset: usize) -> Result<Option<Record>> {
        loop {
            let rest = &self.buffer[self.start + offset..];
            match split::record(rest, self.origin.separator, self.ended) {
                None if !self.ended => self.fill(rest.len())?,
                found => return Ok(found),
            }
        }
    }

    fn row_at(&self, offset: usize, record: &Record, line: usize) -> Result<Row> {
        let bytes = &self.buffer[self.start + offset..][..record.length];
        let cells = Cells::new(bytes, self.origin.separator).take(limits::COLUMNS + 1);
        let cells: Vec<String> = cells.map(|cell| cleaned(&String::from_utf8_lossy(&cell)).to_owned()).collect();
        if cells.len() > limits::COLUMNS {
            let message = format!("it has over {} columns, the limit; features go in rows", limits::COLUMNS);
            return Err(self.origin.error_at(line, message));
        }
        Ok(Row { line, cells, is_utf8: str::from_utf8(bytes).is_ok() })
    }

    /// The next row's first cell, which is not consumed.
    pub(crate) fn first_cell(&mut self) -> Result<String> {
        Ok(self.peek_row()?.map_or_else(String::new, |row| row.cell(0).to_owned()))
    }

    /// The next row, which is not consumed.
    fn peek_row(&mut self) -> Result<Option<Row>> {
        self.record_at(0)?.map(|record| self.row_at(0, &record, self.line)).transpose()
    }

    /// Consumes one row.
    pub(crate) fn next_row(&mut self) -> Result<Option<Row>> {
        let Some(record) = self.record_at(0)? else { return Ok(None) };
        let row = self.row_at(0, &record, self.line)?;
        (self.start, self.line) = (self.start + record.next, self.line + record.lines);
        Ok(Some(row))
    }

    /// Consumes the rows up to the next that is not blank, and returns that one.
    pub(crate) fn next_filled_row(&mut self) -> Result<Option<Row>> {
        std::iter::from_fn(|| self.next_row().transpose())
            .find(|row| !matches!(row, Ok(row) if row.filled() == 0))
            .transpose()
    }

    /// The next rows, which are not consumed: all of a small file, and enough of a large one to show its layout.
    pub(crate) fn peek(&mut self) -> Result<Vec<Row>> {
        let (mut rows, mut offset, mut line, mut cells) = (Vec::new(), 0, self.line, 0);
        while cells < if rows.len() < 50 { 1_000_000 } else { 30_000 } && offset < 16 << 20 {
            let Some(record) = self.record_at(offset)? else { break };
            let row = self.row_at(offset, &record, line)?;
            (offset, line, cells) = (offset + record.next, line + record.lines, cells + row.cells.len());
            rows.push(row);
        }
        Ok(rows)
    }

    /// The first row that holds data, which is not consumed.
    pub(crate) fn peek_first_data(&mut self) -> Result<Option<Row>> {
        match self.peek_row()? {
            Some(row) if !row.is_data() => Ok(self.peek_data()?.into_iter().next()),
            row => Ok(row),
        }
    }

    /// The next rows that hold data, which are not consumed.
    pub(crate) fn peek_data(&mut self) -> Result<Vec<Row>> {
        Ok(self.peek()?.into_iter().filter(Row::is_data).collect())
    }
}
