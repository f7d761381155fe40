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

mod caution;
mod chain;
mod chunk;
pub mod layout;
mod likelihood;
mod moderation;
mod posterior;
mod reduce;
mod sampler;
mod scales;
mod shifts;
mod surrogate;

use bunhill_stats::linalg::MatRef;
use caution::Caution;
use chunk::{Chunk, LANES};
use moderation::Moderation;
pub use posterior::{Estimate, Posterior};
use rayon::prelude::*;
pub use reduce::{Feature, Reducer, Untestable};
pub use sampler::{Draws, Schedule};
pub use shifts::Shifts;

/// A feature and what is concluded of it, or why nothing is.
pub type Outcome = Result<(Feature, Posterior), Untestable>;

/// The model of one contrast, fitted.
pub struct Fit {
    /// How features are reduced.
    pub reducer: Reducer,
    moderation: Moderation,
    caution: Caution,
    /// The shared parameters.
    pub draws: Draws,
}

impl Fit {
    /// Fits the shared parameters to features that `reducer` made. If some are controls, some must not be.
    /// `None` if too few of them vary within batches.
    pub fn new(reducer: Reducer, features: &[Feature], schedule: Schedule) -> Option<Self> {
        let moderation = Moderation::fit(features)?;
        let chunks = |controls: bool| {
            let mut chosen: Vec<&Feature> = features.iter().filter(|feature| feature.control == controls).collect();
            // A chunk is slower if any of its features has directions of its own.
            chosen.sort_by_key(|feature| feature.rotation.is_some());
            let pack = |features| Chunk::new(features, reducer.layout().rank(), |feature| moderation.apply(feature));
            chosen.chunks(LANES).map(pack).collect::<Vec<_>>()
        };
        let draws = match (chunks(true), chunks(false)) {
            (controls, others) if controls.is_empty() => Draws::of_all(&others, schedule),
            (controls, others) => Draws::with_controls(&controls, &others, schedule),
        };
        let mut fit = Self { reducer, moderation, caution: Caution::NONE, draws };
        if fit.reducer.layout().kind() == layout::Kind::Confounded && features.iter().all(|feature| !feature.control) {
            let conclude = |features: &[Feature]| fit.conclude(&Vec::from_iter(features));
            let tests: Vec<Estimate> = features.par_chunks(LANES).flat_map_iter(conclude).map(|own| own.test).collect();
            fit.caution = Caution::fit(&tests);
        }
        Some(fit)
    }

    /// The posteriors of up to [`LANES`] features.
    fn conclude(&self, features: &[&Feature]) -> Vec<Posterior> {
        let layout = self.reducer.layout();
        let chunk = Chunk::new(features, layout.rank(), |feature| self.moderation.apply(feature));
        let mut posteriors = posterior::posteriors(&chunk, features, &layout.spread, &self.draws);
        posteriors.iter_mut().for_each(|posterior| posterior.test = self.caution.widen(posterior.test));
        posteriors
    }

    /// The outcomes of a few hundred features (by samples), of which those at some rows are controls.
    pub fn apply(
        &self,
        values: MatRef<'_, f64>,
        weights: Option<MatRef<'_, f64>>,
        is_control: impl Fn(usize) -> bool,
    ) -> Vec<Outcome> {
        let reduced = self.reducer.reduce(values, weights, is_control);
        let testable: Vec<&Feature> = reduced.iter().flatten().collect();
        let mut posteriors =
            testable.chunks(LANES).flat_map(|some| self.conclude(some)).collect::<Vec<_>>().into_iter();
        let mut pair = |feature| (feature, posteriors.next().expect("each testable feature has a posterior"));
        reduced.into_iter().map(|feature| feature.map(&mut pair)).collect()
    }
}

#[cfg(test)]
mod tests;
