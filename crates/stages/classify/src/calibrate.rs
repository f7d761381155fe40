//! Tunes the number of features and the temperature on predictions of held-out samples.
//!
//! Selected features part the classes less well in new samples than in those that chose them. Left alone,
//! that pushes new samples towards the largest class, whose means lie nearest the centre. The reliability
//! is the slope of the held-out samples' departures from the centre on those of their classes' means.
//!
//! For each number of features, the powers then minimise the log-loss. As in Platt (1999) the targets are
//! softened, here by half a sample per class, so that a few clean predictions do not buy certainty.
//! The sizes are then averaged, each weighted by the probability that it gave the held-out classes,
//! which is steadier than choosing one.

use bunhill_stats::optimize::minimize;

use crate::bayes::{Evidence, Weighing, normalize};

/// The powers lie between e^-16 and 1.
const LEAST_LN_POWER: f64 = -16.0;

/// Predictions of samples by classifiers that had not seen them.
pub struct HeldOut {
    /// Each sample's evidence and its true class.
    pub samples: Vec<(Evidence, usize)>,
}

impl HeldOut {
    /// One weighing for each of `sizes`. A given `temperature` is used as it is, and leaves means and
    /// covariates as they are.
    pub fn weighings(&self, sizes: &[usize], temperature: Option<f64>) -> Vec<Weighing> {
        let mut counts = vec![0.0; self.samples.first().map_or(0, |(evidence, _)| evidence.covariates.len())];
        self.samples.iter().for_each(|&(_, class)| counts[class] += 1.0);
        let has_covariates = self.samples.iter().any(|(evidence, _)| evidence.covariates.iter().any(|&ln| ln != 0.0));
        let best = |loss: &dyn Fn(f64) -> f64| minimize(|ln| loss(ln.exp()), LEAST_LN_POWER, 0.0, 1e-3).0.exp();
        let tune = |(index, &features): (usize, &usize)| {
            let reliability = if temperature.is_none() { self.reliability(index) } else { 1.0 };
            let weighing =
                |power, covariate_power| Weighing { features, power, covariate_power, reliability, weight: 1.0 };
            let loss = |power, covariate_power| self.log_loss(&counts, index, weighing(power, covariate_power));
            let (mut power, mut covariate_power) = (temperature.map_or(1.0, f64::recip), 1.0);
            if temperature.is_none() {
                power = best(&|power| loss(power, covariate_power));
                for _ in 0..if has_covariates { 4 } else { 0 } {
                    covariate_power = minimize(|covariate_power| loss(power, covariate_power), 0.0, 1.0, 1e-3).0;
                    power = best(&|power| loss(power, covariate_power));
                }
            }
            (-loss(power, covariate_power), weighing(power, covariate_power))
        };
        let (mut weights, weighings): (Vec<f64>, Vec<_>) = sizes.iter().enumerate().map(tune).unzip();
        normalize(&mut weights);
        weighings.into_iter().zip(weights).map(|(weighing, weight)| Weighing { weight, ..weighing }).collect()
    }

    fn reliability(&self, index: usize) -> f64 {
        let own = || self.samples.iter().map(|(evidence, class)| evidence.by_size[index][*class]);
        let (reached, expected): (f64, f64) = (own().map(|sum| sum.reached).sum(), own().map(|sum| sum.expected).sum());
        if expected > 0.0 { (reached / expected).clamp(0.0, 1.0) } else { 1.0 }
    }

    /// Each class counts in proportion to its prior, however many of its samples are here.
    fn log_loss(&self, counts: &[f64], index: usize, weighing: Weighing) -> f64 {
        let (classes, mut ln_odds) = (counts.len() as f64, Vec::with_capacity(counts.len()));
        let of_sample = |(evidence, class): &(Evidence, usize)| {
            ln_odds.clear();
            ln_odds.extend(evidence.tempered(index, weighing));
            let (own, doubt) = (ln_odds[*class], 0.5 / (counts[*class] + 1.0));
            let others = (ln_odds.iter().sum::<f64>() - own) / (classes - 1.0);
            let weight = self.samples.len() as f64 * evidence.ln_prior[*class].exp() / counts[*class];
            weight * (bunhill_stats::summary::ln_sum_exp(&ln_odds) - (1.0 - doubt) * own - doubt * others)
        };
        self.samples.iter().map(of_sample).sum()
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;
    use crate::bayes::Projection;

    #[test]
    fn evidence_counted_ten_times_is_cooled_tenfold() {
        let mut random = stream(4, 0);
        let sample = |number: usize| {
            let ln_odds = |random: &mut _| 2.0 * (normal(random) + if number.is_multiple_of(2) { -1.0 } else { 1.0 });
            let odds =
                |ln: f64, expected| [-0.5 * ln, 0.5 * ln].map(|reached| Projection { reached, expected }).to_vec();
            let by_size = vec![odds(normal(&mut random), 0.5), odds(10.0 * ln_odds(&mut random), 10.0)];
            let ln_prior = vec![0.5_f64.ln(); 2];
            (Evidence { ln_prior, by_size, covariates: vec![0.0, 2.0 * ln_odds(&mut random)] }, number % 2)
        };
        let found = HeldOut { samples: (0..4000).map(sample).collect() }.weighings(&[1, 10], None);
        assert!(found[0].reliability < 0.05 && found[1].reliability > 0.95, "{found:?}");
        assert!(found[1].weight > 0.999, "{found:?}");
        assert!((found[1].power - 0.1).abs() < 0.012 && (found[1].covariate_power - 0.5).abs() < 0.06, "{found:?}");
    }
}
