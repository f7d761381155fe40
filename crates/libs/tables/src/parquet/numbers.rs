//! Decodes one column of numbers straight into a matrix, holding one page at a time.

use std::sync::Arc;

use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::serialized_reader::SerializedPageReader;

use super::Dataset;
use crate::{Error, Result};

/// Small enough to stay in the processor's cache.
const BATCH: usize = 4096;

impl Dataset {
    /// Fills `values` from a leaf column of a row group, after skipping some rows.
    pub(crate) fn read_numbers(&self, group: usize, leaf: usize, skip: usize, values: &mut [f64]) -> Result<()> {
        self.decode(|| self.read_chunk(group, leaf, skip, values))
    }

    fn read_chunk(&self, group: usize, leaf: usize, skip: usize, values: &mut [f64]) -> Result<()> {
        let group = &self.groups[group];
        let (part, footer) = self.locate(group);
        let chunk = footer.column(leaf);
        let column = chunk.column_descr_ptr();
        let pages = SerializedPageReader::new(Arc::new(part.file.clone()), chunk, group.rows.len(), None);
        let pages = Box::new(pages.map_err(|error| self.unreadable(error))?);
        let divisor = 10_f64.powi(column.type_scale().max(0));
        let unsigned = matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
        match get_column_reader(column, pages) {
            ColumnReader::DoubleColumnReader(reader) => decode(reader, skip, values, |&x| x),
            ColumnReader::FloatColumnReader(reader) => decode(reader, skip, values, |&x| x.into()),
            ColumnReader::Int32ColumnReader(reader) => {
                decode(reader, skip, values, |&x| if unsigned { f64::from(x as u32) } else { f64::from(x) / divisor })
            }
            ColumnReader::Int64ColumnReader(reader) => {
                decode(reader, skip, values, |&x| if unsigned { x as u64 as f64 } else { x as f64 / divisor })
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) if is_decimal => {
                decode(reader, skip, values, |x| unscaled(x) / divisor)
            }
            ColumnReader::ByteArrayColumnReader(reader) if is_decimal => {
                decode(reader, skip, values, |x| unscaled(x) / divisor)
            }
            _ => {
                let problem = format!(
                    "column '{}' holds neither 32- or 64-bit floats, integers nor decimals",
                    chunk.column_descr().name()
                );
                return Err(Error::input(self.path(), &problem).remedy("save it as one of those"));
            }
        }
        .map_err(|error| self.unreadable(error))
    }

    /// The leaf column that holds each field's first value. They differ after a nested field.
    pub(crate) fn leaves(&self) -> Vec<usize> {
        let Some(group) = self.groups.first() else { return (0..self.fields().len()).collect() };
        let schema = self.locate(group).1.schema_descr();
        let mut leaves = vec![0; self.fields().len()];
        for leaf in (0..schema.num_columns()).rev() {
            leaves[schema.get_column_root_idx(leaf)] = leaf;
        }
        leaves
    }
}

/// A decimal's digits, which are stored as a big-endian integer in two's complement.
fn unscaled(stored: &ByteArray) -> f64 {
    let bytes = stored.data();
    let sign = -i128::from(bytes.first().is_some_and(|&first| first >= 0x80));
    bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte)) as f64
}

fn decode<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    skip: usize,
    values: &mut [f64],
    convert: impl Fn(&T::T) -> f64,
) -> ParquetResult<()> {
    reader.skip_records(skip)?;
    let (mut levels, mut present) = (Vec::with_capacity(BATCH), Vec::with_capacity(BATCH));
    for batch in values.chunks_mut(BATCH) {
        levels.clear();
        present.clear();
        if reader.read_records(batch.len(), Some(&mut levels), None, &mut present)?.0 != batch.len() {
            return Err(ParquetError::EOF("a column has fewer rows than the footer says".into()));
        }
        if present.len() == batch.len() {
            batch.iter_mut().zip(&present).for_each(|(value, stored)| *value = convert(stored));
            continue;
        }
        // Selecting by mask, with one spare value to read, avoids a branch that missing values would make unpredictable.
        let Some(spare) = present.first().cloned() else {
            batch.fill(f64::NAN);
            continue;
        };
        present.push(spare);
        let (mut next, last) = (0, present.len() - 1);
        for (value, &level) in batch.iter_mut().zip(&levels) {
            let missing = u64::from(level == 0).wrapping_neg();
            *value = f64::from_bits(convert(&present[next.min(last)]).to_bits() | (missing & f64::NAN.to_bits()));
            next += usize::from(level != 0);
        }
    }
    Ok(())
}
