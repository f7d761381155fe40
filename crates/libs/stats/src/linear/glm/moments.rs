//! The unit deviance, and the chi-square that matches its mean E and variance V (Chen et al. 2025).
//!
//! 2E/V times the deviance is about chi-square on 2E^2/V degrees of freedom. Both are 1 for large counts with a small
//! dispersion, and the degrees of freedom fall to 0 with the mean: a group without reads says nothing of variance.

use std::sync::OnceLock;

use super::dispersion::DISPERSIONS;
use crate::distributions::gamma::ln_gamma;
use crate::simd::ln;

/// The table spans these log2 means. Above them, the moments hardly change.
const LOG_MEANS: [f64; 2] = [-10.0, 8.0];
const MEANS: usize = 64;
/// Neighbouring dispersions differ by a factor of 1.4, and their moments by at most 4%.
const ROWS: usize = 32;

/// The negative binomial deviance of one count. The mean must be above zero.
#[inline(always)]
pub(super) fn unit_deviance(count: f64, mean: f64, dispersion: f64) -> f64 {
    let own = if count > 0.0 { count * ln(count / mean) } else { 0.0 };
    let spread = ln((1.0 + dispersion * count) / (1.0 + dispersion * mean));
    2.0 * (own - (count + 1.0 / dispersion) * spread)
}

/// The multiplier and the degrees of freedom at each tabulated mean, for one dispersion.
pub(super) struct Moments([[f64; 2]; MEANS + 1]);

impl Moments {
    /// Those of the nearest tabulated dispersion, computed on first use.
    pub(super) fn of(dispersion: f64) -> &'static Self {
        static TABLE: [OnceLock<Moments>; ROWS] = [const { OnceLock::new() }; ROWS];
        let step = (DISPERSIONS[1] / DISPERSIONS[0]).ln() / (ROWS - 1) as f64;
        let row = (((dispersion / DISPERSIONS[0]).ln() / step).round() as usize).min(ROWS - 1);
        TABLE[row].get_or_init(|| {
            let dispersion = DISPERSIONS[0] * (step * row as f64).exp();
            let log_mean = |index: usize| LOG_MEANS[0] + (LOG_MEANS[1] - LOG_MEANS[0]) * index as f64 / MEANS as f64;
            Self(std::array::from_fn(|index| matching_chi_square(log_mean(index).exp2(), dispersion)))
        })
    }

    /// Where a mean falls in the table.
    #[inline(always)]
    pub(super) fn place(mean: f64) -> f64 {
        let place =
            (ln(mean) * std::f64::consts::LOG2_E - LOG_MEANS[0]) * (MEANS as f64 / (LOG_MEANS[1] - LOG_MEANS[0]));
        place.clamp(0.0, MEANS as f64 - 1e-9)
    }

    /// The multiplier and the degrees of freedom at a [`place`](Self::place).
    #[inline(always)]
    pub(super) fn at(&self, place: f64) -> [f64; 2] {
        let index = place as u32 as usize % MEANS;
        let (below, above, share) = (self.0[index], self.0[index + 1], place - index as f64);
        [below[0] + share * (above[0] - below[0]), below[1] + share * (above[1] - below[1])]
    }
}

/// Sums over the counts, in strides where their probabilities change slowly.
fn matching_chi_square(mean: f64, dispersion: f64) -> [f64; 2] {
    let (size, sd) = (1.0 / dispersion, (mean + dispersion * mean * mean).sqrt());
    let ln_odds = (mean / (mean + size)).ln();
    let ln_of_zero = -size * (dispersion * mean).ln_1p() - ln_gamma(size);
    let last = mean + 8.0 * sd + 20.0 * dispersion * mean + 10.0;
    let (mut first, mut sums) = ((mean - 8.0 * sd).floor().max(0.0), [0.0; 3]);
    while first < last {
        let stride = (first.min(2.0 * sd) / 6.0).floor().max(1.0);
        let count = first + 0.5 * (stride - 1.0);
        let chance = stride * (ln_of_zero + ln_gamma(count + size) - ln_gamma(count + 1.0) + count * ln_odds).exp();
        let deviance = unit_deviance(count, mean, dispersion);
        sums = [sums[0] + chance, sums[1] + chance * deviance, sums[2] + chance * deviance * deviance];
        first += stride;
    }
    let expected = sums[1] / sums[0];
    let variance = sums[2] / sums[0] - expected * expected;
    [2.0 * expected / variance, 2.0 * expected * expected / variance]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strides_match_the_sum_over_every_count() {
        for (mean, dispersion) in [(0.05, 0.1), (1.0, 0.01), (6.0, 0.5), (200.0, 1e-4), (200.0, 0.2), (90.0, 3.0)] {
            let size: f64 = 1.0 / dispersion;
            let (mut chance, mut sums) = ((1.0 + mean / size).powf(-size), [0.0; 2]);
            for count in (0..20_000).map(f64::from) {
                let deviance = unit_deviance(count, mean, dispersion);
                sums = [sums[0] + chance * deviance, sums[1] + chance * deviance * deviance];
                chance *= (count + size) / (count + 1.0) * mean / (mean + size);
            }
            let multiplier = 2.0 * sums[0] / (sums[1] - sums[0] * sums[0]);
            let found = matching_chi_square(mean, dispersion);
            let errors = [found[0] / multiplier, found[1] / (multiplier * sums[0])].map(|ratio| (ratio - 1.0).abs());
            assert!(errors.iter().all(|&error| error < 0.015), "{mean} {dispersion}: {errors:?}");
        }
    }
}
