//! Naive Bayes: the evidence for each class, and the posterior that follows from it.
//!
//! ```text
//! q_c = softmax of -a sum_g (x_g - m_g - r d_gc)^2 / 2 v_g
//! P(c | x) is proportional to P(c) prod_k P(y_k | c)^b [(1 - h) q_c + h / K]
//! ```
//!
//! The sum is over the best features, with m their means and d each of the K classes' departure from those.
//! The product is over covariates. A missing value has no term. With a = b = r = 1 and h = 0 this is Bayes'
//! rule for independent evidence. Correlated features make that far too sure, and selection exaggerates d,
//! so [`calibrate`](crate::calibrate) lowers all three. A share h of samples is atypical, and looks like any class.
//! Those of a large class can outnumber a whole small one, which limits how sure its diagnosis can be.

use bunhill_contracts::records::classify::Weighing;

use crate::covariates::Likelihood;
use crate::screen::Feature;

/// Turns log-odds into probabilities that sum to one.
pub fn normalize(ln_odds: &mut [f64]) {
    let largest = ln_odds.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    ln_odds.iter_mut().for_each(|value| *value = (*value - largest).exp());
    let total: f64 = ln_odds.iter().sum();
    ln_odds.iter_mut().for_each(|value| *value /= total);
}

/// What one training set says of the classes.
#[derive(Clone, Debug)]
pub struct NaiveBayes {
    /// ln P(class).
    pub ln_prior: Vec<f64>,
    /// The selected features, best first.
    pub features: Vec<Feature>,
    /// Each covariate's distribution.
    pub covariates: Vec<Likelihood>,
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

impl NaiveBayes {
    /// The evidence of a sample, given its `value` in each row and its `covariates`.
    /// `sizes` are increasing numbers of features.
    pub fn evidence(&self, sizes: &[usize], value: impl Fn(usize) -> f64, covariates: &[f64]) -> Evidence {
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
        let of_class = |class| self.covariates.iter().zip(covariates).map(|(one, &value)| one.ln(value, class)).sum();
        let covariates = (0..self.ln_prior.len()).map(of_class).collect();
        Evidence { ln_prior: self.ln_prior.clone(), by_size: sizes.iter().map(up_to).collect(), covariates }
    }
}

impl Evidence {
    /// The features' log-likelihoods at the size in position `index`.
    pub fn scores(&self, index: usize, reliability: f64) -> impl Iterator<Item = f64> {
        self.by_size[index].iter().map(move |sum| reliability * (sum.reached - 0.5 * reliability * sum.expected))
    }

    /// The log-odds from the prior and the covariates.
    pub fn ln_priors(&self, covariate_power: f64) -> impl Iterator<Item = f64> {
        self.ln_prior.iter().zip(&self.covariates).map(move |(prior, covariates)| prior + covariate_power * covariates)
    }

    /// The log-odds under a weighing of the size in position `index`.
    pub fn ln_odds(&self, index: usize, weighing: Weighing) -> Vec<f64> {
        let Weighing { power, covariate_power, reliability, atypical_share, .. } = weighing;
        let mut terms: Vec<f64> = self.scores(index, reliability).map(|score| power * score).collect();
        match atypical_share {
            Some(share) => {
                normalize(&mut terms);
                let at_random = share / terms.len() as f64;
                terms.iter_mut().for_each(|term| *term = ((1.0 - share) * *term + at_random).ln());
            }
            None => terms.iter_mut().zip(&self.ln_prior).for_each(|(term, prior)| *term += (power - 1.0) * prior),
        }
        terms.iter_mut().zip(self.ln_priors(covariate_power)).for_each(|(term, prior)| *term += prior);
        terms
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
    pub fn probabilities(&self, value: impl Fn(usize) -> f64, covariates: &[f64]) -> Vec<f64> {
        let sizes: Vec<usize> = self.weighings.iter().map(|weighing| weighing.features).collect();
        let (evidence, mut average) =
            (self.bayes.evidence(&sizes, value, covariates), vec![0.0; self.bayes.ln_prior.len()]);
        for (index, weighing) in self.weighings.iter().enumerate() {
            let mut shares = evidence.ln_odds(index, *weighing);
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
            weighings: vec![Weighing {
                features: 2,
                power: 1.0,
                covariate_power: 1.0,
                reliability: 1.0,
                atypical_share: None,
                weight: 1.0,
            }],
        }
    }

    /// P(class 0 | level 1, seen `times` times), learnt from counts by class and level.
    fn posterior(prior: [f64; 2], counts: [[usize; 2]; 2], times: usize) -> f64 {
        let known =
            [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(level, class)| vec![(level as f64, class); counts[class][level]]);
        let covariates = vec![Likelihood::of_levels(&known.concat(), 2, 2, 0.0); times];
        let model = NaiveBayes { ln_prior: prior.map(f64::ln).to_vec(), features: Vec::new(), covariates };
        plain(model).probabilities(|_| f64::NAN, &vec![1.0; times])[0]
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
