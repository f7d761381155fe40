//! Reads a table of results, whole or one contrast at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::parquet::Dataset;
use crate::{Error, Frame, Metadata, Result, suggestion};

/// An open table. Parquet stays on disk until rows are asked for.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    /// Its kind and history, if Bunhill wrote it.
    pub metadata: Option<Metadata>,
    source: Source,
    /// The rows of the source that are the table.
    window: Range<usize>,
}

#[derive(Debug)]
enum Source {
    Parquet(Dataset),
    Memory(Frame),
}

/// The rows that share one value of a column.
#[derive(Clone, Debug)]
pub struct Group {
    /// The value.
    pub name: String,
    /// The runs of rows that have it, in order.
    pub rows: Vec<Range<usize>>,
}

impl Table {
    /// Opens Parquet. For a file that a user names, `bunhill_formats::open_table` also reads text and workbooks.
    pub fn open(path: &Path) -> Result<Self> {
        Self::on_disk(Dataset::open(path)?)
    }

    /// The table of an open Parquet file.
    pub fn on_disk(dataset: Dataset) -> Result<Self> {
        let (path, metadata) = (dataset.path().to_owned(), dataset.metadata()?);
        Ok(Self { path, metadata, window: 0..dataset.rows(), source: Source::Parquet(dataset) })
    }

    /// A table that has been read or computed. Its errors name `path`.
    pub fn in_memory(path: &Path, metadata: Option<Metadata>, frame: Frame) -> Self {
        Self { path: path.to_owned(), metadata, window: 0..frame.rows(), source: Source::Memory(frame) }
    }

    /// The same table, narrowed to a run of its rows. It reads no values.
    pub fn window(self, rows: Range<usize>) -> Self {
        Self { window: self.window.start + rows.start..self.window.start + rows.end, ..self }
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.window.len()
    }

    /// The columns' names.
    pub fn names(&self) -> Vec<&str> {
        match &self.source {
            Source::Parquet(dataset) => dataset.fields().iter().map(|field| field.name().as_str()).collect(),
            Source::Memory(frame) => frame.names(),
        }
    }

    /// The whole table.
    pub fn read_all(&self) -> Result<Frame> {
        self.read(&self.names(), 0..self.rows())
    }

    /// A run of rows of the named columns.
    pub fn read(&self, columns: &[&str], rows: Range<usize>) -> Result<Frame> {
        let names = self.names();
        let positions: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let absent =
            |name| Error::input(&self.path, format!("there is no column '{name}'")).remedy(suggestion(name, &names));
        let fields = columns.iter().map(|&name| positions.get(name).copied().ok_or_else(|| absent(name)));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let rows = self.window.start + rows.start..self.window.start + rows.end;
        match &self.source {
            Source::Parquet(dataset) => dataset.read(&fields, rows),
            Source::Memory(whole) => {
                let mut frame = Frame::from_file(&self.path);
                for (name, column) in fields.iter().map(|&field| &whole.columns()[field]) {
                    frame.put(name, column.slice(rows.start, rows.len()));
                }
                Ok(frame)
            }
        }
    }

    /// These rows of the named columns, in this order. Only the pieces of the file that hold them are read.
    pub fn take(&self, columns: &[&str], rows: &[usize]) -> Result<Frame> {
        const PIECE_CELLS: usize = 1 << 22;
        let step = (PIECE_CELLS / columns.len().max(1)).max(1);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_key(|&place| rows[place]);
        let mut pieces = Vec::new();
        for run in order.chunk_by(|&a, &b| rows[a] / step == rows[b] / step) {
            let (first, last) = (rows[run[0]], rows[run[run.len() - 1]]);
            let within: Vec<usize> = run.iter().map(|&place| rows[place] - first).collect();
            pieces.push(self.read(columns, first..last + 1)?.take(&within));
        }
        if pieces.is_empty() {
            return self.read(columns, 0..0);
        }
        let mut places = vec![0; rows.len()];
        order.iter().enumerate().for_each(|(found, &place)| places[place] = found);
        Ok(Frame::concat(&pieces)?.take(&places))
    }

    /// The values of a column, such as `contrast`, in the order in which they first appear.
    pub fn groups(&self, column: &str) -> Result<Vec<Group>> {
        const ROWS_AT_ONCE: usize = 1 << 20;
        let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::new());
        for start in (0..self.rows()).step_by(ROWS_AT_ONCE) {
            let values = self.read(&[column], start..self.rows().min(start + ROWS_AT_ONCE))?.text(column)?;
            let values: Vec<&str> = values.iter().map(Option::unwrap_or_default).collect();
            let mut row = start;
            for run in values.chunk_by(|a, b| a == b) {
                let position = *positions.entry(run[0].to_owned()).or_insert_with(|| {
                    groups.push(Group { name: run[0].to_owned(), rows: Vec::new() });
                    groups.len() - 1
                });
                groups[position].rows.push(row..row + run.len());
                row += run.len();
            }
        }
        Ok(groups)
    }

    /// The named columns of one group's rows.
    pub fn read_group(&self, columns: &[&str], group: &Group) -> Result<Frame> {
        let (Some(first), Some(last)) = (group.rows.first(), group.rows.last()) else {
            return self.read(columns, 0..0);
        };
        let spanned = self.read(columns, first.start..last.end)?;
        if group.rows.iter().map(Range::len).sum::<usize>() == spanned.rows() {
            return Ok(spanned);
        }
        Ok(spanned.take(&group.rows.iter().cloned().flatten().map(|row| row - first.start).collect::<Vec<_>>()))
    }
}
