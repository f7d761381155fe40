//! Each feature's test and posterior, averaged over draws of the shared parameters.
//!
//! Given that a feature responds, its effect is summarised as one t distribution. That is exact for each draw when
//! nothing lies within batches, and otherwise an approximation with Satterthwaite's degrees of freedom.

use bunhill_stats::distributions::StudentT;
use bunhill_stats::vectorized;

use super::chunk::{Chunk, LANES, Lane, ZEROS};
use super::feature::Feature;
use super::likelihood::{Model, Sums};
use super::sampler::Draws;

/// What is concluded about one feature.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// The estimate, less its predicted batch part, and its error under the null.
    pub test: Estimate,
    /// The effect, if the feature responds.
    pub effect: Estimate,
    /// The probability that it responds.
    pub probability: f64,
    /// The natural logarithm of the Bayes factor for responding.
    pub ln_bayes_factor: f64,
    /// The part of the raw difference that abundance and the factors predict to be batch.
    pub batch_predicted: f64,
    /// The posterior mean of the whole batch part of the raw difference.
    pub batch_effect: f64,
    /// The posterior mean of the batch effects, on each shared direction.
    pub batch_coordinates: Vec<f64>,
}

/// A shifted and scaled t distribution.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// Its centre.
    pub centre: f64,
    /// Its scale.
    pub scale: f64,
    /// Its degrees of freedom.
    pub df: f64,
}

/// Weighted sums, over draws, of t distributions.
struct Average {
    weight: Lane,
    centre: Lane,
    centre_squared: Lane,
    variance: Lane,
    variance_squared: Lane,
    inverse_df: Lane,
}

impl Average {
    const EMPTY: Self = Self {
        weight: ZEROS,
        centre: ZEROS,
        centre_squared: ZEROS,
        variance: ZEROS,
        variance_squared: ZEROS,
        inverse_df: ZEROS,
    };

    #[inline(always)]
    fn add(&mut self, i: usize, weight: f64, centre: f64, variance: f64, inverse_df: f64) {
        self.weight[i] += weight;
        self.centre[i] += weight * centre;
        self.centre_squared[i] += weight * centre * centre;
        self.variance[i] += weight * variance;
        self.variance_squared[i] += weight * variance * variance;
        self.inverse_df[i] += weight * inverse_df;
    }

    /// Doubt about the centre adds variance, and doubt about the variance takes degrees of freedom.
    fn estimate(&self, i: usize) -> Estimate {
        let mean = |sums: &Lane| sums[i] / self.weight[i];
        let (centre, variance) = (mean(&self.centre), mean(&self.variance));
        let doubt = (mean(&self.variance_squared) / (variance * variance) - 1.0).max(0.0);
        let scale = (variance + (mean(&self.centre_squared) - centre * centre).max(0.0)).sqrt();
        Estimate { centre, scale, df: 1.0 / (mean(&self.inverse_df) + 0.5 * doubt) }
    }
}

/// The posteriors of the `features` in `chunk`, given the relative batch variance of each shared direction.
pub fn posteriors(chunk: &Chunk, features: &[&Feature], spread: &[f64], draws: &Draws) -> Vec<Posterior> {
    let (mut test, mut effect, mut ln_bayes_factor) = (Average::EMPTY, Average::EMPTY, ZEROS);
    let (rank, count) = (chunk.values.len(), draws.kept.len() as f64);
    for draw in &draws.kept {
        let model = &Model::new(&draw.scales, &draws.prior, rank);
        let residuals = chunk.residuals(&draw.slopes);
        vectorized!({
            let sums = model.sums(chunk, &residuals);
            let slab = model.slab(chunk, &sums);
            let probability = model.probability(&slab);
            add_tests(&mut test, model, chunk, &sums);
            add_effects(&mut effect, model, chunk, &sums, &slab.squares, &probability);
            ln_bayes_factor.iter_mut().zip(&slab.ln_bayes_factor).for_each(|(sum, draw)| *sum += draw / count);
        });
    }
    let residuals = chunk.residuals(&draws.mean.slopes);
    let batch_variance = Model::new(&draws.mean.scales, &draws.prior, rank).sums(chunk, &residuals).batch_variance;
    let predicted: Vec<Lane> = draws.mean.slopes.iter().map(|slopes| chunk.predict(slopes)).collect();
    let posterior = |(i, feature): (usize, &&Feature)| {
        let probability = if feature.control { 0.0 } else { (effect.weight[i] / count).min(1.0) };
        let (effect, own) = (effect.estimate(i), &feature.between);
        // Of what the effect leaves unexplained, the batch takes its share of the variance.
        let pull = |k: usize| {
            let unexplained = residuals[k][i] - own[k].treatment * probability * effect.centre;
            unexplained * batch_variance[i] / (chunk.noise()[i] + own[k].spread * batch_variance[i])
        };
        let pulls: Vec<f64> = (0..own.len()).map(pull).collect();
        let shared_pull = |l: usize| match &feature.rotation {
            None => pulls[l],
            Some(rotation) => pulls.iter().enumerate().map(|(k, pull)| rotation[k * rank + l] * pull).sum(),
        };
        let batch_predicted = feature.raw_part(own.iter().zip(&residuals).map(|(own, left)| own.value - left[i]));
        Posterior {
            test: test.estimate(i),
            effect,
            probability,
            ln_bayes_factor: ln_bayes_factor[i],
            batch_predicted,
            batch_effect: batch_predicted
                + feature.raw_part(own.iter().zip(&pulls).map(|(own, pull)| own.spread * pull)),
            batch_coordinates: (0..rank).map(|l| predicted[l][i] + spread[l] * shared_pull(l)).collect(),
        }
    };
    features.iter().enumerate().map(posterior).collect()
}

/// The between-batch estimate, whose error the spare coordinates inform, joined to the within-batch one.
#[inline(always)]
fn add_tests(test: &mut Average, model: &Model, chunk: &Chunk, sums: &Sums) {
    for i in 0..LANES {
        let (information, products, spare) = (sums.information[i], sums.products[i], chunk.ranks[i].max(1.0) - 1.0);
        let misfit = (sums.squares[i] - products * products / information.max(f64::MIN_POSITIVE)).max(0.0);
        let (between_df, within) = (model.df.min(chunk.noise_df[i]) + spare, chunk.within_precision[i]);
        let inverse_lambda = (model.df + spare) / (model.df + misfit);
        let joined = join_estimates([information * inverse_lambda, within], [between_df, chunk.within_df[i]]);
        let centre = (products * inverse_lambda * joined.discount + chunk.within[i] * within) * joined.variance;
        test.add(i, 1.0, centre, joined.variance, joined.inverse_df);
    }
}

/// The error of two estimates that are joined by their precisions.
pub struct Joined {
    /// The square of its scale.
    pub variance: f64,
    /// One over Satterthwaite's degrees of freedom.
    pub inverse_df: f64,
    /// The share of its precision that the estimate between batches counts for.
    discount: f64,
}

/// Joins an estimate between batches to one within them.
#[inline(always)]
pub fn join_estimates([between, within]: [f64; 2], [between_df, within_df]: [f64; 2]) -> Joined {
    // Alone, a t distribution is described by its scale. As the smaller part of a sum it counts by its variance,
    // which Satterthwaite's degrees of freedom overlook.
    let excess = 2.0 / (between_df - 2.0).max(0.5);
    let discount = 1.0 / (1.0 + excess * within / (within + between));
    let between = between * discount;
    let variance = 1.0 / (between + within);
    let inverse_df = (between * variance).powi(2) / between_df + (within * variance).powi(2) / within_df;
    Joined { variance, inverse_df, discount }
}

#[inline(always)]
fn add_effects(effect: &mut Average, model: &Model, chunk: &Chunk, sums: &Sums, squares: &Lane, probability: &Lane) {
    for i in 0..LANES {
        let between_df = model.df + chunk.ranks[i];
        let inverse_lambda = between_df / (model.df + squares[i]);
        let (between, within) = (sums.information[i] * inverse_lambda, chunk.within_precision[i]);
        // Batch effects that are large for their feature say nothing of an estimate from within batches.
        let slab = if within > 0.0 { 1.0 } else { inverse_lambda } / model.slab;
        let variance = 1.0 / (between + within + slab);
        let centre = (sums.products[i] * inverse_lambda + chunk.within[i] * within) * variance;
        let share = within / (between + within);
        let inverse_df = (1.0 - share).powi(2) / between_df + share * share / (chunk.within_df[i] + 1.0);
        effect.add(i, probability[i].max(1e-100), centre, variance, inverse_df);
    }
}

impl Posterior {
    /// The posterior mean of the effect.
    pub fn mean(&self) -> f64 {
        self.probability * self.effect.centre
    }

    /// The posterior SD of the effect.
    pub fn sd(&self) -> f64 {
        let Estimate { centre, scale, df } = self.effect;
        let variance = scale * scale / (1.0 - 2.0 / df.max(2.5));
        (self.probability * (variance + (1.0 - self.probability) * centre * centre)).sqrt()
    }

    /// The local false sign rate, and these quantiles of the effect.
    pub fn sign_and_quantiles(&self, levels: [f64; 3]) -> (f64, [f64; 3]) {
        let Estimate { centre, scale, df } = self.effect;
        let (student, probability) = (StudentT::new(df), self.probability);
        let negative = probability * student.upper_tail(centre / scale);
        let quantile = |level: f64| match level {
            _ if level < negative => centre + scale * student.quantile(level / probability),
            _ if level > negative + 1.0 - probability => centre - scale * student.quantile((1.0 - level) / probability),
            _ => 0.0,
        };
        (1.0 - negative.max(probability - negative), levels.map(quantile))
    }
}
