//! A Cholesky factor held as strips of columns, each from its diagonal down.
//!
//! That halves the memory, and makes every step a matrix product on a fixed piece, so that
//! threads share the work without changing the result. Factoring costs n^3 / 3 operations, and so
//! does the diagonal of the inverse.

mod whitener;

use std::ops::Range;

use bunhill_stats::linalg::{Cholesky, Mat, MatMut, add_product, product, view_mut};
use rayon::prelude::*;
pub use whitener::Whitener;

const WIDTH: usize = 96;

/// L of A = L L'. Each strip's top square holds the inverse of that square of L.
pub struct Factor {
    size: usize,
    strips: Vec<Mat<f64>>,
}

/// Consecutive ranges of at most `width` that cover `0..count`.
pub(crate) fn pieces(count: usize, width: usize) -> Vec<Range<usize>> {
    (0..count).step_by(width).map(|start| start..count.min(start + width)).collect()
}

impl Factor {
    /// Factors the matrix whose columns `range`, from row `range.start` down, `strip` returns.
    /// `None` if it is not positive definite.
    pub fn new(size: usize, strip: &(dyn Fn(Range<usize>) -> Mat<f64> + Sync)) -> Option<Self> {
        let mut strips: Vec<Mat<f64>> = pieces(size, WIDTH).into_par_iter().map(strip).collect();
        finish_strip(&mut strips[0])?;
        for done in 1..strips.len() {
            let (before, after) = strips.split_at_mut(done);
            let source = &before[done - 1];
            // The next strip is finished while the others are still being updated.
            after.iter_mut().enumerate().par_bridge().try_for_each(|(place, strip)| {
                let below = source.get(source.nrows() - strip.nrows().., ..);
                let across = below.get(..strip.ncols(), ..).transpose();
                add_product(strip.as_mut(), below, across, -1.0);
                if place == 0 { finish_strip(strip) } else { Some(()) }
            })?;
        }
        Some(Self { size, strips })
    }

    /// Replaces B by the solution of L X = B, where B's rows above strip `first` are zero and left off.
    fn forward(&self, first: usize, mut right: MatMut<'_, f64>) {
        for strip in &self.strips[first..] {
            let (inverse, below) = strip.as_ref().split_at_row(strip.ncols());
            let (mut top, mut rest) = right.split_at_row_mut(strip.ncols());
            let solved = product(inverse, top.as_ref());
            top.copy_from(&solved);
            add_product(rest.as_mut(), below, solved.as_ref(), -1.0);
            right = rest;
        }
    }

    /// Replaces b by inverse(L) b. The product of two such vectors is theirs through inverse(A).
    pub fn whiten(&self, vector: &mut [f64]) {
        self.forward(0, view_mut(vector, self.size, 1));
    }

    /// ln det A.
    pub fn ln_determinant(&self) -> f64 {
        let of_strip = |strip: &Mat<f64>| (0..strip.ncols()).map(|place| strip[(place, place)].ln()).sum::<f64>();
        -2.0 * self.strips.iter().map(of_strip).sum::<f64>()
    }

    /// The solution of A x = b.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        self.whiten(&mut solution);
        for strip in self.strips.iter().rev() {
            let (inverse, below) = strip.as_ref().split_at_row(strip.ncols());
            let tail = view_mut(&mut solution[self.size - strip.nrows()..], strip.nrows(), 1);
            let (mut top, rest) = tail.split_at_row_mut(strip.ncols());
            add_product(top.as_mut(), below.transpose(), rest.as_ref(), -1.0);
            let solved = product(inverse.transpose(), top.as_ref());
            top.copy_from(&solved);
        }
        solution
    }

    /// b' inverse(A) b for each column b of `vectors`.
    pub fn quadratic_forms(&self, vectors: Mat<f64>) -> Vec<f64> {
        self.forms_from(0, vectors)
    }

    /// The diagonal of A's inverse.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let mut forms = vec![0.0; self.size];
        forms.chunks_mut(WIDTH).enumerate().par_bridge().for_each(|(first, forms)| {
            forms.copy_from_slice(&self.forms_from(first, Mat::identity(self.strips[first].nrows(), forms.len())));
        });
        forms
    }

    fn forms_from(&self, first: usize, mut vectors: Mat<f64>) -> Vec<f64> {
        self.forward(first, vectors.as_mut());
        vectors.col_iter().map(|column| column.squared_norm_l2()).collect()
    }
}

fn finish_strip(strip: &mut Mat<f64>) -> Option<()> {
    let width = strip.ncols();
    let (mut top, mut below) = strip.as_mut().split_at_row_mut(width);
    let mut inverse = Mat::identity(width, width);
    Cholesky::new(top.as_ref())?.solve_lower(inverse.as_mut());
    let solved = product(below.as_ref(), inverse.as_ref().transpose());
    below.copy_from(&solved);
    top.copy_from(&inverse);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_factor() {
        let size = 2 * WIDTH + 7;
        let matrix = Mat::from_fn(size, size, |row, column| 0.9_f64.powi(row.abs_diff(column) as i32));
        let factor = Factor::new(size, &|range| matrix.get(range.start.., range).to_owned()).unwrap();
        let (plain, diagonal) = (Cholesky::new(matrix.as_ref()).unwrap(), factor.inverse_diagonal());
        assert!((factor.ln_determinant() - plain.ln_determinant()).abs() < 1e-9);
        for place in [0, WIDTH, size - 1] {
            let unit: Vec<f64> = (0..size).map(|row| f64::from(row == place)).collect();
            let expected = plain.solve(&unit);
            assert!(factor.solve(&unit).iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-11));
            assert!((diagonal[place] - expected[place]).abs() < 1e-11);
        }
    }
}
