//! Each feature's least-squares fit on the batches and the covariates.

use bunhill_stats::linalg::{Cholesky, Mat, MatRef, add_product, product};
use bunhill_stats::vectorized;

use crate::batches::Batches;
use crate::rows::{Sweep, centre, gram_less};

/// A feature in one batch, with the covariates taken out.
#[derive(Clone, Copy, Debug, Default)]
pub struct InBatch {
    /// The number of values.
    pub count: f64,
    /// Their mean.
    pub mean: f64,
    /// Their sum of squares about it; 0 if the values as measured are all the same.
    pub squares: f64,
    /// The number of samples, missing ones included.
    pub size: f64,
}

impl InBatch {
    /// Whether there is scatter to measure.
    pub fn varies(&self) -> bool {
        self.squares > 0.0
    }

    /// What keeps this from informing the priors.
    pub fn shortfall(&self) -> Option<&'static str> {
        match self.count {
            0.0 => Some("absent"),
            _ if self.varies() || self.size == 1.0 => None,
            1.0 => Some("one value"),
            _ => Some("constant"),
        }
    }
}

/// What ComBat needs of a feature.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The feature in each batch.
    pub batches: Vec<InBatch>,
    /// The covariates' coefficients.
    pub slopes: Vec<f64>,
    /// Whether a value is missing.
    pub has_gaps: bool,
    /// Whether its missing values leave a covariate confounded with the batches.
    pub confounded: bool,
    /// Why it is kept out of the priors, if it is.
    pub shortfall: Option<&'static str>,
}

impl Summary {
    /// The level to which batches are brought: the reference's, or the mean over samples. NaN if there is none.
    pub fn centre(&self, reference: Option<usize>) -> f64 {
        let batches = reference.map_or(&self.batches[..], |batch| &self.batches[batch..=batch]);
        let present = || batches.iter().filter(|batch| batch.count > 0.0);
        present().map(|batch| batch.size * batch.mean).sum::<f64>() / present().map(|batch| batch.size).sum::<f64>()
    }

    /// The SD within the reference batch or, failing that, within all the batches where it is not stuck at one value.
    pub fn sd(&self, reference: Option<usize>, lost_df: f64) -> f64 {
        let reference = reference.filter(|&batch| self.batches[batch].varies());
        let batches = reference.map_or(&self.batches[..], |batch| &self.batches[batch..=batch]);
        let count: f64 =
            batches.iter().filter(|batch| batch.varies() || batch.count < 2.0).map(|batch| batch.count).sum();
        (batches.iter().map(|batch| batch.squares).sum::<f64>() / (count - lost_df).max(1.0)).sqrt()
    }
}

/// Summarises features for one design.
pub struct Summariser<'a> {
    batches: &'a Batches,
    /// The batches' indicators and then the covariates, all of length 1.
    design: Mat<f64>,
    gram: Mat<f64>,
    factor: Cholesky,
}

impl<'a> Summariser<'a> {
    /// `covariates` (samples by terms) are centred and of length 1. `None` if they depend on the batches.
    pub fn new(batches: &'a Batches, covariates: MatRef<'_, f64>) -> Option<Self> {
        let design = Mat::from_fn(covariates.nrows(), batches.count() + covariates.ncols(), |sample, k| {
            let indicator = || f64::from(batches.of_sample[sample] == k) / (batches.sizes[k] as f64).sqrt();
            k.checked_sub(batches.count()).map_or_else(indicator, |term| covariates[(sample, term)])
        });
        let gram = product(design.transpose(), design.as_ref());
        Some(Self { batches, factor: Cholesky::new(gram.as_ref())?, design, gram })
    }

    /// Summarises a few hundred features (by samples).
    pub fn summarise(&self, values: MatRef<'_, f64>) -> Vec<Summary> {
        let ((rows, samples), count) = (values.shape(), self.batches.count());
        let mut residuals = values.to_owned();
        let (means, observed) = centre(&mut residuals);
        let along = product(self.design.transpose(), residuals.transpose());
        let (mut coefficients, mut confounded) = (along.clone(), vec![false; rows]);
        self.factor.solve_lower(coefficients.as_mut());
        self.factor.solve_upper(coefficients.as_mut());
        for row in (0..rows).filter(|&row| observed[row] < samples as f64) {
            let gaps: Vec<(usize, f64)> =
                (0..samples).filter(|&at| values[(row, at)].is_nan()).map(|at| (at, 1.0)).collect();
            let own;
            (own, confounded[row]) =
                self.solve(gram_less(self.gram.clone(), &self.design, &gaps), along.col_as_slice(row));
            coefficients.col_as_slice_mut(row).copy_from_slice(&own);
        }
        let slopes = coefficients.get(count.., ..);
        add_product(residuals.as_mut(), slopes.transpose(), self.design.get(.., count..).transpose(), -1.0);

        let level = |row: usize, batch: usize| coefficients[(batch, row)] / (self.batches.sizes[batch] as f64).sqrt();
        let levels = Mat::from_fn(rows, count, level);
        let mut scatter = vec![Scatter::new(rows); count];
        for (sample, &batch) in self.batches.of_sample.iter().enumerate() {
            let measured = values.col(sample).try_as_col_major().expect("samples are stored whole").as_slice();
            scatter[batch].add(measured, residuals.col_as_slice(sample), levels.col_as_slice(batch));
        }
        let summary = |row: usize| {
            let in_batch = |(batch, scatter): (usize, &Scatter)| {
                let (range, squares) = (scatter.greatest[row] - scatter.least[row], scatter.squares[row]);
                InBatch {
                    count: scatter.counts[row],
                    mean: means[row] + levels[(row, batch)],
                    squares: if range > 0.0 && squares > 1e-20 * range * range { squares } else { 0.0 },
                    size: self.batches.sizes[batch] as f64,
                }
            };
            let batches: Vec<InBatch> = scatter.iter().enumerate().map(in_batch).collect();
            Summary {
                shortfall: confounded[row].then_some("confounded").or(batches.iter().find_map(InBatch::shortfall)),
                batches,
                slopes: coefficients.col_as_slice(row)[count..].to_vec(),
                has_gaps: observed[row] < samples as f64,
                confounded: confounded[row],
            }
        };
        (0..rows).map(summary).collect()
    }

    /// The coefficients of a feature with gaps, and whether the batches absorb a covariate that a constant does not.
    fn solve(&self, gram: Mat<f64>, along: &[f64]) -> (Vec<f64>, bool) {
        let (count, size) = (self.batches.count(), along.len());
        let mut sums = Sweep::new(gram.clone(), along.to_vec());
        sums.eliminate(0..count);
        let batches_present = sums.rank;
        sums.eliminate(count..size);
        let estimated = sums.rank - batches_present;
        let confounded = estimated < size - count && {
            let share = |batch: usize| (self.batches.sizes[batch] as f64 / self.design.nrows() as f64).sqrt();
            let weight = |k: usize, to: usize| {
                if k < count { f64::from(to == 0) * share(k) } else { f64::from(k + 1 == to + count) }
            };
            let pool = Mat::from_fn(size, 1 + size - count, weight);
            let pooled = product(pool.transpose(), product(gram.as_ref(), pool.as_ref()).as_ref());
            let mut unbatched = Sweep::new(pooled, vec![0.0; pool.ncols()]);
            unbatched.eliminate(0..pool.ncols());
            unbatched.rank > estimated + 1
        };
        (sums.solve(), confounded)
    }
}

/// Running totals of many features in one batch.
#[derive(Clone)]
struct Scatter {
    counts: Vec<f64>,
    squares: Vec<f64>,
    least: Vec<f64>,
    greatest: Vec<f64>,
}

impl Scatter {
    fn new(rows: usize) -> Self {
        let [counts, squares, least, greatest] =
            [0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY].map(|start| vec![start; rows]);
        Self { counts, squares, least, greatest }
    }

    fn add(&mut self, measured: &[f64], residuals: &[f64], levels: &[f64]) {
        vectorized!({
            for ((least, greatest), &value) in self.least.iter_mut().zip(&mut self.greatest).zip(measured) {
                *least = if value < *least { value } else { *least };
                *greatest = if value > *greatest { value } else { *greatest };
            }
            let totals = self.counts.iter_mut().zip(&mut self.squares);
            for ((count, squares), ((value, residual), level)) in totals.zip(measured.iter().zip(residuals).zip(levels))
            {
                let present = if value.is_nan() { 0.0 } else { 1.0 };
                *count += present;
                *squares += present * (residual - level) * (residual - level);
            }
        });
    }
}
