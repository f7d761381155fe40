//! Treatment and batch effects from a mixture over features (after Bahr, talk, 2009).
//!
//! Feature g has a coordinate y_gk on each between-batch direction k of the [`layout`], where the treatment has x_k:
//!
//! ```text
//! y_gk     = x_k alpha_g + f_k(abundance_g) + L_g . gamma_k + N(0, lambda_g V_gk)
//! V_gk     = error variance_g + spread_k * (a non-negative mix of four variances of g)
//! lambda_g ~ InvGamma(nu / 2, nu / 2)
//! alpha_g  = 0 with probability 1 - pi, else N(0, lambda_g s^2)
//! ```
//!
//! f is a spline and L holds the loadings on hidden factors within batches. Where the layout allows it, an estimate
//! from within batches joins in. The slab shares lambda, so its tails are never lighter than the null's, a larger
//! estimate is never less likely to be real, and lambda integrates out in closed form.
//!
//! An iteration costs features x directions, or features x directions^2 with missing values or weights.

mod baselines;
mod chain;
mod chunk;
mod feature;
pub mod layout;
mod likelihood;
mod moderation;
mod posterior;
mod reduce;
mod sampler;
mod scales;
mod shifts;
mod surrogate;
mod widening;

use bunhill_stats::centre::peak_off_zero;
use bunhill_stats::summary::median;
use chunk::{Chunk, LANES};
pub use feature::{Feature, Untestable};
use moderation::Moderation;
pub use posterior::{Estimate, Posterior, join_estimates};
use rayon::prelude::*;
pub use reduce::Reducer;
pub use sampler::{Draws, Schedule};
pub use shifts::Shifts;
use widening::Widening;

/// A feature and what is concluded of it, or why nothing is.
pub type Outcome = Result<(Feature, Posterior), Untestable>;

/// The model of one contrast, fitted.
pub struct Fit {
    /// How features are reduced.
    pub reducer: Reducer,
    moderation: Moderation,
    widening: Widening,
    /// The shared parameters.
    pub draws: Draws,
    /// What is taken from every estimate within batches, if their peak was off zero.
    pub shift: Option<f64>,
    /// The errors of the features that were learned from, if nothing lies within batches.
    pub errors: Vec<Errors>,
}

/// How far a feature can be trusted, between batches and within them.
pub struct Errors {
    /// Its test.
    pub test: Estimate,
    /// Its moderated variance within batches.
    pub variance: f64,
    /// The degrees of freedom of that.
    pub variance_df: f64,
    /// The share of the samples in which it has a value.
    pub observed_share: f64,
}

impl Fit {
    /// Fits the shared parameters to features that `reducer` made. If some are controls, some must not be.
    /// `None` if too few of them vary within batches.
    pub fn new(reducer: Reducer, features: &[Feature], schedule: Schedule, centre: bool) -> Option<Self> {
        let (moderation, kind) = (Moderation::fit(features)?, reducer.layout().kind());
        let has_controls = features.iter().any(|feature| feature.control);
        let shift = centre.then(|| peak_within_batches(features, &moderation)).flatten();
        let chunks = |controls: bool| {
            let mut chosen: Vec<&Feature> = features.iter().filter(|feature| feature.control == controls).collect();
            // A chunk is slower if any of its features has directions of its own.
            chosen.sort_by_key(|feature| feature.rotation.is_some());
            let pack = |features| pack(features, &reducer, &moderation, shift);
            chosen.par_chunks(LANES).map(pack).collect::<Vec<_>>()
        };
        let draws = match has_controls {
            true => Draws::with_controls(&chunks(true), &chunks(false), schedule),
            false => Draws::of_all(&chunks(false), schedule),
        };
        let mut fit = Self { reducer, moderation, widening: Widening::NONE, draws, shift, errors: Vec::new() };
        if matches!(kind, layout::Kind::Confounded | layout::Kind::Nested) {
            let conclude = |features: &[Feature]| fit.conclude(&Vec::from_iter(features));
            let tests: Vec<Estimate> = features.par_chunks(LANES).flat_map_iter(conclude).map(|own| own.test).collect();
            if kind == layout::Kind::Confounded && !has_controls {
                fit.widening = Widening::fit(&tests);
            }
            let errors = |(feature, test): (&Feature, Estimate)| {
                let moderated = fit.moderation.apply(feature);
                let directions = &fit.reducer.layout().directions;
                let observed_share = (feature.scatter[0].df + directions.len() as f64) / directions[0].len() as f64;
                Errors { observed_share, test, variance: moderated.variances[0], variance_df: moderated.df[0] }
            };
            fit.errors = features.iter().zip(tests).map(errors).collect();
        }
        Some(fit)
    }

    /// The posteriors of up to [`LANES`] features.
    fn conclude(&self, features: &[&Feature]) -> Vec<Posterior> {
        let layout = self.reducer.layout();
        let chunk = pack(features, &self.reducer, &self.moderation, self.shift);
        let mut posteriors = posterior::posteriors(&chunk, features, &layout.spread, &self.draws);
        posteriors.iter_mut().for_each(|posterior| posterior.test = self.widening.widen(posterior.test));
        posteriors
    }

    /// The outcomes of a few hundred features that [`reducer`](Self::reducer) made.
    pub fn apply(&self, reduced: Vec<Result<Feature, Untestable>>) -> Vec<Outcome> {
        let testable: Vec<&Feature> = reduced.iter().flatten().collect();
        let mut posteriors =
            testable.chunks(LANES).flat_map(|some| self.conclude(some)).collect::<Vec<_>>().into_iter();
        let mut pair = |feature| (feature, posteriors.next().expect("each testable feature has a posterior"));
        reduced.into_iter().map(|feature| feature.map(&mut pair)).collect()
    }
}

fn pack(features: &[&Feature], reducer: &Reducer, moderation: &Moderation, shift: Option<f64>) -> Chunk {
    let mut chunk = Chunk::new(features, reducer.layout().rank(), |feature| moderation.apply(feature));
    shift.iter().for_each(|shift| chunk.within.iter_mut().for_each(|estimate| *estimate -= shift));
    chunk
}

/// Between batches, the spline takes up a shift that all features share, as after a one-way response or uneven
/// loading. Within them nothing would, so the estimates are measured from the peak of those that do not respond.
fn peak_within_batches(features: &[Feature], moderation: &Moderation) -> Option<f64> {
    let (mut estimates, mut variances, mut dfs) = (Vec::new(), Vec::new(), Vec::new());
    for feature in features.iter().filter(|feature| feature.within_weight > 0.0) {
        let moderated = moderation.apply(feature);
        estimates.push(feature.within);
        variances.push(moderated.variances[0] / feature.within_weight);
        dfs.push(moderated.df[0]);
    }
    Some(peak_off_zero(&[estimates], &variances, median(&mut dfs))?.place[0])
}

#[cfg(test)]
mod tests;
