//! One chain of the partially collapsed Gibbs sampler.

use bunhill_stats::linalg::{Cholesky, Mat, view_mut};
use bunhill_stats::random::{Stream, normal, uniform};
use bunhill_stats::simd::sum;
use bunhill_stats::vectorized;
use rand_distr::{ChiSquared, Distribution};

use super::chunk::{Chunk, LANES, Lane, ZEROS, lane};
use super::likelihood::Model;
use super::scales::{Prior, Scales};
use super::surrogate::{Surrogate, Walk};

/// The running totals of a sum over features, which let it vectorise.
const TOTALS: usize = LANES / 4;

/// The parameters that features share.
#[derive(Clone, Debug)]
pub struct Shared {
    /// The scales.
    pub scales: Scales,
    /// For each shared direction, the slopes of batch effects on the predictors: f and gamma.
    pub slopes: Vec<Vec<f64>>,
}

/// What a chain holds for one chunk of features.
#[derive(Clone)]
pub struct Latent {
    /// The coordinates less their predicted batch effects.
    pub residuals: Vec<Lane>,
    /// 1 / (lambda V) for each coordinate.
    precisions: Vec<Lane>,
    /// alpha.
    effects: Lane,
}

/// The state of a chain.
#[derive(Clone)]
pub struct Chain<'a> {
    chunks: &'a [Chunk],
    /// The prior.
    pub prior: Prior,
    /// The current draw.
    pub shared: Shared,
    /// The current draw for each chunk.
    pub latent: Vec<Latent>,
    /// Its own random numbers.
    pub random: Stream,
}

impl<'a> Chain<'a> {
    /// A chain at `shared`.
    pub fn new(chunks: &'a [Chunk], prior: Prior, shared: Shared, random: Stream) -> Self {
        let latent = |chunk: &Chunk| {
            let residuals = chunk.residuals(&shared.slopes);
            Latent { precisions: vec![ZEROS; residuals.len()], residuals, effects: ZEROS }
        };
        Self { chunks, prior, latent: chunks.iter().map(latent).collect(), shared, random }
    }

    /// The model at these scales.
    pub fn model(&self, scales: &Scales) -> Model {
        Model::new(scales, &self.prior, self.shared.slopes.len())
    }

    /// Each feature's log likelihood at these scales, with zeros for spare lanes.
    pub fn ln_likelihoods(&self, scales: &Scales) -> Vec<f64> {
        let (model, mut all) = (self.model(scales), Vec::with_capacity(LANES * self.chunks.len()));
        vectorized!(for (chunk, latent) in self.chunks.iter().zip(&self.latent) {
            all.extend_from_slice(&model.ln_likelihood(chunk, &latent.residuals));
        });
        all
    }

    /// The log likelihood at these scales.
    pub fn ln_likelihood(&self, scales: &Scales) -> f64 {
        sum(&self.ln_likelihoods(scales))
    }

    /// Step 1: Metropolis on the scales, with the end of each walk as a proposal.
    pub fn draw_scales(&mut self, surrogate: &Surrogate, walks: &[Walk]) {
        let mut current = self.ln_likelihood(&self.shared.scales);
        for walk in walks {
            let from = self.shared.scales;
            let to = surrogate.walk(from, walk, &self.prior, &mut self.random);
            let expected = walk.trust * (surrogate.ln_likelihood(&to) - surrogate.ln_likelihood(&from));
            let proposed = self.ln_likelihood(&to);
            if uniform(&mut self.random).ln() < proposed - current - expected {
                (self.shared.scales, current) = (to, proposed);
            }
        }
    }

    /// Step 2: an exact joint draw of each feature's group, lambda and alpha.
    pub fn draw_features(&mut self) {
        let model = self.model(&self.shared.scales);
        let chi_squared = |rank: usize| ChiSquared::new(model.df + rank as f64).expect("nu is at least 2");
        let by_rank: Vec<ChiSquared<f64>> = (0..=self.shared.slopes.len()).map(chi_squared).collect();
        for (chunk, latent) in self.chunks.iter().zip(&mut self.latent) {
            let (sums, slab, probability) = vectorized!({
                let sums = model.sums(chunk, &latent.residuals);
                let slab = model.slab(chunk, &sums);
                let probability = model.probability(&slab);
                (sums, slab, probability)
            });
            let mut inverse_lambda = ZEROS;
            for i in 0..chunk.features {
                let responds = uniform(&mut self.random) < probability[i];
                let squares = if responds { slab.squares[i] } else { sums.squares[i] };
                inverse_lambda[i] = by_rank[chunk.ranks[i] as usize].sample(&mut self.random) / (model.df + squares);
                latent.effects[i] = 0.0;
                if responds {
                    let sd = (slab.variance[i] / inverse_lambda[i]).sqrt();
                    latent.effects[i] = slab.mean[i] + sd * normal(&mut self.random);
                }
            }
            vectorized!(for (precision, spread) in latent.precisions.iter_mut().zip(&chunk.spread) {
                for i in 0..LANES {
                    precision[i] = inverse_lambda[i] / (chunk.noise()[i] + spread[i] * sums.batch_variance[i]);
                }
            });
        }
    }

    /// Step 3: a Gaussian draw of the slopes of each shared direction, given the others.
    pub fn draw_slopes(&mut self) {
        for l in 0..self.shared.slopes.len() {
            let (precision, pull) = self.normal_equations(l);
            // A direction on which no feature was observed has nothing to draw.
            let Some(precision) = Cholesky::new(precision.as_ref()) else { continue };
            let mut step: Vec<f64> = pull.iter().map(|_| normal(&mut self.random)).collect();
            precision.solve_upper(view_mut(&mut step, pull.len(), 1));
            step.iter_mut().zip(precision.solve(&pull)).for_each(|(step, mean)| *step += mean);
            self.shared.slopes[l].iter_mut().zip(&step).for_each(|(slope, step)| *slope += step);
            vectorized!(for (chunk, latent) in self.chunks.iter().zip(&mut self.latent) {
                chunk.subtract(l, &step, &mut latent.residuals);
            });
        }
    }

    /// The precision (its lower triangle) of a change to the slopes of direction `l`, and its product with the mean.
    fn normal_equations(&self, l: usize) -> (Mat<f64>, Vec<f64>) {
        let size = self.shared.slopes[l].len();
        let (mut gram, mut pull) = (vec![[0.0; TOTALS]; size * size], vec![[0.0; TOTALS]; size]);
        vectorized!(for (chunk, latent) in self.chunks.iter().zip(&self.latent) {
            let (weight, surprise) = latent.on_direction(chunk, l);
            for (a, predictor) in chunk.predictors.iter().enumerate() {
                accumulate(&mut pull[a], predictor, &surprise);
                let weighted = lane(
                    #[inline(always)]
                    |i| weight[i] * predictor[i],
                );
                for (total, other) in gram[a * size..].iter_mut().zip(&chunk.predictors[..=a]) {
                    accumulate(total, &weighted, other);
                }
            }
        });
        // The slight ridge keeps predictors that happen to be collinear from running away.
        let entry = |a: usize, b: usize| gram[a * size + b].iter().sum::<f64>() * if a == b { 1.0 + 1e-9 } else { 1.0 };
        (Mat::from_fn(size, size, entry), pull.iter().map(|totals| totals.iter().sum()).collect())
    }
}

impl Latent {
    /// Each feature's precision on shared direction `l`, and its residual there times that precision.
    #[inline(always)]
    fn on_direction(&self, chunk: &Chunk, l: usize) -> (Lane, Lane) {
        let (rank, mut weight, mut surprise) = (self.residuals.len(), ZEROS, ZEROS);
        for k in if chunk.rotation.is_some() { 0..rank } else { l..l + 1 } {
            let held = chunk.rotation.as_ref().map_or(&[1.0; LANES], |rotation| &rotation[k * rank + l]);
            let (precision, residual, treatment) = (&self.precisions[k], &self.residuals[k], &chunk.treatment[k]);
            for i in 0..LANES {
                weight[i] += held[i] * held[i] * precision[i];
                surprise[i] += held[i] * precision[i] * (residual[i] - treatment[i] * self.effects[i]);
            }
        }
        (weight, surprise)
    }
}

/// Adds the products of two lanes to running totals, four to each.
#[inline(always)]
fn accumulate(totals: &mut [f64; TOTALS], a: &Lane, b: &Lane) {
    let mut sums = *totals;
    for i in 0..TOTALS {
        let [j, k, l] = [i + TOTALS, i + 2 * TOTALS, i + 3 * TOTALS];
        sums[i] += (a[i] * b[i] + a[j] * b[j]) + (a[k] * b[k] + a[l] * b[l]);
    }
    *totals = sums;
}
