//! Writes a matrix, block by block.

use std::path::Path;
use std::sync::OnceLock;

use arrow_schema::{DataType, Field};

use super::{Matrix, Piece, lengths};
use crate::frame::number_array;
use crate::{Block, Finished, Frame, Metadata, Result, TableWriter};

/// Writes `feature`, the annotations, a Float64 column per sample and, if asked, one of lengths per sample.
pub struct MatrixWriter {
    table: TableWriter,
    numbers: Vec<Field>,
    samples: usize,
}

impl MatrixWriter {
    /// Starts the file.
    pub fn create(path: &Path, samples: &[String]) -> Result<Self> {
        let numbers = samples.iter().map(|name| Field::new(name, DataType::Float64, true)).collect();
        Ok(Self { table: TableWriter::create(path)?, numbers, samples: samples.len() })
    }

    /// Starts a file that also holds [effective lengths](Matrix::lengths). Of its `2 n` columns of numbers, the
    /// first `n` are the samples' values and the rest their lengths.
    pub fn create_with_lengths(path: &Path, samples: &[String]) -> Result<Self> {
        let names = samples.iter().cloned().chain(samples.iter().map(|sample| lengths::column_name(sample)));
        Ok(Self { samples: samples.len(), ..Self::create(path, &names.collect::<Vec<_>>())? })
    }

    /// Appends the rows of `features`. `fill(column, start, values)` computes one column of numbers from
    /// row `start` of `features`; it is called in parallel, so the output is never held whole.
    pub fn write_with(&mut self, features: &Frame, fill: impl Fn(usize, usize, &mut [f64]) + Sync) -> Result<()> {
        let fields = [TableWriter::fields(features), self.numbers.clone()].concat();
        self.table.write_columns(fields, features.rows(), &|column, start, rows| {
            let Some(sample) = column.checked_sub(features.columns().len()) else {
                return features.columns()[column].1.slice(start, rows);
            };
            let mut values = vec![0.0; rows];
            fill(sample, start, &mut values);
            number_array(values)
        })
    }

    /// Appends a block, with the `features` of its rows.
    pub fn write(&mut self, features: &Frame, block: &Block) -> Result<()> {
        self.write_with(features, |sample, start, values| {
            values.copy_from_slice(&block.column(sample)[start..][..values.len()]);
        })
    }

    /// Appends a whole matrix, with its lengths if the file holds lengths. Values that were parsed from text go
    /// straight to the encoders, with no second copy.
    pub fn copy(&mut self, matrix: &Matrix) -> Result<()> {
        let has_lengths = self.numbers.len() > self.samples;
        if !has_lengths && matrix.pieces.iter().any(Piece::is_parquet) {
            return matrix.for_each_block(|block| self.write(&matrix.features.slice(block.range()), block));
        }
        let (failure, samples) = (OnceLock::new(), self.samples);
        self.write_with(&matrix.features, |column, start, values| {
            let layer = if column < samples { matrix } else { matrix.lengths().expect("the matrix has lengths") };
            let pieces = Piece::restrict(&layer.pieces, start..start + values.len());
            if let Err(error) = layer.read_column(&pieces, column % samples, values) {
                let _ = failure.set(error);
            }
        })?;
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Writes the footer.
    pub fn finish(self, metadata: &Metadata) -> Result<Finished> {
        self.table.finish(metadata)
    }
}
