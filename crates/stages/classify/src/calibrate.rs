//! Tunes the weighings on predictions of held-out samples.
//!
//! Selected features part the classes less well in new samples than in those that chose them. Left alone,
//! that pushes new samples towards the largest class, whose means lie nearest the centre. The reliability
//! is the slope of the held-out samples' departures from the centre on those of their classes' means.
//!
//! For each number of features, the powers and the share of atypical samples then minimise the log-loss. A weak prior
//! keeps that share above zero, so that a few clean predictions do not buy certainty. The sizes are then averaged,
//! each weighted by the probability that it gave the held-out classes, which is steadier than choosing one.

use bunhill_contracts::records::classify::Weighing;
use bunhill_stats::optimize::minimize;
use bunhill_stats::simd::{dot, exp, ln, sum};
use bunhill_stats::summary::ln_sum_exp;
use bunhill_stats::vectorized;

use crate::bayes::{Evidence, normalize};

/// The powers that are scanned make the typical log-odds e^-3, e^-2 and so on: from no evidence to a sharp step.
const LN_TYPICAL_ODDS: std::ops::RangeInclusive<i32> = -3..=4;
/// The share of atypical samples has a gamma prior of this shape and rate, which is worth about half a sample.
const ATYPICAL_PRIOR: (f64, f64) = (1.5, 2.0);
const ATYPICAL_SHARES: [f64; 2] = [1e-5, 0.5];
/// The times that the power of the covariates, and then that of the features, are tuned again.
const COVARIATE_ROUNDS: usize = 2;
const TOLERANCE: f64 = 0.03;

/// Predictions of samples by classifiers that had not seen them.
pub struct HeldOut {
    /// Each sample's evidence and its true class.
    pub samples: Vec<(Evidence, usize)>,
    /// ln P(class), which a sample's own evidence may have updated by its batch.
    pub ln_prior: Vec<f64>,
    /// How many times as many samples the classifier that is being tuned has as those had.
    pub growth: f64,
}

impl HeldOut {
    /// One weighing for each of `sizes`. A given `temperature` is used as it is, on textbook naive Bayes.
    pub fn weighings(&self, sizes: &[usize], temperature: Option<f64>) -> Vec<Weighing> {
        let weights = self.weights();
        let tune = |(index, &features): (usize, &usize)| {
            let plain = Weighing {
                features,
                power: 1.0,
                covariate_power: 1.0,
                reliability: 1.0,
                atypical_share: None,
                weight: 1.0,
            };
            match temperature {
                Some(temperature) => self.fixed(index, Weighing { power: temperature.recip(), ..plain }, &weights),
                None => self.tuned(index, plain, &weights),
            }
        };
        let (mut shares, weighings): (Vec<f64>, Vec<_>) = sizes.iter().enumerate().map(tune).unzip();
        normalize(&mut shares);
        weighings.into_iter().zip(shares).map(|(weighing, weight)| Weighing { weight, ..weighing }).collect()
    }

    /// Each class counts in proportion to its prior, however many of its samples are here.
    fn weights(&self) -> Vec<f64> {
        let mut counts = vec![0.0; self.ln_prior.len()];
        self.samples.iter().for_each(|&(_, class)| counts[class] += 1.0);
        let total = self.samples.len() as f64;
        self.samples.iter().map(|(_, class)| total * self.ln_prior[*class].exp() / counts[*class]).collect()
    }

    /// The log-likelihood of a weighing, and the weighing.
    fn fixed(&self, index: usize, weighing: Weighing, weights: &[f64]) -> (f64, Weighing) {
        let ln_own = |(evidence, class): &(Evidence, usize)| {
            let ln_odds = evidence.ln_odds(index, weighing);
            ln_odds[*class] - ln_sum_exp(&ln_odds)
        };
        (dot(weights, &self.samples.iter().map(ln_own).collect::<Vec<_>>()), weighing)
    }

    /// The best weighing of one size, after its log posterior.
    fn tuned(&self, index: usize, plain: Weighing, weights: &[f64]) -> (f64, Weighing) {
        let reliability = self.reliability(index);
        let loss = Loss::new(self, index, reliability, weights);
        let mut covariate_power = 1.0;
        let mut power = loss.best_power(covariate_power);
        let has_covariates = self.samples.iter().any(|(evidence, _)| evidence.covariates.iter().any(|&ln| ln != 0.0));
        for _ in 0..if has_covariates { COVARIATE_ROUNDS } else { 0 } {
            covariate_power = minimize(|other| loss.least(power, &loss.priors(other)).1, 0.0, 1.0, TOLERANCE).0;
            power = loss.best_power(covariate_power);
        }
        let (atypical_share, least) = loss.least(power, &loss.priors(covariate_power));
        // Spearman and Brown's formula gives the reliability of the larger training set.
        let reliability = reliability * self.growth / (1.0 + reliability * (self.growth - 1.0));
        (-least, Weighing { power, covariate_power, reliability, atypical_share: Some(atypical_share), ..plain })
    }

    fn reliability(&self, index: usize) -> f64 {
        let own = || self.samples.iter().map(|(evidence, class)| evidence.by_size[index][*class]);
        let (reached, expected): (f64, f64) = (own().map(|sum| sum.reached).sum(), own().map(|sum| sum.expected).sum());
        if expected > 0.0 { (reached / expected).clamp(0.0, 1.0) } else { 1.0 }
    }
}

/// The log-loss of one size, as [`Evidence::ln_odds`] gives it, laid out by sample and then class to vectorise.
struct Loss<'a> {
    samples: &'a [(Evidence, usize)],
    weights: &'a [f64],
    classes: usize,
    /// The features' log-likelihoods, less each sample's greatest.
    scores: Vec<f64>,
}

impl<'a> Loss<'a> {
    fn new(held_out: &'a HeldOut, index: usize, reliability: f64, weights: &'a [f64]) -> Self {
        let samples = &held_out.samples[..];
        let classes = held_out.ln_prior.len();
        let mut scores: Vec<f64> =
            samples.iter().flat_map(|(evidence, _)| evidence.scores(index, reliability)).collect();
        for sample in scores.chunks_mut(classes) {
            let greatest = sample.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            sample.iter_mut().for_each(|score| *score -= greatest);
        }
        Self { samples, weights, classes, scores }
    }

    /// Each class's probability from the prior and the covariates alone.
    fn priors(&self, covariate_power: f64) -> Vec<f64> {
        let mut priors: Vec<f64> = self.samples.iter().flat_map(|(one, _)| one.ln_priors(covariate_power)).collect();
        priors.chunks_mut(self.classes).for_each(normalize);
        priors
    }

    /// The loss may have several dips, so a scan comes before the search.
    fn best_power(&self, covariate_power: f64) -> f64 {
        let typical = -sum(&self.scores) / (self.scores.len() - self.samples.len()) as f64;
        if typical == 0.0 {
            return 1.0;
        }
        let priors = self.priors(covariate_power);
        let loss = |ln_power: f64| self.least(ln_power.exp(), &priors).1;
        let scan = LN_TYPICAL_ODDS.map(|ln_odds| (f64::from(ln_odds) - typical.ln()).min(0.0)).map(|at| (at, loss(at)));
        let (start, _) = scan.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        minimize(loss, start - 1.0, (start + 1.0).min(0.0), TOLERANCE).0.exp()
    }

    /// The best share of atypical samples at this power, and its penalised loss.
    fn least(&self, power: f64, priors: &[f64]) -> (f64, f64) {
        let mut likelihoods = self.scores.clone();
        vectorized!(for score in &mut likelihoods {
            *score = exp(power * *score);
        });
        let count = self.samples.len();
        let (mut own_prior, mut own, mut average) = (vec![0.0; count], vec![0.0; count], vec![0.0; count]);
        for (sample, (likelihoods, priors)) in
            likelihoods.chunks(self.classes).zip(priors.chunks(self.classes)).enumerate()
        {
            let (class, scale) = (self.samples[sample].1, self.classes as f64 / likelihoods.iter().sum::<f64>());
            own_prior[sample] = priors[class].max(f64::MIN_POSITIVE.sqrt());
            own[sample] = scale * likelihoods[class];
            average[sample] = scale * likelihoods.iter().zip(priors).map(|(one, prior)| one * prior).sum::<f64>();
        }
        let (mut terms, (shape, rate)) = (vec![0.0; count], ATYPICAL_PRIOR);
        let loss = |ln_share: f64| {
            let share = ln_share.exp();
            let mixed = |typical: f64| (1.0 - share) * typical + share;
            vectorized!(for (((term, &prior), &own), &average) in
                terms.iter_mut().zip(&own_prior).zip(&own).zip(&average)
            {
                *term = ln(prior * mixed(own) / mixed(average));
            });
            rate * share - (shape - 1.0) * ln_share - dot(self.weights, &terms)
        };
        let (ln_share, least) = minimize(loss, ATYPICAL_SHARES[0].ln(), ATYPICAL_SHARES[1].ln(), TOLERANCE);
        (ln_share.exp(), least)
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;
    use crate::bayes::Projection;

    /// Weighings of noise and of evidence that is counted ten times, where every `nth` sample has the other class.
    fn weighings(separation: f64, nth: usize) -> Vec<Weighing> {
        let mut random = stream(4, 0);
        let sample = |number: usize| {
            let side = if number.is_multiple_of(2) { -1.0 } else { 1.0 };
            let ln_odds = |random: &mut _, mean: f64| 2.0 * mean.abs() * (normal(random) + mean);
            let odds =
                |ln: f64, expected| [-0.5 * ln, 0.5 * ln].map(|reached| Projection { reached, expected }).to_vec();
            let looks = if number % nth == 1 { -side } else { side };
            let strong = odds(10.0 * ln_odds(&mut random, looks * separation), 10.0 * separation * separation);
            let by_size = vec![odds(normal(&mut random), 0.5), strong];
            let covariates = vec![0.0, 2.0 * ln_odds(&mut random, side)];
            (Evidence { ln_prior: vec![0.5_f64.ln(); 2], by_size, covariates }, number % 2)
        };
        HeldOut { samples: (0..4000).map(sample).collect(), ln_prior: vec![0.5_f64.ln(); 2], growth: 1.0 }
            .weighings(&[1, 10], None)
    }

    #[test]
    fn evidence_counted_ten_times_is_cooled_tenfold() {
        let found = weighings(1.0, usize::MAX);
        assert!(found[0].reliability < 0.05 && found[1].reliability > 0.95, "{found:?}");
        assert!(found[1].weight > 0.999 && found[1].atypical_share.unwrap() < 0.02, "{found:?}");
        assert!((found[1].power - 0.1).abs() < 0.012 && (found[1].covariate_power - 0.5).abs() < 0.06, "{found:?}");
    }

    #[test]
    fn samples_that_look_like_the_other_class_are_counted_as_atypical() {
        // Of two classes, half of the atypical samples look like their own.
        let share = weighings(3.0, 11)[1].atypical_share.unwrap();
        assert!((share - 2.0 / 11.0).abs() < 0.02, "{share}");
    }
}
