//! What is reported of a pair's posterior.

/// The posterior of a distance, in PAM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Posterior {
    /// Where the density is highest.
    pub mode: f64,
    /// The mean.
    pub mean: f64,
    /// The central credible interval, or the one from zero if the mode is zero.
    pub interval: (f64, f64),
    /// ln of the Bayes factor that the pair is related.
    pub ln_bayes_factor: f64,
    /// The same, beyond what the pair's composition explains.
    pub ln_adjusted_factor: f64,
    /// Whether it depends on where the prior ends.
    pub is_saturated: bool,
}

impl Posterior {
    /// That of a pair without a shared site.
    pub const UNKNOWN: Self = Self {
        mode: f64::NAN,
        mean: f64::NAN,
        interval: (f64::NAN, f64::NAN),
        ln_bayes_factor: f64::NAN,
        ln_adjusted_factor: f64::NAN,
        is_saturated: false,
    };
}
