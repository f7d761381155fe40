//! A baseline for each pair or block, or one for all samples.
//!
//! Blocks share no samples, so their baselines come out of a feature as weighted means. Taking them as columns would
//! cost the cube of their number for every feature that has missing values or weights.

use bunhill_design::Factor;
use bunhill_stats::linalg::{Basis, Mat, MatRef, add_product};
use bunhill_stats::simd::dot;
use bunhill_stats::vectorized;

use super::layout::NEGLIGIBLE;

/// The blocks.
pub struct Baselines {
    blocks: Factor,
    members: Vec<Vec<usize>>,
}

impl Baselines {
    /// Those of `blocks`, or else one for so many samples.
    pub fn new(blocks: Option<&Factor>, samples: usize) -> Self {
        let blocks = blocks.cloned().unwrap_or_else(|| Factor::new("", &vec![""; samples]));
        Self { members: blocks.members(), blocks }
    }

    /// Orthonormal directions for what these orthonormal ones span beyond the baselines.
    pub fn beyond(&self, directions: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut basis = Basis::default();
        for direction in directions {
            let rest = basis.residual(&self.blocks.centre(direction));
            if dot(&rest, &rest) > NEGLIGIBLE {
                basis.extend(&rest);
            }
        }
        basis.vectors().to_vec()
    }

    /// Takes each block's mean from `centred`, which stays zero where `values` is missing. Returns the number of blocks
    /// in which each row has a value.
    pub fn remove(&self, centred: &mut Mat<f64>, values: MatRef<'_, f64>, weights: Option<&Mat<f64>>) -> Vec<f64> {
        let rows = centred.nrows();
        if self.members.len() == 1 && weights.is_none() {
            return vec![1.0; rows];
        }
        let (mut present, ones) = (vec![0.0; rows], vec![1.0; rows]);
        let measured =
            |sample: usize| values.col(sample).try_as_col_major().expect("samples are stored whole").as_slice();
        for members in &self.members {
            let (mut sums, mut totals) = (vec![0.0; rows], vec![0.0; rows]);
            vectorized!(for &sample in members {
                let weights = weights.map_or(&ones[..], |weights| weights.col_as_slice(sample));
                let (measured, centred) = (measured(sample), centred.col_as_slice(sample));
                for row in 0..rows {
                    let weight = if measured[row].is_nan() { 0.0 } else { weights[row] };
                    sums[row] += weight * centred[row];
                    totals[row] += weight;
                }
            });
            vectorized!(for &sample in members {
                let (measured, centred) = (measured(sample), centred.col_as_slice_mut(sample));
                for row in 0..rows {
                    centred[row] -= if measured[row].is_nan() { 0.0 } else { sums[row] / totals[row] };
                }
            });
            present.iter_mut().zip(totals).for_each(|(present, total)| *present += f64::from(total > 0.0));
        }
        present
    }

    /// Takes the baselines out of the inner products of `directions`, each of which sums to zero in every block, after
    /// each listed sample has lost so much of its weight of 1.
    pub fn remove_from_gram(&self, gram: &mut Mat<f64>, directions: &Mat<f64>, losses: &[(usize, f64)]) {
        let mut totals: Vec<f64> = self.members.iter().map(|members| members.len() as f64).collect();
        losses.iter().for_each(|&(sample, loss)| totals[self.blocks.codes[sample]] -= loss);
        let scales: Vec<f64> =
            totals.iter().map(|&total| if total > NEGLIGIBLE { total.sqrt().recip() } else { 0.0 }).collect();
        let mut sums = Mat::zeros(totals.len(), directions.ncols());
        for column in 0..directions.ncols() {
            let (sums, direction) = (sums.col_as_slice_mut(column), directions.col_as_slice(column));
            for &(sample, loss) in losses {
                let block = self.blocks.codes[sample];
                sums[block] += loss * direction[sample] * scales[block];
            }
        }
        add_product(gram.as_mut(), sums.transpose(), sums.as_ref(), -1.0);
    }
}
