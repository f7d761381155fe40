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
mod fits;
mod model;
mod sample_weights;
mod solver;
mod tile;
pub mod voom;
mod weighting;

pub use fits::Fits;
pub use model::LinearModel;
use solver::Solver;
use tile::{Lanes, Tile, lanes, map_tiles, unzip};
pub use weighting::Weighting;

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
        self.fit_tiles(values, weighting, nested, false).0
    }

    /// Fits every feature, and gives its whitened residuals, whose sum of squares is `rss`. They are stored as the
    /// values are, with one more column for each random column of the model. A missing value's is zero.
    pub fn fit_with_residuals(&self, values: &[f64], weighting: &Weighting) -> (Fits, Vec<f64>) {
        self.fit_tiles(values, weighting, &[], true)
    }

    fn fit_tiles(
        &self,
        values: &[f64],
        weighting: &Weighting,
        nested: &[Self],
        with_residuals: bool,
    ) -> (Fits, Vec<f64>) {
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
            (results, if with_residuals { solver.whitened_residuals(tile) } else { Vec::new() })
        });
        let (tiles, residuals): (Vec<_>, Vec<_>) = tiles.into_iter().unzip();
        let mut results = unzip(&tiles, values.len() / self.samples()).into_iter();
        let mut next = || results.next().unwrap_or_default();
        let (rss, df, observed, mean, constant) = (next(), next(), next(), next(), next());
        let (estimate, unscaled_variance) = self.contrasts.iter().map(|_| (next(), next())).unzip();
        let (constant, nested) =
            (constant.iter().map(|&flag| flag > 0.0).collect(), nested.iter().map(|_| [next(), next()]).collect());
        let residuals = tile::unzip_flat(&residuals, values.len() / self.samples());
        (Fits { estimate, unscaled_variance, rss, df, observed, mean, constant, nested }, residuals)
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
