//! A workbook, written a worksheet at a time in bounded memory. Every thread formats and compresses rows.

mod archive;
mod cells;
mod parts;

use std::fmt::Write;
use std::fs::File;
use std::io;

use archive::{Archive, Packed};
use cells::{Style, is_too_long, letters};
pub(super) use parts::worksheet_names;
use parts::{DECLARATION, NAMESPACE};
use rayon::prelude::*;

use super::{Column, Piece, RUN_CELLS, RUNS};

/// The header row and the column of ids stay in view.
const FROZEN: &str = "<sheetViews><sheetView workbookViewId=\"0\">\
    <pane xSplit=\"1\" ySplit=\"1\" topLeftCell=\"B2\" activePane=\"bottomRight\" state=\"frozen\"/>\
    <selection pane=\"bottomRight\"/></sheetView></sheetViews>";
/// Only the header row does, where lines of text run across the columns.
const FROZEN_HEADER: &str = "<sheetViews><sheetView workbookViewId=\"0\">\
    <pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/>\
    <selection pane=\"bottomLeft\"/></sheetView></sheetViews>";

pub(super) struct Writer {
    archive: Archive,
    /// The worksheets that have been started.
    names: Vec<String>,
    /// The name of the next worksheet and its rows, if known, until its first piece comes.
    next: Option<(String, Option<usize>)>,
    /// The rows of the open worksheet, with its header.
    rows: usize,
}

impl Writer {
    pub(super) fn new(file: File) -> Self {
        Self { archive: Archive::new(file), names: Vec::new(), next: Some(("Sheet1".into(), None)), rows: 0 }
    }

    pub(super) fn begin(&mut self, name: &str, rows: usize) {
        self.next = Some((name.to_owned(), Some(rows)));
    }

    /// The rows that the open worksheet has below its header.
    pub(super) fn rows(&self) -> usize {
        if self.next.is_some() { 0 } else { self.rows - 1 }
    }

    pub(super) fn write(&mut self, piece: &Piece) -> io::Result<()> {
        self.start_worksheet(piece, FROZEN)?;
        self.warn_of_cuts(piece);
        let (run, first) = ((RUN_CELLS / piece.columns.len().max(1)).max(1), self.rows + 1);
        let pack = |&start: &usize| {
            Packed::new(cells::rows(piece, start..piece.rows.min(start + run), first + start).as_bytes())
        };
        for starts in (0..piece.rows).step_by(run).collect::<Vec<_>>().chunks(RUNS) {
            let runs: Vec<Packed> = starts.par_iter().map(pack).collect::<io::Result<_>>()?;
            runs.iter().try_for_each(|packed| self.archive.append(packed))?;
        }
        self.rows += piece.rows;
        Ok(())
    }

    /// A whole worksheet: a small table, then paragraphs of lines, each under its heading.
    pub(super) fn write_with_notes(&mut self, piece: &Piece, notes: &[(&str, Vec<String>)]) -> io::Result<()> {
        self.start_worksheet(piece, FROZEN_HEADER)?;
        self.write(piece)?;
        let mut xml = String::new();
        for (heading, lines) in notes {
            self.rows += 2;
            xml += &cells::text_row(&[heading], self.rows, Style::Bold);
            for line in lines {
                self.rows += 1;
                xml += &cells::text_row(&[line], self.rows, Style::Plain);
            }
        }
        self.archive.append(&Packed::new(xml.as_bytes())?)
    }

    fn start_worksheet(&mut self, piece: &Piece, view: &str) -> io::Result<()> {
        let Some((name, rows)) = self.next.take() else { return Ok(()) };
        self.end_worksheet()?;
        self.names.push(name);
        let mut xml = format!("{DECLARATION}<worksheet xmlns=\"{NAMESPACE}\">");
        if let Some(rows) = rows {
            let _ = write!(xml, "<dimension ref=\"A1:{}{}\"/>", letters(piece.names.len().max(1) - 1), rows + 1);
        }
        xml += view;
        xml += "<cols>";
        for ((name, column), number) in piece.names.iter().zip(&piece.columns).zip(1..) {
            let width = width(name, column);
            let _ = write!(xml, "<col min=\"{number}\" max=\"{number}\" width=\"{width}\" customWidth=\"1\"/>");
        }
        xml += "</cols><sheetData>";
        xml += &cells::text_row(&piece.names, 1, Style::Bold);
        self.rows = 1;
        self.archive.start(&format!("xl/worksheets/sheet{}.xml", self.names.len()), &xml)
    }

    fn end_worksheet(&mut self) -> io::Result<()> {
        if self.names.is_empty() { Ok(()) } else { self.archive.append(&Packed::new(b"</sheetData></worksheet>")?) }
    }

    fn warn_of_cuts(&self, piece: &Piece) {
        for (name, column) in piece.names.iter().zip(&piece.columns) {
            let Column::Text(cells) = column else { continue };
            for (cell, row) in cells.iter().zip(self.rows + 1..) {
                if cell.is_some_and(is_too_long) {
                    tracing::warn!(
                        "row {row} of '{name}' is cut to Excel's limit of 32,767 characters; .tsv keeps it whole"
                    );
                }
            }
        }
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.end_worksheet()?;
        for (name, text) in parts::members(&self.names) {
            self.archive.start(name, &text)?;
        }
        self.archive.finish()
    }
}

/// A column's width in characters: enough for its heading and its first cells, within reason.
fn width(heading: &str, column: &Column) -> usize {
    /// Room for six digits with an exponent, as Excel shows a p-value.
    const NUMBER: usize = 11;
    const WIDEST: usize = 48;
    const ROWS_MEASURED: usize = 1000;
    let cells = match column {
        Column::Numbers(_) => NUMBER,
        Column::Flags(_) => "FALSE".len(),
        Column::Text(cells) => {
            cells.iter().take(ROWS_MEASURED).flatten().map(|cell| cell.chars().count()).max().unwrap_or(0)
        }
    };
    // Capitals and bold letters are wider than the digit that is the unit.
    let letters = cells.max(heading.chars().count());
    (letters + letters / 8 + 2).clamp(10, WIDEST)
}
