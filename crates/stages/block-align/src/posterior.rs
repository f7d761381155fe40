//! What both models compute for a pair of sequences.

use bunhill_stats::summary::ln_sum_exp;

use crate::lanes::{LANES, Lanes};
use crate::lattice::Lattice;
use crate::sweep::{Forward, ResiduePair};

/// The posterior over the alignments of two sequences.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// ln P(sequences | related) / P(sequences | unrelated).
    pub ln_bayes_factor: f64,
    /// The posterior probability of each number of blocks, from one, with each substitution matrix.
    pub shares: Vec<Lanes>,
    /// The residue pairs that are probable enough to keep, in order.
    pub pairs: Vec<ResiduePair>,
}

/// How the lanes' residue probabilities are combined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Averaging {
    /// By each lane's posterior probability.
    Posterior,
    /// Equally.
    Equal,
}

/// A model's recursion on one pair, with what turns its weights into probabilities.
pub struct Problem<L> {
    /// The recursion from the start of both sequences.
    pub forward: L,
    /// The recursion from their ends.
    pub reversed: L,
    /// For each layer and lane, ln of the factor that makes an alignment's weight its term in the Bayes factor.
    pub ln_priors: Vec<Lanes>,
    /// How lanes are combined.
    pub averaging: Averaging,
}

impl<L: Lattice> Problem<L> {
    /// The posterior, with the residue pairs whose probability reaches `least`.
    pub fn solve(&self, least: f64) -> Posterior {
        let forward = Forward::run(&self.forward);
        let terms: Vec<Lanes> = forward.ln_totals.iter().zip(&self.ln_priors).map(|(&a, &b)| a + b).collect();
        let by_lane = Lanes::from_fn(|lane| ln_sum_exp(&terms.iter().map(|term| term.0[lane]).collect::<Vec<_>>()));
        let ln_bayes_factor = ln_sum_exp(&by_lane.0);
        let ln_divisor = match self.averaging {
            Averaging::Posterior => Lanes::splat(ln_bayes_factor),
            Averaging::Equal => by_lane + Lanes::splat((LANES as f64).ln()),
        };
        let ln_weights: Vec<Lanes> = self.ln_priors.iter().map(|&ln_prior| ln_prior - ln_divisor).collect();
        let shares = terms.iter().map(|term| Lanes(term.0.map(|ln| (ln - ln_bayes_factor).exp()))).collect();
        Posterior { ln_bayes_factor, shares, pairs: forward.residue_pairs(&self.reversed, &ln_weights, least) }
    }
}
