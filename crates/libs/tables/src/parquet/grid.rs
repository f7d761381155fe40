//! Writes a long table in which every group, such as a trait, has the same rows, such as positions.
//!
//! Encoding the labels row by row would take longer than computing the numbers. Here the shared
//! columns are encoded once and copied into each row group, a group's name is one run, and a thread
//! of its own writes while the caller computes.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_typed_column_writer_mut};
use parquet::data_type::DoubleType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::writer::{Flusher, add_metadata};
use crate::{Finished, Frame, Metadata, Partial, Result, TableWriter};

/// Some groups' names, and each column of numbers for them, one group after another.
type Batch = (Vec<String>, Vec<Vec<f64>>);
/// Encoded columns, and where each lies in the bytes.
type Encoded = (Bytes, Vec<ColumnChunkMetaData>);

type Writing = JoinHandle<ParquetResult<SerializedFileWriter<File>>>;

/// Writes the columns `group`, then those of `shared`, then `numbers`.
pub struct GridWriter {
    partial: Partial,
    batches: SyncSender<Batch>,
    thread: Option<Writing>,
}

impl TableWriter {
    /// Makes an unused writer one of a grid, whose every group has the rows of `shared`.
    /// `narrow` stores the numbers in single precision, which halves the file.
    pub fn into_grid(self, group: &str, shared: Frame, numbers: &[&str], narrow: bool) -> Result<GridWriter> {
        let mut fields = vec![Field::new(group, DataType::Utf8, false)];
        fields.extend(Self::fields(&shared));
        let number = if narrow { DataType::Float32 } else { DataType::Float64 };
        fields.extend(numbers.iter().map(|&name| Field::new(name, number.clone(), true)));
        let partial = self.into_partial();
        let writer = arrow_writer(partial.handle()?, fields, WriterProperties::builder().set_dictionary_enabled(false));
        let (file, _) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(|error| partial.failed(error))?;
        let (batches, receiver) = sync_channel(1);
        let thread = thread::spawn(move || write_batches(file, &shared, &receiver));
        Ok(GridWriter { partial, batches, thread: Some(thread) })
    }
}

impl GridWriter {
    /// Appends at most 65,536 groups, as one row group. NaN becomes null.
    pub fn write(&mut self, groups: Vec<String>, numbers: Vec<Vec<f64>>) -> Result<()> {
        // The thread stops listening only when it fails.
        self.batches.send((groups, numbers)).or_else(|_| join(self.thread.take(), &self.partial).map(drop))
    }

    /// Writes the footer.
    pub fn finish(self, metadata: &Metadata) -> Result<Finished> {
        drop(self.batches);
        let mut file = join(self.thread, &self.partial)?;
        add_metadata(&mut file, metadata).and_then(|()| file.close()).map_err(|error| self.partial.failed(error))?;
        self.partial.finish()
    }
}

fn join(thread: Option<Writing>, partial: &Partial) -> Result<SerializedFileWriter<File>> {
    let written = thread.and_then(|thread| thread.join().ok()).ok_or_else(|| partial.failed("its writer stopped"))?;
    written.map_err(|error| partial.failed(error))
}

fn arrow_writer<W: Write + Send>(
    sink: W,
    fields: Vec<Field>,
    properties: WriterPropertiesBuilder,
) -> ParquetResult<ArrowWriter<W>> {
    let properties = properties.set_statistics_enabled(EnabledStatistics::None).set_offset_index_disabled(true);
    let properties = properties.set_write_batch_size(8192).set_max_row_group_row_count(None).build();
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    ArrowWriter::try_new_with_options(sink, Arc::new(Schema::new(fields)), options)
}

fn write_batches(
    mut file: SerializedFileWriter<File>,
    shared: &Frame,
    batches: &Receiver<Batch>,
) -> ParquetResult<SerializedFileWriter<File>> {
    let (mut repeats, mut repeated, mut flusher) = (0, Encoded::default(), Flusher::default());
    for (groups, numbers) in batches {
        if groups.len() != repeats {
            (repeats, repeated) = (groups.len(), encode_repeats(shared, groups.len())?);
        }
        let names = encode_runs(file.schema_descr().column(0), &groups, shared.rows())?;
        let mut row_group = file.next_row_group()?;
        for (bytes, columns) in [&names, &repeated] {
            columns.iter().try_for_each(|column| row_group.append_column(bytes, closed(column)))?;
        }
        for mut values in numbers {
            let levels: Vec<i16> = values.iter().map(|value| i16::from(!value.is_nan())).collect();
            if levels.contains(&0) {
                values.retain(|value| !value.is_nan());
            }
            let mut column = row_group.next_column()?.ok_or(ParquetError::General("too many columns".into()))?;
            match column.untyped() {
                ColumnWriter::FloatColumnWriter(writer) => writer.write_batch(
                    &values.iter().map(|&value| value as f32).collect::<Vec<_>>(),
                    Some(&levels),
                    None,
                )?,
                writer => {
                    get_typed_column_writer_mut::<DoubleType>(writer).write_batch(&values, Some(&levels), None)?
                }
            };
            column.close()?;
        }
        row_group.close()?;
        flusher.start(file.inner())?;
    }
    flusher.wait()?;
    Ok(file)
}

fn closed(column: &ColumnChunkMetaData) -> ColumnCloseResult {
    ColumnCloseResult {
        bytes_written: column.compressed_size() as u64,
        rows_written: column.num_values() as u64,
        metadata: column.clone(),
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}

fn encode_repeats(shared: &Frame, repeats: usize) -> ParquetResult<Encoded> {
    let (mut bytes, fields) = (Vec::new(), TableWriter::fields(shared));
    let columns = shared.columns().iter().map(|(_, column)| column.clone()).collect();
    let rows = RecordBatch::try_new(Arc::new(Schema::new(fields.clone())), columns)?;
    let mut writer =
        arrow_writer(&mut bytes, fields, WriterProperties::builder().set_compression(Compression::SNAPPY))?;
    (0..repeats).try_for_each(|_| writer.write(&rows))?;
    let columns = writer.close()?.row_group(0).columns().to_vec();
    Ok((bytes.into(), columns))
}

/// A dictionary page of the names, and a data page with one run of `length` for each, in the format's
/// hybrid run-length encoding: the indices' width in bits, then twice each run's length and its index.
fn encode_runs(column: ColumnDescPtr, names: &[String], length: usize) -> ParquetResult<Encoded> {
    let mut distinct = std::collections::HashMap::new();
    let (mut dictionary, mut runs) = (Vec::new(), vec![16]);
    assert!(names.len() <= 1 << 16, "a batch has at most 65,536 groups");
    for name in names {
        let next = distinct.len() as u16;
        let index = *distinct.entry(name).or_insert_with(|| {
            dictionary.extend((name.len() as u32).to_le_bytes().into_iter().chain(name.bytes()));
            next
        });
        let mut header = 2 * length;
        while header >= 0x80 {
            runs.push(header as u8 | 0x80);
            header >>= 7;
        }
        runs.push(header as u8);
        runs.extend(index.to_le_bytes());
    }
    let rows = names.len() * length;
    let pages = [
        Page::DictionaryPage {
            buf: dictionary.into(),
            num_values: distinct.len() as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        },
        Page::DataPage {
            buf: runs.into(),
            num_values: rows as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        },
    ];
    let (mut sink, mut data_offset) = (TrackedWrite::new(Vec::new()), 0);
    for page in pages {
        let size = page.buffer().len();
        data_offset = SerializedPageWriter::new(&mut sink).write_page(CompressedPage::new(page, size))?.offset;
    }
    let bytes = sink.into_inner()?;
    let metadata = ColumnChunkMetaData::builder(column)
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
        .set_num_values(rows as i64)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(bytes.len() as i64)
        .set_dictionary_page_offset(Some(0))
        .set_data_page_offset(data_offset as i64)
        .build()?;
    Ok((bytes.into(), vec![metadata]))
}

#[cfg(test)]
mod tests {
    use crate::{Frame, Kind, Metadata, Table, TableWriter, commit};

    #[test]
    fn reads_back_as_an_ordinary_table() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut shared) = (folder.path().join("grid.parquet"), Frame::default());
        shared.put_numbers("place", (0..300).map(f64::from));
        let mut writer = TableWriter::create(&path).unwrap().into_grid("name", shared, &["value"], true).unwrap();
        writer.write(["a", "b", "a"].map(String::from).into(), vec![(0..900).map(f64::from).collect()]).unwrap();
        writer.write(vec!["c".into()], vec![vec![f64::NAN; 300]]).unwrap();
        commit([writer.finish(&Metadata::new(Kind::Scan)).unwrap()]).unwrap();

        let table = Table::open(&path).unwrap().read_all().unwrap();
        let (names, places, values) =
            (table.text("name").unwrap(), table.numbers("place").unwrap(), table.numbers("value").unwrap());
        assert_eq!(
            [299, 300, 600, 900].map(|row| (names.value(row), places[row])),
            [("a", 299.0), ("b", 0.0), ("a", 0.0), ("c", 0.0)]
        );
        assert_eq!((values[899], table.column("value").unwrap().null_count()), (899.0, 300));
    }
}
