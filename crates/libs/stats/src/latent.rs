//! Hidden factors: sample-level variation that the design does not name.
//!
//! A feature's values are y = X beta + W l + e, where the loadings l and the errors e are independent
//! N(0, sigma^2) and the scores W (samples by factors) are shared. The part of W outside the design comes
//! from the principal components of the scaled residuals. The part that lines up with a contrast, gamma, comes
//! from a robust regression of the estimates on the loadings, across features, most of which are taken not to
//! respond (as in RUV-4, Gagnon-Bartsch, Jacob and Speed 2013, and CATE, Wang et al. 2017).
//!
//! Loadings are measured with error. Treating them as random corrects gamma for that, lets weak factors count
//! for little, and costs no degrees of freedom. What the factors miss widens the null scores, so each contrast's
//! standard errors are then inflated to match the centre of its scores.
//!
//! Fitting costs features x samples x factors, on a subsample. Applying is one least-squares fit:
//! see [`LinearModel::with_random_columns`](crate::linear::LinearModel::with_random_columns). Its unscaled SDs
//! are then multiplied by [`Factors::inflation`].

mod blocks;
mod components;
mod robust;

use std::str::FromStr;

pub use blocks::Blocks;
pub use components::{Components, Residuals};
pub use robust::robust_regression;
use serde::{Deserialize, Serialize};

use crate::linalg::{Basis, Cholesky, Mat, MatRef, from_columns, product, view};
use crate::simd::dot;

/// The most factors that `auto` takes.
const MOST_AUTOMATIC: usize = 20;

/// How many factors to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactorCount {
    /// As many as stand out from the noise, up to two thirds of the residual degrees of freedom.
    Auto,
    /// This many, or as many as the data can hold.
    Fixed(usize),
}

impl FromStr for FactorCount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "auto" { Ok(Self::Auto) } else { text.parse().map(Self::Fixed).or(Err("give 'auto' or a count")) }
    }
}

/// What all features share of the hidden factors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Factors {
    /// Each factor's score in each sample, W, scaled so that a loading has the variance of an error.
    pub scores: Vec<Vec<f64>>,
    /// Each factor's share of the scaled residuals' variance.
    pub variance_explained: Vec<f64>,
    /// For each contrast, the number by which to multiply its standard errors; at least 1.
    pub inflation: Vec<f64>,
}

impl Factors {
    /// Fits the factors to `values` (features by samples, NaN where missing), a random subsample of some
    /// thousands of features. `contrasts` are estimable combinations of the columns of `design`; for an
    /// F test, give its rows. With too few features or degrees of freedom there are no factors.
    pub fn fit(values: MatRef<'_, f64>, design: MatRef<'_, f64>, contrasts: &[Vec<f64>], count: FactorCount) -> Self {
        let model = Basis::spanning(design.col_iter().map(|column| column.iter().copied().collect::<Vec<_>>()));
        let residuals = Residuals::new(values, &model);
        let components = match count {
            FactorCount::Auto => residuals.components(MOST_AUTOMATIC.min(2 * residuals.df() / 3), true),
            FactorCount::Fixed(count) => residuals.components(count, false),
        };
        let (count, estimators) = (components.factors, estimators(design, &model, contrasts));
        let (Some(estimators), 1..) = (estimators, count) else {
            return Self { inflation: vec![1.0; contrasts.len()], ..Self::default() };
        };
        let signal: Vec<f64> = components.variances.iter().map(|total| 1.0 - components.noise / total).collect();
        let loadings =
            Mat::from_fn(components.sd.len(), count, |row, k| components.loadings[(row, k)] / components.sd[row]);
        let scaled_estimates = |estimator: &[f64]| -> Vec<f64> {
            residuals.estimates(estimator).iter().zip(&components.sd).map(|(estimate, sd)| estimate / sd).collect()
        };

        let mut scores = components.directions[..count].to_vec();
        let directions = Basis::spanning(&estimators);
        let slopes: Vec<Vec<f64>> = (directions.vectors().iter())
            .map(|direction| robust_regression(loadings.as_ref(), &scaled_estimates(direction)))
            .collect();
        for (k, score) in scores.iter_mut().enumerate() {
            for (direction, slopes) in directions.vectors().iter().zip(&slopes) {
                // Error in a loading flattens its slope by the factor `signal`.
                score.iter_mut().zip(direction).for_each(|(score, along)| *score += along * slopes[k] / signal[k]);
            }
        }
        let inflation = estimators.iter().map(|estimator| {
            let gamma: Vec<f64> = scores.iter().map(|score| dot(score, estimator)).collect();
            let slopes: Vec<f64> = gamma.iter().zip(&signal).map(|(gamma, signal)| gamma * signal).collect();
            let unscaled = (dot(estimator, estimator) + dot(&gamma, &slopes)).sqrt();
            let explained = product(loadings.as_ref(), view(&slopes, count, 1));
            let mut t = scaled_estimates(estimator);
            t.iter_mut().zip(explained.col_as_slice(0)).for_each(|(t, explained)| *t = (*t - explained) / unscaled);
            robust::null_scale(t, residuals.df() as f64).max(1.0)
        });
        let inflation = inflation.collect();
        for (score, total) in scores.iter_mut().zip(&components.variances) {
            let sd = (total / components.noise - 1.0).sqrt();
            score.iter_mut().for_each(|score| *score *= sd);
        }
        let variance_explained = components.variances[..count].iter().map(|part| part / components.total).collect();
        Self { scores, variance_explained, inflation }
    }

    /// The number of factors.
    pub fn count(&self) -> usize {
        self.scores.len()
    }
}

/// For each contrast, the weights on the samples that give its least-squares estimate.
pub fn estimators(design: MatRef<'_, f64>, model: &Basis, contrasts: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
    let basis = from_columns(design.nrows(), model.vectors());
    // Columns of unit length keep the units of a covariate out of the conditioning.
    let lengths: Vec<f64> = design.col_iter().map(|column| column.norm_l2().max(f64::MIN_POSITIVE)).collect();
    let mut coordinates = product(basis.transpose(), design);
    for (term, length) in lengths.iter().enumerate() {
        coordinates.col_as_slice_mut(term).iter_mut().for_each(|value| *value /= length);
    }
    let gram = Cholesky::new(product(coordinates.as_ref(), coordinates.transpose()).as_ref())?;
    let estimator = |contrast: &Vec<f64>| {
        let contrast: Vec<f64> = contrast.iter().zip(&lengths).map(|(weight, length)| weight / length).collect();
        let along = gram.solve(product(coordinates.as_ref(), view(&contrast, contrast.len(), 1)).col_as_slice(0));
        product(basis.as_ref(), view(&along, along.len(), 1)).col_as_slice(0).to_vec()
    };
    Some(contrasts.iter().map(estimator).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distributions::StudentT;
    use crate::random::{normal, stream};

    const SAMPLES: usize = 12;

    fn design() -> Mat<f64> {
        Mat::from_fn(SAMPLES, 2, |sample, term| f64::from(term == 0 || sample >= SAMPLES / 2))
    }

    /// Null features with unequal variances, and one factor that leans on the groups.
    fn simulate(strength: f64) -> Mat<f64> {
        let mut random = stream(3, 0);
        let factor: Vec<f64> = (0..SAMPLES).map(|sample| normal(&mut random) + design()[(sample, 1)]).collect();
        let features: Vec<[f64; 2]> = (0..4000).map(|_| [normal(&mut random), normal(&mut random)]).collect();
        Mat::from_fn(features.len(), SAMPLES, |feature, sample| {
            let [loading, size] = features[feature];
            8.0 + (0.5 * size).exp() * (strength * loading * factor[sample] + normal(&mut random))
        })
    }

    /// The design `[X W; 0 I]`, on which least squares is exact for the model.
    fn extend_design(factors: &Factors, design: MatRef<'_, f64>) -> Mat<f64> {
        let (samples, terms) = design.shape();
        Mat::from_fn(samples + factors.count(), terms + factors.count(), |row, column| {
            match (row.checked_sub(samples), column.checked_sub(terms)) {
                (None, None) => design[(row, column)],
                (None, Some(factor)) => factors.scores[factor][row],
                (Some(prior), factor) => f64::from(factor == Some(prior)),
            }
        })
    }

    #[test]
    fn noise_has_no_factors() {
        let factors = Factors::fit(simulate(0.0).as_ref(), design().as_ref(), &[vec![0.0, 1.0]], FactorCount::Auto);
        assert_eq!((factors.count(), factors.inflation), (0, vec![1.0]));
    }

    #[test]
    fn the_extended_design_gives_calibrated_tests() {
        let mut values = simulate(1.5);
        values[(0, 3)] = f64::NAN;
        let factors = Factors::fit(values.as_ref(), design().as_ref(), &[vec![0.0, 1.0]], FactorCount::Auto);
        assert_eq!(factors.count(), 1);
        assert!(factors.inflation[0] < 1.05, "{:?}", factors.inflation);

        let extended = extend_design(&factors, design().as_ref());
        let model = Basis::spanning((0..3).map(|column| extended.col_as_slice(column)));
        let estimator = estimators(extended.as_ref(), &model, &[vec![0.0, 1.0, 0.0]]).unwrap().remove(0);
        let df = (SAMPLES - 2) as f64;
        let significant = (1..values.nrows()).filter(|&feature| {
            let y: Vec<f64> = values.row(feature).iter().copied().chain([0.0]).collect();
            let residual = model.residual(&y);
            let se = (dot(&residual, &residual) / df * dot(&estimator, &estimator)).sqrt() * factors.inflation[0];
            StudentT::new(df).two_sided(dot(&estimator, &y) / se) < 0.05
        });
        let share = significant.count() as f64 / values.nrows() as f64;
        assert!((0.035..0.06).contains(&share), "{share}");
    }
}
