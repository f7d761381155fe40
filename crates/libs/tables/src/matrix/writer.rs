//! Writes a matrix, block by block.

use std::path::Path;
use std::sync::OnceLock;

use arrow_schema::{DataType, Field};

use super::{Matrix, Piece, layers};
use crate::frame::number_array;
use crate::{Block, Finished, Frame, Metadata, Result, TableWriter};

/// Writes `feature`, the annotations, a Float64 column per sample and then those of any layers.
pub struct MatrixWriter {
    table: TableWriter,
    numbers: Vec<Field>,
    samples: usize,
    /// The layers that follow the samples.
    layers: Vec<usize>,
}

impl MatrixWriter {
    /// Starts the file.
    pub fn create(path: &Path, samples: &[String]) -> Result<Self> {
        let numbers = samples.iter().map(|name| Field::new(name, DataType::Float64, true)).collect();
        Ok(Self { table: TableWriter::create(path)?, numbers, samples: samples.len(), layers: Vec::new() })
    }

    fn add_layer(&mut self, layer: usize) {
        for sample in 0..self.samples {
            let name = [layers::PREFIXES[layer], self.numbers[sample].name()].concat();
            self.numbers.push(Field::new(name, DataType::Float64, true));
        }
        self.layers.push(layer);
    }

    /// Writes a whole matrix, with every layer that it has, to a file that holds nothing yet.
    pub fn copy_with_layers(&mut self, matrix: &Matrix) -> Result<()> {
        for layer in 0..matrix.layers.len() {
            if matrix.layers[layer].is_some() && !self.layers.contains(&layer) {
                self.add_layer(layer);
            }
        }
        self.copy(matrix)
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
        if self.layers.is_empty() && matrix.pieces.iter().any(Piece::is_parquet) {
            return matrix.for_each_block(|block| self.write(&matrix.features.slice(block.range()), block));
        }
        let (failure, samples) = (OnceLock::new(), self.samples);
        let layers =
            self.layers.iter().map(|&layer| matrix.layers[layer].as_deref().expect("the matrix has the layer"));
        let layers: Vec<&Matrix> = std::iter::once(matrix).chain(layers).collect();
        self.write_with(&matrix.features, |column, start, values| {
            let layer = layers[column / samples];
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
