//! What the factorisation says of variances: contrasts, leverages and the restricted likelihood.

use super::{BlockSums, Solver};
use crate::linear::tile::{LANES, Lanes, Tile, ZERO, add, lanes};
use crate::simd::ln;
use crate::vectorized;

impl Solver<'_> {
    /// A contrast's estimate and unscaled variance; NaN where it needs an aliased column.
    pub(in crate::linear) fn contrast(&self, contrast: usize) -> [Lanes; 2] {
        let weights = &self.model.contrasts[contrast];
        let tolerance = 1e-6 * weights.iter().fold(0.0_f64, |largest, weight| largest.max(weight.abs()));
        let mut solved: Vec<Lanes> = weights.iter().map(|&weight| [weight; LANES]).collect();
        vectorized!({
            Self::eliminate(self.model, &self.factor, &mut solved);
            let (mut estimate, mut variance) = (ZERO, ZERO);
            for (column, solved) in solved.iter().enumerate() {
                let (inverse, coefficient) = (self.inverse_pivot(column), &self.coefficients[column]);
                let hidden =
                    lanes(
                        |lane| if (inverse[lane] == 0.0) & (solved[lane].abs() > tolerance) { f64::NAN } else { 0.0 },
                    );
                add(&mut estimate, |lane| weights[column] * coefficient[lane] + hidden[lane]);
                add(&mut variance, |lane| solved[lane] * solved[lane] * inverse[lane] + hidden[lane]);
            }
            [estimate, lanes(|lane| variance[lane] * (1.0 - self.correlation[lane]))]
        })
    }

    /// The entries of (X'WX)^-1 at which L is not zero (Takahashi et al. 1973).
    pub(in crate::linear) fn sparse_inverse(&self) -> Vec<Lanes> {
        let (model, mut inverse) = (self.model, self.factor.clone());
        vectorized!(for (column, below) in model.below.iter().enumerate().rev() {
            let first = model.slot(column, column);
            for (position, &row) in below.iter().chain([&column]).enumerate() {
                let mut value = if row == column { self.factor[first] } else { ZERO };
                for (entry, &other) in self.factor[first + 1..].iter().zip(below) {
                    let known = &inverse[model.slot(row, other)];
                    add(&mut value, |lane| -entry[lane] * known[lane]);
                }
                inverse[first + (position + 1) % (below.len() + 1)] = value;
            }
        });
        inverse
    }

    /// One less a row's leverage, from the [`sparse_inverse`](Self::sparse_inverse); zero for a missing value.
    #[inline(always)]
    pub(in crate::linear) fn residual_share(&self, tile: &Tile, inverse: &[Lanes], row: usize) -> Lanes {
        let (entries, weight, mut quadratic) = (&self.model.rows[row], tile.weight(row), ZERO);
        for (position, &(column, x)) in entries.iter().enumerate() {
            for &(other, other_x) in &entries[position..] {
                let product = x * other_x * if other == column { 1.0 } else { 2.0 };
                let entry = &inverse[self.model.slot(other, column)];
                add(&mut quadratic, |lane| product * entry[lane]);
            }
        }
        lanes(|lane| if weight[lane] > 0.0 { 1.0 - weight[lane] * quadratic[lane] } else { 0.0 })
    }

    /// Minus twice the restricted log likelihood, less a constant, of the sums that were last accumulated,
    /// with each lane's variance profiled out and its own correlation.
    pub(in crate::linear) fn deviance(&mut self, correlation: Lanes, df: &Lanes) -> Lanes {
        self.set_correlation(correlation);
        self.factorise();
        let mut rss = self.forward();
        vectorized!({
            let mut deviance = ZERO;
            for (column, solved) in self.coefficients.iter().enumerate() {
                let inverse = self.inverse_pivot(column);
                add(&mut rss, |lane| -solved[lane] * solved[lane] * inverse[lane]);
                add(&mut deviance, |lane| -ln(if inverse[lane] > 0.0 { inverse[lane] } else { 1.0 }));
            }
            // Each block adds ln(1 + m r / (1 - r)); multiplying a few first saves most of the logarithms.
            let ratio = lanes(|lane| correlation[lane] / (1.0 - correlation[lane]));
            for blocks in self.blocks.chunks(32) {
                let mut product = [1.0; LANES];
                for BlockSums { sums } in blocks {
                    let observed = &sums[0];
                    product = lanes(|lane| product[lane] * (1.0 + observed[lane] * ratio[lane]));
                }
                add(&mut deviance, |lane| ln(product[lane]));
            }
            add(&mut deviance, |lane| df[lane] * ln(rss[lane]));
            deviance
        })
    }

    /// The number of blocks that have an observed sample.
    pub(in crate::linear) fn observed_blocks(&self) -> Lanes {
        lanes(|lane| self.blocks.iter().filter(|block| block.sums[0][lane] > 0.0).count() as f64)
    }
}
