//! Any pair's posterior, by quadrature of a Chebyshev series.
//!
//! As N falls to zero, the odds r_c fall as N^k, where k is the number of substitutions that the class needs.
//! What is left of ln r_c after k ln N is smooth in ln(N + 2), and is approximated by a series to within 1e-5
//! (1e-7 for DNA, and 0.005 for the rarest changes at the least gamma shape). A pair's score is then a series too, whatever the number of classes.

use std::f64::consts::PI;

use bunhill_stats::simd::ln;

use crate::grid::{LnDensity, Summary, ln_integral, summarize};
use crate::posterior::Posterior;
use crate::process::{Prior, Process};

/// Coefficients for each class: k, then the series.
const TERMS: usize = 32;
const SHIFT: f64 = 2.0;
/// A distance at which every class's odds already follow their power of N.
const NEAR_ZERO: f64 = 1e-4;
/// A posterior is saturated if it is above this share of its peak where the prior ends.
const SATURATED: f64 = 0.05;
/// A correction that changes by less across the posterior comes out of the integral, to about 5%.
const LEVEL_TILT: f64 = 3.0;
/// One that changes by less leaves the mass where it was, which spares closing in again.
const SLIGHT_TILT: f64 = 6.0;

type Terms = [f64; TERMS];

/// A process's scores as series.
pub struct Series {
    /// Each class's coefficients.
    scores: Vec<Terms>,
    /// Each class's odds at the nodes, after a 1 that keeps the place of k.
    odds: Vec<Terms>,
    /// What the value at each node adds to the coefficients.
    transform: Vec<Terms>,
    prior: Prior,
    ln_prior_height: f64,
    level: f64,
    /// The centre and the radius of ln(N + 2).
    ln_range: (f64, f64),
}

/// The sum of `columns` times their `weights`.
#[inline(always)]
pub fn combine<const N: usize>(columns: &[[f64; N]], weights: &[f64]) -> [f64; N] {
    let mut sums = [0.0; N];
    let columns = &columns[..weights.len()];
    for column in 0..weights.len() {
        for term in 0..N {
            sums[term] += weights[column] * columns[column][term];
        }
    }
    sums
}

impl Series {
    /// Series for credible intervals of probability `level`.
    pub fn new(process: &Process, prior: Prior, level: f64) -> Self {
        let nodes = (TERMS - 1) as f64;
        let (low, high) = (SHIFT.ln(), (prior.limit + SHIFT).ln());
        let (centre, radius) = (0.5 * (low + high), 0.5 * (high - low));
        let angle = |node: usize| PI * (node as f64 - 0.5) / nodes;
        let pams: Terms = std::array::from_fn(|node| (centre + radius * angle(node).cos()).exp() - SHIFT);
        let part = |node: usize, term: usize| match (node, term) {
            (0, _) | (_, 0) => 0.0,
            (_, 1) => 1.0 / nodes,
            _ => 2.0 * ((term - 1) as f64 * angle(node)).cos() / nodes,
        };
        let transform: Vec<Terms> = (0..TERMS).map(|node| std::array::from_fn(|term| part(node, term))).collect();

        let mut odds = vec![[1.0; TERMS]; process.classes()];
        for node in 1..TERMS {
            odds.iter_mut().zip(process.odds(pams[node])).for_each(|(odds, value)| odds[node] = value);
        }
        let halved = process.odds(NEAR_ZERO).zip(process.odds(0.5 * NEAR_ZERO));
        let powers = halved.map(|(near, nearer)| (near / nearer).log2().round());
        let score = |(odds, power): (&Terms, f64)| {
            let smooth: Terms = std::array::from_fn(|node| odds[node].ln() - power * pams[node].ln());
            let mut terms = combine(&transform, &smooth);
            terms[0] = power;
            terms
        };
        let scores = odds.iter().zip(powers).map(score).collect();
        Self { scores, odds, transform, prior, ln_prior_height: prior.ln_height(), level, ln_range: (centre, radius) }
    }

    /// The posterior of a pair with these `counts` of each class, and these shares by `chance`.
    #[inline(always)]
    pub fn posterior(&self, counts: &[f64], chance: &[f64], sites: f64) -> Posterior {
        let mut score = Score { series: self, terms: combine(&self.scores, counts) };
        score.terms[1] += self.ln_prior_height;
        let summary = summarize(&score, self.prior.limit, self.level);
        let mut ln_means = combine(&self.odds, chance);
        for mean in &mut ln_means {
            *mean = ln(*mean);
        }
        Posterior {
            mode: summary.mode,
            mean: summary.mean,
            interval: summary.interval,
            ln_bayes_factor: summary.ln_evidence,
            ln_adjusted_factor: score.ln_adjusted_factor(&summary, &combine(&self.transform, &ln_means), sites),
            is_saturated: summary.at_limit > SATURATED,
        }
    }

    /// A series without its k, by Clenshaw's recurrence across all the points.
    #[inline(always)]
    fn smooth<const N: usize>(&self, terms: &Terms, pams: &[f64; N]) -> [f64; N] {
        let (centre, radius) = self.ln_range;
        let (mut twice, mut next, mut after) = ([0.0; N], [0.0; N], [0.0; N]);
        for point in 0..N {
            twice[point] = (ln(pams[point] + SHIFT) - centre) * (2.0 / radius);
        }
        for &[lower, higher] in terms[2..].as_chunks::<2>().0.iter().rev() {
            for point in 0..N {
                after[point] = (higher - after[point]) + twice[point] * next[point];
                next[point] = (lower - next[point]) + twice[point] * after[point];
            }
        }
        for point in 0..N {
            next[point] = terms[1] + 0.5 * twice[point] * next[point] - after[point];
        }
        next
    }
}

/// ln of one pair's prior times its likelihood ratio.
struct Score<'a> {
    series: &'a Series,
    terms: Terms,
}

impl Score<'_> {
    /// The adjusted Bayes factor, given this score's `posterior` and the series of ln m.
    #[inline(always)]
    fn ln_adjusted_factor(mut self, posterior: &Summary, ln_mean: &Terms, sites: f64) -> f64 {
        let (low, high) = posterior.support;
        let [at_low, at_mean, at_high, _] = self.series.smooth(ln_mean, &[low, posterior.mean, high, high]);
        let tilt = sites * (at_low - at_high).abs();
        if tilt < LEVEL_TILT {
            return posterior.ln_evidence - sites * at_mean;
        }
        self.terms.iter_mut().zip(ln_mean).for_each(|(score, ln_mean)| *score -= sites * ln_mean);
        ln_integral(&self, if tilt < SLIGHT_TILT { posterior.support } else { (0.0, self.series.prior.limit) })
    }
}

impl LnDensity for Score<'_> {
    #[inline(always)]
    fn at<const N: usize>(&self, pams: &[f64; N]) -> [f64; N] {
        let mut scores = self.series.smooth(&self.terms, pams);
        for point in 0..N {
            scores[point] += self.terms[0] * ln(pams[point] + 1e-300) - self.series.prior.rate * pams[point];
        }
        scores
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_2;

    use bunhill_stats::substitution::{ProteinRates, RateModel};

    use super::*;

    #[test]
    fn sixty_mismatches_in_a_hundred_sites() {
        let series = Series::new(&Process::new(&RateModel::dna(1.0), None), Prior { limit: 500.0, rate: 0.0 }, 0.95);
        let counts = [40.0, 0.0, 0.0, 60.0];
        let score = Score { series: &series, terms: combine(&series.scores, &counts) };
        let bits = score.at(&[50.0, 125.0]).map(|ln| ln / LN_2);
        assert!((bits[0] + 8.56).abs() < 0.005 && (bits[1] - 7.79).abs() < 0.005, "{bits:?}");
        let mode = series.posterior(&counts, &[0.25, 0.125, 0.125, 0.5], 100.0).mode;
        assert!((mode - 75.0 * 5.0_f64.ln()).abs() < 0.01, "{mode}");
    }

    #[test]
    fn the_series_follows_the_exact_scores() {
        let skewed = RateModel::tamura_nei(&[0.4, 0.1, 0.3, 0.2], 4.0, 20.0);
        for (model, tolerance) in
            [(ProteinRates::Dayhoff.model(), 1e-5), (ProteinRates::Lg.model(), 1e-5), (skewed, 1e-7)]
        {
            for (limit, shape) in [(20.0, None), (500.0, None), (1000.0, None), (500.0, Some(0.05)), (500.0, Some(2.0))]
            {
                let process = Process::new(&model, shape);
                let series = Series::new(&process, Prior { limit, rate: 0.0 }, 0.95);
                for pam in [1e-5, 1e-4, 3e-3, 0.02, 0.1, 0.37, 0.8, 1.0].map(|share| share * limit) {
                    for (&terms, odds) in series.scores.iter().zip(process.odds(pam)) {
                        let error = Score { series: &series, terms }.at(&[pam])[0] - odds.ln();
                        assert!(
                            error.abs() < if shape == Some(0.05) { 5e-3 } else { tolerance },
                            "{error} at {pam} of {limit}, shape {shape:?}"
                        );
                    }
                }
            }
        }
    }
}
