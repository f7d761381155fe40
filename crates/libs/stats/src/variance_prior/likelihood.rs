//! Priors whose d0 maximises the likelihood of the variances as scaled F variates.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Estimate, Sample, log_bias};
use crate::distributions::gamma::{ln_gamma, trigamma};
use crate::optimize::minimize;
use crate::score_map::ByDf;
use crate::simd::{dot, ln, sum_pairs};
use crate::smooth::Lowess;
use crate::summary::{mean, median};
use crate::vectorized;

/// The search is in d0 / (d0 + 2), up to this: a d0 of about 10,000.
const LARGEST_SHARE: f64 = 0.9998;

/// Variances over a baseline, ready for many evaluations of their likelihood.
struct Ratios {
    /// d s^2 / baseline.
    scaled: Vec<f64>,
    weights: Vec<f64>,
    weighted_df: Vec<f64>,
    /// The total weight at each number of degrees of freedom.
    totals: BTreeMap<u64, f64>,
}

impl Ratios {
    fn new(sample: &Sample, baseline: &[f64], weights: &[f64]) -> Self {
        let mut totals = BTreeMap::new();
        sample.df.iter().zip(weights).for_each(|(df, weight)| *totals.entry(df.to_bits()).or_default() += weight);
        let scaled = (0..baseline.len()).map(|row| sample.df[row] * sample.variance[row] / baseline[row]).collect();
        let weighted_df = sample.df.iter().zip(weights).map(|(df, weight)| df * weight).collect();
        Self { scaled, weights: weights.to_vec(), weighted_df, totals }
    }

    /// Minus twice the log likelihood, less a constant, when s0^2 is `multiple` times the baseline.
    fn deviance(&self, prior_df: f64, multiple: f64) -> f64 {
        const CHUNK: usize = 4096;
        let inverse = 1.0 / (prior_df * multiple);
        let chunks =
            self.scaled.par_chunks(CHUNK).zip(self.weights.par_chunks(CHUNK)).zip(self.weighted_df.par_chunks(CHUNK));
        let parts = chunks.map(|((scaled, weights), weighted_df)| {
            let mut logs = [0.0; CHUNK];
            vectorized!({
                logs.iter_mut().zip(scaled).for_each(|(log, scaled)| *log = ln(1.0 + scaled * inverse));
                prior_df * dot(weights, &logs) + sum_pairs(weighted_df, &logs, |df, log| df * log)
            })
        });
        let constant = |(&df, weight): (&u64, &f64)| {
            let df = f64::from_bits(df);
            weight * (2.0 * (ln_gamma(0.5 * prior_df) - ln_gamma(0.5 * (df + prior_df))) - df * inverse.ln())
        };
        parts.collect::<Vec<_>>().iter().sum::<f64>() + self.totals.iter().map(constant).sum::<f64>()
    }
}

fn best_df(least: f64, deviance: impl Fn(f64) -> f64) -> f64 {
    let df = |share: f64| 2.0 * share / (1.0 - share);
    df(minimize(|share| deviance(df(share)), least / (least + 2.0), LARGEST_SHARE, 1e-7).0)
}

/// For unequal degrees of freedom: the log variances are averaged or smoothed with the inverse of their
/// sampling variances as weights.
pub(super) fn weighted(sample: &Sample, weights: &[f64]) -> Estimate {
    let moments = ByDf::new(&sample.df, |df| (log_bias(df), 1.0 / trigamma(0.5 * df)));
    let point = |row: usize| {
        (sample.variance[row].ln() + moments.get(sample.df[row]).0, weights[row] * moments.get(sample.df[row]).1 + 1e-8)
    };
    let (logs, precisions): (Vec<f64>, Vec<f64>) = (0..weights.len()).into_par_iter().map(point).unzip();
    let baseline: Vec<f64> = match &sample.abundance {
        None => vec![(dot(&logs, &precisions) / precisions.iter().sum::<f64>()).exp(); logs.len()],
        Some(abundance) => {
            let smoother = Lowess { span: Lowess::span_for(sample.measured, 500.0, 0.3), robustness_steps: 0 };
            let curve = smoother.fit(abundance, &logs, Some(&precisions));
            abundance.par_iter().map(|&abundance| curve.at(abundance).exp()).collect()
        }
    };
    let (ratios, multiple) = (Ratios::new(sample, &baseline, weights), |df| (-log_bias(df)).exp());
    let prior_df = best_df(2.0, |df| ratios.deviance(df, multiple(df)));
    let multiple = multiple(prior_df);
    (baseline.iter().map(|baseline| baseline * multiple).collect(), prior_df)
}

/// Yandell's prior, and its multiple delta.
pub(super) fn smooth(sample: &Sample, weights: &[f64]) -> (Estimate, f64) {
    let sds: Vec<f64> = sample.variance.iter().map(|variance| variance.sqrt()).collect();
    let least = 0.02 * median(&mut sds.clone());
    let baseline: Vec<f64> = match &sample.abundance {
        None => vec![mean(&sds).powi(2); sds.len()],
        Some(abundance) => {
            let curve =
                Lowess { span: Lowess::span_for(sds.len(), 50.0, 0.2), robustness_steps: 3 }.fit(abundance, &sds, None);
            abundance.par_iter().map(|&abundance| curve.at(abundance).max(least).powi(2)).collect()
        }
    };
    let ratios = Ratios::new(sample, &baseline, weights);
    let profile = |df: f64| minimize(|ln_multiple| ratios.deviance(df, ln_multiple.exp()), -6.0, 4.0, 1e-5);
    let prior_df = best_df(0.2, |df| profile(df).1);
    let multiple = profile(prior_df).0.exp();
    ((baseline.iter().map(|baseline| baseline * multiple).collect(), prior_df), multiple)
}
