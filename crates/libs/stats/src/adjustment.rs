//! The trace that an earlier adjustment leaves in a matrix.
//!
//! Batches that were never adjusted differ at least as much as the errors within them imply, even if they have no
//! effect. Batches that differ much less have had their means made equal.

use crate::latent::Residuals;
use crate::linalg::{Basis, Mat, MatRef};
use crate::summary::{MAD_TO_SD, mean, median};

/// ComBat leaves at most a quarter of the error variance between batches.
const SUSPICIOUS: f64 = 0.4;
const FEWEST_FEATURES: usize = 200;
const ENOUGH_FEATURES: usize = 1000;
const ENOUGH_VALUES: usize = 100_000;
const FEWEST_DF: usize = 4;
const MOST_FACTORS: usize = 100;

/// The variance between batches as a share of the error variance, if that is too small to be natural.
/// It is judged from some rows of `values` (features by samples). `batches` has an indicator for each.
pub fn too_alike(values: MatRef<'_, f64>, design: &[Vec<f64>], batches: &[Vec<f64>]) -> Option<f64> {
    (values.nrows() >= FEWEST_FEATURES).then(|| few_too_alike(values, design, batches))?
}

/// As [`too_alike`], for any number of features. The fewer they are, the smaller the share must be.
pub fn few_too_alike(values: MatRef<'_, f64>, design: &[Vec<f64>], batches: &[Vec<f64>]) -> Option<f64> {
    let rows = (ENOUGH_VALUES / values.ncols()).clamp(2 * FEWEST_FEATURES, ENOUGH_FEATURES).min(values.nrows());
    // Runs of eight rows share a cache line.
    let chosen: Vec<usize> = (0..rows).map(|row| row / 8 * 8 * values.nrows() / rows + row % 8).collect();
    let values = Mat::from_fn(rows, values.ncols(), |row, sample| values[(chosen[row], sample)]);
    let beyond = |mut model: Basis| {
        let known = model.rank();
        batches.iter().for_each(|indicator| _ = model.extend(indicator));
        (model.vectors()[known..].to_vec(), model)
    };
    let constant = vec![1.0; values.ncols()];
    let (beyond_design, model) = beyond(Basis::spanning(design.iter().chain([&constant])));
    let residuals = Residuals::new(values.as_ref(), &model);
    if residuals.df() < FEWEST_DF {
        return None;
    }
    // The earlier adjustment may or may not have protected this design.
    let estimates = [beyond_design, beyond(Basis::spanning([&constant])).0]
        .map(|between| between.iter().map(|direction| residuals.estimates(direction)).collect::<Vec<_>>());
    let share = |factors: usize| {
        let errors = residuals.components(factors, true);
        let variance = |estimates: &Vec<f64>| {
            let mut sizes: Vec<f64> = estimates.iter().zip(&errors.sd).map(|(value, sd)| (value / sd).abs()).collect();
            (MAD_TO_SD * median(&mut sizes)).powi(2) / errors.noise
        };
        let shares = estimates.iter().map(|estimates| mean(&estimates.iter().map(variance).collect::<Vec<_>>()));
        let share = shares.fold(f64::INFINITY, f64::min);
        (share < SUSPICIOUS * (errors.sd.len() as f64 / FEWEST_FEATURES as f64).min(1.0)).then_some(share)
    };
    // Groups that the design leaves out would pass for error, so a suspicion is checked without the hidden factors.
    share(0).and_then(|_| share(MOST_FACTORS.min(residuals.df() / 2)))
}
