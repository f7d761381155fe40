//! Where a transformed matrix goes, a run of rows at a time: to a file, or to a new [`Matrix`].

use bunhill_tables::{Block, BlockStore, Frame, Matrix, MatrixWriter, Metadata};
use rayon::prelude::*;

use crate::Result;

/// Computes one sample's values from a row on: `fill(sample, start, values)`. It is called in parallel.
type Fill<'a> = &'a (dyn Fn(usize, usize, &mut [f64]) + Sync);

/// Takes the rows of a matrix in order.
pub trait Sink {
    /// Appends the rows of `features`, whose values `fill` computes.
    fn append(&mut self, features: &Frame, fill: Fill<'_>) -> Result<()>;

    /// Appends the whole of `matrix`, with `change(sample, start, values)` applied to each run of a sample's values.
    fn append_changed(&mut self, matrix: &Matrix, change: Fill<'_>) -> Result<()> {
        matrix.stream_blocks(|block| {
            self.append(&matrix.features().slice(block.range()), &|sample, start, values| {
                values.copy_from_slice(&block.column(sample)[start..][..values.len()]);
                change(sample, block.start + start, values);
            })
        })
    }
}

impl Sink for MatrixWriter {
    fn append(&mut self, features: &Frame, fill: Fill<'_>) -> Result<()> {
        Ok(self.write_with(features, fill)?)
    }
}

/// Makes a matrix with the samples of another. A large one is held in a scratch file.
#[derive(Debug)]
pub struct Collector<'a> {
    source: &'a Matrix,
    features: Vec<Frame>,
    values: BlockStore,
}

impl<'a> Collector<'a> {
    /// Starts a matrix with no rows.
    pub fn like(source: &'a Matrix) -> Self {
        Self { source, features: Vec::new(), values: BlockStore::default() }
    }

    /// The rows so far.
    pub fn finish(self, metadata: Metadata) -> Result<Matrix> {
        let (features, samples) = (Frame::concat(&self.features)?, self.source.samples().to_vec());
        Ok(Matrix::from_blocks(self.source.path(), metadata, features, samples, self.values)?)
    }
}

impl Sink for Collector<'_> {
    fn append(&mut self, features: &Frame, fill: Fill<'_>) -> Result<()> {
        /// 64 MB.
        const BLOCK_VALUES: usize = 1 << 23;
        let samples = self.source.samples().len();
        let at_once = (BLOCK_VALUES / samples).max(1);
        for start in (0..features.rows()).step_by(at_once) {
            let mut block = Block::zeros(at_once.min(features.rows() - start), samples);
            let columns = block.values.par_chunks_mut(block.rows).enumerate();
            columns.for_each(|(sample, values)| fill(sample, start, values));
            self.values.push(block)?;
        }
        self.features.push(features.clone());
        Ok(())
    }
}
