//! Each feature's likelihood, with its group, lambda and alpha integrated out.
//!
//! Under either group the between-batch coordinates are multivariate t on nu degrees of freedom. An estimate
//! from within batches is t on its own, and turns the slab into a narrower one around itself.

use bunhill_stats::distributions::gamma::ln_gamma;
use bunhill_stats::simd::{exp, ln};

use super::chunk::{Chunk, LANES, Lane, MIXED, ZEROS, lane};
use super::scales::{Prior, SHARE, Scales, TAIL};

/// The scales, in the form that the kernels use.
pub struct Model {
    weights: [f64; MIXED],
    /// nu.
    pub df: f64,
    /// The square of the scale of a true effect.
    pub slab: f64,
    ln_prior_odds: f64,
    /// By a feature's number of coordinates, the terms of its null log density that are free of the data.
    constants: Vec<f64>,
}

/// Sums over a feature's coordinates, each divided by its variance V.
pub struct Sums {
    /// The batch variance, before the spread of each coordinate.
    pub batch_variance: Lane,
    /// Of residual squared.
    pub squares: Lane,
    /// Of residual times treatment.
    pub products: Lane,
    /// Of treatment squared.
    pub information: Lane,
    /// The product of the V, relative to the noise.
    determinant: Lane,
    /// The logarithm of the part of that product which was set aside before it could overflow.
    ln_determinant: Lane,
}

/// What a feature says if it responds.
pub struct Slab {
    /// The mean of alpha.
    pub mean: Lane,
    /// The variance of alpha, over lambda.
    pub variance: Lane,
    /// [`Sums::squares`] with the effect taken out.
    pub squares: Lane,
    /// The logarithm of the Bayes factor for responding.
    pub ln_bayes_factor: Lane,
    ln_null: Lane,
}

impl Model {
    /// The model at these scales, for features with up to `rank` coordinates.
    pub fn new(scales: &Scales, prior: &Prior, rank: usize) -> Self {
        let (df, share) = (1.0 / scales[TAIL], scales[SHARE]);
        let shared = (-share).ln_1p() - ln_gamma(0.5 * df);
        let constant = |rank: usize| shared + ln_gamma(0.5 * (df + rank as f64)) - 0.5 * rank as f64 * df.ln();
        Self {
            weights: std::array::from_fn(|place| scales[place]),
            df,
            slab: prior.effect_scale(scales).powi(2),
            ln_prior_odds: (share / (1.0 - share)).ln(),
            constants: (0..=rank).map(constant).collect(),
        }
    }

    /// The sums for these residuals.
    #[inline(always)]
    pub fn sums(&self, chunk: &Chunk, residuals: &[Lane]) -> Sums {
        let ([a, b, c, d], [u, v, w, x], noise) = (self.weights, &chunk.variances, chunk.noise());
        let mut sums = Sums {
            batch_variance: lane(
                #[inline(always)]
                |i| a * u[i] + b * v[i] + c * w[i] + d * x[i],
            ),
            squares: ZEROS,
            products: ZEROS,
            information: ZEROS,
            determinant: [1.0; LANES],
            ln_determinant: ZEROS,
        };
        for (k, residual) in residuals.iter().enumerate() {
            let (treatment, spread) = (&chunk.treatment[k], &chunk.spread[k]);
            for i in 0..LANES {
                let precision = 1.0 / (noise[i] + spread[i] * sums.batch_variance[i]);
                sums.squares[i] += residual[i] * residual[i] * precision;
                sums.products[i] += residual[i] * treatment[i] * precision;
                sums.information[i] += treatment[i] * treatment[i] * precision;
                sums.determinant[i] *= noise[i] * precision;
            }
            if k % 12 == 11 {
                for i in 0..LANES {
                    sums.ln_determinant[i] += ln(sums.determinant[i]);
                    sums.determinant[i] = 1.0;
                }
            }
        }
        sums
    }

    /// Weighs the two groups.
    #[inline(always)]
    pub fn slab(&self, chunk: &Chunk, sums: &Sums) -> Slab {
        let mut slab =
            Slab { mean: ZEROS, variance: [self.slab; LANES], squares: ZEROS, ln_bayes_factor: ZEROS, ln_null: ZEROS };
        let mut narrowing = [1.0; LANES];
        if chunk.bridged {
            for i in 0..LANES {
                let (estimate, precision, df) = (chunk.within[i], chunk.within_precision[i], chunk.within_df[i]);
                narrowing[i] = 1.0 / (1.0 + self.slab * precision);
                slab.variance[i] = self.slab * narrowing[i];
                slab.mean[i] = estimate * precision * slab.variance[i];
                let square = estimate * estimate * precision;
                slab.ln_bayes_factor[i] = 0.5 * (df + 1.0) * ln((df + square) / (df + square * narrowing[i]));
            }
        }
        let tail = 1.0 / self.df;
        for i in 0..LANES {
            let (centre, information) = (slab.mean[i], sums.information[i]);
            let further = 1.0 / (1.0 + slab.variance[i] * information);
            let pull = sums.products[i] - centre * information;
            slab.variance[i] *= further;
            slab.mean[i] += pull * slab.variance[i];
            let squares = sums.squares[i] - centre * (sums.products[i] + pull) - pull * pull * slab.variance[i];
            slab.squares[i] = squares.max(0.0);
            narrowing[i] *= further;
        }
        for i in 0..LANES {
            let power = -0.5 * (self.df + chunk.ranks[i]);
            slab.ln_null[i] = power * ln(1.0 + sums.squares[i] * tail);
            let ln_slab = power * ln(1.0 + slab.squares[i] * tail) + 0.5 * ln(narrowing[i]);
            slab.ln_bayes_factor[i] += ln_slab - slab.ln_null[i];
        }
        slab
    }

    /// The probability that each feature responds.
    #[inline(always)]
    pub fn probability(&self, slab: &Slab) -> Lane {
        lane(
            #[inline(always)]
            |i| 1.0 / (1.0 + exp(-slab.ln_bayes_factor[i] - self.ln_prior_odds)),
        )
    }

    /// Each feature's log likelihood, less terms that are free of the scales; 0 in spare lanes.
    #[inline(always)]
    pub fn ln_likelihood(&self, chunk: &Chunk, residuals: &[Lane]) -> Lane {
        let sums = self.sums(chunk, residuals);
        let slab = self.slab(chunk, &sums);
        let mut total = match chunk.rotation {
            None => [self.constants[residuals.len()]; LANES],
            Some(_) => chunk.ranks.map(|rank| self.constants[rank as usize]),
        };
        for i in 0..LANES {
            let ln_odds = slab.ln_bayes_factor[i] + self.ln_prior_odds;
            let both = 1.0 + exp(-ln_odds.abs());
            let rest = 0.5 * (sums.ln_determinant[i] + ln(both * both * sums.determinant[i]));
            total[i] += slab.ln_null[i] + ln_odds.max(0.0) + rest;
        }
        total[chunk.features..].fill(0.0);
        total
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::distributions::normal::ln_density;

    use super::super::chunk::Moderated;
    use super::super::feature::{Coordinate, Feature, Scatter};
    use super::*;

    const BETWEEN: [Coordinate; 2] = [
        Coordinate { value: 2.1, treatment: 1.2, spread: 1.4 },
        Coordinate { value: -0.3, treatment: 0.4, spread: 0.6 },
    ];
    const VARIANCES: [f64; MIXED] = [0.2, 0.1, 0.15, 0.3];
    const PRIOR: Prior = Prior { free: 0..7, most_df: 20.0, most_share: 0.3, floor: 0.5 };

    /// The model's definition, summed over a grid of lambda and alpha.
    fn by_quadrature(scales: &Scales) -> f64 {
        let mix: f64 = VARIANCES.iter().zip(scales).map(|(variance, weight)| variance * weight).sum();
        let density = |x: f64, variance: f64| ln_density(x / variance.sqrt()).exp() / variance.sqrt();
        let (half, slab) = (0.5 / scales[TAIL], PRIOR.effect_scale(scales).powi(2));
        let given_lambda = |lambda: f64| {
            let data = |alpha: f64| -> f64 {
                let one = |y: &Coordinate| density(y.value - y.treatment * alpha, lambda * (0.1 + y.spread * mix));
                BETWEEN.iter().map(one).product()
            };
            let alphas = (-300..300).map(|step| f64::from(step) * 0.03 * lambda.sqrt());
            let responding: f64 = alphas.map(|alpha| data(alpha) * density(alpha, lambda * slab)).sum();
            (1.0 - scales[SHARE]) * data(0.0) + scales[SHARE] * responding * 0.03 * lambda.sqrt()
        };
        let weight = |log: f64| (half * (half.ln() - log - (-log).exp()) - ln_gamma(half)).exp();
        (-40..120).map(|step| f64::from(step) * 0.1).map(|log| weight(log) * given_lambda(log.exp())).sum::<f64>().ln()
    }

    #[test]
    fn the_closed_form_is_the_integral() {
        let feature = Feature {
            abundance: 0.0,
            between: BETWEEN.to_vec(),
            rotation: None,
            within: 0.0,
            within_weight: 0.0,
            loadings: Vec::new(),
            scatter: [Scatter { sum: 1.0, df: 1.0 }; 2],
            control: false,
        };
        let chunk =
            Chunk::new(&[&feature], 2, |_| Moderated { variances: VARIANCES, df: [9.0; 2], predictors: vec![] });
        let closed = |scales| Model::new(scales, &PRIOR, 2).ln_likelihood(&chunk, &chunk.values)[0];
        let (one, other) = ([0.5, 1.0, 0.1, 0.2, 0.25, 0.7, 0.1], [2.0, 0.1, 0.4, 0.9, 0.1, 0.2, 0.02]);
        assert!((closed(&one) - closed(&other) - by_quadrature(&one) + by_quadrature(&other)).abs() < 1e-7);
    }
}
