//! Writes a matrix, block by block.

use std::path::Path;
use std::sync::OnceLock;

use arrow_schema::{DataType, Field};

use super::{Matrix, Piece};
use crate::frame::number_array;
use crate::{Block, Finished, Frame, Metadata, Result, TableWriter};

/// Writes `feature`, the annotations, and a Float64 column per sample.
pub struct MatrixWriter {
    table: TableWriter,
    samples: Vec<Field>,
}

impl MatrixWriter {
    /// Starts the file.
    pub fn create(path: &Path, samples: &[String]) -> Result<Self> {
        let samples = samples.iter().map(|name| Field::new(name, DataType::Float64, true)).collect();
        Ok(Self { table: TableWriter::create(path)?, samples })
    }

    /// Appends the rows of `features`. `fill(sample, start, values)` computes one sample's values from
    /// row `start` of `features`; it is called in parallel, so the output is never held whole.
    pub fn write_with(&mut self, features: &Frame, fill: impl Fn(usize, usize, &mut [f64]) + Sync) -> Result<()> {
        let fields = [TableWriter::fields(features), self.samples.clone()].concat();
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

    /// Appends a whole matrix. Values that were parsed from text go straight to the encoders, with no second copy.
    pub fn copy(&mut self, matrix: &Matrix) -> Result<()> {
        if matrix.pieces.iter().any(Piece::is_parquet) {
            return matrix.for_each_block(|block| self.write(&matrix.features.slice(block.range()), block));
        }
        let failure = OnceLock::new();
        self.write_with(&matrix.features, |sample, start, values| {
            let pieces = Piece::restrict(&matrix.pieces, start..start + values.len());
            if let Err(error) = matrix.read_column(&pieces, sample, values) {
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
