//! Least squares for many features that share a design: y_g = X beta_g + e_g.
//!
//! Features are fitted 64 at a time, one to a vector lane, by the normal equations and a sparse
//! LDL' factorisation. A missing value is a weight of zero, so each feature gets its own exact
//! covariance, and a zero pivot shows which contrasts it cannot estimate. Complete, unweighted
//! features share one factorisation. Samples in a block may share a correlation (Smyth, Michaud and
//! Scott 2005). The cost per value is the square of the non-zero entries in a row of X.
//!
//! Values are stored sample by sample: feature `i` of sample `j` is at `j * rows + i`.

mod correlation;
mod model;
mod sample_weights;
mod solver;
mod tile;

pub use model::LinearModel;
use serde::{Deserialize, Serialize};
use solver::Solver;
use tile::{Lanes, Tile, lanes, map_tiles, unzip};

use crate::voom::Voom;

/// What is known of the errors' covariance, up to each feature's own variance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weighting {
    /// A precision weight for each sample.
    pub samples: Option<Vec<f64>>,
    /// A precision weight for each value, from its fitted count.
    pub voom: Option<Voom>,
    /// The correlation within the model's blocks.
    pub correlation: f64,
}

impl Weighting {
    /// A feature whose mean is no more than this has no reads. Nothing is that low without voom.
    fn level_of_zero_counts(&self) -> f64 {
        self.voom.as_ref().map_or(f64::NEG_INFINITY, Voom::level_of_zero_counts)
    }
}

/// Each feature's fit.
#[derive(Clone, Debug, Default)]
pub struct Fits {
    /// For each contrast, each feature's estimate; NaN if it cannot be estimated.
    pub estimate: Vec<Vec<f64>>,
    /// For each contrast, the estimate's variance per unit of residual variance.
    pub unscaled_variance: Vec<Vec<f64>>,
    /// The weighted residual sum of squares.
    pub rss: Vec<f64>,
    /// The residual degrees of freedom.
    pub df: Vec<f64>,
    /// The number of values that are not missing.
    pub observed: Vec<f64>,
    /// Their plain mean.
    pub mean: Vec<f64>,
    /// Whether they are all equal or, with voom, all counts of zero.
    pub constant: Vec<bool>,
    /// For each nested model, the rise in `rss` and in `df` under it.
    pub nested: Vec<[Vec<f64>; 2]>,
}

impl Fits {
    /// Adds the fits of more features.
    pub fn append(&mut self, mut more: Self) {
        if self.rss.is_empty() {
            return *self = more;
        }
        self.constant.append(&mut more.constant);
        self.vectors().zip(more.vectors()).for_each(|(ours, theirs)| ours.append(theirs));
    }

    fn vectors(&mut self) -> impl Iterator<Item = &mut Vec<f64>> {
        let each = self.estimate.iter_mut().chain(&mut self.unscaled_variance).chain(self.nested.iter_mut().flatten());
        each.chain([&mut self.rss, &mut self.df, &mut self.observed, &mut self.mean])
    }

    /// The residual variances; NaN for a feature that is constant or has no degrees of freedom.
    pub fn variances(&self) -> Vec<f64> {
        let usable = |row: usize| self.df[row] > 0.0 && !self.constant[row];
        (0..self.rss.len()).map(|row| if usable(row) { self.rss[row] / self.df[row] } else { f64::NAN }).collect()
    }
}

/// One thread's means of giving a tile its weights and fitting it.
struct Fitter<'a> {
    weighting: &'a Weighting,
    /// Voom needs a fit without its own weights first.
    preliminary: Solver<'a>,
    solver: Solver<'a>,
}

impl<'a> Fitter<'a> {
    fn new(model: &'a LinearModel, weighting: &'a Weighting) -> Self {
        let solver = || Solver::new(model, weighting.correlation);
        Self { weighting, preliminary: solver(), solver: solver() }
    }

    fn weigh(&mut self, tile: &mut Tile) {
        if let Some(voom) = &self.weighting.voom {
            self.preliminary.solve(tile);
            tile.reweigh(&self.preliminary, voom.table());
        }
    }
}

impl LinearModel {
    /// Fits every feature.
    pub fn fit(&self, values: &[f64], weighting: &Weighting) -> Fits {
        self.fit_with_nested(values, weighting, &[])
    }

    /// Fits every feature, and under the same weights each of some smaller models.
    pub fn fit_with_nested(&self, values: &[f64], weighting: &Weighting, nested: &[Self]) -> Fits {
        let start = || {
            (
                Fitter::new(self, weighting),
                nested.iter().map(|model| Solver::new(model, weighting.correlation)).collect::<Vec<_>>(),
            )
        };
        let tiles = map_tiles(values, self, weighting, start, |(fitter, nested), tile| {
            let constant = weighting.voom.as_ref().map_or(tile.constant, |voom| {
                let level = voom.level_of_zero_counts();
                lanes(|lane| f64::from(tile.constant[lane] > 0.0 || tile.mean[lane] <= level))
            });
            fitter.weigh(tile);
            let solver = &mut fitter.solver;
            solver.solve(tile);
            let (rss, df) = (solver.rss(tile), solver.df(tile));
            let mut results: Vec<Lanes> = vec![rss, df, tile.observed, tile.mean, constant];
            results.extend((0..self.contrasts.len()).flat_map(|contrast| solver.contrast(contrast)));
            for smaller in nested {
                smaller.solve(tile);
                let (more_rss, more_df) = (smaller.rss(tile), smaller.df(tile));
                results.extend([
                    lanes(|lane| (more_rss[lane] - rss[lane]).max(0.0)),
                    lanes(|lane| more_df[lane] - df[lane]),
                ]);
            }
            results
        });
        let mut results = unzip(&tiles, values.len() / self.samples()).into_iter();
        let mut next = || results.next().unwrap_or_default();
        let (rss, df, observed, mean, constant) = (next(), next(), next(), next(), next());
        let (estimate, unscaled_variance) = self.contrasts.iter().map(|_| (next(), next())).unzip();
        let (constant, nested) =
            (constant.iter().map(|&flag| flag > 0.0).collect(), nested.iter().map(|_| [next(), next()]).collect());
        Fits { estimate, unscaled_variance, rss, df, observed, mean, constant, nested }
    }

    /// Each value's weight; stored as the values are.
    pub fn weights(&self, values: &[f64], weighting: &Weighting) -> Vec<f64> {
        let weights = |fitter: &mut Fitter<'_>, tile: &mut Tile| {
            fitter.weigh(tile);
            (0..self.samples()).map(|sample| *tile.weight(sample)).collect::<Vec<_>>()
        };
        let tiles = map_tiles(values, self, weighting, || Fitter::new(self, weighting), weights);
        tile::unzip_flat(&tiles, values.len() / self.samples())
    }

    /// Each value less its fitted value, times the root of its weight; stored as the values are.
    pub fn residuals(&self, values: &[f64], weighting: &Weighting) -> Vec<f64> {
        let tiles = map_tiles(
            values,
            self,
            weighting,
            || Fitter::new(self, weighting),
            |fitter, tile| {
                fitter.weigh(tile);
                fitter.solver.solve(tile);
                let residual = |sample| {
                    let (residual, weight) = (fitter.solver.residual(tile, sample), tile.weight(sample));
                    lanes(|lane| if weight[lane] > 0.0 { residual[lane] * weight[lane].sqrt() } else { f64::NAN })
                };
                (0..self.samples()).map(residual).collect::<Vec<_>>()
            },
        );
        tile::unzip_flat(&tiles, values.len() / self.samples())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{Cholesky, Mat};
    use crate::random::{normal, stream, uniform};

    /// Generalised least squares of one feature, with dense matrices: estimate, unscaled variance, rss.
    fn plain(columns: &[Vec<f64>], contrast: &[f64], y: &[f64], covariance: impl Fn(usize, usize) -> f64) -> [f64; 3] {
        let kept: Vec<usize> = (0..y.len()).filter(|&sample| !y[sample].is_nan()).collect();
        let errors =
            Cholesky::new(Mat::from_fn(kept.len(), kept.len(), |i, j| covariance(kept[i], kept[j])).as_ref()).unwrap();
        let take = |values: &[f64]| kept.iter().map(|&sample| values[sample]).collect::<Vec<_>>();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let inner = |a: &[f64], b: &[f64]| dot(&take(a), &errors.solve(&take(b)));
        let normal =
            Cholesky::new(Mat::from_fn(columns.len(), columns.len(), |i, j| inner(&columns[i], &columns[j])).as_ref())
                .unwrap();
        let right: Vec<f64> = columns.iter().map(|column| inner(column, y)).collect();
        let beta = normal.solve(&right);
        [dot(contrast, &beta), dot(contrast, &normal.solve(contrast)), inner(y, y) - dot(&beta, &right)]
    }

    #[test]
    fn equals_dense_generalised_least_squares() {
        let (samples, rows, mut random) = (24, 200, stream(1, 0));
        let column =
            |value: &dyn Fn(usize) -> bool| (0..samples).map(|sample| f64::from(value(sample))).collect::<Vec<_>>();
        let age = (0..samples).map(|_| 50.0 + 9.0 * normal(&mut random)).collect();
        let columns =
            [column(&|_| true), column(&|s| s % 2 == 1), column(&|s| s % 3 == 1), column(&|s| s % 3 == 2), age];
        let (contrast, blocks) =
            (vec![0.0, 1.0, 0.5, -0.5, 2.0], (0..samples).map(|sample| sample / 5).collect::<Vec<_>>());
        let weights: Vec<f64> = (0..samples).map(|_| 0.3 + uniform(&mut random)).collect();
        let value = |index: usize| {
            if index % rows > 130 && uniform(&mut random) < 0.1 { f64::NAN } else { 8.0 + normal(&mut random) }
        };
        let values: Vec<f64> = (0..rows * samples).map(value).collect();
        for correlation in [0.0, 0.4] {
            let model =
                LinearModel::new(&columns, std::slice::from_ref(&contrast), (correlation > 0.0).then_some(&blocks));
            let fits = model.fit(&values, &Weighting { samples: Some(weights.clone()), voom: None, correlation });
            let shared =
                |i: usize, j: usize| if i == j { 1.0 } else { correlation * f64::from(blocks[i] == blocks[j]) };
            for row in 0..rows {
                let y: Vec<f64> = values[row..].iter().step_by(rows).copied().collect();
                let expected = plain(&columns, &contrast, &y, |i, j| shared(i, j) / (weights[i] * weights[j]).sqrt());
                let found = [fits.estimate[0][row], fits.unscaled_variance[0][row], fits.rss[row]];
                assert!(expected.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-9), "{expected:?} {found:?}");
            }
        }
    }

    #[test]
    fn a_missing_group_hides_only_its_own_contrasts() {
        let columns = [vec![1.0; 6], vec![0.0, 0.0, 1.0, 1.0, 0.0, 0.0], vec![0.0, 0.0, 0.0, 0.0, 1.0, 1.0]];
        let model = LinearModel::new(&columns, &[vec![0.0, 1.0, 0.0], vec![0.0, -1.0, 1.0]], None);
        let fits = model.fit(&[f64::NAN, f64::NAN, 1.0, 2.0, 5.0, 7.0], &Weighting::default());
        assert!(fits.estimate[0][0].is_nan() && (fits.estimate[1][0] - 4.5).abs() < 1e-12);
        assert_eq!(fits.df, [2.0]);
    }
}
