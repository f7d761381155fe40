//! How surprising it is that a feature is missing from a whole group.
//!
//! A feature with mean a in a group is detected in each of its samples with a chance that is beta distributed, with
//!
//!   mean = logistic(threshold of the group at a) x logistic(ceiling at a)
//!
//! where both logits are lines. The first falls steeply at the limit of detection. The second allows for the losses
//! that remain far above it, which become rarer only slowly. There is one concentration. The beta matters, since a search engine loses a protein from all replicates more often than
//! independent draws would. The model is fitted by maximum likelihood to the features that each group has at all.
//! The cost is one pass over the features, which are then pooled by their means.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::distributions::gamma::ln_gamma;
use crate::optimize::{root, simplex};
use crate::summary::{mean, variance};

/// Features are pooled in steps of this many standard deviations of their means.
const BIN_WIDTH: f64 = 0.1;
/// Weak normal priors, as mean and SD, for what few missing values leave open. In order: the ceiling's logit and the
/// threshold's at the mean abundance, the log concentration, half the difference of the groups' thresholds, and the
/// slopes of the ceiling and the threshold for each SD of abundance.
const PRIORS: [[f64; 2]; 6] = [[3.0, 3.0], [2.0, 5.0], [1.0, 2.0], [0.0, 1.0], [0.0, 1.0], [2.0, 6.0]];
/// The gain in log likelihood that shows the slopes to be real: 1 in 1,000 by chance.
const CLEAR_GAIN: f64 = 6.9;
/// With this many partly missing features, a slope that is not clear is taken to be absent.
const ENOUGH_INCOMPLETE: usize = 100;

/// What one group shows of a feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sighting {
    /// The replicates that have a value.
    pub seen: u32,
    /// All the replicates.
    pub of: u32,
    /// The mean of the values.
    pub mean: f64,
}

/// The chance of detection in each of two groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Detection {
    /// Each group's threshold: its logit at an abundance of zero, and its rise for each log2 unit.
    pub thresholds: [[f64; 2]; 2],
    /// The ceiling, likewise.
    pub ceiling: [f64; 2],
    /// The sum of the beta distribution's parameters.
    pub concentration: f64,
    /// The least and the greatest abundance that were seen.
    pub range: [f64; 2],
}

impl Detection {
    /// Fits the model to each group's sightings. `None` if a missing value says nothing of abundance: if many are
    /// missing, and no more often where the feature is scarce.
    pub fn fit(groups: &[Vec<Sighting>; 2]) -> Option<Self> {
        let seen =
            || (0..2).flat_map(|group| groups[group].iter().filter(|own| own.seen > 0).map(move |own| (group, own)));
        let means: Vec<f64> = seen().map(|(_, sighting)| sighting.mean).collect();
        let (centre, spread) = (mean(&means), variance(&means).sqrt());
        if spread.is_nan() || spread == 0.0 || seen().all(|(_, sighting)| sighting.of < 2) {
            return None;
        }
        let mut pooled = BTreeMap::<_, f64>::new();
        for (group, sighting) in seen() {
            let bin = ((sighting.mean - centre) / (BIN_WIDTH * spread)).round() as i64;
            *pooled.entry((group, bin, sighting.of, sighting.seen)).or_default() += 1.0;
        }
        let range = [f64::min, f64::max].map(|extreme| means.iter().copied().fold(centre, extreme));
        let line = |middle: f64, slope: f64| [middle - slope.max(0.0) * centre / spread, slope.max(0.0) / spread];
        let model = |[ceiling, threshold, concentration, lean, ceiling_slope, threshold_slope]: [f64; 6]| Self {
            thresholds: [-lean, lean].map(|lean| line(threshold + lean, threshold_slope)),
            ceiling: line(ceiling, ceiling_slope),
            concentration: concentration.exp(),
            range,
        };
        let loss = |parameters: [f64; 6]| {
            let model = model(parameters);
            let likelihood = |(&(group, bin, of, seen), count): (&(usize, i64, u32, u32), &f64)| {
                let chance = model.chance(group, centre + bin as f64 * BIN_WIDTH * spread);
                let ln_chance_of = |seen| ln_beta_binomial(seen, of, chance, model.concentration);
                count * (ln_chance_of(seen) - (-ln_chance_of(0).exp_m1()).ln())
            };
            let penalty = parameters.iter().zip(PRIORS).map(|(value, [mean, sd])| 0.5 * ((value - mean) / sd).powi(2));
            penalty.sum::<f64>() - pooled.iter().map(likelihood).sum::<f64>()
        };
        // A simplex can collapse before it arrives, so it is started again where it stopped.
        let (best, least) = simplex(loss, simplex(loss, PRIORS.map(|[mean, _]| mean)).0);
        if seen().filter(|(_, sighting)| sighting.seen < sighting.of).count() >= ENOUGH_INCOMPLETE {
            let flat = |[ceiling, threshold, concentration, lean]: [f64; 4]| {
                loss([ceiling, threshold, concentration, lean, 0.0, 0.0])
            };
            if simplex(flat, [best[0], best[1], best[2], best[3]]).1 - least < CLEAR_GAIN {
                return None;
            }
        }
        Some(model(best))
    }

    fn chance(&self, group: usize, abundance: f64) -> f64 {
        /// Keeps both parameters of the beta distribution above zero.
        const MARGIN: f64 = 1e-9;
        let [threshold, ceiling] =
            [self.thresholds[group], self.ceiling].map(|[intercept, slope]| logistic(intercept + slope * abundance));
        (threshold * ceiling).clamp(MARGIN, 1.0 - MARGIN)
    }

    /// The two-sided p-value of a feature that `missed` replicates of the group `absent` all lack, given the other
    /// group's sighting. A group that detects less of everything is expected to detect less of this.
    pub fn p_value(&self, absent: usize, missed: u32, other: Sighting) -> f64 {
        let [here, there] = [absent, 1 - absent].map(|group| self.chance(group, other.mean));
        let concentration = self.concentration + f64::from(other.of);
        let updated = (there * self.concentration + f64::from(other.seen)) / concentration;
        let chance = updated * (here / there).min(1.0);
        (2.0 * ln_beta_binomial(0, missed, chance, concentration).exp()).min(1.0)
    }

    /// The abundance below which a group misses a feature more often than not, within the range that was seen.
    pub fn limit(&self, group: usize) -> f64 {
        root(|abundance| self.chance(group, abundance) - 0.5, self.range[0], self.range[1], 1e-6)
    }
}

fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The log chance of one sequence of `of` trials with `seen` successes.
fn ln_beta_binomial(seen: u32, of: u32, chance: f64, concentration: f64) -> f64 {
    let ln_rising = |base: f64, terms: u32| match terms {
        0..8 => (0..terms).map(|term| base + f64::from(term)).product::<f64>().ln(),
        _ => ln_gamma(base + f64::from(terms)) - ln_gamma(base),
    };
    ln_rising(chance * concentration, seen) + ln_rising((1.0 - chance) * concentration, of - seen)
        - ln_rising(concentration, of)
}

#[cfg(test)]
mod tests {
    use rand_distr::{Beta, Distribution};

    use super::*;
    use crate::random::{normal, stream, uniform};

    /// Features that do not respond, in two groups of four.
    fn simulate(chance: impl Fn(f64) -> f64) -> [Vec<Sighting>; 2] {
        let (mut random, mut groups) = (stream(1, 0), [Vec::new(), Vec::new()]);
        for _ in 0..6000 {
            let mean = 20.0 + 2.0 * normal(&mut random);
            let own = Beta::new(3.0 * chance(mean), 3.0 * (1.0 - chance(mean))).unwrap().sample(&mut random);
            for group in &mut groups {
                let seen = (0..4).filter(|_| uniform(&mut random) < own).count() as u32;
                group.push(Sighting { seen, of: 4, mean });
            }
        }
        groups
    }

    #[test]
    fn recovers_the_limit_and_gives_valid_p_values() {
        let groups = simulate(|mean| 0.98 * logistic(mean - 18.0));
        let model = Detection::fit(&groups).unwrap();
        assert!((model.limit(0) - 18.0).abs() < 0.4 && (model.chance(1, 20.0) - 0.863).abs() < 0.02, "{model:?}");
        let absent = groups[0].iter().zip(&groups[1]).filter(|(one, other)| one.seen == 0 && other.seen > 0);
        let small = absent.filter(|(_, other)| model.p_value(0, 4, **other) < 0.05).count();
        assert!(small < 6000 / 40, "{small}");
        assert!(model.p_value(0, 4, Sighting { seen: 4, of: 4, mean: 25.0 }) < 1e-3);
    }

    #[test]
    fn values_that_are_lost_at_random_give_no_model() {
        assert!(Detection::fit(&simulate(|_| 0.8)).is_none());
    }
}
