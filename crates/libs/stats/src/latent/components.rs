//! Principal components of residuals whose rows are scaled to a common variance.
//!
//! Each row's scale is its SD once the factors are discounted, and is found together with them, as in Tyler's
//! (1987) estimator of scatter. Subspace iteration keeps the cost linear in features and in samples.

use crate::linalg::{Basis, Mat, MatRef, add_product, from_columns, product, symmetric_eigen, view};
use crate::random::{normal, stream};

/// Fewer features than this cannot show a factor.
const FEWEST_FEATURES: usize = 50;
/// Features with missing values are used only to make up this many.
const ENOUGH_FEATURES: usize = 1000;
/// More values than this would not improve the components.
const MOST_VALUES: usize = 4_000_000;
const ITERATIONS: usize = 5;
/// Directions carried beyond those wanted, which speed the iteration.
const SPARE_DIRECTIONS: usize = 8;

/// Features' values, split into their coordinates in a model and their residuals.
pub struct Residuals {
    basis: Mat<f64>,
    coordinates: Mat<f64>,
    residuals: Mat<f64>,
    sums_of_squares: Vec<f64>,
}

/// The leading principal components.
#[derive(Clone, Debug)]
pub struct Components {
    /// Orthonormal directions among the samples, strongest first. There may be more than `factors`.
    pub directions: Vec<Vec<f64>>,
    /// The scaled residuals' variance along each direction.
    pub variances: Vec<f64>,
    /// How many of the directions are taken as factors.
    pub factors: usize,
    /// The mean variance along all other directions.
    pub noise: f64,
    /// The sum of the variances along all directions.
    pub total: f64,
    /// Each feature's residual along each direction.
    pub loadings: Mat<f64>,
    /// Each feature's error SD.
    pub sd: Vec<f64>,
}

impl Residuals {
    /// Projects `model` out of the most complete rows of `values` (features by samples), leaving out the
    /// rows that it fits exactly. A missing value is given its fitted value.
    pub fn new(values: MatRef<'_, f64>, model: &Basis) -> Self {
        let samples = values.ncols();
        let basis = from_columns(samples, model.vectors());
        let (rows, means) = most_complete_rows(values);
        let cell = |row: usize, sample: usize| values[(rows[row], sample)];
        let mut filled = Mat::from_fn(rows.len(), samples, cell);
        let gaps: Vec<(usize, usize)> = (0..samples)
            .flat_map(|sample| (0..rows.len()).map(move |row| (row, sample)))
            .filter(|&place| filled[place].is_nan())
            .collect();
        gaps.iter().for_each(|&place| filled[place] = means[rows[place.0]]);
        let mut coordinates = product(filled.as_ref(), basis.as_ref());
        for _ in 0..if gaps.is_empty() { 0 } else { 2 * ITERATIONS } {
            for &(row, sample) in &gaps {
                filled[(row, sample)] = (0..model.rank()).map(|k| coordinates[(row, k)] * basis[(sample, k)]).sum();
            }
            coordinates = product(filled.as_ref(), basis.as_ref());
        }
        add_product(filled.as_mut(), coordinates.as_ref(), basis.transpose(), -1.0);
        let (sums, fitted) = (row_sums_of_squares(&filled), row_sums_of_squares(&coordinates));
        let kept: Vec<usize> = (0..rows.len()).filter(|&row| sums[row] > 1e-18 * fitted[row]).collect();
        let keep = |matrix: Mat<f64>| match kept.len() == rows.len() {
            true => matrix,
            false => Mat::from_fn(kept.len(), matrix.ncols(), |row, k| matrix[(kept[row], k)]),
        };
        let sums_of_squares = kept.iter().map(|&row| sums[row]).collect();
        Self { basis, coordinates: keep(coordinates), residuals: keep(filled), sums_of_squares }
    }

    /// The residual degrees of freedom of a complete feature.
    pub fn df(&self) -> usize {
        self.basis.nrows() - self.basis.ncols()
    }

    /// Each feature's product with `estimator`, which lies in the model.
    pub fn estimates(&self, estimator: &[f64]) -> Vec<f64> {
        let along = product(self.basis.transpose(), view(estimator, estimator.len(), 1));
        product(self.coordinates.as_ref(), along.as_ref()).col_as_slice(0).to_vec()
    }

    /// The components, with up to `most` taken as factors; if `only_clear`, just those that stand out from noise.
    pub fn components(&self, most: usize, only_clear: bool) -> Components {
        let ((features, samples), df) = (self.residuals.shape(), self.df());
        let sd = self.sums_of_squares.iter().map(|sum| (sum / df as f64).sqrt()).collect();
        let (directions, variances, loadings) = (Vec::new(), Vec::new(), Mat::zeros(features, 0));
        let mut found = Components { directions, variances, factors: 0, noise: 1.0, total: df as f64, loadings, sd };
        if features < FEWEST_FEATURES {
            return found;
        }
        let mut random = stream(0, 0);
        let width = df.min(most.saturating_add(SPARE_DIRECTIONS));
        // A random start among the samples, not the features, gives the same result in any order of the rows.
        let start = product(self.residuals.as_ref(), Mat::from_fn(samples, width, |_, _| normal(&mut random)).as_ref());
        let mut weighted = Mat::from_fn(features, width, |row, k| start[(row, k)] / found.sd[row].powi(2));
        for _ in 0..ITERATIONS {
            let images = product(self.residuals.transpose(), weighted.as_ref());
            let span = Basis::spanning((0..images.ncols()).map(|k| images.col_as_slice(k)));
            let span = from_columns(samples, span.vectors());
            let along = product(self.residuals.as_ref(), span.as_ref());
            let scaled = Mat::from_fn(features, span.ncols(), |row, k| along[(row, k)] / found.sd[row]);
            let Some((sums, rotation)) = symmetric_eigen(product(scaled.transpose(), scaled.as_ref()).as_ref()) else {
                break;
            };
            let directions = product(span.as_ref(), rotation.as_ref());
            found.directions = (0..span.ncols()).map(|k| directions.col_as_slice(k).to_vec()).collect();
            found.variances = sums.iter().map(|sum| sum / features as f64).collect();
            found.loadings = product(along.as_ref(), rotation.as_ref());
            let scaled_sums = self.sums_of_squares.iter().zip(&found.sd).map(|(sum, sd)| sum / (sd * sd));
            found.total = scaled_sums.sum::<f64>() / features as f64;
            found.choose_factors(most, only_clear, df);
            found.discount_factors(&self.sums_of_squares, df);
            weighted = Mat::from_fn(features, span.ncols(), |row, k| found.loadings[(row, k)] / found.sd[row].powi(2));
        }
        found
    }
}

impl Components {
    fn choose_factors(&mut self, most: usize, only_clear: bool, df: usize) {
        let mean_from = |k: usize| (self.total - self.variances[..k].iter().sum::<f64>()) / (df - k) as f64;
        // The largest eigenvalue of pure noise (Marchenko and Pastur), with a margin for its scatter.
        let edge = |k: usize| 1.05 * (1.0 + ((df - k) as f64 / self.sd.len() as f64).sqrt()).powi(2);
        let stands_out = |&k: &usize| self.variances[k] > mean_from(k) * if only_clear { edge(k) } else { 1.0 + 1e-6 };
        let factors = (0..most.min(self.variances.len().saturating_sub(1))).take_while(stands_out).count();
        (self.factors, self.noise) = (factors, mean_from(factors));
    }

    fn discount_factors(&mut self, sums_of_squares: &[f64], df: usize) {
        for (row, sd) in self.sd.iter_mut().enumerate() {
            let part = |k: usize| self.loadings[(row, k)].powi(2) * (1.0 - self.noise / self.variances[k]);
            *sd = ((sums_of_squares[row] - (0..self.factors).map(part).sum::<f64>()) / df as f64).sqrt();
        }
    }
}

fn row_sums_of_squares(matrix: &Mat<f64>) -> Vec<f64> {
    let mut sums = vec![0.0; matrix.nrows()];
    for column in 0..matrix.ncols() {
        sums.iter_mut().zip(matrix.col_as_slice(column)).for_each(|(sum, value)| *sum += value * value);
    }
    sums
}

/// The rows to use, and every row's mean.
fn most_complete_rows(values: MatRef<'_, f64>) -> (Vec<usize>, Vec<f64>) {
    let (mut counts, mut means) = (vec![0_usize; values.nrows()], vec![0.0; values.nrows()]);
    for column in values.col_iter() {
        for (row, value) in column.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            counts[row] += 1;
            means[row] += value;
        }
    }
    means.iter_mut().zip(&counts).for_each(|(mean, &count)| *mean /= count as f64);
    let mut descending = counts.clone();
    descending.sort_unstable_by(|a, b| b.cmp(a));
    let fewest = descending.iter().take(ENOUGH_FEATURES).next_back().map_or(0, |&count| count.max(values.ncols() / 2));
    let rows: Vec<usize> = (0..values.nrows()).filter(|&row| counts[row] >= fewest.max(1)).collect();
    let step = rows.len().div_ceil((MOST_VALUES / values.ncols()).max(ENOUGH_FEATURES)).max(1);
    (rows.into_iter().step_by(step).collect(), means)
}
