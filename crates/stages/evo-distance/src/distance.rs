//! The posterior of the PAM distance N between two aligned sequences (Agarwal and States 1996,
//! J Comput Biol 3:1).
//!
//! With c_ab the counts of aligned residues and r_ab(N) their odds at distance N,
//!
//! ```text
//! S(N) = sum c_ab ln r_ab(N),   P(N | data) = P(N) exp S(N) / BF,   BF = integral of P(N) exp S(N)
//! adjusted BF = integral of P(N) exp( S(N) - n ln m(N) )
//! ```
//!
//! where m is the mean of r under the composition of the pair's n columns. It is 1 if they have the model's
//! composition, as the paper takes them to, and otherwise keeps a shared bias from being evidence.
//!
//! As N falls to zero, r_ab falls as N^k, where k is the number of substitutions that part a from b.
//! What is left of ln r_ab after k ln N is smooth in ln(N + 2), and is approximated by a Chebyshev
//! series to within 1e-5 (1e-7 for DNA). One matrix product then turns many pairs' counts into their own series, so
//! a pair costs O(sites) to count and a constant to summarise.

use std::f64::consts::{LN_10, PI};

use bunhill_stats::linalg::{Mat, product, product_into, view, view_mut};
use bunhill_stats::simd::ln;
use bunhill_stats::substitution::{Alphabet, RateModel};
use bunhill_stats::vectorized;

use crate::counts::{Alignment, classes};
use crate::grid::{LnDensity, Summary, ln_integral, summarize};
use crate::memo::Memo;

/// Coefficients for each class: k, then the series.
const TERMS: usize = 32;
const SHIFT: f64 = 2.0;
/// Pairs whose counts fit in the processor's cache together.
const BATCH: usize = 64;

/// What is believed of the distance beforehand.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The greatest distance, in PAM.
    pub limit: f64,
    /// The density falls as exp(-rate N); zero is uniform.
    pub rate: f64,
}

impl Prior {
    fn ln_normalizer(self) -> f64 {
        if self.rate == 0.0 { self.limit.ln() } else { (-(-self.rate * self.limit).exp_m1() / self.rate).ln() }
    }
}

/// What is known of one pair.
#[derive(Clone, Copy, Debug)]
pub struct Distance {
    /// Columns in which both residues are unambiguous.
    pub sites: u64,
    /// Those in which they differ.
    pub mismatches: u64,
    /// The posterior, in PAM, with the evidence being the Bayes factor. `None` without sites.
    pub posterior: Option<Summary>,
    /// The evidence that they are related, beyond their composition. NaN without sites.
    pub ln_adjusted_factor: f64,
}

impl Distance {
    /// Whether the posterior is still above a twentieth of its peak where the prior ends, and so depends on that end.
    pub fn is_saturated(&self) -> bool {
        self.posterior.is_some_and(|posterior| posterior.at_limit > 0.05)
    }

    /// Whether they look related, by odds of ten, only until their composition is allowed for.
    pub fn is_by_composition(&self) -> bool {
        let looks_related = self.posterior.is_some_and(|posterior| posterior.ln_evidence >= LN_10);
        looks_related && !self.is_saturated() && self.ln_adjusted_factor < LN_10
    }
}

/// A substitution model and a prior, ready for any number of pairs.
pub struct Estimator {
    /// One column of coefficients for each class of residue pair.
    coefficients: Mat<f64>,
    /// Each class's odds at the series' nodes, after a row of ones that keeps the place of k.
    odds: Mat<f64>,
    /// Turns values in that layout into coefficients.
    transform: Mat<f64>,
    /// Whether transitions and transversions score alike.
    is_jukes_cantor: bool,
    background: Vec<f64>,
    memo: Memo,
    prior: Prior,
    level: f64,
    ln_range: (f64, f64),
}

impl Estimator {
    /// An estimator whose credible intervals have probability `level`.
    pub fn new(alphabet: Alphabet, model: &RateModel, prior: Prior, level: f64) -> Self {
        let (classes, nodes) = (classes(alphabet), TERMS - 1);
        let (near, nearer) = (model.odds(1e-6), model.odds(0.5e-6));
        let orders: Vec<f64> =
            classes.iter().map(|&(a, b)| (near.get(a, b) / nearer.get(a, b)).log2().round()).collect();
        let (low, high) = (SHIFT.ln(), (prior.limit + SHIFT).ln());
        let (centre, radius) = (0.5 * (low + high), 0.5 * (high - low));
        let angle = |node: usize| PI * (node as f64 + 0.5) / nodes as f64;
        let pams: Vec<f64> = (0..nodes).map(|node| (centre + radius * angle(node).cos()).exp() - SHIFT).collect();
        let odds: Vec<_> = pams.iter().map(|&pam| model.odds(pam)).collect();
        let smooth = Mat::from_fn(nodes, classes.len(), |node, class| {
            odds[node].get(classes[class].0, classes[class].1).ln() - orders[class] * pams[node].ln()
        });
        let transform = Mat::from_fn(nodes, nodes, |degree, node| {
            (degree as f64 * angle(node)).cos() * if degree == 0 { 1.0 } else { 2.0 } / nodes as f64
        });
        let series = product(transform.as_ref(), smooth.as_ref());
        let coefficient = |term: usize, class| if term == 0 { orders[class] } else { series[(term - 1, class)] };
        Self {
            coefficients: Mat::from_fn(TERMS, classes.len(), coefficient),
            odds: Mat::from_fn(TERMS, classes.len(), |term, class| match term {
                0 => 1.0,
                _ => odds[term - 1].get(classes[class].0, classes[class].1),
            }),
            transform: Mat::from_fn(TERMS, TERMS, |a, b| if a.min(b) == 0 { 0.0 } else { transform[(a - 1, b - 1)] }),
            is_jukes_cantor: alphabet == Alphabet::Dna && (near.get(0, 1) / near.get(0, 2) - 1.0).abs() < 1e-12,
            background: model.background().to_vec(),
            memo: Memo::new(),
            prior,
            level,
            ln_range: (centre, radius),
        }
    }

    /// The distance of each pair of sequences.
    pub fn distances(&self, alignment: &Alignment, pairs: &[(usize, usize)]) -> Vec<Distance> {
        let (classes, ln_normalizer) = (self.coefficients.ncols(), self.prior.ln_normalizer());
        let (mut counts, mut chance) = (vec![0.0; classes * BATCH], vec![0.0; classes * BATCH]);
        let [mut series, mut means, mut ln_means] = [[[0.0; TERMS]; BATCH]; 3];
        let multiply = |into: &mut [[f64; TERMS]], left: &Mat<f64>, right: &[f64]| {
            product_into(
                view_mut(into.as_flattened_mut(), TERMS, BATCH),
                left.as_ref(),
                view(right, left.ncols(), BATCH),
            );
        };
        let mut found = Vec::with_capacity(pairs.len());
        for batch in pairs.chunks(BATCH) {
            let (first, columns) = (found.len(), counts.chunks_mut(classes).zip(chance.chunks_mut(classes)));
            vectorized!(for (&(query, target), (counts, chance)) in batch.iter().zip(columns) {
                let (sites, mismatches) = alignment.count(query, target, &self.background, counts, chance);
                if self.is_jukes_cantor {
                    // More pairs then have the same counts.
                    (counts[1], counts[2]) = (0.0, mismatches as f64);
                }
                found.push(Distance {
                    sites,
                    mismatches,
                    posterior: self.memo.get(counts),
                    ln_adjusted_factor: f64::NAN,
                });
            });
            multiply(&mut series, &self.coefficients, &counts);
            multiply(&mut means, &self.odds, &chance);
            vectorized!(for mean in means.as_flattened_mut() {
                *mean = ln(*mean);
            });
            multiply(&mut ln_means, &self.transform, means.as_flattened());
            vectorized!(for (index, distance) in found[first..].iter_mut().enumerate() {
                if distance.sites > 0 {
                    series[index][1] -= ln_normalizer;
                    let score = Score { estimator: self, series: &series[index] };
                    let posterior = match distance.posterior {
                        Some(known) => known,
                        None => summarize(&score, self.prior.limit, self.level),
                    };
                    self.memo.keep(&counts[index * classes..][..classes], posterior);
                    distance.posterior = Some(posterior);
                    distance.ln_adjusted_factor =
                        score.ln_adjusted_factor(&posterior, &ln_means[index], distance.sites as f64);
                }
            });
        }
        found
    }

    /// A series without its k, by Clenshaw's recurrence across all the points.
    #[inline(always)]
    fn smooth<const N: usize>(&self, series: &[f64; TERMS], pams: &[f64; N]) -> [f64; N] {
        let (centre, radius) = self.ln_range;
        let (mut twice, mut next, mut after) = ([0.0; N], [0.0; N], [0.0; N]);
        for point in 0..N {
            twice[point] = (ln(pams[point] + SHIFT) - centre) * (2.0 / radius);
        }
        for &[lower, higher] in series[2..].as_chunks::<2>().0.iter().rev() {
            for point in 0..N {
                after[point] = (higher - after[point]) + twice[point] * next[point];
                next[point] = (lower - next[point]) + twice[point] * after[point];
            }
        }
        for point in 0..N {
            next[point] = series[1] + 0.5 * twice[point] * next[point] - after[point];
        }
        next
    }
}

/// ln of one pair's prior times its likelihood ratio.
struct Score<'a> {
    estimator: &'a Estimator,
    series: &'a [f64; TERMS],
}

impl Score<'_> {
    /// The adjusted Bayes factor, given this score's `posterior` and the series of ln m.
    #[inline(always)]
    fn ln_adjusted_factor(&self, posterior: &Summary, ln_mean: &[f64; TERMS], sites: f64) -> f64 {
        let (estimator, (low, high)) = (self.estimator, posterior.support);
        let [at_low, at_mean, at_high, _] = estimator.smooth(ln_mean, &[low, posterior.mean, high, high]);
        // A correction that is nearly level across the posterior comes out of the integral, to about 5%.
        let tilt = sites * (at_low - at_high);
        if tilt < 3.0 {
            return posterior.ln_evidence - sites * at_mean;
        }
        let mut series = *self.series;
        series.iter_mut().zip(ln_mean).for_each(|(score, ln_mean)| *score -= sites * ln_mean);
        // A slight one leaves the mass where it was, which spares closing in again.
        let range = if tilt < 6.0 { posterior.support } else { (0.0, estimator.prior.limit) };
        ln_integral(&Score { estimator, series: &series }, range)
    }
}

impl LnDensity for Score<'_> {
    #[inline(always)]
    fn at<const N: usize>(&self, pams: &[f64; N]) -> [f64; N] {
        let mut scores = self.estimator.smooth(self.series, pams);
        for point in 0..N {
            scores[point] += self.series[0] * ln(pams[point] + 1e-300) - self.estimator.prior.rate * pams[point];
        }
        scores
    }
}

#[cfg(test)]
mod tests;
