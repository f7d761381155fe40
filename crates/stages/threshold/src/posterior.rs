//! Each feature's posterior, in the units of its estimate.
//!
//! The noise u = z - m of a score has the density phi(u - a) below z, a spike at z, and exp(2 a z) phi(u + a)
//! above. An estimate x with standard error se then has the effect sign(x) (|x| - se T(u)), where T is the t
//! with the tail area of u; so m = 0 goes to 0, and a large effect keeps its size on few degrees of freedom.

use std::f64::consts::LN_10;
use std::ops::Range;

use bunhill_stats::distributions::normal::{self, ln_density};
use bunhill_stats::score_map::{ByDf, REACH, ScoreMap, ScoreTable};
use rayon::prelude::*;

use crate::estimates::Estimates;
use crate::prior::{Masses, Prior};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub(crate) median: f64,
    pub(crate) mean: f64,
    pub(crate) sd: f64,
    /// The central 95%.
    pub(crate) interval: [f64; 2],
    pub(crate) prob_nonzero: f64,
    /// The probability that the effect is zero or has the other sign.
    pub(crate) lfsr: f64,
    pub(crate) log10_bayes_factor: f64,
}

const NAN: f64 = f64::NAN;
const UNKNOWN: Summary = Summary {
    median: NAN,
    mean: NAN,
    sd: NAN,
    interval: [NAN; 2],
    prob_nonzero: NAN,
    lfsr: NAN,
    log10_bayes_factor: NAN,
};

/// For one number of degrees of freedom: the map T, and the integrals of T and T^2 on each side of z.
struct Integrals {
    map: ScoreMap,
    near: [ScoreTable; 2],
    far: [ScoreTable; 2],
}

impl Integrals {
    fn new(df: f64, rate: f64) -> Self {
        let map = ScoreMap::new(df);
        let side = |end: f64| {
            let density = |u: f64| ln_density(u + rate * end.signum()).exp();
            [1, 2].map(|power| ScoreTable::integral(end, |u| map.t(u).powi(power) * density(u)))
        };
        Self { near: side(-REACH), far: side(REACH), map }
    }
}

/// One contrast's posteriors, ready to be summarised a run of rows at a time.
pub(crate) struct Posteriors<'a> {
    estimates: &'a Estimates,
    scores: &'a [f64],
    /// `None` if no row has a score.
    fitted: Option<(Prior, ByDf<Integrals>)>,
}

impl<'a> Posteriors<'a> {
    pub(crate) fn new(estimates: &'a Estimates, scores: &'a [f64], prior: Option<Prior>) -> Self {
        let fitted = prior.map(|prior| (prior, ByDf::new(&estimates.df, |df| Integrals::new(df, prior.rate))));
        Self { estimates, scores, fitted }
    }

    pub(crate) fn summarise(&self, rows: Range<usize>) -> Vec<Summary> {
        let Some((prior, integrals)) = &self.fitted else { return vec![UNKNOWN; rows.len()] };
        let Estimates { value, se, df, .. } = self.estimates;
        let summary = |row: usize| match self.scores[row] {
            score if score.is_nan() => UNKNOWN,
            score => summary(value[row], se[row], score, *prior, integrals.get(df[row])),
        };
        rows.into_par_iter().map(summary).collect()
    }
}

fn summary(estimate: f64, se: f64, z: f64, Prior { weight, rate }: Prior, integrals: &Integrals) -> Summary {
    let (masses, t) = (Masses::new(z, rate), estimate.abs() / se);
    let (slab, zero) = (masses.near + masses.far, masses.spike * (1.0 - weight) / weight);
    let (total, unit) = (slab + zero, se.copysign(estimate));
    // Adding zero turns minus zero into zero.
    let exceeded_with = |probability: f64| match (probability * total, (1.0 - probability) * total) {
        (above, _) if above < masses.near => {
            unit * (t - integrals.map.t(rate + normal::quantile(above))).max(0.0) + 0.0
        }
        (_, below) if below < masses.far => {
            unit * (t - integrals.map.t(normal::quantile_of_ln_tail(below.ln() - 2.0 * rate * z) - rate)).min(0.0) + 0.0
        }
        _ => 0.0,
    };
    let far_scale = if z < REACH { (2.0 * rate * z).exp() } else { 0.0 };
    let [first, second] =
        [0, 1].map(|power| (integrals.near[power].at(z) + far_scale * integrals.far[power].at(z)) / slab);
    let (prob_nonzero, slab_mean, ends) = (slab / total, t - first, [exceeded_with(0.975), exceeded_with(0.025)]);
    let variance = prob_nonzero * ((second - first * first).max(0.0) + zero / total * slab_mean * slab_mean);
    // A t has no mean on one degree of freedom, and no variance on two.
    let with_df = |least: f64, value: f64| if integrals.map.df() > least { value } else { NAN };
    Summary {
        median: exceeded_with(0.5),
        mean: with_df(1.0, unit * prob_nonzero * slab_mean),
        sd: with_df(2.0, se * variance.sqrt()),
        interval: [ends[0].min(ends[1]), ends[0].max(ends[1])],
        prob_nonzero,
        lfsr: (zero + masses.far) / total,
        log10_bayes_factor: masses.ln_bayes_factor(z, rate) / LN_10,
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::distributions::StudentT;

    use super::*;

    const PRIOR: Prior = Prior { weight: 0.1, rate: 0.5 };

    fn summaries(values: Vec<f64>, df: f64) -> Vec<Summary> {
        let estimates =
            Estimates { se: vec![1.0; values.len()], df: vec![df; values.len()], value: values, common_se: None };
        Posteriors::new(&estimates, &estimates.scores(), Some(PRIOR)).summarise(0..estimates.se.len())
    }

    #[test]
    fn equals_a_plain_sum_over_a_grid() {
        let student = StudentT::new(7.0);
        for t in [0.3, 2.5, 6.0] {
            let (z, step, found) = (student.normal_score(t), 0.002, summaries(vec![-t], 7.0)[0]);
            let slab = (-3500..5500).map(|index| (f64::from(index) + 0.5) * step).map(|m| {
                (
                    student.of_normal_score(z - m) - t,
                    step * PRIOR.weight * 0.5 * PRIOR.rate * (ln_density(z - m) - PRIOR.rate * m.abs()).exp(),
                )
            });
            let points: Vec<(f64, f64)> = slab.chain([(0.0, (1.0 - PRIOR.weight) * ln_density(z).exp())]).collect();
            let expect = |value: &dyn Fn(f64) -> f64| {
                points.iter().map(|&(effect, mass)| mass * value(effect)).sum::<f64>()
                    / points.iter().map(|point| point.1).sum::<f64>()
            };
            assert!((found.mean - expect(&|effect| effect)).abs() < 1e-4);
            assert!((found.sd - expect(&|effect| (effect - found.mean).powi(2)).sqrt()).abs() < 1e-3);
            assert!((found.lfsr - expect(&|effect| f64::from(effect >= 0.0))).abs() < 1e-5);
            assert!(
                expect(&|effect| f64::from(effect < found.interval[0])) < 0.026
                    && expect(&|effect| f64::from(effect <= found.interval[0])) > 0.024
            );
        }
    }

    #[test]
    fn the_median_rises_and_large_effects_keep_their_size() {
        for df in [4.0, 10.0, 100.0, f64::INFINITY] {
            let medians: Vec<f64> =
                summaries((0..=3000).map(|step| f64::from(step) / 100.0).chain([1000.0]).collect(), df)
                    .iter()
                    .map(|summary| summary.median)
                    .collect();
            assert!(
                medians.is_sorted() && medians[100] == 0.0 && medians[3000] > 0.95 * 30.0 && medians[3001] > 999.0,
                "df {df}"
            );
        }
    }
}
