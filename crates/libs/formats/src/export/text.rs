//! TSV and CSV. Numbers are written in the shortest form that reads back exactly, and missing is `NA`.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use arrow_array::Array;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::{Column, Piece, RUN_CELLS, RUNS};
use crate::text::is_formula;

pub(super) struct Writer {
    file: File,
    separator: u8,
    gzipped: bool,
    has_header: bool,
}

impl Writer {
    pub(super) fn new(file: File, separator: u8, gzipped: bool) -> Self {
        Self { file, separator, gzipped, has_header: false }
    }

    pub(super) fn write(&mut self, piece: &Piece) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            let mut line = Vec::new();
            self.push_line(&mut line, &piece.names, |line, name| self.push_text(line, name));
            (&self.file).write_all(&self.packed(line)?)?;
        }
        let run = (RUN_CELLS / piece.columns.len().max(1)).max(1);
        let starts: Vec<usize> = (0..piece.rows).step_by(run).collect();
        let write = |runs: Vec<Vec<u8>>| runs.iter().try_for_each(|bytes| (&self.file).write_all(bytes));
        let mut ready = Vec::new();
        for starts in starts.chunks(RUNS) {
            let format = |&start: &usize| self.packed(self.lines(piece, start..piece.rows.min(start + run)));
            let (written, next) = rayon::join(|| write(ready), || starts.par_iter().map(format).collect());
            ready = written.and(next)?;
        }
        write(ready)
    }

    /// Gzip files may be joined end to end, so each thread packs its own run.
    fn packed(&self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        if !self.gzipped {
            return Ok(bytes);
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&bytes)?;
        encoder.finish()
    }

    fn lines(&self, piece: &Piece, rows: Range<usize>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(rows.len() * piece.columns.len() * 20);
        for row in rows {
            self.push_line(&mut bytes, &piece.columns, |bytes, column| match column {
                Column::Numbers(values) => push_number(bytes, values[row]),
                Column::Text(cells) if cells.is_valid(row) => self.push_text(bytes, cells.value(row)),
                Column::Flags(flags) if flags.is_valid(row) => {
                    bytes.extend_from_slice(if flags.value(row) { b"TRUE" } else { b"FALSE" });
                }
                _ => bytes.extend_from_slice(b"NA"),
            });
        }
        bytes
    }

    fn push_line<T>(&self, bytes: &mut Vec<u8>, cells: &[T], push: impl Fn(&mut Vec<u8>, &T)) {
        for cell in cells {
            push(bytes, cell);
            bytes.push(self.separator);
        }
        bytes.pop();
        bytes.push(b'\n');
    }

    /// A leading apostrophe keeps a spreadsheet from running a formula. Quotes keep it from splitting a cell
    /// into one, as it would at the semicolons of a CSV file in much of Europe.
    fn push_text(&self, bytes: &mut Vec<u8>, text: &str) {
        let guard = if is_formula(text) { "'" } else { "" };
        let parts_cells = |byte: u8| b"\"\t\r\n".contains(&byte) || self.separator == b',' && b",;".contains(&byte);
        if text.bytes().any(parts_cells) {
            bytes.extend(["\"", guard, &text.replace('"', "\"\""), "\""].iter().flat_map(|part| part.bytes()));
        } else {
            bytes.extend_from_slice(guard.as_bytes());
            bytes.extend_from_slice(text.as_bytes());
        }
    }
}

fn push_number(bytes: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = match value {
        f64::INFINITY => "Inf",
        f64::NEG_INFINITY => "-Inf",
        _ if value.is_nan() => "NA",
        _ => buffer.format_finite(value),
    };
    bytes.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}
