//! The posterior of the PAM distance N between two aligned sequences (Agarwal and States 1996,
//! J Comput Biol 3:1).
//!
//! With n_c the counts of each class of aligned residues and r_c(N) its odds at distance N,
//!
//! ```text
//! S(N) = sum n_c ln r_c(N),   P(N | data) = P(N) exp S(N) / BF,   BF = integral of P(N) exp S(N)
//! adjusted BF = integral of P(N) exp( S(N) - n ln m(N) )
//! ```
//!
//! where m is the mean of r under the composition of the pair's n columns. It is 1 if they have the model's
//! composition, as the paper takes them to, and otherwise keeps a shared bias from being evidence.
//! A pair costs O(sites) to count and a constant to summarise.

use std::f64::consts::LN_10;

use bunhill_stats::vectorized;

use crate::counts::{Alignment, counting};
use crate::expansion::{BATCH, Batch, Expansion, Summaries};
use crate::posterior::Posterior;
use crate::process::{AMINO_ACID_CLASSES, BASE_CLASSES, Prior, Process};
use crate::series::Series;

/// What is known of one pair.
#[derive(Clone, Copy, Debug)]
pub struct Distance {
    /// Columns in which both residues are unambiguous.
    pub sites: u64,
    /// Those in which they differ.
    pub mismatches: u64,
    /// The posterior, which is NaN without sites.
    pub posterior: Posterior,
}

/// How far a distance can be taken at its word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Ok,
    /// The posterior runs into the prior's end.
    Saturated,
    /// They look related, by odds of ten, only until their composition is allowed for.
    ByComposition,
    NoSharedSites,
}

impl Distance {
    /// That of a pair without a shared site.
    pub const UNKNOWN: Self = Self { sites: 0, mismatches: 0, posterior: Posterior::UNKNOWN };

    pub fn status(&self) -> Status {
        match self.posterior {
            _ if self.sites == 0 => Status::NoSharedSites,
            Posterior { is_saturated: true, .. } => Status::Saturated,
            Posterior { ln_bayes_factor: LN_10.., ln_adjusted_factor: ..LN_10, .. } => Status::ByComposition,
            _ => Status::Ok,
        }
    }
}

/// A process and a prior, ready for any number of pairs.
pub struct Estimator {
    background: Vec<f64>,
    expansion: Expansion,
    series: Series,
}

impl Estimator {
    /// An estimator whose credible intervals have probability `level`.
    pub fn new(process: &Process, prior: Prior, level: f64) -> Self {
        let (expansion, series) =
            rayon::join(|| Expansion::new(process, prior, level), || Series::new(process, prior, level));
        Self { background: process.background().to_vec(), expansion, series }
    }

    /// The distance of each pair of sequences.
    pub fn distances(&self, alignment: &Alignment, pairs: &[(usize, usize)]) -> Vec<Distance> {
        match alignment {
            Alignment::Dna(_) => self.in_batches::<BASE_CLASSES>(alignment, pairs),
            Alignment::Protein(_) => self.in_batches::<{ AMINO_ACID_CLASSES.len() }>(alignment, pairs),
        }
    }

    /// Knowing the number of classes lets the compiler unroll the loops over them.
    fn in_batches<const CLASSES: usize>(&self, alignment: &Alignment, pairs: &[(usize, usize)]) -> Vec<Distance> {
        let (mut counts, mut chance) = ([[0.0; CLASSES]; BATCH], [[0.0; CLASSES]; BATCH]);
        let (mut batch, mut summaries) = (Batch::default(), Summaries::default());
        let mut distances = vec![Distance::UNKNOWN; pairs.len()];
        for (pairs, found) in pairs.chunks(BATCH).zip(distances.chunks_mut(BATCH)) {
            counting(
                #[inline(always)]
                || {
                    for (lane, (&(query, target), distance)) in pairs.iter().zip(found.iter_mut()).enumerate() {
                        let (counts, chance) = (&mut counts[lane], &mut chance[lane]);
                        (distance.sites, distance.mismatches) =
                            alignment.count(query, target, &self.background, counts, chance);
                    }
                },
            );
            vectorized!({
                for (lane, distance) in found.iter().enumerate() {
                    let (sites, mismatches) = (distance.sites as f64, distance.mismatches as f64);
                    self.expansion.load(&mut batch, lane, &counts[lane], &chance[lane], sites, mismatches);
                }
                self.expansion.summarize(&batch, &mut summaries);
            });
            for (lane, distance) in found.iter_mut().enumerate().filter(|(_, distance)| distance.sites > 0) {
                let (counts, chance, sites) = (&counts[lane], &chance[lane], distance.sites as f64);
                let by_quadrature = || vectorized!(self.series.posterior(counts, chance, sites));
                distance.posterior = summaries.get(lane).unwrap_or_else(by_quadrature);
            }
        }
        distances
    }
}

#[cfg(test)]
mod tests;
