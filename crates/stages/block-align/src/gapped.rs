//! Blocks with a prior on the gaps between them.
//!
//! An alignment's weight is the product of its residue pairs' odds r and of
//!
//! ```text
//! a gap of l residues, in one sequence at a time:   (o_1 e_1^l + o_2 e_2^l) c(before) c(after)
//! each end of each sequence, l residues unaligned:  1 if l = 0, else overhang * decay^l + floor
//! ```
//!
//! where c says how readily both sequences break at that place. Four tables of odds run side by side.
//! The cost is O(n m).
//!
//! As a prior, those weights all but insist on a long alignment, which would hide a shared domain from
//! the Bayes factor. Its prior therefore discounts each residue pair until no length is favoured. Its
//! odds are divided by their mean over the two sequences' compositions, so that a shared bias
//! is no evidence. It is the mean, over three matrices, of the total weight over the total at r = 1.

mod parameters;
mod recursion;

use bunhill_stats::substitution::{Odds, ProteinScores, RateModel};
use bunhill_stats::summary::ln_sum_exp;
pub use parameters::{GapPrior, ProteinParameters};
use recursion::{Place, Recursion};

use crate::lanes::Lanes;
use crate::lattice::{Shape, reversed};
use crate::posterior::{Averaging, Posterior, Problem};
use crate::profile::{Profile, Table};
use crate::sweep::ln_totals;

/// A further discount of each residue pair in the Bayes factor's prior, as a margin.
const CONTINUATION: f64 = 0.995;
/// Added there to the weight of every end, so that neither local nor global similarity costs much.
const LOCAL_END: f64 = 0.01;
/// The distances that DNA's lanes stand for, from near copies to the edge of what can be aligned.
const DNA_PAMS: [f64; 4] = [5.0, 20.0, 40.0, 70.0];
/// The same range in the three lanes that the Bayes factor has.
const DNA_EVIDENCE_PAMS: [f64; 3] = [5.0, 25.0, 60.0];
/// How much each residue counts towards a break, by its distance from it.
const NEARNESS: [f64; 4] = [1.0, 0.75, 0.5, 0.25];

/// The gapped model.
#[derive(Clone, Debug)]
pub struct Gapped {
    table: Table,
    /// The Bayes factor's three matrices, and odds of 1 in the last lane.
    evidence_table: Table,
    prior: GapPrior,
    /// For each code, its part in ln c of the places near it.
    ln_breakability: Vec<f64>,
    averaging: Averaging,
}

impl Gapped {
    /// The model for proteins. Its lanes are temperatures of one matrix, and count equally.
    pub fn protein(parameters: &ProteinParameters) -> Self {
        let evidence = [ProteinScores::Gonnet, ProteinScores::Blosum62, ProteinScores::Blosum80];
        Self {
            table: Table::new(20, &parameters.matrices()),
            evidence_table: evidence_table(20, evidence.map(ProteinScores::odds)),
            prior: parameters.gaps,
            ln_breakability: parameters.ln_breakability(),
            averaging: Averaging::Equal,
        }
    }

    /// The model for DNA. Its lanes are distances, and count by their posterior probability.
    pub fn dna(rates: &RateModel) -> Self {
        Self {
            table: Table::new(4, &DNA_PAMS.map(|pam| rates.odds(pam))),
            evidence_table: evidence_table(4, DNA_EVIDENCE_PAMS.map(|pam| rates.odds(pam))),
            prior: GapPrior::DNA,
            ln_breakability: vec![0.0; 5],
            averaging: Averaging::Posterior,
        }
    }

    /// The size of the recursion for these lengths.
    pub fn shape(rows: usize, columns: usize) -> Shape {
        Shape { rows, columns, layers: 1 }
    }

    /// The posterior for two non-empty sequences of codes, with the residue pairs that reach `least`.
    pub fn align(&self, query: &[u8], target: &[u8], least: f64) -> Posterior {
        let problem = self.problem(query, target);
        Posterior { ln_bayes_factor: self.evidence(&problem.forward, query, target), ..problem.solve(least) }
    }

    /// ln of the Bayes factor alone.
    pub fn ln_bayes_factor(&self, query: &[u8], target: &[u8]) -> f64 {
        self.evidence(&self.problem(query, target).forward, query, target)
    }

    fn evidence(&self, lattice: &Recursion, query: &[u8], target: &[u8]) -> f64 {
        let Lanes([related @ .., unrelated]) = ln_totals(&self.evidence_lattice(lattice, query, target))[0];
        ln_sum_exp(&related) - (related.len() as f64).ln() - unrelated
    }

    /// The problem whose solution has the residue pairs' probabilities.
    pub fn problem(&self, query: &[u8], target: &[u8]) -> Problem<Recursion> {
        let lattice = |query: &[u8], target: &[u8]| Recursion {
            profile: Profile::new(&self.table, query, target),
            prior: self.prior,
            rows: self.places(query),
            columns: self.places(target),
        };
        Problem {
            forward: lattice(query, target),
            reversed: lattice(&reversed(query), &reversed(target)),
            ln_priors: vec![Lanes::ZERO],
            averaging: self.averaging,
        }
    }

    /// The lattice under the Bayes factor's prior. The discount is the summed weight of all that can follow a pair.
    fn evidence_lattice(&self, lattice: &Recursion, query: &[u8], target: &[u8]) -> Recursion {
        let mean = |places: &[Place], power: i32| {
            places.iter().map(|place| place.break_after.powi(power)).sum::<f64>() / places.len() as f64
        };
        let gaps_in = |broken, skipped| self.prior.all_gaps() * mean(broken, 2) * mean(skipped, 1).powi(2);
        let following = 1.0 + gaps_in(&lattice.rows, &lattice.columns) + gaps_in(&lattice.columns, &lattice.rows);
        let discounted =
            self.evidence_table.for_composition(query, target).scaled(Lanes::splat(CONTINUATION / following));
        let local = |places: &[Place]| {
            places
                .iter()
                .map(|&place| Place { start: place.start + LOCAL_END, end: place.end + LOCAL_END, ..place })
                .collect()
        };
        let profile = Profile::new(&discounted, query, target);
        Recursion { profile, prior: self.prior, rows: local(&lattice.rows), columns: local(&lattice.columns) }
    }

    fn places(&self, sequence: &[u8]) -> Vec<Place> {
        let ends: Vec<f64> = (0..sequence.len()).map(|unaligned| self.prior.end(unaligned)).collect();
        let place = |position: usize| Place {
            start: ends[position],
            end: ends[sequence.len() - 1 - position],
            break_after: self.breakability(sequence, position + 1),
        };
        (0..sequence.len()).map(place).collect()
    }

    /// One sequence's factor in c, after its first `boundary` residues. The nearest residues count most.
    fn breakability(&self, sequence: &[u8], boundary: usize) -> f64 {
        let part =
            |position: usize| sequence.get(position).map_or(0.0, |&code| self.ln_breakability[usize::from(code)]);
        let both_sides =
            |(away, weight): (usize, f64)| weight * (part(boundary.wrapping_sub(away + 1)) + part(boundary + away));
        NEARNESS.into_iter().enumerate().map(both_sides).sum::<f64>().exp()
    }
}

fn evidence_table(size: usize, [first, second, third]: [Odds; 3]) -> Table {
    Table::new(size, &[first, second, third, Odds::from_fn(size, |_, _| 1.0)])
}

#[cfg(test)]
mod tests;
