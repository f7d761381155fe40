//! A precision weight for each sample (Ritchie et al. 2006).
//!
//! var y_gj = sigma_g^2 / (v_j w_gj), with the v_j of geometric mean 1. Restricted maximum likelihood equates,
//! over the features, each sample's standardised squared residuals with their expectation, 1 - leverage.

use super::fitter::Fitter;
use super::model::LinearModel;
use super::tile::{lanes, map_tiles};
use super::weighting::Weighting;
use crate::linalg::{Basis, Cholesky, Mat, from_columns, product};
use crate::simd::dot;
use crate::summary::mean;
use crate::vectorized;

/// The weights are drawn towards 1 with the force of this many features.
const PRIOR_FEATURES: f64 = 10.0;
const MOST_ITERATIONS: usize = 50;
/// Scoring stops when a step gains less log likelihood than this, per sample and feature. The weights are then
/// within about 1% of the optimum, which is below their sampling error.
const TOLERANCE: f64 = 1e-5;
const LONGEST_STEP: f64 = 3.0;
const MOST_COUPLED_SAMPLES: usize = 600;

impl LinearModel {
    /// The samples' weights, starting from those in `weighting`. The model must have no blocks.
    pub fn sample_weights(&self, values: &[f64], weighting: &Weighting) -> Vec<f64> {
        let mut weights = weighting.samples.clone().unwrap_or(vec![1.0; self.samples()]);
        for _ in 0..MOST_ITERATIONS {
            let current = Weighting { samples: Some(weights.clone()), correlation: 0.0, ..weighting.clone() };
            let sums = self.residual_sums(values, &current);
            let score =
                |([found, expected], weight): (&[f64; 2], &f64)| found - expected + PRIOR_FEATURES * (weight - 1.0);
            let score: Vec<f64> = sums.iter().zip(&weights).map(score).collect();
            let expected: Vec<f64> = sums.iter().map(|[_, expected]| expected.max(0.0)).collect();
            let step = self.scoring_step(&weights, &score, &expected);
            let centre = mean(&step);
            let damping = (LONGEST_STEP / step.iter().fold(0.0_f64, |longest, step| longest.max(step.abs()))).min(1.0);
            weights.iter_mut().zip(&step).for_each(|(weight, step)| *weight *= (damping * (centre - step)).exp());
            let features = expected.iter().sum::<f64>() / (self.rows.len() - self.rank()) as f64;
            if dot(&score, &step) < TOLERANCE * (self.samples() - 1) as f64 * (features + PRIOR_FEATURES) {
                break;
            }
        }
        weights
    }

    /// Fisher's step in the log variances, which sum to zero. One feature's information is (I - H) squared entry
    /// by entry, less the part that its own variance takes.
    fn scoring_step(&self, weights: &[f64], score: &[f64], expected: &[f64]) -> Vec<f64> {
        let samples = self.samples();
        let information = (samples <= MOST_COUPLED_SAMPLES).then(|| {
            let mut columns = vec![vec![0.0; self.rows.len()]; self.rank()];
            for (sample, row) in self.rows.iter().enumerate() {
                row.iter().for_each(|&(column, x)| {
                    columns[column][sample] = x * weights.get(sample).map_or(1.0, |weight| weight.sqrt())
                });
            }
            let basis = Basis::spanning(&columns);
            let basis = from_columns(samples, basis.vectors());
            let hat = product(basis.as_ref(), basis.transpose());
            let free: Vec<f64> = (0..samples).map(|sample| (1.0 - hat[(sample, sample)]).max(1e-9)).collect();
            let (df, roots): (f64, Vec<f64>) =
                (free.iter().sum(), expected.iter().zip(&free).map(|(sum, free)| (sum / free).sqrt()).collect());
            let entry = |i: usize, j: usize| {
                let same = f64::from(i == j);
                roots[i] * roots[j] * ((same - hat[(i, j)]).powi(2) - free[i] * free[j] / df) + same * PRIOR_FEATURES
            };
            Cholesky::new(Mat::from_fn(samples, samples, entry).as_ref())
        });
        // Otherwise the row sums stand in for the information. They bound it, so the step cannot overshoot.
        let solve = |right: &[f64]| match information.as_ref().and_then(Option::as_ref) {
            Some(information) => information.solve(right),
            None => right.iter().zip(expected).map(|(right, expected)| right / (expected + PRIOR_FEATURES)).collect(),
        };
        let (free, level) = (solve(score), solve(&vec![1.0; samples]));
        let excess = mean(&free) / mean(&level);
        free.iter().zip(level).map(|(free, level)| free - excess * level).collect()
    }

    /// For each sample, the sums over features of its standardised squared residual and of 1 - leverage.
    fn residual_sums(&self, values: &[f64], weighting: &Weighting) -> Vec<[f64; 2]> {
        let silent = weighting.level_of_zero_counts();
        let tiles = map_tiles(
            values,
            self,
            weighting,
            || Fitter::new(self, weighting),
            |fitter, tile| {
                fitter.weigh(tile);
                let solver = &mut fitter.solver;
                solver.solve(tile);
                let (rss, df, inverse) = (solver.rss(tile), solver.df(tile), solver.sparse_inverse());
                let counts = lanes(|lane| {
                    f64::from(lane < tile.features && df[lane] > 1.0 && rss[lane] > 0.0 && tile.mean[lane] > silent)
                });
                let precision = lanes(|lane| if counts[lane] > 0.0 { df[lane] / rss[lane] } else { 0.0 });
                let mut sums = Vec::with_capacity(self.samples());
                vectorized!(for sample in 0..self.samples() {
                    let (residual, weight) = (solver.residual(tile, sample), tile.weight(sample));
                    let squares = lanes(|lane| weight[lane] * residual[lane] * residual[lane]);
                    let expected = solver.residual_share(tile, &inverse, sample);
                    sums.push([dot(&squares, &precision), dot(&expected, &counts)]);
                });
                sums
            },
        );
        let total = |sample: usize| [0, 1].map(|kind| tiles.iter().map(|tile| tile[sample][kind]).sum());
        (0..self.samples()).map(total).collect()
    }
}
