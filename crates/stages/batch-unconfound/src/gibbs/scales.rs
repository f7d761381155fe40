//! The seven scale parameters that all features share, and their prior.

use std::ops::Range;

use super::chunk::MIXED;

/// The number of scale parameters.
pub const SCALES: usize = MIXED + 3;
/// The place of 1 / nu.
pub const TAIL: usize = MIXED;
/// The place of ln(slab SD / floor), which is ln(1 + e^u).
pub const WIDTH: usize = MIXED + 1;
/// The place of pi.
pub const SHARE: usize = MIXED + 2;

/// The four weights, then [`TAIL`], [`WIDTH`] and [`SHARE`]. All are positive, and in these coordinates the
/// log likelihood is close to quadratic.
pub type Scales = [f64; SCALES];

/// The names of the parameters, as [`Prior::reported`] gives them.
pub const NAMES: [&str; SCALES] = [
    "weight_variance",
    "weight_variance_without_factors",
    "weight_trend",
    "weight_constant",
    "batch_df",
    "effect_scale",
    "responding_share",
];

/// The prior of the scales, and which of them are sampled.
#[derive(Clone, Debug)]
pub struct Prior {
    /// The places of the parameters that are sampled; the others keep their values.
    pub free: Range<usize>,
    /// The upper limit of nu.
    pub most_df: f64,
    /// The upper limit of pi.
    pub most_share: f64,
    /// The least scale of a true effect.
    pub floor: f64,
}

impl Prior {
    /// The log density of the parameter at `place`, up to a constant.
    pub fn ln_density(&self, place: usize, value: f64) -> f64 {
        match place {
            _ if value <= 0.0 => f64::NEG_INFINITY,
            TAIL if (1.0 / self.most_df..=0.5).contains(&value) => -2.0 * value.ln(),
            SHARE if value < self.most_share => 10.0 * (-value).ln_1p(),
            TAIL | SHARE => f64::NEG_INFINITY,
            WIDTH => {
                let u = value.exp_m1().ln();
                -0.5 * (u / 1.5).powi(2) + value - u
            }
            _ => {
                let log = value.ln();
                -0.5 * (log / 3.0).powi(2) - log
            }
        }
    }

    /// The scale of a true effect.
    pub fn effect_scale(&self, scales: &Scales) -> f64 {
        self.floor * scales[WIDTH].exp()
    }

    /// The parameters as users see them.
    pub fn reported(&self, scales: &Scales) -> Scales {
        let mut reported = *scales;
        (reported[TAIL], reported[WIDTH]) = (1.0 / scales[TAIL], self.effect_scale(scales));
        reported
    }
}
