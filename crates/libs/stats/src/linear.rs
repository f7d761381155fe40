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
mod fitter;
pub mod glm;
mod model;
mod sample_weights;
mod solver;
mod tile;
pub mod voom;
mod weighting;

pub use fits::Fits;
use fitter::Fitter;
pub use model::LinearModel;
use solver::Solver;
use tile::{Lanes, Tile, lanes, map_tiles, unzip};
pub use weighting::Weighting;

/// What a fit gives beyond the estimates.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Estimates,
    Tests,
    TestsAndResiduals,
}

impl LinearModel {
    /// Fits every feature. Under the count model, the unscaled variances are Wald's.
    pub fn fit(&self, values: &[f64], weighting: &Weighting) -> Fits {
        self.fit_tiles(values, weighting, &[], Extent::Estimates).0
    }

    /// Fits every feature, and under the same weights each of some smaller models. Under the count model, a
    /// contrast's unscaled variance is such that its squared estimate over that is the drop in deviance.
    pub fn fit_with_nested(&self, values: &[f64], weighting: &Weighting, nested: &[Self]) -> Fits {
        self.fit_tiles(values, weighting, nested, Extent::Tests).0
    }

    /// Fits every feature, and gives its whitened residuals, whose sum of squares is `rss`. They are stored as the
    /// values are, with one more column for each random column of the model. A missing value's is zero.
    pub fn fit_with_residuals(&self, values: &[f64], weighting: &Weighting) -> (Fits, Vec<f64>) {
        self.fit_tiles(values, weighting, &[], Extent::TestsAndResiduals)
    }

    fn fit_tiles(&self, values: &[f64], weighting: &Weighting, nested: &[Self], extent: Extent) -> (Fits, Vec<f64>) {
        let has_nulls = weighting.glm.is_some() && extent != Extent::Estimates;
        let contrasts = (0..self.contrasts.len()).filter(|_| has_nulls);
        let without_contrasts: Vec<Self> = contrasts.map(|contrast| self.without_contrast(contrast)).collect();
        let start = || {
            let nulls = without_contrasts.iter().chain(nested).filter(|_| has_nulls).map(Solver::independent);
            let nested = nested.iter().map(|model| Solver::new(model, weighting.correlation));
            (Fitter::new(self, weighting), nested.collect::<Vec<_>>(), nulls.collect::<Vec<_>>())
        };
        let silent = weighting.level_of_zero_counts();
        let tiles = map_tiles(values, self, weighting, start, |(fitter, nested, nulls), tile| {
            let constant = lanes(|lane| f64::from(tile.constant[lane] > 0.0 || tile.mean[lane] <= silent));
            let mut fits = fitter.fit(tile, nested);
            let squares = fits.rss;
            fitter.use_deviances(tile, nulls, &mut fits);
            let mut residuals = Vec::new();
            if extent == Extent::TestsAndResiduals {
                let scale =
                    lanes(|lane| if squares[lane] > 0.0 { (fits.rss[lane] / squares[lane]).sqrt() } else { 0.0 });
                residuals = fitter.solver.whitened_residuals(tile, &scale);
            }
            let mut results: Vec<Lanes> = vec![fits.rss, fits.df, tile.observed, fits.mean, constant];
            results.extend(fits.contrasts.into_iter().chain(fits.nested).flatten());
            (results, residuals)
        });
        let (tiles, residuals): (Vec<_>, Vec<_>) = tiles.into_iter().unzip();
        let rows = values.len() / self.samples();
        let mut results = unzip(&tiles, rows).into_iter();
        let mut next = || results.next().unwrap_or_default();
        let (rss, df, observed, mean, constant) = (next(), next(), next(), next(), next());
        let (estimate, unscaled_variance) = self.contrasts.iter().map(|_| (next(), next())).unzip();
        let nested = nested.iter().map(|_| [next(), next()]).collect();
        let constant = constant.iter().map(|&flag| flag > 0.0).collect();
        let mut fits = Fits { estimate, unscaled_variance, rss, df, observed, mean, constant, nested };
        fits.shift(&self.shifts);
        (fits, tile::unzip_flat(&residuals, rows))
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
            let fits =
                model.fit(&values, &Weighting { samples: Some(weights.clone()), correlation, ..Weighting::default() });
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
