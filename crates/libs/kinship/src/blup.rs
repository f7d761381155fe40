//! RR-BLUP and gBLUP, which are one model, with the variances from [`reml`].
//!
//! The kinship is X X' / M, where M is the sum of the markers' variances, and the markers' effects are
//! (h / M) X' inverse(H) y.

#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use bunhill_stats::linalg::Mat;

use crate::by_markers::ByMarkers;
use crate::reml::{self, Bound, Point, Solved, System};
use crate::{Breakdown, BySamples, Lines, Panel, Training, kinship};

/// A smaller change of heritability moves no reliability enough to be worth another factoring.
const NEGLIGIBLE_CHANGE: f64 = 1e-3;

/// A fitted model, in the trait's own units.
pub struct Solution {
    /// Each marker's effect per copy.
    pub effects: Vec<f64>,
    /// The effects' posterior standard deviations, if they were asked for.
    pub effect_sd: Option<Vec<f64>>,
    /// One less the ratio of posterior to prior variance of the genetic value, for each sample asked for.
    pub reliability: Vec<f64>,
    /// The variance that the markers explain.
    pub genetic_variance: f64,
    /// That of a record of average weight.
    pub residual_variance: f64,
    /// The permanent effect's variance over the residual's.
    pub permanent_ratio: f64,
    /// The markers' share of all three variances.
    pub heritability: f64,
    /// Where REML reached the bound, the heritability is its posterior mean instead.
    pub bound: Bound,
}

/// Fits any number of traits and folds on one panel, whose kinship it computes once.
pub struct Blup<'a> {
    panel: &'a Panel,
    with_permanent: bool,
    kinship: OnceLock<Mat<f64>>,
}

/// The system in the smaller of its two dimensions.
enum Smaller<'a> {
    Markers(ByMarkers<'a>),
    Samples(BySamples<'a>),
}

impl Smaller<'_> {
    fn system(&self) -> &dyn System {
        match self {
            Self::Markers(system) => system,
            Self::Samples(system) => system,
        }
    }

    fn reliability(&self, panel: &Panel, solved: &Solved, samples: &[usize]) -> Vec<f64> {
        match self {
            Self::Markers(system) => system.reliability(solved, samples),
            Self::Samples(system) => system.reliability(panel, solved, samples),
        }
    }

    fn uncertainty(&self, panel: &Panel, solved: &Solved) -> Vec<f64> {
        match self {
            Self::Markers(system) => system.uncertainty(solved),
            Self::Samples(system) => system.uncertainty(panel, solved),
        }
    }
}

impl<'a> Blup<'a> {
    /// `with_permanent` gives a line a permanent effect wherever records are replicated.
    pub fn new(panel: &'a Panel, with_permanent: bool) -> Self {
        Self { panel, with_permanent, kinship: OnceLock::new() }
    }

    fn is_by_markers(&self) -> bool {
        self.panel.markers() < self.panel.phenotyped
    }

    /// The size of the largest matrix that a fit holds.
    pub fn cells(&self) -> usize {
        if self.is_by_markers() { self.panel.markers().pow(2) } else { self.panel.phenotyped * self.panel.samples() }
    }

    fn smaller<'s>(&'s self, training: &'s Training) -> Smaller<'s> {
        if self.is_by_markers() {
            return Smaller::Markers(ByMarkers::new(self.panel, training));
        }
        let kinship = self.kinship.get_or_init(|| kinship(self.panel));
        Smaller::Samples(BySamples::new(kinship, self.panel.total_variance(), training))
    }

    /// Fits a trait, with the reliability of the samples `wanted`, which are in rising order.
    pub fn fit(&self, lines: &Lines, wanted: &[usize], with_sd: bool) -> Result<Solution, Breakdown> {
        let maximize = |training: &Training, start| reml::maximize(self.smaller(training).system(), start);
        let has_permanent = self.with_permanent && lines.are_replicated();
        let permanent_ratio = if has_permanent { reml::permanent_ratio(lines, maximize)? } else { 0.0 };
        let training = reml::training(lines, permanent_ratio)?;
        let smaller = self.smaller(&training);
        let estimate = reml::maximize(smaller.system(), 0.5)?;

        // Reliability is the heritability's claim about each sample, and near one the estimate claims too much.
        let mean = estimate.mean_below_one();
        let differs = estimate.solved.heritability - mean > NEGLIGIBLE_CHANGE;
        let at_mean = differs.then(|| Point::new(smaller.system(), mean)).transpose()?;
        let cautious = at_mean.as_ref().unwrap_or(&estimate);
        let bound = if differs { estimate.bound() } else { Bound::Clear };
        let point = if bound == Bound::Reached { cautious } else { &estimate };

        let heritability = point.solved.heritability;
        let per_marker = heritability / self.panel.total_variance();
        let variance = training.unit.powi(2) * point.variance;
        let effects = self.panel.transposed_times(&training, &point.weights);
        let to_sd = |share: f64| (share.max(0.0) * per_marker * variance).sqrt();
        let effect_sd = || smaller.uncertainty(self.panel, &point.solved).into_iter().map(to_sd).collect();
        Ok(Solution {
            effects: effects.iter().map(|effect| effect * per_marker * training.unit).collect(),
            effect_sd: with_sd.then(effect_sd),
            reliability: smaller.reliability(self.panel, &cautious.solved, wanted),
            genetic_variance: heritability * variance,
            residual_variance: (1.0 - heritability) * variance,
            permanent_ratio,
            heritability: heritability / (1.0 + (1.0 - heritability) * permanent_ratio),
            bound,
        })
    }
}
