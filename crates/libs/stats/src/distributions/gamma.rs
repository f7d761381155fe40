//! The gamma function's logarithm and its derivatives.

/// ln |Gamma(x)|.
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// The first derivative of [`ln_gamma`].
pub fn digamma(x: f64) -> f64 {
    special::Gamma::digamma(x)
}

/// The second derivative of [`ln_gamma`].
pub fn trigamma(x: f64) -> f64 {
    special::Gamma::trigamma(&x)
}

/// The positive x with trigamma(x) = `value`.
pub fn inverse_trigamma(value: f64) -> f64 {
    crate::optimize::root(|ln_x| (trigamma(ln_x.exp()) / value).ln(), -30.0, 60.0, 1e-13).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trigamma_of_one_is_zeta_of_two() {
        let zeta = std::f64::consts::PI.powi(2) / 6.0;
        assert!((trigamma(1.0) - zeta).abs() < 1e-9);
        assert!((inverse_trigamma(zeta) - 1.0).abs() < 1e-9);
    }
}
