//! The trace that an earlier adjustment leaves in a matrix.
//!
//! Batches that were never adjusted differ at least as much as the errors within them imply, even if they have no
//! effect. Batches that differ much less have had their means made equal. If their variances also differ by less than
//! chance (Bartlett 1937), they have been rescaled too. Only complete features are judged, since a feature that one
//! batch lacks shows no difference at all.

use crate::distributions::f::FisherF;
use crate::latent::Residuals;
use crate::linalg::{Basis, Mat, MatRef, add_product, from_columns, product};
use crate::summary::{MAD_TO_SD, mean, median};

/// ComBat leaves at most a quarter of the error variance between batches.
const SUSPICIOUS: f64 = 0.4;
/// ComBat leaves about a third of the scatter that chance gives to the batches' variances.
const SUSPICIOUS_VARIANCES: f64 = 0.6;
const FEWEST_FEATURES: usize = 200;
const ENOUGH_FEATURES: usize = 1000;
const ENOUGH_VALUES: usize = 100_000;
const FEWEST_DF: usize = 4;
const MOST_FACTORS: usize = 100;
/// The features that are looked at for each complete one that is wanted.
const CANDIDATES: usize = 8;

/// What shows that batches were removed.
#[derive(Clone, Copy, Debug)]
pub struct Trace {
    /// The variance between batches, as a share of the error variance.
    pub share: f64,
    /// Whether their variances were made alike, as well as their means.
    pub is_rescaled: bool,
}

/// The trace, if batches are too alike to be natural.
/// It is judged from some rows of `values` (features by samples). `batches` has an indicator for each.
pub fn too_alike(values: MatRef<'_, f64>, design: &[Vec<f64>], batches: &[Vec<f64>]) -> Option<Trace> {
    let values = complete_rows(values);
    (values.nrows() >= FEWEST_FEATURES).then(|| trace(values.as_ref(), design, batches))?
}

/// As [`too_alike`], for any number of features. The fewer they are, the smaller the share must be.
pub fn few_too_alike(values: MatRef<'_, f64>, design: &[Vec<f64>], batches: &[Vec<f64>]) -> Option<Trace> {
    trace(complete_rows(values).as_ref(), design, batches)
}

/// Enough complete rows, from all over the matrix.
fn complete_rows(values: MatRef<'_, f64>) -> Mat<f64> {
    let wanted = (ENOUGH_VALUES / values.ncols()).clamp(2 * FEWEST_FEATURES, ENOUGH_FEATURES);
    let among = |count: usize| -> Vec<usize> {
        let count = count.min(values.nrows());
        // Runs of eight rows share a cache line.
        let mut rows: Vec<usize> = (0..count).map(|row| row / 8 * 8 * values.nrows() / count + row % 8).collect();
        values.col_iter().for_each(|column| rows.retain(|&row| !column[row].is_nan()));
        rows
    };
    let mut rows = among(wanted);
    if 2 * rows.len() < wanted {
        rows = among(CANDIDATES * wanted);
    }
    Mat::from_fn(rows.len(), values.ncols(), |row, sample| values[(rows[row], sample)])
}

fn trace(values: MatRef<'_, f64>, design: &[Vec<f64>], batches: &[Vec<f64>]) -> Option<Trace> {
    let beyond = |mut model: Basis| {
        let known = model.rank();
        batches.iter().for_each(|indicator| _ = model.extend(indicator));
        (model.vectors()[known..].to_vec(), model)
    };
    let constant = vec![1.0; values.ncols()];
    let (beyond_design, model) = beyond(Basis::spanning(design.iter().chain([&constant])));
    let residuals = Residuals::new(values, &model);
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
    let share = share(0).and_then(|_| share(MOST_FACTORS.min(residuals.df() / 2)))?;
    Some(Trace { share, is_rescaled: scatter_of_variances(values, &model, batches) < SUSPICIOUS_VARIANCES })
}

/// The median of Bartlett's statistic for equal variances in the batches, as a share of its median by chance.
fn scatter_of_variances(values: MatRef<'_, f64>, model: &Basis, batches: &[Vec<f64>]) -> f64 {
    let (basis, mut squares) = (from_columns(values.ncols(), model.vectors()), values.to_owned());
    add_product(squares.as_mut(), product(values, basis.as_ref()).as_ref(), basis.transpose(), -1.0);
    squares.col_iter_mut().for_each(|column| column.iter_mut().for_each(|residual| *residual *= *residual));
    let sums = product(squares.as_ref(), from_columns(values.ncols(), batches).as_ref());
    let free: Vec<f64> = basis.row_iter().map(|row| 1.0 - row.squared_norm_l2()).collect();
    let dfs = batches.iter().map(|indicator| crate::simd::dot(indicator, &free)).enumerate();
    let dfs: Vec<(usize, f64)> = dfs.filter(|&(_, df)| df >= 0.5).collect();
    if dfs.len() < 2 {
        return f64::INFINITY;
    }
    let (all_df, between_df) = (dfs.iter().map(|(_, df)| df).sum::<f64>(), (dfs.len() - 1) as f64);
    let correction = 1.0 + (dfs.iter().map(|(_, df)| df.recip()).sum::<f64>() - all_df.recip()) / (3.0 * between_df);
    let statistic = |row: usize| {
        let pooled = dfs.iter().map(|&(batch, _)| sums[(row, batch)]).sum::<f64>() / all_df;
        dfs.iter().map(|&(batch, df)| df * (pooled * df / sums[(row, batch)]).ln()).sum::<f64>() / correction
    };
    let mut statistics: Vec<f64> = (0..values.nrows()).map(statistic).filter(|own| own.is_finite()).collect();
    median(&mut statistics) / (between_df * FisherF::new(between_df, f64::INFINITY).quantile(0.5))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{normal, stream};
    use crate::summary::variance;

    /// The trace in twelve samples of two batches, after `change` to each feature's values in each batch.
    fn after(change: impl Fn(usize, &mut [f64])) -> Option<Trace> {
        let mut random = stream(4, 0);
        let mut rows: Vec<Vec<f64>> = (0..1000).map(|_| (0..12).map(|_| normal(&mut random)).collect()).collect();
        for (feature, row) in rows.iter_mut().enumerate() {
            row.chunks_mut(6).enumerate().for_each(|(batch, values)| change(2 * feature + batch, values));
        }
        let batches = [0, 1].map(|batch| (0..12).map(|sample| f64::from(sample / 6 == batch)).collect());
        too_alike(Mat::from_fn(1000, 12, |row, sample| rows[row][sample]).as_ref(), &[], &batches)
    }

    #[test]
    fn tells_raw_from_shifted_from_rescaled() {
        assert!(after(|_, _| {}).is_none());
        assert!(after(|place, values| values[..6 * usize::from(place % 4 == 0)].fill(f64::NAN)).is_none());
        let standardise = |values: &mut [f64], power: f64| {
            let (centre, scale) = (mean(values), variance(values).powf(power));
            values.iter_mut().for_each(|value| *value = 8.0 + (*value - centre) / scale);
        };
        assert!(!after(|_, values| standardise(values, 0.0)).unwrap().is_rescaled);
        assert!(after(|_, values| standardise(values, 0.25)).unwrap().is_rescaled);
    }
}
