//! One pass of single-site Gibbs sampling over the markers.
//!
//! For a block of markers, X' e is computed once. Each effect is then drawn in order, and the later
//! products are corrected from the block's own X' X. The residual is updated once, at the end.
//! The draws are those of the ordinary chain, which updates the residual after every marker.

use std::array::from_fn;

use bunhill_stats::linalg::{product, view};
use bunhill_stats::simd::{dot, sum};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use super::blocks::Blocks;
use super::tile::SIDE;

/// A block's markers are drawn in groups of eight.
const GROUPS: usize = SIDE / 8;
const SQUARES: usize = GROUPS * (GROUPS + 1) / 2;

/// What a sweep needs to know of one set of training samples. X is centred on them, and every product
/// over them is weighted.
pub struct Sweeper<'a> {
    pub blocks: &'a Blocks<'a>,
    /// One for a training sample and zero for another, over whole tiles of the phenotyped samples.
    mask: Vec<f32>,
    /// The same with the samples' weights, unless all are one.
    weights: Option<Vec<f32>>,
    /// Each marker's mean over the training samples, padded to whole blocks as is the next.
    means: Vec<f32>,
    /// Each marker's x' x.
    pub squares: Vec<f32>,
    /// Each block's X' X: the squares of its upper triangle, in the order of their use.
    gram: Vec<[[[f32; 8]; 8]; SQUARES]>,
}

/// Each marker's conditional distribution, with its random numbers already drawn. Given the product
/// r of a marker with the residual that leaves it out, its effect is `gain * r + noise` if r^2 is
/// above `threshold`, and otherwise zero.
pub struct Conditionals {
    pub gain: Vec<f32>,
    pub noise: Vec<f32>,
    pub threshold: Vec<f32>,
}

/// The effects, and the residual that goes with them.
pub struct State {
    pub effects: Vec<f32>,
    /// The effects as the residual has them. Rounding leaves a difference, which the next update makes up.
    pub applied: Vec<f32>,
    /// Zero outside the training samples.
    pub residual: Vec<f32>,
    weighted: Vec<f32>,
    scratch: Vec<i16>,
}

impl<'a> Sweeper<'a> {
    pub fn new(blocks: &'a Blocks<'a>, rows: &[usize], weights: &[f64]) -> Self {
        let (panel, padded) = (blocks.panel, blocks.count() * SIDE);
        let mut mask = vec![0.0; panel.phenotyped.next_multiple_of(SIDE)];
        rows.iter().for_each(|&row| mask[row] = 1.0);
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let (mut means, mut squares) = (vec![0.0; padded], vec![0.0; padded]);
        let prepare = |(block, (means, squares)): (usize, (&mut [f32], &mut [f32]))| {
            let (mut column, mut centred) = (vec![0.0; panel.phenotyped], vec![0.0; SIDE * rows.len()]);
            for ((marker, mean), values) in blocks.markers(block).zip(means).zip(centred.chunks_mut(rows.len())) {
                panel.calls.decode(marker, 0, 0.0, panel.means[marker], &mut column);
                values.iter_mut().zip(rows).for_each(|(value, &row)| *value = column[row]);
                let centre = dot(values, weights) / sum(weights);
                values.iter_mut().zip(&roots).for_each(|(value, root)| *value = (*value - centre) * root);
                *mean = centre as f32;
            }
            let centred = view(&centred, rows.len(), SIDE);
            let whole = product(centred.transpose(), centred);
            (0..SIDE).for_each(|place| squares[place] = whole[(place, place)] as f32);
            let corners: Vec<_> =
                (0..GROUPS).flat_map(|row| (row..GROUPS).map(move |column| (8 * row, 8 * column))).collect();
            from_fn(|square| {
                from_fn(|row| from_fn(|column| whole[(corners[square].0 + row, corners[square].1 + column)] as f32))
            })
        };
        let gram = means.par_chunks_mut(SIDE).zip(squares.par_chunks_mut(SIDE)).enumerate().map(prepare).collect();
        let weights = weights.iter().any(|&weight| weight != 1.0).then(|| {
            let mut spread = mask.clone();
            rows.iter().zip(weights).for_each(|(&row, &weight)| spread[row] = weight as f32);
            spread
        });
        Self { blocks, mask, weights, means, squares, gram }
    }

    /// No effects, and a residual of zero.
    pub fn empty_state(&self) -> State {
        let (effects, samples) = (vec![0.0; self.means.len()], self.mask.len());
        let residual = vec![0.0; samples];
        State { applied: effects.clone(), effects, weighted: residual.clone(), residual, scratch: vec![0; samples] }
    }

    /// The residual times the weights, which `buffer` holds if they are not all one.
    fn weigh<'r>(&self, residual: &'r [f32], buffer: &'r mut [f32]) -> &'r [f32] {
        let Some(weights) = &self.weights else { return residual };
        vectorized!(for ((weighted, value), weight) in buffer.iter_mut().zip(residual).zip(weights) {
            *weighted = value * weight;
        });
        buffer
    }

    /// Draws every effect in turn.
    pub fn sweep(&self, state: &mut State, conditionals: &Conditionals) {
        // X is centred, so the sweep leaves this sum as it is.
        let weighted = self.weigh(&state.residual, &mut state.weighted);
        let total = weighted.iter().map(|&value| f64::from(value)).sum::<f64>() as f32;
        for block in 0..self.blocks.count() {
            let (effects, applied) = (of_mut(&mut state.effects, block), of_mut(&mut state.applied, block));
            let (means, squares) = (of(&self.means, block), of(&self.squares, block));
            let weighted = self.weigh(&state.residual, &mut state.weighted);
            let mut products = self.blocks.transposed_times(block, weighted, &mut state.scratch);
            let mut steps = [0.0; SIDE];
            vectorized!({
                for place in 0..SIDE {
                    products[place] += squares[place] * applied[place] - means[place] * total;
                }
                self.draw_block(block, products, conditionals, applied, effects);
                for place in 0..SIDE {
                    steps[place] = applied[place] - effects[place];
                }
            });
            self.blocks.add_times(block, &mut steps, &mut state.residual);
            vectorized!({
                let mut shifts = [0.0; 8];
                for place in 0..SIDE {
                    applied[place] -= steps[place];
                    shifts[place % 8] += means[place] * steps[place];
                }
                let shift: f32 = shifts.iter().sum();
                for (value, mask) in state.residual.iter_mut().zip(&self.mask) {
                    *value = (*value - shift) * mask;
                }
            });
        }
    }

    /// The serial part. It goes eight markers at a time, so that only their products wait on each draw.
    #[inline(always)]
    fn draw_block(
        &self,
        block: usize,
        mut products: [f32; SIDE],
        conditionals: &Conditionals,
        applied: &[f32; SIDE],
        effects: &mut [f32; SIDE],
    ) {
        let (gain, noise) = (of(&conditionals.gain, block), of(&conditionals.noise, block));
        let (threshold, gram, mut next) = (of(&conditionals.threshold, block), &self.gram[block], 0);
        let products = products.as_chunks_mut::<8>().0;
        for group in 0..GROUPS {
            let (mut near, mut steps) = (products[group], [0.0; 8]);
            for lane in 0..8 {
                let (place, product) = (8 * group + lane, near[lane]);
                // A mask, because a branch here could not be predicted.
                let keep = u32::from(product * product > threshold[place]).wrapping_neg();
                effects[place] = f32::from_bits((gain[place] * product + noise[place]).to_bits() & keep);
                steps[lane] = applied[place] - effects[place];
                add_multiple(&mut near, steps[lane], &gram[next][lane]);
            }
            for later in group + 1..GROUPS {
                let mut far = products[later];
                for lane in 0..8 {
                    add_multiple(&mut far, steps[lane], &gram[next + later - group][lane]);
                }
                products[later] = far;
            }
            next += GROUPS - group;
        }
    }

    /// C g for every sample, from nothing. The caller rebuilds the residual from it, which ends any drift.
    pub fn genetic_values(&self, state: &mut State) -> Vec<f32> {
        let mut values = vec![0.0; self.blocks.panel.samples().next_multiple_of(SIDE)];
        state.applied.copy_from_slice(&state.effects);
        for block in 0..self.blocks.count() {
            self.blocks.add_times(block, of_mut(&mut state.applied, block), &mut values);
        }
        values.truncate(self.blocks.panel.samples());
        values
    }
}

#[inline(always)]
fn add_multiple(sums: &mut [f32; 8], factor: f32, values: &[f32; 8]) {
    for lane in 0..8 {
        sums[lane] += factor * values[lane];
    }
}

#[inline(always)]
fn of<T>(values: &[T], block: usize) -> &[T; SIDE] {
    &values.as_chunks().0[block]
}

fn of_mut(values: &mut [f32], block: usize) -> &mut [f32; SIDE] {
    &mut values.as_chunks_mut().0[block]
}

#[cfg(test)]
mod tests {
    use bunhill_kinship::testing;
    use bunhill_stats::summary::{gather, mean};

    use super::*;

    #[test]
    fn makes_the_draws_of_the_ordinary_chain() {
        for dosages in [false, true] {
            let panel = testing::panel(210, 150, 140, dosages);
            let (blocks, rows) = (Blocks::new(&panel), (0..150).filter(|row| row % 7 != 0).collect::<Vec<_>>());
            let sweeper = Sweeper::new(&blocks, &rows, &vec![1.0; rows.len()]);
            let each = |value: &dyn Fn(usize) -> f32| (0..192).map(value).collect::<Vec<_>>();
            let conditionals = Conditionals {
                gain: each(&|marker| 1.0 / (sweeper.squares[marker] + 40.0)),
                noise: each(&|marker| 0.05 * (marker as f32).sin()),
                threshold: each(&|marker| if marker % 3 == 0 || marker >= 140 { f32::INFINITY } else { -1.0 }),
            };
            let (mut residual, mut effects) = (gather(&testing::phenotypes(&panel, 5), &rows), vec![0.0; 140]);
            let mut state = sweeper.empty_state();
            rows.iter().zip(&residual).for_each(|(&row, &value)| state.residual[row] = value as f32);
            for _ in 0..50 {
                sweeper.sweep(&mut state, &conditionals);
                for (marker, column) in testing::dense(&panel).chunks(210).enumerate().filter(|(j, _)| j % 3 != 0) {
                    let column = gather(column, &rows);
                    let centre = mean(&column);
                    let column: Vec<f64> = column.iter().map(|value| value - centre).collect();
                    let product = dot(&column, &residual) + dot(&column, &column) * effects[marker];
                    let effect = f64::from(conditionals.gain[marker]) * product + f64::from(conditionals.noise[marker]);
                    residual.iter_mut().zip(&column).for_each(|(value, x)| *value -= x * (effect - effects[marker]));
                    effects[marker] = effect;
                }
            }
            assert!(effects.iter().zip(&state.effects).all(|(plain, &fast)| (plain - f64::from(fast)).abs() < 3e-5));
            assert!(rows.iter().zip(&residual).all(|(&row, e)| (e - f64::from(state.residual[row])).abs() < 3e-4));
        }
    }
}
