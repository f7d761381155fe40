//! Fitted values, residuals and their degrees of freedom.

use super::{BlockSums, Solver};
use crate::linear::tile::{Lanes, Tile, ZERO, add, lanes};
use crate::vectorized;

impl Solver<'_> {
    #[inline(always)]
    pub(in crate::linear) fn fitted(&self, sample: usize, fitted: &mut Lanes) {
        *fitted = ZERO;
        for &(column, x) in &self.model.rows[sample] {
            let coefficient = &self.coefficients[column];
            add(fitted, |lane| x * coefficient[lane]);
        }
    }

    #[inline(always)]
    pub(in crate::linear) fn residual(&self, tile: &Tile, sample: usize) -> Lanes {
        let mut residual = tile.values[sample];
        for &(column, x) in &self.model.rows[sample] {
            let coefficient = &self.coefficients[column];
            add(&mut residual, |lane| -x * coefficient[lane]);
        }
        residual
    }

    /// The residual sum of squares, from the residuals themselves so that nothing cancels.
    pub(in crate::linear) fn rss(&self, tile: &Tile) -> Lanes {
        vectorized!({
            let mut rss = ZERO;
            if self.blocks.is_empty() {
                for sample in 0..self.model.rows.len() {
                    let (residual, weight) = (self.residual(tile, sample), tile.weight(sample));
                    add(&mut rss, |lane| weight[lane] * residual[lane] * residual[lane]);
                }
            }
            for (block, BlockSums { sums }) in self.model.blocks.iter().zip(&self.blocks) {
                let (mut total, shrinkage) = (ZERO, Self::shrinkage(&self.correlation, &sums[0]));
                for &sample in &block.samples {
                    let (residual, weight) = (self.residual(tile, sample), tile.weight(sample));
                    add(&mut rss, |lane| weight[lane] * residual[lane] * residual[lane]);
                    add(&mut total, |lane| weight[lane].sqrt() * residual[lane]);
                }
                add(&mut rss, |lane| -shrinkage[lane] * total[lane] * total[lane]);
            }
            lanes(
                |lane| {
                    if rss[lane] > 1e-24 * self.squares[lane] {
                        rss[lane] / (1.0 - self.correlation[lane])
                    } else {
                        0.0
                    }
                },
            )
        })
    }

    /// The weighted residuals, times the inverse root of each block's correlation matrix, times `scale`.
    pub(in crate::linear) fn whitened_residuals(&self, tile: &Tile, scale: &Lanes) -> Vec<Lanes> {
        let mut whitened = vec![ZERO; self.model.rows.len()];
        vectorized!({
            for (sample, whitened) in whitened.iter_mut().enumerate() {
                let (residual, weight) = (self.residual(tile, sample), tile.weight(sample));
                *whitened =
                    lanes(|lane| scale[lane] * residual[lane] * (weight[lane] / (1.0 - self.correlation[lane])).sqrt());
            }
            for (block, BlockSums { sums }) in self.model.blocks.iter().zip(&self.blocks) {
                let (mut total, observed) = (ZERO, &sums[0]);
                block.samples.iter().for_each(|&sample| add(&mut total, |lane| whitened[sample][lane]));
                let shrinkage = Self::shrinkage(&self.correlation, observed);
                let kept = lanes(|lane| (1.0 - observed[lane] * shrinkage[lane]).sqrt());
                let change = lanes(|lane| (kept[lane] - 1.0) * total[lane] / observed[lane]);
                for &sample in &block.samples {
                    let weight = tile.weight(sample);
                    add(&mut whitened[sample], |lane| if weight[lane] > 0.0 { change[lane] } else { 0.0 });
                }
            }
        });
        whitened
    }

    pub(in crate::linear) fn df(&self, tile: &Tile) -> Lanes {
        let mut df = tile.observed.map(|observed| observed + self.model.priors as f64);
        (0..self.model.rank())
            .map(|column| self.inverse_pivot(column))
            .for_each(|inverse| add(&mut df, |lane| -f64::from(inverse[lane] > 0.0)));
        df
    }
}
