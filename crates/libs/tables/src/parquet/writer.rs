//! Writes Parquet that every common reader opens: plain pages, snappy, no nested types.
//!
//! A run of columns is encoded in parallel while the run before is written, and the
//! disk is asked to flush in the background, so that the last flush has little left to do.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;

use crate::{Finished, Frame, Metadata, Partial, Result, limits};

const GROUP_ROWS: usize = 1 << 17;
/// The values that are encoded at once: few enough to be still in the cache when they are written.
const RUN_VALUES: usize = 1 << 19;

/// Writes a whole table.
pub fn write_table(path: &Path, frame: &Frame, metadata: &Metadata) -> Result<Finished> {
    let mut writer = TableWriter::create(path)?;
    writer.write(frame)?;
    writer.finish(metadata)
}

/// Writes a table in pieces that all have the same columns.
pub struct TableWriter {
    partial: Partial,
    started: Option<Started>,
    flusher: Flusher,
}

/// Asks the disk to flush in the background.
#[derive(Default)]
pub(super) struct Flusher(Option<JoinHandle<io::Result<()>>>);

impl Flusher {
    /// Starts a flush, unless one is under way.
    pub(super) fn start(&mut self, file: &File) -> io::Result<()> {
        if self.0.as_ref().is_none_or(JoinHandle::is_finished) {
            self.wait()?;
            let file = file.try_clone()?;
            self.0 = Some(thread::spawn(move || file.sync_data()));
        }
        Ok(())
    }

    pub(super) fn wait(&mut self) -> io::Result<()> {
        self.0.take().and_then(|thread| thread.join().ok()).unwrap_or(Ok(()))
    }
}

pub(super) fn add_metadata(file: &mut SerializedFileWriter<File>, metadata: &Metadata) -> ParquetResult<()> {
    let json = serde_json::to_string(metadata).map_err(io::Error::other)?;
    file.append_key_value_metadata(KeyValue::new(super::METADATA_KEY.into(), json));
    Ok(())
}

struct Started {
    fields: Vec<Field>,
    file: SerializedFileWriter<File>,
    encoders: ArrowRowGroupWriterFactory,
}

impl TableWriter {
    /// Starts the file, so that a path that cannot be written is found before any work is done.
    pub fn create(path: &Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default();
        if ["tsv", "csv", "txt", "gz", "xlsx"].iter().any(|other| ending.eq_ignore_ascii_case(other)) {
            let way_out = "name it .parquet, then convert it with `bunhill export`";
            return Err(crate::Error::input(path, "this output is Parquet").remedy(way_out));
        }
        Ok(Self { partial: Partial::create(path)?, started: None, flusher: Flusher::default() })
    }

    pub(super) fn into_partial(self) -> Partial {
        self.partial
    }

    /// Appends rows.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.write_columns(Self::fields(frame), frame.rows(), &|column, start, rows| {
            frame.columns()[column].1.slice(start, rows)
        })
    }

    pub(crate) fn fields(frame: &Frame) -> Vec<Field> {
        frame.columns().iter().map(|(name, column)| Field::new(name, column.data_type().clone(), true)).collect()
    }

    /// Appends rows whose columns `make(column, start, rows)` supplies only when they are encoded.
    pub(crate) fn write_columns(
        &mut self,
        fields: Vec<Field>,
        rows: usize,
        make: &(dyn Fn(usize, usize, usize) -> ArrayRef + Sync),
    ) -> Result<()> {
        let mut started = match self.started.take() {
            Some(started) if started.fields != fields => return Err(self.partial.failed("its columns changed")),
            Some(started) => started,
            None => Started::new(self.partial.handle()?, fields).map_err(|error| self.partial.failed(error))?,
        };
        let most_rows = (limits::group_values(started.fields.len()) / started.fields.len().max(1)).clamp(1, GROUP_ROWS);
        let group_rows = rows.div_ceil(rows.div_ceil(most_rows).max(1)).max(1);
        for start in (0..rows).step_by(group_rows) {
            let rows = group_rows.min(rows - start);
            let group = started.write_group(rows, &|column| make(column, start, rows), &mut self.flusher);
            group.map_err(|error| self.partial.failed(error))?;
        }
        self.started = Some(started);
        Ok(())
    }

    /// Writes the footer. At least one piece, which may have no rows, must have been written.
    pub fn finish(mut self, metadata: &Metadata) -> Result<Finished> {
        let mut started = self.started.take().ok_or_else(|| self.partial.failed("it has no columns"))?;
        add_metadata(&mut started.file, metadata).map_err(|error| self.partial.failed(error))?;
        started.file.close().map_err(|error| self.partial.failed(error))?;
        self.flusher.wait().map_err(|error| self.partial.failed(error))?;
        self.partial.finish()
    }
}

impl Started {
    fn new(file: File, fields: Vec<Field>) -> ParquetResult<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true)
            .set_write_batch_size(8192);
        for field in fields.iter().filter(|field| field.data_type() == &DataType::Utf8) {
            if ["contrast", "status", "trait", "chromosome", "query", "target"].contains(&field.name().as_str()) {
                properties = properties.set_column_dictionary_enabled(field.name().as_str().into(), true);
            }
        }
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(file, Arc::new(Schema::new(fields.clone())), options)?;
        let (file, encoders) = writer.into_serialized_writer()?;
        Ok(Self { fields, file, encoders })
    }

    fn write_group(
        &mut self,
        rows: usize,
        make: &(dyn Fn(usize) -> ArrayRef + Sync),
        flusher: &mut Flusher,
    ) -> ParquetResult<()> {
        let (handle, at_once) =
            (self.file.inner().try_clone()?, (RUN_VALUES / rows).max(4 * rayon::current_num_threads()));
        let mut columns = self.encoders.create_column_writers(0)?.into_iter().zip(&self.fields).enumerate();
        let (mut group, mut encoded) = (self.file.next_row_group()?, Vec::<ArrowColumnChunk>::new());
        loop {
            let run: Vec<_> = columns.by_ref().take(at_once).collect();
            let encode = || {
                let chunks = run.into_par_iter().with_max_len(1).map(|(column, (mut encoder, field))| {
                    compute_leaves(field, &make(column))?.iter().try_for_each(|leaf| encoder.write(leaf))?;
                    encoder.close()
                });
                chunks.collect::<ParquetResult<Vec<_>>>()
            };
            let append = || -> ParquetResult<()> {
                let is_worth_a_flush = 4 * rows * encoded.len() >= RUN_VALUES;
                std::mem::take(&mut encoded).into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
                if is_worth_a_flush { Ok(flusher.start(&handle)?) } else { Ok(()) }
            };
            let (written, next) = rayon::join(append, encode);
            encoded = written.and(next)?;
            if encoded.is_empty() {
                return group.close().map(drop);
            }
        }
    }
}
