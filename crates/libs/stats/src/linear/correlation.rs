//! The consensus correlation within blocks (Smyth, Michaud and Scott 2005).
//!
//! Each feature's correlation is estimated by restricted maximum likelihood, through a golden-section
//! search on the artanh scale that ends with a parabola. The consensus is their 15% trimmed mean there.
//! Under the count model it is the correlation of the biological part of the variance alone.

use super::fitter::Fitter;
use super::model::LinearModel;
use super::tile::{LANES, Lanes, lanes, map_tiles};
use super::weighting::Weighting;
use crate::optimize::parabola_vertex;
use crate::simd::exp;
use crate::summary::{mean, median, trimmed_mean};
use crate::vectorized;

const GOLDEN: f64 = 0.381_966_011_250_105;
const STEPS: usize = 8;

impl LinearModel {
    /// The consensus correlation; `None` if no feature has the replication to estimate one.
    pub fn consensus_correlation(&self, values: &[f64], weighting: &Weighting) -> Option<f64> {
        let largest = self.blocks.iter().map(|block| block.samples.len()).max().filter(|&size| size > 1)? as f64;
        // The least possible correlation is -1 / (largest - 1).
        let range = [((0.01_f64.min(0.5 / largest)) - 1.0 / (largest - 1.0)).atanh(), 0.99_f64.atanh()];
        let start = || Fitter::new(self, weighting);
        let tiles = map_tiles(values, self, weighting, start, |fitter, tile| {
            fitter.weigh(tile);
            let shares = fitter.correlated_share();
            let solver = &mut fitter.solver;
            solver.accumulate(tile, false);
            solver.deviance([0.0; LANES], &tile.observed);
            let (df, blocks) = (solver.df(tile), solver.observed_blocks().map(|all| all - self.priors as f64));
            let best = search(range, |place| {
                solver.deviance(vectorized!(lanes(|lane| 1.0 - 2.0 / (exp(2.0 * place[lane]) + 1.0))), &df)
            });
            let informative = |&lane: &usize| {
                df[lane] > 2.0
                    && blocks[lane] > 1.0
                    && blocks[lane] < tile.observed[lane] - 1.0
                    && tile.constant[lane] == 0.0
            };
            let silent = weighting.level_of_zero_counts();
            (0..tile.features)
                .filter(informative)
                .filter(|&lane| tile.mean[lane] > silent)
                .map(|lane| (best[lane], shares[lane]))
                .collect::<Vec<_>>()
        });
        let found: Vec<(f64, f64)> = tiles.into_iter().flatten().filter(|(estimate, _)| estimate.is_finite()).collect();
        if found.is_empty() {
            return None;
        }
        // The features whose counts are lowest hardly show it.
        let middle = median(&mut found.iter().map(|(_, share)| *share).collect::<Vec<_>>());
        let (mut estimates, shares): (Vec<f64>, Vec<f64>) =
            found.into_iter().filter(|(_, share)| *share >= middle).unzip();
        Some((trimmed_mean(&mut estimates, 0.15).tanh() / mean(&shares)).clamp(range[0].tanh(), range[1].tanh()))
    }
}

/// Where each lane's function is least.
fn search([low, high]: [f64; 2], mut function: impl FnMut(&Lanes) -> Lanes) -> Lanes {
    // For each lane: the two ends of the bracket and the best point between, as (place, value).
    let first = low + GOLDEN * (high - low);
    let mut brackets = function(&[first; LANES]).map(|value| [(low, f64::NAN), (first, value), (high, f64::NAN)]);
    for _ in 0..STEPS {
        let places = brackets.map(|[left, best, right]| {
            best.0 + GOLDEN * (if right.0 - best.0 > best.0 - left.0 { right.0 } else { left.0 } - best.0)
        });
        for ((bracket, place), value) in brackets.iter_mut().zip(places).zip(function(&places)) {
            let side = if place > bracket[1].0 { 2 } else { 0 };
            if value < bracket[1].1 {
                (bracket[2 - side], bracket[1]) = (bracket[1], (place, value));
            } else {
                bracket[side] = (place, value);
            }
        }
    }
    brackets.map(|[left, best, right]| match (left.1.is_nan(), right.1.is_nan()) {
        _ if !best.1.is_finite() => f64::NAN,
        (true, _) => low,
        (_, true) => high,
        _ => parabola_vertex(best, left, right),
    })
}
