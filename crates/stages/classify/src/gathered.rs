//! Some rows of a matrix, found by their positions in it.

use bunhill_stage::Result;
use bunhill_tables::{Block, Matrix};

/// The values of the features that classifiers use.
pub struct Gathered {
    block: Block,
    places: Vec<usize>,
}

impl Gathered {
    /// Reads these rows, which may repeat and be in any order.
    pub fn new(matrix: &Matrix, rows: impl Iterator<Item = usize>) -> Result<Self> {
        let mut places = vec![usize::MAX; matrix.rows()];
        rows.for_each(|row| places[row] = 0);
        let rows: Vec<usize> = (0..places.len()).filter(|&row| places[row] == 0).collect();
        rows.iter().zip(0..).for_each(|(&row, place)| places[row] = place);
        Ok(Self { block: matrix.gather(&rows)?, places })
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.block.columns
    }

    /// One sample's value in each row; NaN in a row that was not gathered.
    pub fn of(&self, sample: usize) -> impl Fn(usize) -> f64 {
        let column = self.block.column(sample);
        move |row| self.places.get(row).and_then(|&place| column.get(place)).copied().unwrap_or(f64::NAN)
    }

    /// Every sample's value in a row; none if it was not gathered.
    pub fn row_mut(&mut self, row: usize) -> impl Iterator<Item = &mut f64> {
        let place = self.places.get(row).copied().unwrap_or(usize::MAX);
        self.block.values.iter_mut().skip(place).step_by(self.block.rows.max(1))
    }
}
