//! Features chosen by a seeded hash of their ids, so that neither their order nor their shards matter.

use bunhill_stage::Result;
use bunhill_stats::random::subsample;
use bunhill_tables::{Block, Matrix};
use rayon::prelude::*;

/// With fewer features, nothing that they share could be estimated.
const FEWEST_ROWS: usize = 200;

/// How many features a parameter is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) rows: usize,
    pub(crate) values: usize,
}

/// Some features of a matrix, in memory. A smaller budget's features are among a larger one's.
pub(crate) struct Subsample {
    rows: Vec<usize>,
    pub(crate) block: Block,
}

impl Budget {
    fn rows_of(self, matrix: &Matrix) -> usize {
        (self.values / matrix.samples().len()).max(FEWEST_ROWS).min(self.rows).min(matrix.rows())
    }
}

impl Subsample {
    /// Reads the features, and shows `visit` every block on the way. A matrix that fits in memory is kept there.
    pub(crate) fn read(matrix: &Matrix, budget: Budget, seed: u64, mut visit: impl FnMut(&Block)) -> Result<Self> {
        let mut subsample = Self::unread(matrix, budget, seed);
        matrix.for_each_block(|block| -> Result<()> {
            subsample.copy_from(block);
            visit(block);
            Ok(())
        })?;
        Ok(subsample)
    }

    /// The features, whose values are yet to be [copied](Self::copy_from).
    pub(crate) fn unread(matrix: &Matrix, budget: Budget, seed: u64) -> Self {
        let rows = subsample(matrix.ids(), budget.rows_of(matrix), seed);
        Self { block: Block::zeros(rows.len(), matrix.samples().len()), rows }
    }

    /// Takes those of its features that this block of the matrix holds.
    pub(crate) fn copy_from(&mut self, block: &Block) {
        let [first, end] = [block.start, block.range().end].map(|edge| self.rows.partition_point(|&row| row < edge));
        self.block.values.par_chunks_mut(self.rows.len()).enumerate().for_each(|(sample, values)| {
            let (column, rows) = (block.column(sample), &self.rows[first..end]);
            values[first..end].iter_mut().zip(rows).for_each(|(value, row)| *value = column[row - block.start]);
        });
    }
}

/// The features of a budget: from `read`, if that has been read under a larger one.
pub(crate) fn within(read: Option<&Subsample>, matrix: &Matrix, budget: Budget, seed: u64) -> Result<Block> {
    let Some(read) = read else { return Ok(Subsample::read(matrix, budget, seed, |_| ())?.block) };
    let ids = matrix.features().text(bunhill_contracts::columns::FEATURE)?;
    let rows = subsample(read.rows.iter().map(|&row| ids.value(row)), budget.rows_of(matrix), seed);
    let mut part = Subsample { block: Block::zeros(rows.len(), read.block.columns), rows };
    part.copy_from(&read.block);
    Ok(part.block)
}
