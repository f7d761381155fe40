//! The priors on marker effects (Meuwissen, Hayes and Goddard 2001; Habier et al. 2011; Park and
//! Casella 2008), with the defaults of Perez and de los Campos (2014).
//!
//! The trait has variance 1, M is the sum of the markers' variances, pi the share of markers with
//! an effect, S0 = 3.5 / (M pi), and IC(S) is S / chi-square(5).
//!
//! | Slab | Effect | Its variance | `scale` |
//! |---|---|---|---|
//! | common | N(0, s2) | s2 ~ IC(S0) | s2 |
//! | Student | N(0, s2_j) | s2_j ~ IC(S), S ~ Gamma(1.1, rate 0.1 / S0) | S |
//! | Laplace | N(0, t2_j s2_e) | t2_j ~ Exp(l2 / 2), l2 ~ Gamma(1.1, rate 0.05 / M) | 1 / l2 |

use bunhill_stats::random::{Stream, uniform};
use bunhill_stats::simd::{ln, sum, sum_pairs};
use bunhill_stats::vectorized;
use rand::RngExt;
use rand_distr::{Distribution, Gamma};

use super::noise::{fill_normal, open_uniform};
use super::sweep::Conditionals;

/// The degrees of freedom of every variance's prior.
pub const PRIOR_DF: f64 = 5.0;
/// The scale that puts the mode of IC at half of the trait's variance.
pub const HALF_VARIANCE: f64 = 0.5 * (PRIOR_DF + 2.0);
const HYPER_SHAPE: f64 = 1.1;
/// Both parameters of the Beta prior on pi.
const SHARE_COUNT: f64 = 6.0;

/// The distribution of an effect that is not zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slab {
    Common,
    Student,
    Laplace,
}

/// The share of markers that have an effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Share {
    All,
    Fixed(f64),
    Estimated,
}

/// The current values of a prior's parameters.
pub struct Prior {
    slab: Slab,
    share_rule: Share,
    /// S0, or for the Laplace slab 1 / (2 M).
    default_scale: f64,
    pub scale: f64,
    pub share: f64,
    /// Each marker's s2, s2_j or t2_j.
    variances: Vec<f64>,
    /// The standard normal behind each marker's noise.
    normals: Vec<f64>,
    bits: Vec<u32>,
}

/// A draw from Gamma(shape, rate 1).
pub fn gamma(shape: f64, stream: &mut Stream) -> f64 {
    Gamma::new(shape, 1.0).expect("shapes are positive").sample(stream)
}

impl Prior {
    /// Starts at a random multiple of the default scale, so that R-hat compares chains that began apart.
    pub fn new(slab: Slab, share_rule: Share, markers: usize, total_variance: f64, stream: &mut Stream) -> Self {
        let expected_share = match share_rule {
            Share::All => 1.0,
            Share::Fixed(share) => share,
            Share::Estimated => 0.5,
        };
        let default_scale = if slab == Slab::Laplace { 0.5 } else { HALF_VARIANCE / expected_share } / total_variance;
        let start = default_scale * (2.0 * uniform(stream) - 1.0).exp();
        let variance = if slab == Slab::Laplace { 2.0 * start } else { start / (PRIOR_DF + 2.0) };
        Self {
            slab,
            share_rule,
            default_scale,
            scale: if slab == Slab::Common { variance } else { start },
            share: if share_rule == Share::Estimated { 0.3 + 0.4 * uniform(stream) } else { expected_share },
            variances: vec![variance; markers],
            normals: vec![0.0; markers.next_multiple_of(2)],
            bits: vec![0; 3 * markers],
        }
    }

    /// Draws the random numbers of the next sweep.
    pub fn prepare(&mut self, squares: &[f32], residual_variance: f64, next: &mut Conditionals, stream: &mut Stream) {
        let markers = self.variances.len();
        fill_normal(&mut self.normals, &mut self.bits, stream);
        let ratio = if self.slab == Slab::Laplace { 1.0 } else { 1.0 / residual_variance };
        let (variances, normals, squares) = (&self.variances[..], &self.normals[..markers], &squares[..markers]);
        let (gain, noise) = (&mut next.gain[..markers], &mut next.noise[..markers]);
        vectorized!(for marker in 0..markers {
            let relative = (ratio * variances[marker]) as f32;
            gain[marker] = relative / (1.0 + relative * squares[marker]);
            noise[marker] = normals[marker] as f32 * (residual_variance as f32 * gain[marker]).sqrt();
        });
        let threshold = &mut next.threshold[..markers];
        if self.share_rule == Share::All {
            return threshold.fill(-1.0);
        }
        // With the effect integrated out, the odds of inclusion are
        // pi / (1 - pi) * exp(gain r^2 / (2 s2_e)) / sqrt(1 + x'x s2_j / s2_e). They must beat u / (1 - u).
        let (bits, against) = (&mut self.bits[..markers], (1.0 - self.share) / self.share);
        stream.fill(bits);
        vectorized!(for marker in 0..markers {
            let chance = open_uniform(bits[marker]);
            let odds = against * chance / (1.0 - chance);
            let penalty = 1.0 + ratio * variances[marker] * f64::from(squares[marker]);
            threshold[marker] = (residual_variance * ln(odds * odds * penalty)) as f32 / gain[marker];
        });
    }

    /// Draws the prior's parameters, given the effects of the sweep that `prepare` was for.
    pub fn update(&mut self, effects: &[f64], residual_variance: f64, stream: &mut Stream) {
        let markers = effects.len() as f64;
        let included = vectorized!(sum_pairs(effects, effects, |effect, _| if effect == 0.0 { 0.0 } else { 1.0 }));
        match self.slab {
            Slab::Common => {
                let squares = vectorized!(sum_pairs(effects, effects, |a, b| a * b));
                self.scale = 0.5 * (self.default_scale + squares) / gamma(0.5 * (PRIOR_DF + included), stream);
                self.variances.fill(self.scale);
            }
            Slab::Student => {
                self.draw_student_variances(effects, stream);
                let precision = vectorized!(sum_pairs(&self.variances, &self.variances, |variance, _| 1.0 / variance));
                let rate = (HYPER_SHAPE - 1.0) / self.default_scale + 0.5 * precision;
                self.scale = gamma(HYPER_SHAPE + 0.5 * PRIOR_DF * markers, stream) / rate;
            }
            Slab::Laplace => {
                self.draw_laplace_variances(effects, residual_variance, stream);
                let rate = (HYPER_SHAPE - 1.0) * self.default_scale + 0.5 * vectorized!(sum(&self.variances));
                self.scale = rate / gamma(HYPER_SHAPE + markers, stream);
            }
        }
        if self.share_rule == Share::Estimated {
            let inside = gamma(SHARE_COUNT + included, stream);
            self.share = inside / (inside + gamma(SHARE_COUNT + markers - included, stream));
        }
    }

    /// s2_j = (S + g^2) / chi-square(6), or S / chi-square(5) for a marker without an effect.
    fn draw_student_variances(&mut self, effects: &[f64], stream: &mut Stream) {
        stream.fill(&mut self.bits[..]);
        let (markers, scale) = (effects.len(), self.scale);
        let [first, second, third] = [0, 1, 2].map(|part| &self.bits[part * markers..][..markers]);
        let (variances, normals) = (&mut self.variances[..markers], &self.normals[..markers]);
        vectorized!(for marker in 0..markers {
            // Each -2 ln u has two degrees of freedom. An excluded marker has not used its normal, which has one.
            let (excluded, normal, uniform) = (effects[marker] == 0.0, normals[marker], open_uniform(third[marker]));
            let (factor, extra) = if excluded { (1.0, normal * normal) } else { (uniform, 0.0) };
            let chi_square = extra - 2.0 * ln(open_uniform(first[marker]) * open_uniform(second[marker]) * factor);
            variances[marker] = (scale + effects[marker] * effects[marker]) / chi_square;
        });
    }

    /// 1 / t2_j is inverse Gaussian (Michael, Schucany and Haas 1976), here in a form that allows g = 0.
    fn draw_laplace_variances(&mut self, effects: &[f64], residual_variance: f64, stream: &mut Stream) {
        let (markers, scale) = (effects.len(), self.scale);
        fill_normal(&mut self.normals, &mut self.bits, stream);
        let (variances, normals, bits) =
            (&mut self.variances[..markers], &self.normals[..markers], &mut self.bits[..markers]);
        stream.fill(bits);
        let per_effect = (scale / residual_variance).sqrt();
        vectorized!(for marker in 0..markers {
            let (centre, spread) = (effects[marker].abs() * per_effect, 0.5 * scale * normals[marker].powi(2));
            let root = centre + spread + (spread * (spread + 2.0 * centre)).sqrt();
            let other_root = centre * centre / root;
            variances[marker] = if open_uniform(bits[marker]) * (root + centre) <= root { root } else { other_root };
        });
    }

    /// What the effects add to the residual variance's sum of squares and degrees of freedom.
    pub fn residual_evidence(&self, effects: &[f64]) -> (f64, f64) {
        if self.slab != Slab::Laplace {
            return (0.0, 0.0);
        }
        (vectorized!(sum_pairs(effects, &self.variances, |g, variance| g * g / variance)), effects.len() as f64)
    }

    /// The change in the log prior density of ln(scale), were the effects multiplied by `factor`.
    pub fn ln_stretch_ratio(&self, factor: f64) -> f64 {
        let ln_density = |scale: f64| match self.slab {
            Slab::Common => -0.5 * (PRIOR_DF * scale.ln() + self.default_scale / scale),
            Slab::Student => HYPER_SHAPE * scale.ln() - (HYPER_SHAPE - 1.0) * scale / self.default_scale,
            Slab::Laplace => -HYPER_SHAPE * scale.ln() - (HYPER_SHAPE - 1.0) * self.default_scale / scale,
        };
        ln_density(self.scale * factor * factor) - ln_density(self.scale)
    }

    /// Follows a multiplication of the effects by `factor`.
    pub fn stretch(&mut self, factor: f64) {
        self.scale *= factor * factor;
        self.variances.iter_mut().for_each(|variance| *variance *= factor * factor);
    }
}
