//! A prior that outlying variances do not widen (Phipson, Lee, Majewski, Alexander and Smyth 2016).

use std::f64::consts::LN_2;

use rayon::prelude::*;

use super::{Estimate, Sample};
use crate::distributions::f::FisherF;
use crate::fdr::q_values;
use crate::optimize::root;
use crate::score_map::ByDf;
use crate::smooth::Lowess;
use crate::summary::{mean, order, quantile, trimmed_mean, variance};

/// The shares of the log variances that are pulled in, below and above.
const TAILS: [f64; 2] = [0.05, 0.1];

/// For equal degrees of freedom: matches the Winsorised mean and variance of log s^2 to those of log F.
pub(super) fn winsorised(sample: &Sample) -> Estimate {
    let logs: Vec<f64> = sample.variance.iter().map(|variance| variance.ln()).collect();
    let trend: Vec<f64> = match &sample.abundance {
        None => vec![trimmed_mean(&mut logs.clone(), TAILS[1]); logs.len()],
        Some(abundance) => {
            let curve = Lowess { span: 0.4, robustness_steps: 3 }.fit(abundance, &logs, None);
            abundance.par_iter().map(|&abundance| curve.at(abundance)).collect()
        }
    };
    let mut residuals: Vec<f64> = logs.iter().zip(&trend).map(|(log, trend)| log - trend).collect();
    let (low, high) = (quantile(&mut residuals, TAILS[0]), quantile(&mut residuals, 1.0 - TAILS[1]));
    residuals.iter_mut().for_each(|residual| *residual = residual.clamp(low, high));
    let (centre, spread, df) = (mean(&residuals), variance(&residuals), sample.df[0]);
    let prior_df = if spread <= winsorised_moments(df, f64::INFINITY).1 {
        f64::INFINITY
    } else {
        root(|ln_df| (winsorised_moments(df, ln_df.exp()).1 / spread).ln(), -1.5, 14.0, 1e-9).exp()
    };
    let shift = centre - winsorised_moments(df, prior_df).0;
    (trend.iter().map(|trend| (trend + shift).exp()).collect(), prior_df)
}

/// The mean and variance of Winsorised log F, by Simpson's rule.
fn winsorised_moments(df: f64, prior_df: f64) -> (f64, f64) {
    const INTERVALS: usize = 256;
    let fisher = FisherF::new(df, prior_df);
    let (low, high) = (fisher.quantile(TAILS[0]).ln(), fisher.quantile(1.0 - TAILS[1]).ln());
    let step = (high - low) / INTERVALS as f64;
    let inner = (0..=INTERVALS).map(|node| {
        let (place, weight) =
            (low + step * node as f64, if node % INTERVALS == 0 { 1.0 } else { 2.0 + 2.0 * (node % 2) as f64 });
        (place, weight * step / 3.0 * (fisher.ln_density(place.exp()) + place).exp())
    });
    let masses: Vec<(f64, f64)> = inner.chain([(low, TAILS[0]), (high, TAILS[1])]).collect();
    let centre: f64 = masses.iter().map(|(place, mass)| place * mass).sum();
    (centre, masses.iter().map(|(place, mass)| (place - centre).powi(2) * mass).sum())
}

/// The logarithm of the chance of a variance above each one; NaN where there is none.
pub(super) fn ln_upper_tails(variance: &[f64], df: &[f64], fitted: &[f64], prior_df: f64) -> Vec<f64> {
    let fishers = ByDf::new(df, |df| FisherF::new(df, prior_df));
    let ln_tail = |row: usize| match df[row] > 0.0 && variance[row].is_finite() {
        true => fishers.get(df[row]).ln_upper_tail(variance[row] / fitted[row]),
        false => f64::NAN,
    };
    (0..fitted.len()).into_par_iter().map(ln_tail).collect()
}

/// Fits with equal weights and, if `robust`, again with each likely outlier weighted by its q-value.
pub(super) fn reweighted<T>(sample: &Sample, robust: bool, fit: impl Fn(&[f64]) -> (Estimate, T)) -> (Estimate, T) {
    const LARGEST_SUSPECT_Q: f64 = 0.3;
    let first = fit(&vec![1.0; sample.df.len()]);
    if !robust {
        return first;
    }
    let two_sided = |ln_tail: &f64| 2.0 * ln_tail.exp().min(-ln_tail.exp_m1());
    let ((fitted, prior_df), _) = &first;
    let ln_tails = ln_upper_tails(&sample.variance, &sample.df, fitted, *prior_df);
    let q_values = q_values(&ln_tails.iter().map(two_sided).collect::<Vec<_>>());
    fit(&q_values.into_iter().map(|q| if q > LARGEST_SUSPECT_Q { 1.0 } else { q }).collect::<Vec<_>>())
}

/// Each feature's d0: the common one, mixed by its chance of being an outlier with the d0 under which
/// the most extreme variance is about the median.
pub(super) fn outlier_dfs(sample: &Sample, fitted: &[f64], prior_df: f64) -> Vec<f64> {
    let ln_tails = ln_upper_tails(&sample.variance, &sample.df, fitted, prior_df);
    let (order, count) = (order(&ln_tails), fitted.len() as f64);
    let (worst, common_df) = (order[0], prior_df.min(count * sample.df[order[0]]));
    let outlier_df = if prior_df.is_finite() {
        let first = -LN_2 / ln_tails[worst] * prior_df;
        -LN_2 / FisherF::new(sample.df[worst], first).ln_upper_tail(sample.variance[worst] / fitted[worst]) * first
    } else {
        0.0
    };
    let outlier_df = if outlier_df < common_df { outlier_df } else { common_df };
    let mixed = |(rank, &row): (usize, &usize)| {
        let ordinary = (ln_tails[row].exp() * count / (rank as f64 + 0.5)).min(1.0);
        if ordinary < 1.0 { outlier_df + ordinary * (common_df - outlier_df) } else { prior_df }
    };
    let mut ranked: Vec<f64> = order.iter().enumerate().map(mixed).collect();
    // A more extreme variance must never be shrunk more: the leading ones share their least running mean.
    let running = ranked.iter().zip(1..).scan(0.0, |total, (df, seen)| {
        *total += df;
        Some((*total / seen as f64, seen))
    });
    let (least, leading) = running.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    ranked[..leading].fill(least);
    let (mut dfs, mut largest) = (vec![prior_df; fitted.len()], 0.0_f64);
    for (&row, df) in order.iter().zip(ranked) {
        largest = largest.max(df);
        dfs[row] = largest;
    }
    dfs
}
