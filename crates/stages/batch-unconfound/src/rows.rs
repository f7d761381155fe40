//! Least squares on rows that may have missing values, shared by both methods.

use std::ops::Range;

use bunhill_stats::linalg::{Mat, MatRef, add_product, view};
use bunhill_stats::vectorized;
use bunhill_tables::Block;
use rayon::prelude::*;

/// The features that a thread takes at a time; a multiple of the sampler's lanes.
const TILE: usize = 128;
/// Very long rows are taken fewer at a time, since each thread makes several copies.
const MOST_VALUES: usize = 1 << 20;

/// A block as features by samples.
pub fn values_of(block: &Block) -> MatRef<'_, f64> {
    view(&block.values, block.rows, block.columns)
}

/// Maps tiles of consecutive rows in parallel, giving each its first row's position, and joins the results.
pub fn map_tiles<T: Send>(values: MatRef<'_, f64>, map: impl Fn(usize, MatRef<'_, f64>) -> Vec<T> + Sync) -> Vec<T> {
    let rows = (MOST_VALUES / values.ncols()).clamp(1, TILE);
    let tile = |start: usize| map(start, values.subrows(start, rows.min(values.nrows() - start)));
    let tiles: Vec<Vec<T>> = (0..values.nrows()).into_par_iter().step_by(rows).map(tile).collect();
    tiles.into_iter().flatten().collect()
}

/// Subtracts each row's mean, and sets missing values to zero. Returns the means and the numbers of values.
pub fn centre(values: &mut Mat<f64>) -> (Vec<f64>, Vec<f64>) {
    let (mut means, mut counts) = (vec![0.0; values.nrows()], vec![0.0; values.nrows()]);
    vectorized!({
        for sample in 0..values.ncols() {
            for ((sum, count), &value) in means.iter_mut().zip(&mut counts).zip(values.col_as_slice(sample)) {
                *sum += if value.is_nan() { 0.0 } else { value };
                *count += if value.is_nan() { 0.0 } else { 1.0 };
            }
        }
        means.iter_mut().zip(&counts).for_each(|(sum, count)| *sum /= count);
        for sample in 0..values.ncols() {
            for (value, mean) in values.col_as_slice_mut(sample).iter_mut().zip(&means) {
                *value = if value.is_nan() { 0.0 } else { *value - mean };
            }
        }
    });
    (means, counts)
}

/// The inner products `gram` of `columns`, after each listed sample has lost so much of its weight of 1.
pub fn gram_less(mut gram: Mat<f64>, columns: &Mat<f64>, losses: &[(usize, f64)]) -> Mat<f64> {
    let rows = Mat::from_fn(losses.len(), columns.ncols(), |row, k| columns[(losses[row].0, k)]);
    let scaled = Mat::from_fn(losses.len(), columns.ncols(), |row, k| rows[(row, k)] * losses[row].1);
    add_product(gram.as_mut(), scaled.transpose(), rows.as_ref(), -1.0);
    gram
}

/// Normal equations from which columns, of length about 1, are eliminated in order.
pub struct Sweep {
    /// The inner products of what is left of the columns.
    pub gram: Mat<f64>,
    /// Their products with the row.
    pub along: Vec<f64>,
    /// The sum of squares that the eliminated columns explain.
    pub explained: f64,
    /// How many of them were independent.
    pub rank: usize,
}

impl Sweep {
    const DEPENDENT: f64 = 1e-9;

    /// Starts with no column eliminated.
    pub fn new(gram: Mat<f64>, along: Vec<f64>) -> Self {
        Self { gram, along, explained: 0.0, rank: 0 }
    }

    /// Projects these columns out of the row and of all later columns.
    pub fn eliminate(&mut self, columns: Range<usize>) {
        for k in columns {
            let pivot = self.gram.col_as_slice(k)[k..].to_vec();
            if pivot[0] <= Self::DEPENDENT {
                continue;
            }
            for later in k + 1..self.along.len() {
                let share = pivot[later - k] / pivot[0];
                self.along[later] -= share * self.along[k];
                let column = &mut self.gram.col_as_slice_mut(later)[k + 1..];
                vectorized!(for (product, pivot) in column.iter_mut().zip(&pivot[1..]) {
                    *product -= share * pivot;
                });
            }
            self.explained += self.along[k].powi(2) / pivot[0];
            self.rank += 1;
        }
    }

    /// Projects orthonormal directions out of the row and of the columns from `first` on. Each is given by its product
    /// with the row, and its products with those columns.
    pub fn eliminate_orthonormal(&mut self, first: usize, directions: &[(f64, Vec<f64>)]) {
        for (along, products) in directions {
            for (column, product) in (first..).zip(products) {
                self.along[column] -= product * along;
                let entries = self.gram.col_as_slice_mut(column)[first..].iter_mut();
                entries.zip(products).for_each(|(entry, other)| *entry -= product * other);
            }
            self.explained += along * along;
            self.rank += 1;
        }
    }

    /// The coefficients, once every column is eliminated; zero for a column that depends on earlier ones.
    pub fn solve(mut self) -> Vec<f64> {
        for k in (0..self.along.len()).rev() {
            let column = self.gram.col_as_slice(k);
            let known: f64 = column.iter().zip(&self.along).skip(k + 1).map(|(product, later)| product * later).sum();
            self.along[k] = if column[k] > Self::DEPENDENT { (self.along[k] - known) / column[k] } else { 0.0 };
        }
        self.along
    }
}
