//! Dense linear algebra on column-major matrices.
//!
//! These wrappers fix faer to `f64` and to one thread: callers share out the work in fixed
//! pieces, so that results do not depend on the number of threads.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::matmul;
use faer::linalg::{evd, triangular_solve};
use faer::{Accum, Par};
pub use faer::{Mat, MatMut, MatRef};

use crate::simd::dot;

/// A vector is in a span when less than this share of its length lies outside it.
pub const RANK_TOLERANCE: f64 = 1e-7;

/// Views a column-major slice as a matrix.
pub fn view(values: &[f64], rows: usize, columns: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, rows, columns)
}

/// Views a column-major slice as a matrix to write to.
pub fn view_mut(values: &mut [f64], rows: usize, columns: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(values, rows, columns)
}

/// A matrix of the first `rows` values of each column.
pub fn from_columns(rows: usize, columns: &[impl AsRef<[f64]>]) -> Mat<f64> {
    Mat::from_fn(rows, columns.len(), |row, column| columns[column].as_ref()[row])
}

/// Adds `scale * a * b` to `sum`.
pub fn add_product(sum: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>, scale: f64) {
    matmul(sum, Accum::Add, a, b, scale, Par::Seq);
}

/// Overwrites `result` with `a * b`.
pub fn product_into(result: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(result, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// The product `a * b`.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.nrows(), b.ncols());
    product_into(result.as_mut(), a, b);
    result
}

/// The eigenvalues of a symmetric matrix, largest first, and their eigenvectors as columns.
/// `None` if the matrix is not finite.
pub fn symmetric_eigen(matrix: MatRef<'_, f64>) -> Option<(Vec<f64>, Mat<f64>)> {
    let size = matrix.nrows();
    let (mut values, mut vectors) = (Diag::<f64>::zeros(size), Mat::zeros(size, size));
    let scratch =
        evd::self_adjoint_evd_scratch::<f64>(size, evd::ComputeEigenvectors::Yes, Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    evd::self_adjoint_evd(matrix, values.as_mut(), Some(vectors.as_mut()), Par::Seq, stack, Default::default()).ok()?;
    let descending = values.column_vector().iter().rev().copied().collect();
    Some((descending, vectors.as_ref().reverse_cols().to_owned()))
}

/// The factor L of a positive definite matrix A = L L'.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Mat<f64>,
}

impl Cholesky {
    /// Factors a matrix, reading its lower triangle. `None` if it is not positive definite.
    pub fn new(matrix: MatRef<'_, f64>) -> Option<Self> {
        let size = matrix.nrows();
        let mut lower = Mat::zeros(size, size);
        lower.copy_from_triangular_lower(matrix);
        let mut memory =
            MemBuffer::new(llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut memory);
        llt::factor::cholesky_in_place(lower.as_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()?;
        for column in 1..size {
            lower.col_as_slice_mut(column)[..column].fill(0.0);
        }
        Some(Self { lower })
    }

    /// L itself.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.lower.as_ref()
    }

    /// ln det A.
    pub fn ln_determinant(&self) -> f64 {
        2.0 * (0..self.lower.nrows()).map(|index| self.lower[(index, index)].ln()).sum::<f64>()
    }

    /// Replaces B by the solution of L X = B.
    pub fn solve_lower(&self, right: MatMut<'_, f64>) {
        triangular_solve::solve_lower_triangular_in_place(self.lower(), right, Par::Seq);
    }

    /// Replaces B by the solution of L' X = B.
    pub fn solve_upper(&self, right: MatMut<'_, f64>) {
        triangular_solve::solve_upper_triangular_in_place(self.lower().transpose(), right, Par::Seq);
    }

    /// The solution of A x = b.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        self.solve_lower(view_mut(&mut solution, right.len(), 1));
        self.solve_upper(view_mut(&mut solution, right.len(), 1));
        solution
    }
}

/// An orthonormal basis that grows one vector at a time, by Gram-Schmidt applied twice.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    vectors: Vec<Vec<f64>>,
}

impl Basis {
    /// A basis of the span of `vectors`.
    pub fn spanning<V: AsRef<[f64]>>(vectors: impl IntoIterator<Item = V>) -> Self {
        let mut basis = Self::default();
        for vector in vectors {
            basis.extend(vector.as_ref());
        }
        basis
    }

    /// The orthonormal vectors, in the order of their adding.
    pub fn vectors(&self) -> &[Vec<f64>] {
        &self.vectors
    }

    /// The dimension of the span.
    pub fn rank(&self) -> usize {
        self.vectors.len()
    }

    /// The part of `vector` that is orthogonal to the span.
    pub fn residual(&self, vector: &[f64]) -> Vec<f64> {
        let mut residual = vector.to_vec();
        crate::vectorized!(for unit in self.vectors.iter().chain(&self.vectors) {
            let along = dot(unit, &residual);
            for (value, unit) in residual.iter_mut().zip(unit) {
                *value -= along * unit;
            }
        });
        residual
    }

    /// Whether `vector` lies in the span.
    pub fn contains(&self, vector: &[f64]) -> bool {
        self.new_direction(vector).is_none()
    }

    /// Adds the direction of `vector`, and says whether it was new.
    pub fn extend(&mut self, vector: &[f64]) -> bool {
        self.new_direction(vector).map(|unit| self.vectors.push(unit)).is_some()
    }

    fn new_direction(&self, vector: &[f64]) -> Option<Vec<f64>> {
        let residual = self.residual(vector);
        let length = dot(&residual, &residual).sqrt();
        (length > RANK_TOLERANCE * dot(vector, vector).sqrt())
            .then(|| residual.iter().map(|value| value / length).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYMMETRIC: [f64; 4] = [2.0, 1.0, 1.0, 2.0];

    #[test]
    fn eigenvalues_come_largest_first() {
        let (values, vectors) = symmetric_eigen(view(&SYMMETRIC, 2, 2)).unwrap();
        assert!((values[0] - 3.0).abs() < 1e-14 && (values[1] - 1.0).abs() < 1e-14);
        assert!((vectors[(0, 0)] - vectors[(1, 0)]).abs() < 1e-14);
    }

    #[test]
    fn cholesky_solves_and_refuses() {
        let factor = Cholesky::new(view(&SYMMETRIC, 2, 2)).unwrap();
        assert!((factor.solve(&[4.0, 5.0])[1] - 2.0).abs() < 1e-14);
        assert!((factor.ln_determinant() - 3.0_f64.ln()).abs() < 1e-14);
        assert!(Cholesky::new(view(&[1.0, 2.0, 2.0, 1.0], 2, 2)).is_none());
    }

    #[test]
    fn a_basis_skips_dependent_vectors() {
        let basis = Basis::spanning([[1.0, 1.0, 0.0], [2.0, 2.0, 0.0], [1.0, 0.0, 0.0]]);
        assert_eq!(basis.rank(), 2);
        assert!(basis.contains(&[0.0, 3.0, 0.0]) && !basis.contains(&[0.0, 3.0, 0.1]));
    }
}
