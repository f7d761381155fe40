//! Tables for people and other programs: TSV, CSV and .xlsx, written piece by piece.

mod text;
mod xlsx;

use std::borrow::Cow;
use std::path::Path;

use arrow_array::StringArray;
use arrow_schema::DataType;
use bunhill_tables::{Block, Error, Finished, Frame, Partial, Result};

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
    Workbook(Box<xlsx::Writer>),
}

/// Writes pieces that all have the same columns, in the format that the file's extension names.
pub struct Exporter {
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

impl Exporter {
    /// Whether a file's name asks for one of these formats.
    pub fn writes(path: &Path) -> bool {
        format_of(path).is_some()
    }

    /// Starts a `.tsv`, `.txt`, `.csv` or `.xlsx` file. Text is gzipped if the name ends in `.gz`.
    pub fn create(path: &Path) -> Result<Self> {
        let unknown = || Error::input(path, "its name must end in .tsv, .csv, .tsv.gz, .csv.gz or .xlsx");
        let (separator, gzipped) = format_of(path).ok_or_else(unknown)?;
        let partial = Partial::create(path)?;
        let sink = match separator {
            Some(separator) => Sink::Text(text::Writer::new(partial.handle()?, separator, gzipped)),
            None => Sink::Workbook(Box::new(xlsx::Writer::new(path))),
        };
        Ok(Self { partial, sink })
    }

    /// Refuses, before any work, a table that the format cannot hold.
    pub fn check_shape(&self, rows: usize, columns: usize) -> Result<()> {
        match &self.sink {
            Sink::Text(_) => Ok(()),
            Sink::Workbook(writer) => writer.check_shape(rows, columns),
        }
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
        match &mut self.sink {
            Sink::Text(writer) => writer.write(piece).map_err(|error| self.partial.failed(error)),
            Sink::Workbook(writer) => writer.write(piece),
        }
    }

    /// Completes the file.
    pub fn finish(self) -> Result<Finished> {
        if let Sink::Workbook(writer) = self.sink {
            writer.save(self.partial.handle()?)?;
        }
        self.partial.finish()
    }
}
