//! Naive Bayes: the evidence for each class, and the posterior that follows from it.
//!
//! ```text
//! ln P(c | x) = a [ln P(c) - sum_g (x_g - m_g - r d_gc)^2 / 2 v_g] + b sum_k ln P(level_k | c) + constant
//! ```
//!
//! The first sum is over the best features, with m their means and d each class's departure from those.
//! The second is over categorical covariates. A missing value has no term. With a = b = r = 1 this is Bayes'
//! rule for independent evidence. Correlated features make that far too sure, and selection exaggerates d,
//! so [`calibrate`](crate::calibrate) lowers all three.

use serde::{Deserialize, Serialize};

use crate::screen::Feature;

/// Turns log-odds into probabilities that sum to one.
pub fn normalize(ln_odds: &mut [f64]) {
    let largest = ln_odds.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    ln_odds.iter_mut().for_each(|value| *value = (*value - largest).exp());
    let total: f64 = ln_odds.iter().sum();
    ln_odds.iter_mut().for_each(|value| *value /= total);
}

/// ln P(level | class), by level and then class, from `known` pairs of them, with `smoothing` added to
/// each count. A level that no training sample has is no evidence.
pub fn ln_likelihoods(
    known: impl Iterator<Item = (usize, usize)>,
    levels: usize,
    classes: usize,
    smoothing: f64,
) -> Vec<Vec<f64>> {
    let (mut counts, mut totals) = (vec![vec![0.0; classes]; levels], vec![0.0; classes]);
    for (level, class) in known {
        counts[level][class] += 1.0;
        totals[class] += 1.0;
    }
    let is_seen = |counts: &&Vec<f64>| counts.iter().any(|&count| count > 0.0);
    let seen = counts.iter().filter(is_seen).count() as f64;
    let ln_share = |(count, total): (&f64, &f64)| match total + seen * smoothing {
        0.0 => -seen.ln(),
        whole => ((count + smoothing) / whole).max(1e-300).ln(),
    };
    let of_level = |counts: &Vec<f64>| match is_seen(&counts) {
        true => counts.iter().zip(&totals).map(ln_share).collect(),
        false => vec![0.0; classes],
    };
    counts.iter().map(of_level).collect()
}

/// What one training set says of the classes.
#[derive(Clone, Debug)]
pub struct NaiveBayes {
    /// ln P(class).
    pub ln_prior: Vec<f64>,
    /// The selected features, best first.
    pub features: Vec<Feature>,
    /// For each covariate, ln P(level | class).
    pub covariates: Vec<Vec<Vec<f64>>>,
}

/// One sample's untempered log-odds, by class.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// From the prior.
    pub ln_prior: Vec<f64>,
    /// From the best features, for each of the sizes that were asked for.
    pub by_size: Vec<Vec<Projection>>,
    /// From the covariates.
    pub covariates: Vec<f64>,
}

/// A sample against one class, summed over features.
#[derive(Clone, Copy, Debug, Default)]
pub struct Projection {
    /// sum (x - m) d / v: how far the sample lies in the class's direction.
    pub reached: f64,
    /// sum d^2 / v: how far the class's training mean does.
    pub expected: f64,
}

/// One way to weigh the evidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weighing {
    /// How many of the best features it uses.
    pub features: usize,
    /// a, the reciprocal of the temperature.
    pub power: f64,
    /// b.
    pub covariate_power: f64,
    /// r. A model that was saved without it has the plain means.
    #[serde(default = "whole")]
    pub reliability: f64,
    /// Its share in the average.
    pub weight: f64,
}

fn whole() -> f64 {
    1.0
}

impl NaiveBayes {
    /// The evidence of a sample, given its `value` in each row and its level of each covariate.
    /// `sizes` are increasing numbers of features.
    pub fn evidence(&self, sizes: &[usize], value: impl Fn(usize) -> f64, levels: &[Option<usize>]) -> Evidence {
        let (mut sums, mut used) = (vec![Projection::default(); self.ln_prior.len()], 0);
        let up_to = |&size: &usize| {
            for feature in self.features.iter().take(size).skip(used) {
                let (value, centre, precision) = (value(feature.row), feature.centre(), feature.variance.recip());
                if !value.is_nan() {
                    for (sum, mean) in sums.iter_mut().zip(&feature.means) {
                        sum.reached += (value - centre) * (mean - centre) * precision;
                        sum.expected += (mean - centre).powi(2) * precision;
                    }
                }
            }
            used = size;
            sums.clone()
        };
        let known = || self.covariates.iter().zip(levels).filter_map(|(table, level)| table.get((*level)?));
        let covariates = (0..self.ln_prior.len()).map(|class| known().map(|level| level[class]).sum()).collect();
        Evidence { ln_prior: self.ln_prior.clone(), by_size: sizes.iter().map(up_to).collect(), covariates }
    }
}

impl Evidence {
    /// The tempered log-odds at the size in position `index`.
    pub fn tempered(&self, index: usize, weighing: Weighing) -> impl Iterator<Item = f64> {
        let Weighing { power, covariate_power, reliability, .. } = weighing;
        let features =
            self.by_size[index].iter().map(move |sum| reliability * (sum.reached - 0.5 * reliability * sum.expected));
        let terms = features.zip(&self.ln_prior).zip(&self.covariates);
        terms.map(move |((features, prior), covariates)| power * (prior + features) + covariate_power * covariates)
    }
}

/// A model with the weighings that calibrate it.
#[derive(Clone, Debug)]
pub struct Classifier {
    /// The model.
    pub bayes: NaiveBayes,
    /// Its weighings, by increasing number of features.
    pub weighings: Vec<Weighing>,
}

impl Classifier {
    /// Each class's probability for a sample, averaged over the weighings.
    pub fn probabilities(&self, value: impl Fn(usize) -> f64, levels: &[Option<usize>]) -> Vec<f64> {
        let sizes: Vec<usize> = self.weighings.iter().map(|weighing| weighing.features).collect();
        let (evidence, mut average) =
            (self.bayes.evidence(&sizes, value, levels), vec![0.0; self.bayes.ln_prior.len()]);
        for (index, weighing) in self.weighings.iter().enumerate() {
            let mut shares: Vec<f64> = evidence.tempered(index, *weighing).collect();
            normalize(&mut shares);
            average.iter_mut().zip(shares).for_each(|(sum, share)| *sum += weighing.weight * share);
        }
        average.into_iter().map(|sum| sum.min(1.0)).collect()
    }

    /// Each feature, with the summed weight of the weighings that use it.
    pub fn inclusions(&self) -> impl Iterator<Item = (&Feature, f64)> {
        let using = |rank: usize| self.weighings.iter().filter(move |weighing| weighing.features > rank);
        self.bayes.features.iter().zip((0..).map(move |rank| using(rank).map(|one| one.weight).sum::<f64>().min(1.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(bayes: NaiveBayes) -> Classifier {
        Classifier {
            bayes,
            weighings: vec![Weighing { features: 2, power: 1.0, covariate_power: 1.0, reliability: 1.0, weight: 1.0 }],
        }
    }

    /// P(class 0 | level 1, seen `times` times), learnt from counts by class and level.
    fn posterior(prior: [f64; 2], counts: [[usize; 2]; 2], times: usize) -> f64 {
        let known = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(level, class)| vec![(level, class); counts[class][level]]);
        let covariates = vec![ln_likelihoods(known.concat().into_iter(), 2, 2, 0.0); times];
        let model = NaiveBayes { ln_prior: prior.map(f64::ln).to_vec(), features: Vec::new(), covariates };
        plain(model).probabilities(|_| f64::NAN, &vec![Some(1); times])[0]
    }

    #[test]
    fn a_pupil_in_trousers_is_probably_a_boy() {
        assert!((posterior([0.6, 0.4], [[0, 60], [20, 20]], 1) - 0.75).abs() < 1e-14);
    }

    #[test]
    fn three_sixes_do_not_convict_a_die() {
        assert!((posterior([0.01, 0.99], [[3, 3], [5, 1]], 3) - 3.0 / 14.0).abs() < 1e-14);
    }

    #[test]
    fn a_missing_value_drops_out() {
        let feature = |row| Feature { row, score: 1.0, variance: 2.0, means: vec![0.0, 2.0], counts: vec![3.0, 5.0] };
        let model =
            NaiveBayes { ln_prior: vec![0.0; 2], features: vec![feature(0), feature(1)], covariates: Vec::new() };
        let found = plain(model).probabilities(|row| [f64::NAN, 0.0][row], &[]);
        assert!((found[0] - 1.0 / (1.0 + (-1.0_f64).exp())).abs() < 1e-14);
    }
}
