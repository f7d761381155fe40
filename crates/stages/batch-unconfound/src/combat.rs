//! ComBat, with parametric priors (Johnson, Li and Rabinovic 2007).
//!
//! In batch b, a feature is y = mean + X beta + sd (gamma_b + delta_b e). Across features, gamma_b is normal and
//! delta_b^2 inverse gamma, with priors fitted by moments. The adjusted value is mean + X beta + sd e, at the
//! posterior estimates. One pass over the matrix fits the priors, and a second adjusts.

mod covariates;
mod prior;
mod summary;

pub use covariates::Covariates;
pub use prior::{BatchPrior, Moments};
pub use summary::{InBatch, Summariser, Summary};

use crate::adjustment::Adjustment;

/// The priors of all batches, and the rule for a feature's SD.
pub struct Combat {
    /// Each batch's prior.
    pub priors: Vec<BatchPrior>,
    /// The batch that is left as it is, and to which the others are brought.
    reference: Option<usize>,
    /// What is taken from the count of values to divide a feature's sum of squares.
    lost_df: f64,
}

/// Gathers the priors' moments from the features that have values and scatter in every batch.
pub struct Gatherer {
    reference: Option<usize>,
    /// By `lost_df`, then by batch.
    moments: [Vec<Moments>; 2],
    has_gaps: bool,
}

impl Gatherer {
    /// Starts with no features.
    pub fn new(batches: usize, reference: Option<usize>) -> Self {
        Self { reference, moments: [0, 1].map(|_| vec![Moments::default(); batches]), has_gaps: false }
    }

    /// Adds a feature.
    pub fn add(&mut self, summary: &Summary) {
        if summary.shortfall.is_some() {
            return;
        }
        self.has_gaps |= summary.has_gaps;
        for (lost_df, moments) in [0.0, 1.0].into_iter().zip(&mut self.moments) {
            let (centre, sd) = (summary.centre(self.reference), summary.sd(self.reference, lost_df));
            moments.iter_mut().zip(&summary.batches).for_each(|(moments, batch)| moments.add(batch, centre, sd));
        }
    }

    /// The number of features that inform the priors.
    pub fn features(&self) -> usize {
        self.moments[0][0].features()
    }

    /// Fits the priors. As in sva, variances divide by n, or by n - 1 if these features have missing values.
    pub fn finish(self) -> Combat {
        let priors = self.moments[usize::from(self.has_gaps)].iter().map(Moments::prior).collect();
        Combat { priors, reference: self.reference, lost_df: f64::from(self.has_gaps) }
    }
}

impl Combat {
    /// A feature's adjustment.
    pub fn adjust(&self, summary: &Summary) -> Adjustment {
        let (centre, sd) = (summary.centre(self.reference), summary.sd(self.reference, self.lost_df));
        let reference = self.reference.map(|batch| &summary.batches[batch]);
        let (mut shifts, mut gains) = (vec![0.0; self.priors.len()], vec![1.0; self.priors.len()]);
        for (batch, (own, prior)) in summary.batches.iter().zip(&self.priors).enumerate() {
            if !summary.confounded && centre.is_finite() && Some(batch) != self.reference {
                (shifts[batch], gains[batch]) = prior.shrink(own, centre, sd, reference.is_none_or(InBatch::varies));
            }
        }
        Adjustment { centre, sd, slopes: summary.slopes.clone(), shifts, gains }
    }
}
