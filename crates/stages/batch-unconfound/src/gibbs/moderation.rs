//! Shrinks each feature's variances, and builds the predictors of its batch effects.

use bunhill_stats::smooth::{Curve, natural_spline_basis};
use bunhill_stats::summary::{median, order};
use bunhill_stats::variance_prior::{Shape, VariancePrior};

use super::chunk::Moderated;
use super::feature::Feature;

/// The degrees of freedom of the spline in abundance.
const SPLINE_DF: usize = 4;
/// The points through which each function of abundance is drawn.
const POINTS: usize = 200;
const FEWEST_VARYING: usize = 10;
/// This stands in for infinite degrees of freedom.
const MOST_DF: f64 = 1e4;

/// What is learned across features before the sampler starts.
pub struct Moderation {
    /// The prior variance against abundance, with and without the factors.
    trends: [Curve; 2],
    /// The degrees of freedom of each prior.
    prior_df: [f64; 2],
    /// The median of the first trend.
    typical_variance: f64,
    spline: Vec<Curve>,
}

impl Moderation {
    /// `None` if too few features vary within batches.
    pub fn fit(features: &[Feature]) -> Option<Self> {
        let varying: Vec<&Feature> = features.iter().filter(|feature| feature.scatter[1].sum > 0.0).collect();
        if varying.len() < FEWEST_VARYING {
            return None;
        }
        let column = |value: &dyn Fn(&Feature) -> f64| varying.iter().map(|feature| value(feature)).collect::<Vec<_>>();
        let abundance = column(&|feature| feature.abundance);
        let prior = |which: usize| {
            let variance = column(&|feature| feature.scatter[which].sum / feature.scatter[which].df);
            VariancePrior::fit(
                &variance,
                &column(&|feature| feature.scatter[which].df),
                &abundance,
                Shape::Trend,
                false,
            )
        };
        let mut priors = [prior(0)?, prior(1)?];

        let sorted = order(&abundance);
        let mut points: Vec<usize> = (0..=POINTS).map(|point| sorted[point * (sorted.len() - 1) / POINTS]).collect();
        points.dedup_by_key(|&mut row| abundance[row]);
        let pick = |values: &[f64]| points.iter().map(|&row| values[row]).collect();
        let curve = |values: &Vec<f64>| Curve { x: pick(&abundance), y: pick(values) };
        Some(Self {
            trends: priors.each_ref().map(|prior| curve(&prior.variance)),
            prior_df: priors.each_ref().map(|prior| prior.common_df.min(prior.pooled_df).clamp(0.1, MOST_DF)),
            typical_variance: median(&mut priors[0].variance),
            spline: natural_spline_basis(&abundance, SPLINE_DF).vectors().iter().map(curve).collect(),
        })
    }

    /// Moderates any feature.
    pub fn apply(&self, feature: &Feature) -> Moderated {
        let trends = self.trends.each_ref().map(|trend| trend.at(feature.abundance));
        let df = [0, 1].map(|which| feature.scatter[which].df + self.prior_df[which]);
        let shrunken = |which: usize| (feature.scatter[which].sum + self.prior_df[which] * trends[which]) / df[which];
        let spline = self.spline.iter().map(|function| function.at(feature.abundance));
        Moderated {
            variances: [shrunken(0), shrunken(1), trends[0], self.typical_variance],
            df,
            predictors: spline.chain(feature.loadings.iter().copied()).collect(),
        }
    }
}
