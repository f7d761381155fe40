//! A Parquet file, or a folder of them with one schema, as a list of row groups.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray, new_empty_array};
use arrow_schema::{DataType, Field, Fields};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::RowGroupMetaData;
use rayon::prelude::*;

use super::folder;
use super::positioned::Positioned;
use crate::contain::contain;
use crate::{Error, Frame, Metadata, Result, limits};

/// Whether an ordinary file starts with these bytes. A pipe is left unread.
pub fn starts_with(path: &Path, magic: &[u8; 4]) -> bool {
    let mut start = [0; 4];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && &start == magic
}

/// Whether this is a folder, or a file that starts as Parquet does.
pub fn is_parquet(path: &Path) -> bool {
    path.is_dir() || starts_with(path, b"PAR1")
}

#[derive(Debug)]
pub(super) struct Part {
    pub(super) file: Positioned,
    footer: ArrowReaderMetadata,
    /// Its value of each key of the partitions.
    partition: Vec<Option<String>>,
}

#[derive(Debug)]
pub(crate) struct RowGroup {
    part: usize,
    index: usize,
    /// Its rows among those of the whole dataset.
    pub(crate) rows: Range<usize>,
}

/// An open Parquet file, or a folder of them.
#[derive(Debug)]
pub struct Dataset {
    path: PathBuf,
    /// Those that the files store, then the keys of the partitions.
    fields: Fields,
    parts: Vec<Part>,
    pub(crate) groups: Vec<RowGroup>,
}

fn unreadable(path: &Path, error: impl Display) -> Error {
    Error::input(path, format!("cannot be read as Parquet ({error})")).remedy("it may be cut short or damaged")
}

/// Memory is set aside by the footer's counts, so they must agree with each other first.
fn check(path: &Path, footer: &ArrowReaderMetadata) -> Result<()> {
    let (fields, groups) = (footer.schema().fields(), footer.metadata().row_groups());
    if fields.is_empty() || fields.len() > limits::COLUMNS {
        return Err(Error::input(
            path,
            format!("it has {} columns, and the limit is {}", fields.len(), limits::COLUMNS),
        ));
    }
    let mut names = std::collections::HashSet::new();
    if let Some(field) = fields.iter().find(|field| !names.insert(field.name())) {
        return Err(
            Error::input(path, format!("two columns are named '{}'", field.name())).remedy("give each its own name")
        );
    }
    let rows: i128 = groups.iter().map(|group| i128::from(group.num_rows())).sum();
    let is_full =
        |group: &RowGroupMetaData| group.columns().iter().all(|column| column.num_values() >= group.num_rows());
    if rows != footer.metadata().file_metadata().num_rows().into() || !groups.iter().all(is_full) {
        return Err(unreadable(path, "its counts of rows disagree"));
    }
    Ok(())
}

impl Dataset {
    /// Reads the footers.
    pub fn open(path: &Path) -> Result<Self> {
        contain(|| Self::load(path)).unwrap_or_else(|| Err(unreadable(path, "its footer makes no sense")))
    }

    fn load(path: &Path) -> Result<Self> {
        let mut dataset =
            Self { path: path.to_owned(), fields: Fields::empty(), parts: Vec::new(), groups: Vec::new() };
        for folder::File { path, mut partition } in folder::files(path)? {
            let file = Positioned::open(&path).map_err(|error| Error::input(&path, error))?;
            // Without the writer's Arrow schema, every kind of string and factor is read as plain text.
            let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
            let footer = ArrowReaderMetadata::load(&file, options).map_err(|error| unreadable(&path, error))?;
            let stored = footer.schema().fields();
            partition.retain(|(key, _)| stored.find(key).is_none());
            let keys = partition.iter().map(|(key, _)| Arc::new(Field::new(key, DataType::Utf8, true)));
            let fields: Fields = stored.iter().cloned().chain(keys).collect();
            if !dataset.parts.is_empty() && dataset.fields != fields {
                return Err(Error::input(&path, "its columns differ from those of the other files in its folder"));
            }
            check(&path, &footer)?;
            for (index, group) in footer.metadata().row_groups().iter().enumerate() {
                let rows = usize::try_from(group.num_rows()).map_err(|error| unreadable(&path, error))?;
                let rows = dataset.rows()..dataset.rows() + rows;
                dataset.groups.push(RowGroup { part: dataset.parts.len(), index, rows });
            }
            dataset.fields = fields;
            dataset.parts.push(Part {
                file,
                footer,
                partition: partition.into_iter().map(|(_, value)| value).collect(),
            });
        }
        if dataset.parts.is_empty() {
            return Err(Error::input(path, "this is a folder with no Parquet files").remedy("name a file"));
        }
        Ok(dataset)
    }

    /// The file or folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.groups.last().map_or(0, |group| group.rows.end)
    }

    /// The columns' names and types.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// The fields that the names of a partitioned table's folders give. They are text, and come last.
    pub fn partition_fields(&self) -> Range<usize> {
        self.fields.len() - self.parts[0].partition.len()..self.fields.len()
    }

    /// A value in the footer, such as pandas's description of its index.
    pub fn footer_value(&self, key: &str) -> Option<&str> {
        let pairs = self.parts[0].footer.metadata().file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
    }

    /// Our own metadata, if we wrote the file.
    pub fn metadata(&self) -> Result<Option<Metadata>> {
        self.footer_value(super::METADATA_KEY)
            .map(Metadata::parse)
            .transpose()
            .map_err(|refusal| refusal.at(&self.path).into())
    }

    pub(super) fn locate(&self, group: &RowGroup) -> (&Part, &RowGroupMetaData) {
        let part = &self.parts[group.part];
        (part, part.footer.metadata().row_group(group.index))
    }

    pub(super) fn unreadable(&self, error: impl Display) -> Error {
        unreadable(&self.path, error)
    }

    /// Runs a decoder, which may panic on a damaged page.
    pub(super) fn decode<T>(&self, decoder: impl FnOnce() -> Result<T>) -> Result<T> {
        contain(decoder).unwrap_or_else(|| Err(self.unreadable("a page makes no sense")))
    }

    /// Some rows of the fields at these positions, decoded in parallel.
    pub fn read(&self, fields: &[usize], rows: Range<usize>) -> Result<Frame> {
        let columns = fields.par_iter().map(|&field| self.decode(|| self.read_field(field, &rows)));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut frame = Frame::from_file(&self.path);
        for (&field, column) in fields.iter().zip(columns) {
            frame.put(self.fields()[field].name(), column);
        }
        Ok(frame)
    }

    fn read_field(&self, field: usize, rows: &Range<usize>) -> Result<ArrayRef> {
        let mut pieces = Vec::new();
        for groups in self.groups.chunk_by(|a, b| a.part == b.part) {
            let wanted = |group: &&RowGroup| group.rows.start.max(rows.start) < group.rows.end.min(rows.end);
            let groups: Vec<&RowGroup> = groups.iter().filter(wanted).collect();
            let (Some(first), Some(last)) = (groups.first(), groups.last()) else { continue };
            let (start, end) = (rows.start.max(first.rows.start), rows.end.min(last.rows.end));
            let Part { file, footer, partition } = &self.parts[first.part];
            if let Some(key) = field.checked_sub(self.partition_fields().start) {
                let values: StringArray = std::iter::repeat_n(partition[key].as_deref(), end - start).collect();
                pieces.push(Arc::new(values) as ArrayRef);
                continue;
            }
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), footer.clone())
                .with_projection(ProjectionMask::roots(footer.parquet_schema(), [field]))
                .with_row_groups(groups.iter().map(|group| group.index).collect())
                .with_offset(start - first.rows.start)
                .with_limit(end - start)
                .with_batch_size((end - start).min(1 << 22))
                .build();
            for batch in reader.map_err(|error| self.unreadable(error))? {
                pieces.push(batch.map_err(|error| self.unreadable(error))?.column(0).clone());
            }
        }
        if pieces.iter().map(|piece| piece.len()).sum::<usize>() != rows.len() {
            return Err(self.unreadable("a column has fewer rows than the footer says"));
        }
        if pieces.is_empty() {
            return Ok(new_empty_array(self.fields()[field].data_type()));
        }
        let pieces: Vec<_> = pieces.iter().map(AsRef::as_ref).collect();
        arrow_select::concat::concat(&pieces).map_err(|error| self.unreadable(error))
    }
}
