//! Fisher's F distribution.

use super::beta;

/// Past this the denominator is as good as exact, and the beta function starts to lose digits.
const LARGEST_DF: f64 = 1e8;

/// The F distribution. The denominator's degrees of freedom may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct FisherF {
    numerator_df: f64,
    denominator_df: f64,
    ln_beta: f64,
}

impl FisherF {
    /// The distribution on these degrees of freedom.
    pub fn new(numerator_df: f64, denominator_df: f64) -> Self {
        let denominator_df = denominator_df.clamp(0.0, LARGEST_DF);
        let ln_beta = beta::ln_beta(0.5 * denominator_df, 0.5 * numerator_df);
        Self { numerator_df, denominator_df, ln_beta }
    }

    /// ln P(F > f).
    pub fn ln_upper_tail(&self, f: f64) -> f64 {
        let (a, b) = (0.5 * self.denominator_df, 0.5 * self.numerator_df);
        beta::ln_incomplete(a, b, self.ln_beta, f * b / a)
    }

    /// The logarithm of the density.
    pub fn ln_density(&self, f: f64) -> f64 {
        let (a, b) = (0.5 * self.denominator_df, 0.5 * self.numerator_df);
        let odds = f * b / a;
        b * odds.ln() - (a + b) * odds.ln_1p() - self.ln_beta - f.ln()
    }

    /// The f with P(F <= f) = `probability`.
    pub fn quantile(&self, probability: f64) -> f64 {
        let ln_tail = (-probability).ln_1p();
        crate::optimize::root(|ln_f| self.ln_upper_tail(ln_f.exp()) - ln_tail, -60.0, 60.0, 1e-11).exp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_numerator_degrees_have_a_closed_form() {
        let fisher = FisherF::new(2.0, 9.0);
        assert!((fisher.ln_upper_tail(4.0) + 4.5 * (1.0_f64 + 8.0 / 9.0).ln()).abs() < 1e-13);
        assert!((fisher.ln_upper_tail(fisher.quantile(0.9)).exp() - 0.1).abs() < 1e-10);
        assert!((FisherF::new(2.0, f64::INFINITY).ln_upper_tail(4.0) + 4.0).abs() < 1e-5);
    }
}
