//! The normal equations of one tile.
//!
//! With weights W and a correlation r within blocks, (1 - r) X'V^-1 X = X'WX - sum_b g_b u_b u_b', where u_b
//! sums sqrt(w) x over the m_b observed samples of block b, and g_b = r / (1 - r + m_b r).

mod residuals;
mod uncertainty;

use super::model::LinearModel;
use super::tile::{LANES, Lanes, Tile, ZERO, add, lanes};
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
}
