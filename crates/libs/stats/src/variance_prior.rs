//! The empirical Bayes prior of features' variances (Smyth 2004).
//!
//! sigma_g^2 is scaled inverse chi-square on d0 (`df`) degrees of freedom about s0^2 (`variance`), which may
//! follow the abundance. A sample variance s_g^2 on d degrees of freedom is then s0^2 F(d, d0), and the
//! posterior's is (d s_g^2 + d0 s0^2) / (d + d0). The cost is linear in the features, after one sort.

mod curves;
mod likelihood;
mod moments;
mod robust;

pub use curves::PriorCurves;

use crate::smooth::Curve;
use crate::summary::{median, order};

/// How the prior variance depends on the abundance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It does not.
    Constant,
    /// As a smooth of the log variances.
    Trend,
    /// As a multiple of the square of a robust smooth of the SDs (Yandell, lecture slides, 2005).
    Smooth,
}

/// A fitted prior.
#[derive(Clone, Debug)]
pub struct VariancePrior {
    /// s0^2 for each feature.
    pub variance: Vec<f64>,
    /// d0 for each feature: `common_df`, or less for an outlier of a robust fit. It may be infinite.
    pub df: Vec<f64>,
    /// d0.
    pub common_df: f64,
    /// The multiple, delta, of [`Shape::Smooth`].
    pub multiple: Option<f64>,
    /// The features' degrees of freedom together, which no posterior can exceed.
    pub pooled_df: f64,
}

/// The features that inform the prior.
struct Sample {
    variance: Vec<f64>,
    df: Vec<f64>,
    abundance: Option<Vec<f64>>,
    /// Their number, with the measured features that have no degrees of freedom. It sets the span of a smooth.
    measured: usize,
}

/// s0^2 for each feature of a [`Sample`], and d0.
type Estimate = (Vec<f64>, f64);

impl VariancePrior {
    /// Fits the prior to the features that have a variance and degrees of freedom; `robust` keeps outlying
    /// variances from widening it, and shrinks them less. `None` if no variance is above zero.
    pub fn fit(variance: &[f64], df: &[f64], abundance: &[f64], shape: Shape, robust: bool) -> Option<Self> {
        let usable = |&row: &usize| {
            variance[row].is_finite() && df[row] > 0.0 && (shape == Shape::Constant || abundance[row].is_finite())
        };
        let rows: Vec<usize> = (0..variance.len()).filter(usable).collect();
        let take = |values: &[f64]| rows.iter().map(|&row| values[row]).collect::<Vec<_>>();
        let mut sample = Sample {
            variance: take(variance),
            df: take(df),
            measured: rows.len()
                + df.iter().zip(abundance).filter(|(df, abundance)| **df == 0.0 && abundance.is_finite()).count(),
            abundance: (shape != Shape::Constant && rows.len() > 2).then(|| take(abundance)),
        };
        let equal_df = sample.df.iter().all(|&df| df == sample.df[0]);
        // An exact zero has no logarithm. Likelihoods and Winsorised moments bear a far smaller stand-in than plain moments do.
        let typical =
            [sample.variance.clone(), sample.variance.iter().copied().filter(|&variance| variance > 0.0).collect()];
        let typical = typical.into_iter().map(|mut variances| median(&mut variances)).find(|&typical| typical > 0.0)?;
        let floor = typical * if equal_df && !robust || shape == Shape::Smooth { 1e-5 } else { 1e-12 };
        sample.variance.iter_mut().for_each(|variance| *variance = variance.max(floor));

        let mut multiple = None;
        let (fitted, common_df) = match shape {
            _ if rows.len() == 1 => (sample.variance.clone(), 0.0),
            Shape::Smooth => {
                let (estimate, delta) =
                    robust::reweighted(&sample, robust, |weights| likelihood::smooth(&sample, weights));
                multiple = Some(delta);
                estimate
            }
            _ if !equal_df => {
                robust::reweighted(&sample, robust, |weights| (likelihood::weighted(&sample, weights), ())).0
            }
            _ if robust && rows.len() > 2 => robust::winsorised(&sample),
            _ => moments::fit(&sample),
        };
        let mut prior = Self {
            variance: sample.extend(&fitted, abundance, rows.len() < variance.len()),
            df: vec![common_df; variance.len()],
            common_df,
            multiple,
            pooled_df: sample.df.iter().sum(),
        };
        rows.iter().zip(&fitted).for_each(|(&row, &variance)| prior.variance[row] = variance);
        if robust && rows.len() > 2 {
            rows.iter().zip(robust::outlier_dfs(&sample, &fitted, common_df)).for_each(|(&row, df)| prior.df[row] = df);
        }
        Some(prior)
    }

    /// A feature's posterior variance and its degrees of freedom, given its own.
    pub fn posterior(&self, row: usize, variance: f64, df: f64) -> (f64, f64) {
        let (own, df) = if variance.is_nan() || df.is_nan() { (0.0, 0.0) } else { (variance, df) };
        let share = if df > 0.0 { df / (df + self.df[row]) } else { 0.0 };
        (share * own + (1.0 - share) * self.variance[row], (df + self.df[row]).min(self.pooled_df))
    }
}

impl Sample {
    /// The prior variance at any abundances, from that of this sample's features.
    fn extend(&self, fitted: &[f64], abundance: &[f64], needed: bool) -> Vec<f64> {
        let Some(known) = self.abundance.as_ref().filter(|_| needed) else { return vec![fitted[0]; abundance.len()] };
        let mut order = order(known);
        order.dedup_by_key(|row| known[*row]);
        let curve = Curve {
            x: order.iter().map(|&row| known[row]).collect(),
            y: order.iter().map(|&row| fitted[row]).collect(),
        };
        abundance.iter().map(|&abundance| curve.at(abundance)).collect()
    }
}

/// What the logarithm of a chi-square over its degrees of freedom falls short of zero by, on average.
fn log_bias(df: f64) -> f64 {
    if df > 1e8 { 1.0 / df } else { (0.5 * df).ln() - crate::distributions::gamma::digamma(0.5 * df) }
}

#[cfg(test)]
mod tests {
    use rand_distr::{ChiSquared, Distribution};

    use super::*;
    use crate::random::stream;

    #[test]
    fn every_fit_recovers_a_simulated_prior() {
        let (features, prior_df, mut random) = (20_000, 5.0, stream(2, 0));
        let abundance: Vec<f64> = (0..features).map(|row| f64::from(row) / 2000.0).collect();
        for (shape, dfs) in [
            (Shape::Constant, [4.0; 2]),
            (Shape::Trend, [4.0; 2]),
            (Shape::Trend, [2.0, 7.0]),
            (Shape::Smooth, [1.0; 2]),
        ] {
            let truth = |row: usize| if shape == Shape::Constant { 0.3 } else { (-0.2 * abundance[row]).exp() };
            let df: Vec<f64> = (0..abundance.len()).map(|row| dfs[row % 2]).collect();
            let mut chi = |df: f64| ChiSquared::new(df).unwrap().sample(&mut random) / df;
            let variance: Vec<f64> = (0..df.len()).map(|row| truth(row) * chi(df[row]) / chi(prior_df)).collect();
            for robust in [false, true] {
                let prior = VariancePrior::fit(&variance, &df, &abundance, shape, robust).unwrap();
                let ratio = prior.variance[9000] / truth(9000);
                assert!(
                    (prior.common_df / prior_df - 1.0).abs() < 0.15 && (ratio - 1.0).abs() < 0.08,
                    "{shape:?} {robust}: {} {ratio}",
                    prior.common_df
                );
            }
        }
    }
}
