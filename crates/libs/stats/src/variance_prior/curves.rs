//! A prior as functions, so that one fitted to a sample of the features can be given to them all.

use super::{VariancePrior, robust};
use crate::smooth::Curve;
use crate::summary::{gather, order};

/// A smooth needs no more points, and these few stay in the cache.
const MOST_POINTS: usize = 4096;

/// A fitted prior, for any feature.
#[derive(Clone, Debug)]
pub struct PriorCurves {
    /// s0^2 against the abundance.
    variance: Curve,
    /// After a robust fit, d0 against the logarithm of a variance's tail area.
    df: Option<Curve>,
    common_df: f64,
    multiple: Option<f64>,
    pooled_df: f64,
}

impl PriorCurves {
    /// The curves of a prior that was fitted to these features.
    pub fn new(prior: &VariancePrior, variance: &[f64], df: &[f64], abundance: &[f64]) -> Self {
        let VariancePrior { common_df, multiple, pooled_df, .. } = *prior;
        // A line towards an infinite d0 would be infinite throughout.
        let outlier_dfs = || {
            let dfs: Vec<f64> = prior.df.iter().map(|df| df.min(pooled_df)).collect();
            through(&robust::ln_upper_tails(variance, df, &prior.variance, common_df), &dfs, usize::MAX)
        };
        let constant = || Curve { x: vec![0.0], y: vec![prior.variance[0]] };
        Self {
            variance: through(abundance, &prior.variance, MOST_POINTS).unwrap_or_else(constant),
            df: prior.df.iter().any(|&df| df < common_df).then(outlier_dfs).flatten(),
            common_df,
            multiple,
            pooled_df,
        }
    }

    /// The prior of these features.
    pub fn of(&self, variance: &[f64], df: &[f64], abundance: &[f64]) -> VariancePrior {
        let Self { common_df, multiple, pooled_df, .. } = *self;
        let fitted: Vec<f64> = abundance.iter().map(|&abundance| self.variance.at(abundance)).collect();
        let df = match &self.df {
            None => vec![common_df; fitted.len()],
            Some(curve) => {
                let df_at = |ln_tail: f64| if ln_tail.is_nan() { common_df } else { curve.at(ln_tail) };
                robust::ln_upper_tails(variance, df, &fitted, common_df).into_iter().map(df_at).collect()
            }
        };
        VariancePrior { variance: fitted, df, common_df, multiple, pooled_df }
    }
}

/// The curve through about `most` of these points and both ends, less those inside a level stretch.
fn through(x: &[f64], y: &[f64], most: usize) -> Option<Curve> {
    let mut order = order(x);
    order.dedup_by_key(|row| x[*row]);
    let (last, stride) = (order.len().checked_sub(1)?, order.len().div_ceil(most));
    let is_inside_level = |place: usize| order[place - 1..=place + 1].iter().all(|&row| y[row] == y[order[place]]);
    let is_kept = |&place: &usize| place == 0 || place == last || place % stride == 0 && !is_inside_level(place);
    let rows: Vec<usize> = (0..=last).filter(is_kept).map(|place| order[place]).collect();
    Some(Curve { x: gather(x, &rows), y: gather(y, &rows) })
}

#[cfg(test)]
mod tests {
    use rand_distr::{ChiSquared, Distribution};

    use super::*;
    use crate::random::stream;
    use crate::variance_prior::Shape;

    #[test]
    fn gives_back_the_prior_that_it_came_from() {
        let (features, mut random) = (10_000, stream(3, 0));
        let abundance: Vec<f64> = (0..features).map(|row| row as f64 / 1000.0).collect();
        let mut chi = |df: f64| ChiSquared::new(df).unwrap().sample(&mut random) / df;
        let outlier = |row: usize| if row.is_multiple_of(200) { 100.0 } else { 1.0 };
        let variance: Vec<f64> =
            (0..features).map(|row| outlier(row) * (-0.2 * abundance[row]).exp() * chi(6.0) / chi(9.0)).collect();
        let df = vec![6.0; features];
        let prior = VariancePrior::fit(&variance, &df, &abundance, Shape::Trend, true).unwrap();
        let again = PriorCurves::new(&prior, &variance, &df, &abundance).of(&variance, &df, &abundance);
        let agree = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| (a / b - 1.0).abs() < 1e-3);
        assert!(prior.df[200] < 0.5 * prior.common_df);
        assert!(agree(&again.variance, &prior.variance) && agree(&again.df, &prior.df));
    }
}
