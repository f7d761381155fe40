//! Tables for people and other programs: TSV, CSV and .xlsx, written piece by piece.

mod text;
mod xlsx;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use arrow_array::StringArray;
use arrow_schema::DataType;
use bunhill_tables::{Block, Error, Finished, Frame, Kind, Metadata, Partial, Result, Step, write_table};

/// The cells that one thread formats at a time, and the number of such runs that are held at once.
const RUN_CELLS: usize = 1 << 14;
const RUNS: usize = 128;

/// One column of a piece.
enum Column<'a> {
    /// NaN is missing.
    Numbers(Cow<'a, [f64]>),
    Flags(arrow_array::BooleanArray),
    Text(StringArray),
}

/// Consecutive rows, with their columns' names.
struct Piece<'a> {
    names: Vec<&'a str>,
    columns: Vec<Column<'a>>,
    rows: usize,
}

impl<'a> Piece<'a> {
    fn of(frame: &'a Frame) -> Result<Self> {
        let column = |(name, column): &(String, bunhill_tables::ArrayRef)| {
            Ok(match column.data_type() {
                DataType::Boolean => Column::Flags(column.to_data().into()),
                kind if kind.is_numeric() => Column::Numbers(frame.numbers(name)?.into()),
                _ => Column::Text(frame.text(name)?),
            })
        };
        let columns = frame.columns().iter().map(column).collect::<Result<_>>()?;
        Ok(Self { names: frame.names(), columns, rows: frame.rows() })
    }
}

enum Sink {
    Text(text::Writer),
    Workbook(xlsx::Writer),
}

/// Writes pieces that all have the same columns, in the format that the file's extension names.
pub struct Exporter {
    path: PathBuf,
    partial: Partial,
    sink: Sink,
}

/// The separator, or none for a workbook, and whether to gzip.
fn format_of(path: &Path) -> Option<(Option<u8>, bool)> {
    let name = path.to_string_lossy().to_lowercase();
    let (stem, gzipped) = name.strip_suffix(".gz").map_or((&*name, false), |stem| (stem, true));
    match stem.rsplit_once('.')?.1 {
        "tsv" | "txt" | "tab" => Some((Some(b'\t'), gzipped)),
        "csv" => Some((Some(b','), gzipped)),
        "xlsx" if !gzipped => Some((None, false)),
        _ => None,
    }
}

/// Writes a sample sheet: as text or a workbook if its name says so, and otherwise as Parquet that `step` made.
pub fn write_sheet(path: &Path, sheet: &Frame, step: Step) -> Result<Finished> {
    if !Exporter::writes(path) {
        return write_table(path, sheet, &Metadata::new(Kind::Sheet).then(Kind::Sheet, step));
    }
    let mut exporter = Exporter::create(path)?;
    exporter.write(sheet)?;
    exporter.finish()
}

impl Exporter {
    /// The most rows that a worksheet holds below its header.
    pub const WORKSHEET_ROWS: usize = (1 << 20) - 1;
    /// The most columns that a worksheet holds.
    pub const WORKSHEET_COLUMNS: usize = 1 << 14;

    /// Whether a file's name asks for one of these formats.
    fn writes(path: &Path) -> bool {
        format_of(path).is_some()
    }

    /// Starts a `.tsv`, `.txt`, `.csv` or `.xlsx` file. Text is gzipped if the name ends in `.gz`.
    pub fn create(path: &Path) -> Result<Self> {
        let unknown = || Error::input(path, "its name must end in .tsv, .csv, .tsv.gz, .csv.gz or .xlsx");
        let (separator, gzipped) = format_of(path).ok_or_else(unknown)?;
        let partial = Partial::create(path)?;
        let sink = match separator {
            Some(separator) => Sink::Text(text::Writer::new(partial.handle()?, separator, gzipped)),
            None => Sink::Workbook(xlsx::Writer::new(partial.handle()?)),
        };
        Ok(Self { path: path.to_owned(), partial, sink })
    }

    /// Whether the file is a workbook, and so can hold several tables.
    pub fn is_workbook(&self) -> bool {
        matches!(self.sink, Sink::Workbook(_))
    }

    /// The nearest names that worksheets can have.
    pub fn worksheet_names(wanted: &[String]) -> Vec<String> {
        xlsx::worksheet_names(wanted)
    }

    /// Refuses, before any work, a table that the format cannot hold.
    pub fn check_shape(&self, rows: usize, columns: usize) -> Result<()> {
        if self.is_workbook() && (rows > Self::WORKSHEET_ROWS || columns > Self::WORKSHEET_COLUMNS) {
            let (most_rows, most_columns) = (Self::WORKSHEET_ROWS, Self::WORKSHEET_COLUMNS);
            let problem = format!(
                "a worksheet holds {most_rows} rows and {most_columns} columns, and the table has {rows} and {columns}"
            );
            return Err(Error::input(&self.path, problem).remedy("export it as .tsv"));
        }
        Ok(())
    }

    /// In a workbook, makes what follows a new worksheet of this many rows, with a name from
    /// [`worksheet_names`](Self::worksheet_names).
    pub fn begin_worksheet(&mut self, name: &str, rows: usize) {
        if let Sink::Workbook(writer) = &mut self.sink {
            writer.begin(name, rows);
        }
    }

    /// In a workbook, writes a worksheet of a small table with notes below it, each a heading and its lines.
    pub fn write_summary(&mut self, name: &str, table: &Frame, notes: &[(&str, Vec<String>)]) -> Result<()> {
        let Sink::Workbook(writer) = &mut self.sink else { return Ok(()) };
        writer.begin(name, table.rows() + notes.iter().map(|(_, lines)| 2 + lines.len()).sum::<usize>());
        writer.write_with_notes(&Piece::of(table)?, notes).map_err(|error| self.partial.failed(error))
    }

    /// Appends rows.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.append(&Piece::of(frame)?)
    }

    /// Appends a block of a matrix, with the `features` of its rows.
    pub fn write_block(&mut self, features: &Frame, samples: &[String], block: &Block) -> Result<()> {
        let mut piece = Piece::of(features)?;
        piece.names.extend(samples.iter().map(String::as_str));
        piece.columns.extend((0..block.columns).map(|sample| Column::Numbers(block.column(sample).into())));
        self.append(&piece)
    }

    fn append(&mut self, piece: &Piece) -> Result<()> {
        if let Sink::Workbook(writer) = &self.sink {
            self.check_shape(writer.rows() + piece.rows, piece.columns.len())?;
        }
        let written = match &mut self.sink {
            Sink::Text(writer) => writer.write(piece),
            Sink::Workbook(writer) => writer.write(piece),
        };
        written.map_err(|error| self.partial.failed(error))
    }

    /// Completes the file.
    pub fn finish(self) -> Result<Finished> {
        if let Sink::Workbook(writer) = self.sink {
            writer.finish().map_err(|error| self.partial.failed(error))?;
        }
        self.partial.finish()
    }
}
