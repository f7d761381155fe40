//! A set's variance between blocks and within them, for a model with `(1|donor)`.
//!
//! The features are whitened by one correlation, but a set's mean has its own, and often a far higher one: what
//! moves genes together is mostly the donor. So its variance is estimated apart in each stratum, and a contrast takes
//! each in the share that it draws on it, on Satterthwaite's (1946) degrees of freedom.

use bunhill_fitting::FittedModel;
use bunhill_stats::latent::estimators;
use bunhill_stats::linalg::{Basis, from_columns};
use bunhill_stats::simd::dot;

/// A stratum with fewer degrees of freedom than this says too little, and the two are pooled.
const LEAST_DF: f64 = 0.5;

/// A vector's sum of squares, parted into that of its blocks' means and the rest.
pub(super) struct Spread {
    between: f64,
    within: f64,
}

impl Spread {
    pub(super) fn new(vector: &[f64], blocks: Option<&[Vec<usize>]>) -> Self {
        let of_mean =
            |block: &Vec<usize>| block.iter().map(|&unit| vector[unit]).sum::<f64>().powi(2) / block.len() as f64;
        let between = blocks.into_iter().flatten().map(of_mean).sum();
        Self { between, within: (dot(vector, vector) - between).max(0.0) }
    }
}

/// The residual degrees of freedom in each stratum, and a contrast's share in the upper.
pub(super) struct Strata {
    df: f64,
    df_between: f64,
    share_between: f64,
}

impl Strata {
    pub(super) fn new(fitted: &FittedModel, contrast: usize) -> Self {
        let (analysis, weighting) = (&fitted.experiment.analysis, &fitted.shared.weighting);
        let units = fitted.experiment.units();
        let df = (units - analysis.columns.len()) as f64;
        let Some(blocks) = analysis.block.as_ref().map(|block| block.members()) else {
            return Self { df, df_between: 0.0, share_between: 0.0 };
        };
        let whiten = |column: &Vec<f64>| {
            let weight = |unit: usize| weighting.samples.as_ref().map_or(1.0, |weights| weights[unit]);
            let mut column: Vec<f64> = column.iter().enumerate().map(|(unit, x)| x * weight(unit).sqrt()).collect();
            for block in &blocks {
                let (size, correlation) = (block.len() as f64, weighting.correlation);
                let kept = ((1.0 - correlation) / (1.0 + (size - 1.0) * correlation)).sqrt();
                let change = (kept - 1.0) * block.iter().map(|&unit| column[unit]).sum::<f64>() / size;
                block.iter().for_each(|&unit| column[unit] += change);
            }
            column
        };
        let columns: Vec<Vec<f64>> = analysis.columns.iter().map(whiten).collect();
        let between = |vector: &[f64]| Spread::new(vector, Some(&blocks)).between / dot(vector, vector);
        let basis = Basis::spanning(&columns);
        let fitted_between: f64 = basis.vectors().iter().map(|unit| between(unit)).sum();
        let weights = std::slice::from_ref(&analysis.contrasts[contrast].weights);
        let estimator = estimators(from_columns(units, &columns).as_ref(), &basis, weights);
        let share_between = estimator.map_or(1.0, |estimators| between(&estimators[0]));
        Self { df, df_between: blocks.len() as f64 - fitted_between, share_between }
    }

    /// The variance of the contrast of a set whose residuals have this spread, and its degrees of freedom.
    pub(super) fn variance(&self, spread: &Spread) -> (f64, f64) {
        let Self { df, df_between, share_between } = *self;
        let df_within = df - df_between;
        if df_between.min(df_within) < LEAST_DF {
            return (spread.between + spread.within, df);
        }
        let between = share_between * spread.between * df / df_between;
        let within = (1.0 - share_between) * spread.within * df / df_within;
        let variance = between + within;
        (variance, variance.powi(2) / (between.powi(2) / df_between + within.powi(2) / df_within))
    }
}
