//! The normal equations of one tile.
//!
//! With weights W and a correlation r within blocks, (1 - r) X'V^-1 X = X'WX - sum_b g_b u_b u_b', where u_b
//! sums sqrt(w) x over the m_b observed samples of block b, and g_b = r / (1 - r + m_b r).

use super::model::LinearModel;
use super::tile::{LANES, Lanes, Tile, ZERO, add, lanes};
use crate::simd::ln;
use crate::vectorized;

/// A pivot below this share of the mean weight is rounding error: the column is aliased in that lane.
const SMALLEST_PIVOT: f64 = 1e-11;

#[derive(Clone, Default)]
struct BlockSums {
    /// The number of observed samples, the sum of sqrt(w) y, then u for each of the block's coefficients.
    sums: Vec<Lanes>,
}

pub(super) struct Solver<'a> {
    model: &'a LinearModel,
    correlation: Lanes,
    /// X'WX, X'Wy and y'Wy.
    normal: Vec<Lanes>,
    right: Vec<Lanes>,
    squares: Lanes,
    mean_weight: Lanes,
    blocks: Vec<BlockSums>,
    /// L below the diagonal, and on it the inverse of D, or zero for an aliased column.
    factor: Vec<Lanes>,
    /// Whether `normal` and `factor` are those of a uniform tile, which the next can share.
    shared: bool,
    coefficients: Vec<Lanes>,
}

impl<'a> Solver<'a> {
    pub(super) fn new(model: &'a LinearModel, correlation: f64) -> Self {
        let blocks =
            model.blocks.iter().map(|block| BlockSums { sums: vec![ZERO; 2 + block.coefficients.len()] }).collect();
        Self { correlation: [correlation; LANES], blocks, ..Self::independent(model) }
    }

    /// A solver that ignores the model's blocks.
    pub(super) fn independent(model: &'a LinearModel) -> Self {
        let (matrix, vector) = (vec![ZERO; model.slot_count], vec![ZERO; model.rank()]);
        Self {
            model,
            correlation: ZERO,
            normal: matrix.clone(),
            right: vector.clone(),
            squares: ZERO,
            mean_weight: ZERO,
            blocks: Vec::new(),
            factor: matrix,
            shared: false,
            coefficients: vector,
        }
    }

    /// Gives each lane its own correlation.
    pub(super) fn set_correlation(&mut self, correlation: Lanes) {
        (self.correlation, self.shared) = (correlation, false);
    }

    /// Finds the coefficients.
    pub(super) fn solve(&mut self, tile: &Tile) {
        let reuse = self.shared && tile.uniform;
        self.accumulate(tile, reuse);
        if !reuse {
            self.factorise();
        }
        self.shared = tile.uniform;
        self.forward();
        let model = self.model;
        vectorized!(for column in (0..model.rank()).rev() {
            let (first, own) = (model.slot(column, column), &self.coefficients[column]);
            let mut value = lanes(|lane| own[lane] * self.factor[first][lane]);
            for (entry, &row) in self.factor[first + 1..].iter().zip(&model.below[column]) {
                let later = &self.coefficients[row];
                add(&mut value, |lane| -entry[lane] * later[lane]);
            }
            self.coefficients[column] = value;
        });
    }

    /// The known part of each row's mean; empty if there is none.
    pub(super) fn offsets(&self) -> &'a [f64] {
        &self.model.offsets
    }

    /// Fits the values less the model's offsets, and returns the residual sum of squares.
    pub(super) fn solve_nested(&mut self, tile: &mut Tile) -> Lanes {
        let kept = (!self.offsets().is_empty()).then(|| tile.values.clone());
        tile.values.iter_mut().zip(self.offsets()).for_each(|(values, offset)| add(values, |_| -offset));
        self.solve(tile);
        let rss = self.rss(tile);
        if let Some(values) = kept {
            tile.values = values;
        }
        rss
    }

    pub(super) fn accumulate(&mut self, tile: &Tile, only_values: bool) {
        let model = self.model;
        self.right.fill(ZERO);
        vectorized!({
            let mut squares = ZERO;
            for (sample, (row, values)) in model.rows.iter().zip(&tile.values).enumerate() {
                let weight = tile.weight(sample);
                let weighted = lanes(|lane| weight[lane] * values[lane]);
                add(&mut squares, |lane| weighted[lane] * values[lane]);
                for &(column, x) in row {
                    add(&mut self.right[column], |lane| x * weighted[lane]);
                }
            }
            self.squares = squares;
        });
        if !only_values {
            self.normal.fill(ZERO);
            vectorized!({
                let mut total = ZERO;
                for (sample, row) in model.rows.iter().enumerate() {
                    let weight = *tile.weight(sample);
                    add(&mut total, |lane| weight[lane]);
                    for (position, &(column, x)) in row.iter().enumerate() {
                        for &(other, other_x) in &row[position..] {
                            let product = x * other_x;
                            add(&mut self.normal[model.slot(other, column)], |lane| product * weight[lane]);
                        }
                    }
                }
                self.mean_weight = lanes(|lane| total[lane] / model.samples() as f64);
            });
        }
        vectorized!(for (block, BlockSums { sums }) in model.blocks.iter().zip(&mut self.blocks) {
            sums.fill(ZERO);
            for &sample in &block.samples {
                let (weight, values) = (tile.weight(sample), &tile.values[sample]);
                let root = lanes(|lane| weight[lane].sqrt());
                add(&mut sums[0], |lane| if root[lane] > 0.0 { 1.0 } else { 0.0 });
                add(&mut sums[1], |lane| root[lane] * values[lane]);
                for &(column, x) in &model.rows[sample] {
                    let position = block.coefficients.partition_point(|&known| known < column);
                    add(&mut sums[2 + position], |lane| x * root[lane]);
                }
            }
        });
    }

    #[inline(always)]
    fn shrinkage(correlation: &Lanes, observed: &Lanes) -> Lanes {
        lanes(|lane| correlation[lane] / (1.0 + (observed[lane] - 1.0) * correlation[lane]))
    }

    fn factorise(&mut self) {
        let (model, factor) = (self.model, &mut self.factor);
        factor.copy_from_slice(&self.normal);
        vectorized!({
            for (block, BlockSums { sums }) in model.blocks.iter().zip(&self.blocks) {
                let shrinkage = Self::shrinkage(&self.correlation, &sums[0]);
                for (position, &column) in block.coefficients.iter().enumerate() {
                    let own = &sums[2 + position];
                    let scaled = lanes(|lane| -shrinkage[lane] * own[lane]);
                    for (&other, sum) in block.coefficients[position..].iter().zip(&sums[2 + position..]) {
                        add(&mut factor[model.slot(other, column)], |lane| scaled[lane] * sum[lane]);
                    }
                }
            }
            for (column, below) in model.below.iter().enumerate() {
                let first = model.slot(column, column);
                let (done, later) = factor.split_at_mut(first + 1 + below.len());
                let (offset, pivot) = (done.len(), done[first]);
                let inverse =
                    lanes(
                        |lane| {
                            if pivot[lane] > SMALLEST_PIVOT * self.mean_weight[lane] { 1.0 / pivot[lane] } else { 0.0 }
                        },
                    );
                done[first] = inverse;
                for (position, &row) in below.iter().enumerate() {
                    let entry = &done[first + 1 + position];
                    let multiplier = lanes(|lane| entry[lane] * inverse[lane]);
                    for (&other, entry) in below[position..].iter().zip(&done[first + 1 + position..]) {
                        add(&mut later[model.slot(other, row) - offset], |lane| -multiplier[lane] * entry[lane]);
                    }
                    done[first + 1 + position] = multiplier;
                }
            }
        });
    }

    /// Replaces `vector` by the solution of L x = vector.
    #[inline(always)]
    fn eliminate(model: &LinearModel, factor: &[Lanes], vector: &mut [Lanes]) {
        for (column, below) in model.below.iter().enumerate() {
            let own = vector[column];
            for (entry, &row) in factor[model.slot(column, column) + 1..].iter().zip(below) {
                add(&mut vector[row], |lane| -entry[lane] * own[lane]);
            }
        }
    }

    /// Leaves L^-1 X'V^-1 y in `coefficients`, and returns y'V^-1 y; both times 1 - r.
    fn forward(&mut self) -> Lanes {
        self.coefficients.copy_from_slice(&self.right);
        vectorized!({
            let mut squares = self.squares;
            for (block, BlockSums { sums }) in self.model.blocks.iter().zip(&self.blocks) {
                let (shrinkage, total) = (Self::shrinkage(&self.correlation, &sums[0]), &sums[1]);
                let scaled = lanes(|lane| -shrinkage[lane] * total[lane]);
                add(&mut squares, |lane| scaled[lane] * total[lane]);
                for (&column, sum) in block.coefficients.iter().zip(&sums[2..]) {
                    add(&mut self.coefficients[column], |lane| scaled[lane] * sum[lane]);
                }
            }
            Self::eliminate(self.model, &self.factor, &mut self.coefficients);
            squares
        })
    }

    #[inline(always)]
    fn inverse_pivot(&self, column: usize) -> &Lanes {
        &self.factor[self.model.slot(column, column)]
    }

    #[inline(always)]
    pub(super) fn fitted(&self, sample: usize, fitted: &mut Lanes) {
        *fitted = ZERO;
        for &(column, x) in &self.model.rows[sample] {
            let coefficient = &self.coefficients[column];
            add(fitted, |lane| x * coefficient[lane]);
        }
    }

    #[inline(always)]
    pub(super) fn residual(&self, tile: &Tile, sample: usize) -> Lanes {
        let mut residual = tile.values[sample];
        for &(column, x) in &self.model.rows[sample] {
            let coefficient = &self.coefficients[column];
            add(&mut residual, |lane| -x * coefficient[lane]);
        }
        residual
    }

    /// The residual sum of squares, from the residuals themselves so that nothing cancels.
    pub(super) fn rss(&self, tile: &Tile) -> Lanes {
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
    pub(super) fn whitened_residuals(&self, tile: &Tile, scale: &Lanes) -> Vec<Lanes> {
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

    pub(super) fn df(&self, tile: &Tile) -> Lanes {
        let mut df = tile.observed.map(|observed| observed + self.model.priors as f64);
        (0..self.model.rank())
            .map(|column| self.inverse_pivot(column))
            .for_each(|inverse| add(&mut df, |lane| -f64::from(inverse[lane] > 0.0)));
        df
    }

    /// A contrast's estimate and unscaled variance; NaN where it needs an aliased column.
    pub(super) fn contrast(&self, contrast: usize) -> [Lanes; 2] {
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
    pub(super) fn sparse_inverse(&self) -> Vec<Lanes> {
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
    pub(super) fn residual_share(&self, tile: &Tile, inverse: &[Lanes], row: usize) -> Lanes {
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
    pub(super) fn deviance(&mut self, correlation: Lanes, df: &Lanes) -> Lanes {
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
    pub(super) fn observed_blocks(&self) -> Lanes {
        lanes(|lane| self.blocks.iter().filter(|block| block.sums[0][lane] > 0.0).count() as f64)
    }
}
