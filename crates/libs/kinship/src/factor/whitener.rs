//! A factor in single precision, which solves for many vectors at twice the speed.
//!
//! The factoring itself stays in double precision. The solve's relative error is then about 1e-6 times the square root
//! of the matrix's condition number.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};
use rayon::prelude::*;

use super::{Factor, WIDTH};

/// The strips of a [`Factor`], rounded.
pub struct Whitener {
    size: usize,
    strips: Vec<Vec<f32>>,
}

impl From<Factor> for Whitener {
    fn from(factor: Factor) -> Self {
        let round = |strip: Mat<f64>| {
            let mut rounded = Vec::with_capacity(strip.nrows() * strip.ncols());
            for column in 0..strip.ncols() {
                rounded.extend(strip.col_as_slice(column).iter().map(|&value| value as f32));
            }
            rounded
        };
        Self { size: factor.size, strips: factor.strips.into_par_iter().map(round).collect() }
    }
}

impl Whitener {
    /// As [`Factor::whiten`], for vectors that lie end to end.
    pub fn whiten(&self, vectors: &mut [f32]) {
        let count = vectors.len() / self.size;
        let mut right = MatMut::from_column_major_slice_mut(vectors, self.size, count);
        let mut solved = Mat::zeros(WIDTH, count);
        for strip in &self.strips {
            let width = strip.len() / right.nrows();
            let (inverse, below) =
                faer::MatRef::from_column_major_slice(strip, right.nrows(), width).split_at_row(width);
            let (mut top, mut rest) = right.split_at_row_mut(width);
            matmul(solved.subrows_mut(0, width), Accum::Replace, inverse, top.as_ref(), 1.0, Par::Seq);
            top.copy_from(solved.subrows(0, width));
            matmul(rest.as_mut(), Accum::Add, below, solved.subrows(0, width), -1.0, Par::Seq);
            right = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_double_precision() {
        let size = 2 * WIDTH + 7;
        let matrix = Mat::from_fn(size, size, |row, column| 0.99_f64.powi(row.abs_diff(column) as i32));
        let factor = Factor::new(size, &|range| matrix.get(range.start.., range).to_owned()).unwrap();
        let mut wide: Vec<f64> = (0..2 * size).map(|place| (place * place % 3) as f64).collect();
        let mut narrow: Vec<f32> = wide.iter().map(|&value| value as f32).collect();
        wide.chunks_mut(size).for_each(|vector| factor.whiten(vector));
        Whitener::from(factor).whiten(&mut narrow);
        assert!(wide.iter().zip(narrow).all(|(wide, narrow)| (wide - f64::from(narrow)).abs() < 1e-4));
    }
}
