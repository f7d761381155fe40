//! Nearly normal posteriors, by Laplace's expansion, eight or more pairs at a time.
//!
//! In the cube root of the distance, a posterior from even a few mismatches is close to normal (Wilson and Hilferty
//! 1931). About each of some anchors N0, with N = N0 (1 + x)^3, every class's score is held as a polynomial in x.
//! With g the log density of x, s = (-g'')^-1/2 at its mode, and a, b and c its next three
//! derivatives in units of s,
//!
//! ```text
//! ln evidence = g + ln(2 pi s^2) / 2 + b / 8 + 5 a^2 / 24
//! quantile    = mode + s [z + a (z^2 + 2) / 6 + b (z^3 + 3 z) / 24 + a^2 (5 z^3 + 19 z) / 72
//!               + c (z^4 + 4 z^2 + 8) / 120 + a b (z^4 + 5 z^2 + 8) / 24 + a^3 (24 z^4 + 137 z^2 + 196) / 648]
//! ```
//!
//! Where a, b and c are small, that is good to 2% of the posterior's SD. Other pairs are left to quadrature.

mod anchors;

use std::f64::consts::TAU;

use anchors::{Anchor, DEGREES, Polynomial, RADIUS};
use bunhill_stats::distributions::normal;
use bunhill_stats::simd::ln;

use crate::grid::NEGLIGIBLE;
use crate::posterior::Posterior;
use crate::process::{Prior, Process};
use crate::series::combine;

/// The pairs that are summarised together.
pub const BATCH: usize = 32;
/// The most that a, b and c may be in size, for intervals of up to 2 SDs. They tighten for wider ones.
const MOST_SKEW: f64 = 0.25;
const MOST_KURTOSIS: f64 = 0.08;
const MOST_FIFTH: f64 = 0.025;
/// The most that the correction for composition may change over one SD.
const MOST_TILT: f64 = 0.6;
/// Newton's steps from the anchor to the mode, and from there to the mode of x.
const STEPS: [usize; 2] = [4, 3];
/// They have converged if the slope that is left would move the mode by less than this many SDs.
const CONVERGED: f64 = 1e-3;

type Lanes = [f64; BATCH];

/// A process's scores as local polynomials.
pub struct Expansion {
    anchors: Vec<Anchor>,
    /// The nearest anchor for each [`bin`] of the share of mismatches.
    nearest: Vec<u8>,
    /// ln (1 + x)^2, the part of dN/dx that varies.
    ln_jacobian: Polynomial,
    /// Each class's score where the prior ends, and ln of the prior there.
    at_limit: (Vec<[f64; 1]>, f64),
    limit: f64,
    /// The normal quantile of the interval's upper end.
    z: f64,
}

/// The pairs' polynomials, coefficient by coefficient so that they vectorise.
#[derive(Default)]
pub struct Batch {
    ln_density: [Lanes; DEGREES],
    mean_odds: [Lanes; DEGREES],
    anchor: Lanes,
    sites: Lanes,
    at_limit: Lanes,
}

/// The summaries of a [`Batch`]: mode, mean, both ends of the interval, and both Bayes factors.
#[derive(Default)]
pub struct Summaries([Lanes; 6]);

impl Summaries {
    /// A pair's posterior, unless it is too far from normal.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Option<Posterior> {
        let [mode, mean, low, high, plain, adjusted] = &self.0;
        (!mode[lane].is_nan()).then_some(Posterior {
            mode: mode[lane],
            mean: mean[lane],
            interval: (low[lane], high[lane]),
            ln_bayes_factor: plain[lane],
            ln_adjusted_factor: adjusted[lane],
            is_saturated: false,
        })
    }
}

impl Expansion {
    /// The expansion for credible intervals of probability `level`.
    pub fn new(process: &Process, prior: Prior, level: f64) -> Self {
        let (anchors, ln_jacobian) = anchors::tabulate(process, prior);
        let boundaries: Vec<usize> =
            anchors.windows(2).map(|two| bin(process.mismatch_share((two[0].pam * two[1].pam).sqrt()))).collect();
        let nearest = (0..=bin(1.0)).map(|bin| boundaries.partition_point(|&boundary| boundary < bin) as u8).collect();
        let at_limit =
            (process.odds(prior.limit).map(|odds| [odds.ln()]).collect(), prior.ln_height() - prior.rate * prior.limit);
        Self { anchors, nearest, ln_jacobian, at_limit, limit: prior.limit, z: normal::quantile(0.5 + 0.5 * level) }
    }

    /// Puts a pair with these `counts` of each class, and these shares by `chance`, in a lane.
    #[inline(always)]
    pub fn load(&self, batch: &mut Batch, lane: usize, counts: &[f64], chance: &[f64], sites: f64, mismatches: f64) {
        let anchor = &self.anchors[usize::from(self.nearest[bin(mismatches / sites.max(1.0))])];
        let (score, mean_odds) = (combine(&anchor.scores, counts), combine(&anchor.odds, chance));
        for degree in 0..DEGREES {
            batch.ln_density[degree][lane] = score[degree] + anchor.ln_prior[degree];
            batch.mean_odds[degree][lane] = mean_odds[degree];
        }
        (batch.anchor[lane], batch.sites[lane]) = (anchor.pam, sites);
        batch.at_limit[lane] = combine(&self.at_limit.0, counts)[0] + self.at_limit.1;
    }

    /// Summarises every lane. Each step is a loop of its own over the lanes, which is what the compiler vectorises.
    #[inline(always)]
    pub fn summarize(&self, batch: &Batch, summaries: &mut Summaries) {
        let mode = newton(&batch.ln_density, [0.0; BATCH], STEPS[0]);
        let [peak, mode_slope] = taylor(&batch.ln_density, &mode);
        let mut in_root = batch.ln_density;
        for (coefficients, jacobian) in in_root.iter_mut().zip(self.ln_jacobian) {
            coefficients.iter_mut().for_each(|coefficient| *coefficient += jacobian);
        }
        let centre = newton(&in_root, mode, STEPS[1]);
        let [height, slope, second, third, fourth, fifth] = taylor(&in_root, &centre);
        let [odds, odds_slope] = taylor(&batch.mean_odds, &centre);

        let (z, z2) = (self.z, self.z * self.z);
        let (of_skew, of_kurtosis) = ((z2 + 2.0) / 6.0, z * (z2 + 3.0) / 24.0);
        let of_squared_skew = z * (5.0 * z2 + 19.0) / 72.0;
        let (of_fifth, of_both) = ((z2 * (z2 + 4.0) + 8.0) / 120.0, (z2 * (z2 + 5.0) + 8.0) / 24.0);
        let of_cubed_skew = (z2 * (24.0 * z2 + 137.0) + 196.0) / 648.0;
        let leeway = (2.0 / z).min(1.0);
        for lane in 0..BATCH {
            let (variance, anchor) = (-0.5 / second[lane], batch.anchor[lane]);
            let sd = variance.sqrt();
            let (skew, kurtosis) = (6.0 * third[lane] * variance * sd, 24.0 * fourth[lane] * variance * variance);
            let fifth = 120.0 * fifth[lane] * variance * variance * sd;
            let pam = |x: f64| anchor * (1.0 + x) * (1.0 + x) * (1.0 + x);
            let shift = skew * (of_skew + kurtosis * of_both + skew * skew * of_cubed_skew) + fifth * of_fifth;
            let middle = centre[lane] + sd * shift;
            let reach = sd * (z + kurtosis * of_kurtosis + skew * skew * of_squared_skew);
            let mean_x = centre[lane] + sd * (skew * (0.5 + 2.0 / 3.0 * kurtosis + 0.625 * skew * skew) + fifth / 8.0);
            let spread = variance * (3.0 * (1.0 + mean_x) * (1.0 + 0.5 * kurtosis + skew * skew) + sd * skew);
            let ln_width = 0.5 * ln(TAU * variance * 9.0 * anchor * anchor);
            let ln_evidence = height[lane] + ln_width + kurtosis / 8.0 + 5.0 / 24.0 * skew * skew;
            let tilt = -batch.sites[lane] * sd * odds_slope[lane] / odds[lane];
            let ln_adjustment = 0.5 * tilt * (tilt + skew) - batch.sites[lane] * ln(odds[lane]);

            let is_found = (mode[lane].abs() < RADIUS)
                & (centre[lane].abs() < RADIUS)
                & ((mode_slope[lane].abs() + slope[lane].abs()) * sd < CONVERGED);
            let is_normal = (skew.abs() < MOST_SKEW * leeway)
                & (kurtosis.abs() < MOST_KURTOSIS * leeway.powi(2))
                & (fifth.abs() < MOST_FIFTH * leeway.powi(3));
            let is_inside = (batch.at_limit[lane] < peak[lane] - NEGLIGIBLE) & (pam(middle + reach) < self.limit);
            let holds = is_found & is_normal & is_inside & (tilt.abs() < MOST_TILT);
            summaries.0[0][lane] = if holds { pam(mode[lane]) } else { f64::NAN };
            summaries.0[1][lane] = pam(mean_x) + anchor * spread;
            summaries.0[2][lane] = pam(middle - reach);
            summaries.0[3][lane] = pam(middle + reach);
            summaries.0[4][lane] = ln_evidence;
            summaries.0[5][lane] = ln_evidence + ln_adjustment;
        }
    }
}

/// Sorts shares from 2^-20 to 1 into 128 bins for each doubling, by their leading bits.
#[inline(always)]
fn bin(share: f64) -> usize {
    const LEAST: f64 = 1.0 / (1 << 20) as f64;
    (share.to_bits().saturating_sub(LEAST.to_bits()) >> (f64::MANTISSA_DIGITS - 1 - 7)) as usize
}

/// The first N coefficients of each lane's polynomial about its `x`.
#[inline(always)]
fn taylor<const N: usize>(polynomial: &[Lanes; DEGREES], x: &Lanes) -> [Lanes; N] {
    let mut terms = [[0.0; BATCH]; N];
    for lane in 0..BATCH {
        let mut own = [0.0; N];
        own[0] = polynomial[DEGREES - 1][lane];
        for step in 1..DEGREES {
            for order in 1..N {
                own[N - order] = own[N - order] * x[lane] + own[N - order - 1];
            }
            own[0] = own[0] * x[lane] + polynomial[DEGREES - 1 - step][lane];
        }
        for order in 0..N {
            terms[order][lane] = own[order];
        }
    }
    terms
}

#[inline(always)]
fn newton(polynomial: &[Lanes; DEGREES], mut x: Lanes, steps: usize) -> Lanes {
    for _ in 0..steps {
        let [_, slope, half_curvature] = taylor(polynomial, &x);
        for lane in 0..BATCH {
            x[lane] -= 0.5 * slope[lane] / half_curvature[lane];
        }
    }
    x
}
