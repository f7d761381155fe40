//! Widens the tests of a confounded layout, where nothing but the slab's shape tells small effects from batch.
//!
//! The slab is centred on zero, so the fit gives it some of the null's shoulders. If true effects are in fact all
//! large, the fitted null is then too narrow. The tests use a null fitted as if no central score were an effect,
//! which errs the safe way.

use bunhill_stats::distributions::StudentT;
use bunhill_stats::optimize::minimize;
use bunhill_stats::simd::{ln, sum_pairs};
use bunhill_stats::summary::median;
use bunhill_stats::vectorized;

use super::posterior::Estimate;

/// Scores are central if the fitted null gives them a p-value above this.
const CENTRAL: f64 = 0.01;

/// How much to widen each test.
#[derive(Clone, Copy, Debug)]
pub struct Widening {
    scale: f64,
    inverse_df: f64,
}

impl Widening {
    /// No widening.
    pub const NONE: Self = Self { scale: 1.0, inverse_df: 0.0 };

    /// From many features' tests, by the likelihood of a t distribution truncated to the centre.
    pub fn fit(tests: &[Estimate]) -> Self {
        let df = median(&mut tests.iter().map(|test| test.df).collect::<Vec<_>>()).max(2.0);
        let cut = StudentT::new(df).quantile(1.0 - 0.5 * CENTRAL);
        let squares = tests.iter().map(|test| (test.centre / test.scale).powi(2));
        let squares: Vec<f64> = squares.filter(|&square| square < cut * cut).collect();
        if squares.is_empty() {
            return Self::NONE;
        }
        let cost = |scale: f64, inverse_df: f64| {
            let (student, rate) = (StudentT::new(1.0 / inverse_df), inverse_df / (scale * scale));
            let logs = vectorized!(sum_pairs(&squares, &squares, |square, _| ln(1.0 + rate * square)));
            let mass = scale * (1.0 - student.two_sided(cut / scale));
            0.5 * (student.df() + 1.0) * logs / squares.len() as f64 - student.ln_density(0.0) + mass.ln()
        };
        let best_scale = |inverse_df: f64| minimize(|scale| cost(scale, inverse_df), 1.0, 2.0, 1e-4);
        let inverse_df = minimize(|inverse_df| best_scale(inverse_df).1, 1.0 / df, 0.501, 1e-4).0;
        Self { scale: best_scale(inverse_df).0, inverse_df: inverse_df - 1.0 / df }
    }

    /// The widened test.
    pub fn widen(self, test: Estimate) -> Estimate {
        Estimate { scale: test.scale * self.scale, df: test.df / (1.0 + test.df * self.inverse_df), ..test }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The widened test, when scores that are `scale` times t on `df` are taken for t on 10.
    fn widened(scale: f64, df: f64) -> Estimate {
        let score = |step: u32| scale * StudentT::new(df).quantile((f64::from(step) + 0.5) / 4000.0);
        let tests: Vec<Estimate> =
            (0..4000).map(|step| Estimate { centre: score(step), scale: 1.0, df: 10.0 }).collect();
        Widening::fit(&tests).widen(tests[0])
    }

    #[test]
    fn a_null_that_fits_is_kept_and_one_that_is_too_narrow_is_widened() {
        let (kept, moved) = (widened(1.0, 10.0), widened(1.21, 5.0));
        assert!(kept.scale < 1.01 && kept.df > 9.4, "{kept:?}");
        assert!((moved.scale - 1.21).abs() < 0.02 && (1.0 / moved.df - 0.2).abs() < 0.02, "{moved:?}");
    }
}
