//! Hidden factors among samples that are correlated within blocks.
//!
//! Left in, the correlation would pass for factors, which would then hide it from the contrasts. So the factors
//! are found in whitened values, whose errors are independent, and their scores are mapped back.

use super::{FactorCount, Factors};
use crate::linalg::{Mat, MatMut, MatRef, view_mut};
use crate::simd::dot;

/// A factor with less of its variance within blocks may be the correlation itself.
const LEAST_WITHIN: f64 = 0.25;

/// Each block's samples, and their correlation.
pub struct Blocks {
    /// The samples of each block.
    pub members: Vec<Vec<usize>>,
    /// The correlation of two samples in one block.
    pub correlation: f64,
}

impl Blocks {
    /// As [`Factors::fit`].
    pub fn factors(
        &self,
        values: MatRef<'_, f64>,
        design: MatRef<'_, f64>,
        contrasts: &[Vec<f64>],
        count: FactorCount,
    ) -> Factors {
        let (mut values, mut design): (Mat<f64>, Mat<f64>) = (values.to_owned(), design.to_owned());
        self.multiply(values.as_mut(), -0.5);
        self.multiply(design.as_mut().transpose_mut(), -0.5);
        let mut factors = Factors::fit(values.as_ref(), design.as_ref(), contrasts, count);
        factors.scores.iter_mut().for_each(|score| self.multiply(view_mut(score, 1, design.nrows()), 0.5));
        factors
    }

    /// Whether these scores vary within blocks.
    pub fn are_crossed_by(&self, scores: &[f64]) -> bool {
        let between = |samples: &Vec<usize>| {
            samples.iter().map(|&sample| scores[sample]).sum::<f64>().powi(2) / samples.len() as f64
        };
        self.members.iter().map(between).sum::<f64>() < (1.0 - LEAST_WITHIN) * dot(scores, scores)
    }

    /// Multiplies each row by a power of the correlation matrix, whose eigenvectors are a block's mean and the rest.
    fn multiply(&self, mut rows: MatMut<'_, f64>, power: f64) {
        let of_rest = (1.0 - self.correlation).powf(power);
        for samples in &self.members {
            let size = samples.len() as f64;
            let of_mean = (1.0 + (size - 1.0) * self.correlation).powf(power);
            for row in 0..rows.nrows() {
                let mean = samples.iter().map(|&sample| rows[(row, sample)]).sum::<f64>() / size;
                for &sample in samples {
                    rows[(row, sample)] = of_mean * mean + of_rest * (rows[(row, sample)] - mean);
                }
            }
        }
    }
}
