//! Student's t distribution.

use std::f64::consts::LN_2;

use super::{beta, normal};

/// Above this, z = sqrt((df - 1/2) ln(1 + t^2 / df)) is normal to within z^3 / (48 df^2),
/// which is closer than the incomplete beta function can be computed.
const NEARLY_NORMAL_DF: f64 = 1e5;

/// Student's t on any positive degrees of freedom, infinity included.
#[derive(Clone, Copy, Debug)]
pub struct StudentT {
    df: f64,
    ln_beta: f64,
}

impl StudentT {
    /// The distribution on `df` degrees of freedom.
    pub fn new(df: f64) -> Self {
        let df = if df > 1e15 { 1e15 } else { df };
        let ln_beta = if df > NEARLY_NORMAL_DF {
            normal::LN_SQRT_2PI - 0.5 * df.ln() + 0.25 / df
        } else {
            beta::ln_beta(0.5 * df, 0.5)
        };
        Self { df, ln_beta }
    }

    /// The degrees of freedom, with infinity held as 1e15.
    pub fn df(&self) -> f64 {
        self.df
    }

    /// The logarithm of the density.
    pub fn ln_density(&self, t: f64) -> f64 {
        -0.5 * (self.df + 1.0) * (t * t / self.df).ln_1p() - self.ln_beta - 0.5 * self.df.ln()
    }

    /// ln P(|T| > |t|).
    pub fn ln_two_sided(&self, t: f64) -> f64 {
        let odds = t * t / self.df;
        if self.df > NEARLY_NORMAL_DF {
            LN_2 + normal::ln_upper_tail(((self.df - 0.5) * odds.ln_1p()).sqrt())
        } else {
            beta::ln_incomplete(0.5 * self.df, 0.5, self.ln_beta, odds)
        }
    }

    /// P(|T| > |t|).
    pub fn two_sided(&self, t: f64) -> f64 {
        self.ln_two_sided(t).exp()
    }

    /// P(T > t).
    pub fn upper_tail(&self, t: f64) -> f64 {
        let half = 0.5 * self.two_sided(t);
        if t < 0.0 { 1.0 - half } else { half }
    }

    /// The normal deviate with the same tail area as `t`.
    pub fn normal_score(&self, t: f64) -> f64 {
        normal::quantile_of_ln_tail(self.ln_two_sided(t) - LN_2).copysign(t)
    }

    /// The t with the same tail area as the normal deviate `z`.
    pub fn of_normal_score(&self, z: f64) -> f64 {
        let ln_tail = normal::ln_upper_tail(z.abs());
        let mut t = (self.df * (z * z / (self.df - 0.5).max(0.5 * self.df)).exp_m1()).sqrt();
        if self.df > NEARLY_NORMAL_DF || t == 0.0 {
            return t.copysign(z);
        }
        // Newton's method on ln t, in which the log tail is concave and ends as a straight line.
        t = t.min(1e150);
        for _ in 0..100 {
            let ln_here = self.ln_two_sided(t) - LN_2;
            let step = (ln_here - ln_tail) * (ln_here - self.ln_density(t)).exp() / t;
            t *= step.exp();
            if step.abs() < 1e-8 || t > 1e150 {
                break;
            }
        }
        t.copysign(z)
    }

    /// The t with P(T <= t) = `probability`.
    pub fn quantile(&self, probability: f64) -> f64 {
        self.of_normal_score(normal::quantile(probability))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_the_closed_forms() {
        for t in [0.01_f64, 0.7, 3.0, 250.0] {
            let cauchy = 2.0 * (1.0 / t).atan() / std::f64::consts::PI;
            assert!((StudentT::new(1.0).two_sided(t) / cauchy - 1.0).abs() < 1e-13);
            let two_df = 1.0 - t / (2.0 + t * t).sqrt();
            assert!((StudentT::new(2.0).two_sided(t) / two_df - 1.0).abs() < 1e-10);
        }
        assert_eq!(StudentT::new(7.0).two_sided(0.0), 1.0);
    }

    #[test]
    fn scores_go_there_and_back() {
        for df in [0.8, 1.0, 4.0, 11.3, 500.0, 9e4, 2e5, f64::INFINITY] {
            let student = StudentT::new(df);
            for t in [-30.0, -0.02, 0.5, 2.0, 1000.0] {
                let back = student.of_normal_score(student.normal_score(t));
                assert!((back / t - 1.0).abs() < 1e-7, "df {df}: {t} came back as {back}");
            }
        }
    }

    #[test]
    fn the_two_regimes_meet() {
        let (below, above) = (StudentT::new(1e5), StudentT::new(1e5 + 1e-6));
        assert!((below.two_sided(3.0) / above.two_sided(3.0) - 1.0).abs() < 1e-8);
    }
}
