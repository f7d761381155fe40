//! The spike and Laplace slab prior of Johnstone and Silverman 2004.
//!
//! A score z is N(m, 1). Its mean m is zero with probability 1 - w (`weight`), and otherwise Laplace with
//! rate a (`rate`). Both maximise the marginal likelihood; w is at least the weight whose threshold is
//! sqrt(2 ln n). Features are correlated, so null scores are often a little too wide, and a narrow slab with
//! w near 1 would fit them: a is therefore at most 0.5. The cost is linear in the scores.

use bunhill_stats::distributions::normal::{self, ln_density, mills_ratio};
use bunhill_stats::optimize::{minimize, root};
use bunhill_stats::simd::sum_pairs;
use bunhill_stats::summary::observed;
use bunhill_stats::vectorized;
use rayon::prelude::*;

const RATES: [f64; 2] = [0.04, 0.5];
/// Beyond this score, the spike and the slab's other side are below rounding error.
const CERTAIN: f64 = 14.0;
const BINS_PER_UNIT: f64 = 64.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prior {
    pub(crate) weight: f64,
    pub(crate) rate: f64,
}

/// A score's marginal density under each part of the prior, in units that keep all three from overflowing.
pub(crate) struct Masses {
    /// The slab on the side of the score: Phi(z - a).
    pub(crate) near: f64,
    /// The slab on the other side.
    pub(crate) far: f64,
    /// The spike.
    pub(crate) spike: f64,
}

impl Masses {
    pub(crate) fn new(score: f64, rate: f64) -> Self {
        let density = ln_density(score - rate).exp();
        Self {
            near: normal::upper_tail(rate - score),
            far: density * mills_ratio(score + rate),
            spike: density * 2.0 / rate,
        }
    }

    /// The logarithm of the slab's density over the spike's.
    pub(crate) fn ln_bayes_factor(&self, score: f64, rate: f64) -> f64 {
        (0.5 * rate * (self.near + self.far)).ln() - ln_density(score - rate)
    }

    fn inverse_bayes_factor(&self) -> f64 {
        self.spike / (self.near + self.far)
    }
}

impl Prior {
    /// Fits whichever of the two is not given. `None` if there are no scores.
    pub(crate) fn fit(scores: &[f64], weight: Option<f64>, rate: Option<f64>) -> Option<Self> {
        let mut scores = Some(observed(scores)).filter(|scores| !scores.is_empty())?;
        let rate = rate.unwrap_or_else(|| best_rate(&scores, weight));
        let weight = weight.unwrap_or_else(|| {
            scores.par_iter_mut().for_each(|score| *score = Masses::new(*score, rate).inverse_bayes_factor());
            let inverses = scores;
            best_weight(&inverses, &vec![1.0; inverses.len()], inverses.len(), rate)
        });
        Some(Self { weight, rate })
    }

    /// The score up to which the posterior median is zero.
    pub(crate) fn threshold(&self) -> f64 {
        root(|score| (weight_with_threshold(score, self.rate) / self.weight).ln(), 0.0, 25.0, 1e-10)
    }
}

fn weight_with_threshold(score: f64, rate: f64) -> f64 {
    let masses = Masses::new(score, rate);
    masses.spike / (masses.spike + masses.near - masses.far)
}

fn best_weight(inverse_factors: &[f64], counts: &[f64], total: usize, rate: f64) -> f64 {
    let least = weight_with_threshold((2.0 * (total as f64).ln()).sqrt(), rate).min(1.0);
    let slope = |weight: f64| {
        vectorized!(sum_pairs(inverse_factors, counts, |inverse, count| count * (1.0 - inverse)
            / (weight + (1.0 - weight) * inverse)))
    };
    match (slope(least) <= 0.0, slope(1.0) >= 0.0) {
        (true, _) => least,
        (_, true) => 1.0,
        _ => root(|ln_weight| slope(ln_weight.exp()), least.ln(), 0.0, 1e-13).exp(),
    }
}

/// The rate, from the scores shared linearly between bins 1/64 apart, which moves it by about 1e-5.
fn best_rate(scores: &[f64], weight: Option<f64>) -> f64 {
    let (mut counts, mut excess) = (vec![0.0; (CERTAIN * BINS_PER_UNIT) as usize + 2], 0.0);
    for &score in scores {
        let place = score.min(CERTAIN) * BINS_PER_UNIT;
        let (bin, share) = (place as usize, place - (place as usize) as f64);
        counts[bin] += 1.0 - share;
        counts[bin + 1] += share;
        // Out there, the log likelihood just falls by the rate for each unit of score.
        excess += (score - CERTAIN).max(0.0);
    }
    let (places, counts): (Vec<f64>, Vec<f64>) =
        (0..).map(|bin| f64::from(bin) / BINS_PER_UNIT).zip(counts).filter(|bin| bin.1 > 0.0).unzip();
    let deviance = |rate: f64| {
        let masses: Vec<Masses> = places.iter().map(|&score| Masses::new(score, rate)).collect();
        let inverses: Vec<f64> = masses.iter().map(Masses::inverse_bayes_factor).collect();
        let weight = weight.unwrap_or_else(|| best_weight(&inverses, &counts, scores.len(), rate));
        let term = |bin: usize| {
            counts[bin]
                * (masses[bin].ln_bayes_factor(places[bin], rate) + (weight + (1.0 - weight) * inverses[bin]).ln())
        };
        rate * excess - (0..places.len()).map(term).sum::<f64>()
    };
    let candidates =
        [minimize(&deviance, RATES[0], RATES[1], 1e-7), (RATES[0], deviance(RATES[0])), (RATES[1], deviance(RATES[1]))];
    candidates.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(RATES[1], |best| best.0)
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{self, stream};

    use super::*;

    #[test]
    fn recovers_a_simulated_prior() {
        let mut stream = stream(4, 0);
        let mut score = |index: usize| {
            (random::normal(&mut stream)
                - f64::from(index.is_multiple_of(10)) * random::uniform(&mut stream).ln() / 0.2)
                .abs()
        };
        let prior = Prior::fit(&(0..50_000).map(&mut score).collect::<Vec<_>>(), None, None).unwrap();
        assert!((prior.weight - 0.1).abs() < 0.006 && (prior.rate - 0.2).abs() < 0.012, "{prior:?}");
    }

    #[test]
    fn pure_noise_gets_the_universal_threshold() {
        let scores: Vec<f64> =
            (0..10_000).map(|rank| normal::quantile(0.5 + (f64::from(rank) + 0.5) / 20_000.0)).collect();
        assert!((Prior::fit(&scores, None, Some(0.5)).unwrap().threshold() - (2.0 * 1e4_f64.ln()).sqrt()).abs() < 1e-6);
    }
}
