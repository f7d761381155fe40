//! Some rows of a matrix, in memory.

use std::ops::Range;

/// Consecutive features with every sample, stored sample by sample. Missing is NaN.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The first row's position in the matrix.
    pub start: usize,
    /// The number of rows.
    pub rows: usize,
    /// The number of samples.
    pub columns: usize,
    /// The value of row `i` and sample `j` is at `j * rows + i`.
    pub values: Vec<f64>,
}

impl Block {
    /// A block of zeros that starts at the first row.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { start: 0, rows, columns, values: vec![0.0; rows * columns] }
    }

    /// The rows' positions in the matrix.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.rows
    }

    /// One sample's values.
    pub fn column(&self, sample: usize) -> &[f64] {
        &self.values[sample * self.rows..][..self.rows]
    }

    /// One feature's values.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.values[row..].iter().step_by(self.rows).copied()
    }

    /// Makes room for other rows, keeping the memory. The values are then arbitrary.
    pub(super) fn reshape(&mut self, start: usize, rows: usize, columns: usize) {
        if rows * columns > self.values.capacity() {
            // Freeing first halves the peak, and fresh zeroed pages are touched only by the decoding threads.
            self.values = Vec::new();
            self.values = vec![0.0; rows * columns];
        }
        self.values.resize(rows * columns, 0.0);
        (self.start, self.rows, self.columns) = (start, rows, columns);
    }
}
