//! The shape of the gamma distribution of rates among sites, by maximum likelihood on a tree.
//!
//! Felsenstein's pruning gives each column's likelihood at each rate of a fine grid, once. Any shape, and any
//! stretching of the tree, then only weighs those rates differently. The cost is O(rates columns sequences letters^2).

use bunhill_stats::linalg::Mat;
use bunhill_stats::optimize::minimize;
use bunhill_stats::simd::{dot, ln};
use bunhill_stats::substitution::{Spectrum, Tree};
use bunhill_stats::vectorized;
use rayon::prelude::*;

/// The least shape, and the one above which rates count as equal, since they then vary by under a quarter.
pub const SHAPES: [f64; 2] = [0.05, 20.0];
/// The grid of ln rate: from where no column changes to where any is saturated, in steps that resolve every shape.
const RATES: usize = 48;
const LEAST_LN_RATE: f64 = -9.0;
const LN_RATE_STEP: f64 = 0.3;
/// The most that the tree is stretched or shrunk, as a logarithm.
const MOST_LN_STRETCH: f64 = 1.5;
/// A branch is at least this share of the mean one, so that no column is impossible.
const LEAST_BRANCH: f64 = 0.01;
const TOLERANCE: f64 = 0.005;
/// Columns that are pruned together.
const COLUMNS: usize = 64;

type Columns = [f64; COLUMNS];

/// The best shape for aligned `codes` on a tree whose lengths are in PAM; `None` if the rates are as good as equal.
pub fn best_shape(tree: &Tree, codes: &[Vec<u8>], spectrum: &Spectrum) -> Option<f64> {
    let rate = |index: usize| (LEAST_LN_RATE + LN_RATE_STEP * index as f64).exp();
    let by_rate: Vec<Vec<f64>> =
        (0..RATES).into_par_iter().map(|index| likelihoods(tree, codes, spectrum, rate(index))).collect();
    let by_column: Vec<[f64; RATES]> =
        (0..codes[0].len()).map(|column| std::array::from_fn(|index| by_rate[index][column])).collect();
    let loss = |shape: f64, ln_stretch: f64| {
        let weights = weights(shape, ln_stretch);
        let mut total = 0.0;
        vectorized!(for column in &by_column {
            total -= ln(dot(column, &weights).max(f64::MIN_POSITIVE));
        });
        total
    };
    let profile = |ln_shape: f64| {
        minimize(|ln_stretch| loss(ln_shape.exp(), ln_stretch), -MOST_LN_STRETCH, MOST_LN_STRETCH, 0.2 * TOLERANCE).1
    };
    let [least, most] = SHAPES.map(f64::ln);
    let (ln_shape, least_loss) = minimize(profile, least, most, TOLERANCE);
    // Akaike's rule: a further parameter must gain one unit of log-likelihood.
    (least_loss + 1.0 < profile(most)).then(|| ln_shape.exp())
}

/// Each rate's probability. The first stands for all below it, whose weights fall geometrically.
fn weights(shape: f64, ln_stretch: f64) -> [f64; RATES] {
    let mut weights: [f64; RATES] = std::array::from_fn(|index| {
        let ln_rate = LEAST_LN_RATE + LN_RATE_STEP * index as f64 - ln_stretch;
        (shape * (ln_rate - ln_rate.exp())).exp()
    });
    weights[0] /= -(-shape * LN_RATE_STEP).exp_m1();
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// Each column's likelihood at one rate.
fn likelihoods(tree: &Tree, codes: &[Vec<u8>], spectrum: &Spectrum, rate: f64) -> Vec<f64> {
    let branches = || tree.forks.iter().flatten();
    let least = LEAST_BRANCH * branches().map(|branch| branch.length.abs()).sum::<f64>() / branches().count() as f64;
    let transitions: Vec<Mat<f64>> =
        branches().map(|branch| spectrum.transitions(rate * branch.length.max(least))).collect();
    let (letters, columns) = (spectrum.background().len(), codes[0].len());
    let mut partials = vec![[0.0; COLUMNS]; tree.forks.len() * letters];
    let mut found = Vec::with_capacity(columns);
    vectorized!(for first in (0..columns).step_by(COLUMNS) {
        let (run, mut transitions) = (first..columns.min(first + COLUMNS), transitions.iter());
        for (fork, branches) in tree.forks.iter().enumerate() {
            let (below, rest) = partials.split_at_mut(fork * letters);
            let own = &mut rest[..letters];
            own.fill([1.0; COLUMNS]);
            for (branch, transitions) in branches.iter().zip(&mut transitions) {
                match branch.node.checked_sub(tree.leaves) {
                    Some(child) => absorb_fork(own, transitions, &below[child * letters..][..letters]),
                    None => absorb_leaf(own, transitions, &codes[branch.node][run.clone()]),
                }
            }
        }
        let root = crate::series::combine(&partials[partials.len() - letters..], spectrum.background());
        found.extend(&root[..run.len()]);
    });
    found
}

#[inline(always)]
fn absorb_fork(own: &mut [Columns], transitions: &Mat<f64>, child: &[Columns]) {
    for (from, own) in own.iter_mut().enumerate() {
        let mut below = [0.0; COLUMNS];
        for (to, child) in child.iter().enumerate() {
            let probability = transitions[(from, to)];
            for column in 0..COLUMNS {
                below[column] += probability * child[column];
            }
        }
        for column in 0..COLUMNS {
            own[column] *= below[column];
        }
    }
}

/// An unknown residue could be anything, and leaves its column as it is.
#[inline(always)]
fn absorb_leaf(own: &mut [Columns], transitions: &Mat<f64>, codes: &[u8]) {
    let letters = own.len();
    for (column, &code) in codes.iter().enumerate().filter(|(_, code)| usize::from(**code) < letters) {
        for (own, probability) in own.iter_mut().zip(transitions.col_as_slice(code.into())) {
            own[column] *= probability;
        }
    }
}
