//! The prior from the mean and variance of log s^2, for features with equal degrees of freedom.

use super::{Estimate, Sample, log_bias};
use crate::distributions::gamma::{inverse_trigamma, trigamma};
use crate::linalg::Basis;
use crate::smooth::natural_spline_basis;
use crate::summary::mean;

pub(super) fn fit(sample: &Sample) -> Estimate {
    let (count, df) = (sample.variance.len(), sample.df[0]);
    let bias = log_bias(df);
    let logs: Vec<f64> = sample.variance.iter().map(|variance| variance.ln() + bias).collect();
    let spline_df = 1 + [3, 6, 30].iter().filter(|&&needed| count >= needed).count();
    let constant = || Basis::spanning([vec![1.0; count]]);
    let basis = sample.abundance.as_ref().map_or_else(constant, |abundance| natural_spline_basis(abundance, spline_df));
    let residuals = basis.residual(&logs);
    let spread = residuals.iter().map(|residual| residual * residual).sum::<f64>() / (count - basis.rank()) as f64;
    let excess = spread - trigamma(0.5 * df);
    let prior_df = if excess > 0.0 { 2.0 * inverse_trigamma(excess) } else { f64::INFINITY };
    if prior_df.is_infinite() && basis.rank() == 1 {
        return (vec![mean(&sample.variance); count], prior_df);
    }
    let bias = log_bias(prior_df);
    (logs.iter().zip(residuals).map(|(log, residual)| (log - residual - bias).exp()).collect(), prior_df)
}
