//! What every method gives back.

use bunhill_kinship::reml::Bound;
use bunhill_kinship::{Panel, Solution};
use bunhill_stats::chains::ChainSummary;

/// A fitted model, in the trait's own units.
#[derive(Default)]
pub struct Fit {
    /// Each marker's effect per copy.
    pub effects: Vec<f64>,
    /// The effects' posterior standard deviations, if they were computed.
    pub effect_sd: Option<Vec<f64>>,
    /// The probability that each marker has an effect.
    pub inclusion: Vec<f64>,
    /// One less the ratio of posterior to prior variance of the genetic value, for each sample asked for.
    pub reliability: Vec<f64>,
    pub marker_variance: f64,
    pub genetic_variance: f64,
    pub residual_variance: f64,
    /// The permanent effect's variance over the residual's.
    pub permanent_ratio: f64,
    pub heritability: f64,
    pub bound: Bound,
    /// Empty unless the method is a sampler.
    pub chains: Vec<ChainSummary>,
}

impl Fit {
    pub fn of_reml(solution: Solution, panel: &Panel) -> Self {
        Self {
            effects: solution.effects,
            effect_sd: solution.effect_sd,
            inclusion: vec![1.0; panel.markers()],
            reliability: solution.reliability,
            marker_variance: solution.genetic_variance / panel.total_variance(),
            genetic_variance: solution.genetic_variance,
            residual_variance: solution.residual_variance,
            permanent_ratio: solution.permanent_ratio,
            heritability: solution.heritability,
            bound: solution.bound,
            chains: Vec::new(),
        }
    }
}
