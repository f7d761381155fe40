//! The forward-backward algorithm, for both models.
//!
//! Either model gives an alignment the same weight when both sequences are read backwards, so the
//! backward pass is the forward recursion on the reversed pair. With S(i, j) the summed weight of all
//! ways to arrive at the residue pair (i, j), S' the same from the other end, and r its odds,
//!
//! ```text
//! P(i is aligned with j) = sum over lanes and layers of S(i, j) r(i, j) S'(i, j)
//! ```
//!
//! once the backward pass is seeded with the reciprocal of the total weight. A large pair keeps only
//! checkpoints of the forward pass and recomputes the rows between them, which takes memory in
//! proportion to columns * sqrt(rows).

use std::cell::Cell;

use bunhill_stats::vectorized;

use crate::lanes::Lanes;
use crate::lattice::{self, Front, Lattice, STRIP, Shape};

/// Up to this many cells are stored without checkpoints.
const STORED_CELLS: usize = 1 << 18;

thread_local! {
    /// The last pair's segment, because touching fresh memory would cost as much as the recursion.
    static SPARE: Cell<Vec<Lanes>> = Cell::default();
}

/// Two residues, by their 0-based positions, and the probability that they are aligned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResiduePair {
    /// The position in the query.
    pub query: usize,
    /// The position in the target.
    pub target: usize,
    /// The posterior probability.
    pub probability: f64,
}

fn segment_rows(shape: Shape) -> usize {
    (STORED_CELLS / shape.width()).max((3 * shape.rows).isqrt()).min(shape.rows)
}

/// The memory that a sweep needs, with the sequences' profiles.
pub fn bytes(shape: Shape) -> usize {
    let fronts = shape.rows.div_ceil(segment_rows(shape)) + 3;
    let numbers = (segment_rows(shape) + 2 + 3 * fronts) * (shape.width() + 2 * shape.strips());
    (numbers + 64 * shape.columns + 3 * shape.rows) * size_of::<Lanes>()
}

/// ln of each layer's total weight, from a forward pass that stores nothing.
pub fn ln_totals(lattice: &impl Lattice) -> Vec<Lanes> {
    let shape = lattice.shape();
    let (mut front, mut arriving, mut exponents) =
        (Front::start(shape), vec![Lanes::ZERO; shape.width()], vec![Lanes::ZERO; shape.strips()]);
    (0..shape.rows).for_each(|row| front.advance(lattice, row, &mut arriving, &mut exponents));
    front.ln_totals()
}

/// A finished forward pass.
pub struct Forward<'a, L> {
    lattice: &'a L,
    checkpoints: Vec<Front>,
    /// For each row after the last checkpoint, S and then its strips' exponents.
    segment: Vec<Lanes>,
    /// ln of the summed weight of the alignments that end in each layer.
    pub ln_totals: Vec<Lanes>,
}

impl<'a, L: Lattice> Forward<'a, L> {
    /// Runs the forward pass.
    pub fn run(lattice: &'a L) -> Self {
        let (shape, mut segment) = (lattice.shape(), SPARE.take());
        let (rows, length) = (segment_rows(shape), shape.width() + shape.strips());
        // Reserved pages cost nothing until they are touched, and growing into them copies nothing.
        segment.reserve_exact((rows * length).max(2 * STORED_CELLS).saturating_sub(segment.len()));
        segment.resize(segment.len().max(rows * length), Lanes::ZERO);
        let (mut front, mut checkpoints) = (Front::start(shape), Vec::new());
        for row in 0..shape.rows {
            if row % rows == 0 {
                checkpoints.push(front.clone());
            }
            let (arriving, exponents) = segment[row % rows * length..][..length].split_at_mut(shape.width());
            front.advance(lattice, row, arriving, exponents);
        }
        Self { lattice, checkpoints, segment, ln_totals: front.ln_totals() }
    }

    /// The residue pairs whose probability reaches `least`, in order. `ln_weights[layer]` turns the
    /// weight of an alignment that ends in that layer into its posterior probability.
    pub fn residue_pairs(mut self, reversed: &L, ln_weights: &[Lanes], least: f64) -> Vec<ResiduePair> {
        let shape = self.lattice.shape();
        let length = shape.width() + shape.strips();
        let mut backward = Front::new(shape, &lattice::reversed(ln_weights), true);
        let (mut leaving, mut exponents) = (vec![Lanes::ZERO; shape.width()], vec![Lanes::ZERO; shape.strips()]);
        let (mut probabilities, mut found) = (vec![0.0; shape.columns], Vec::new());
        while let Some(mut front) = self.checkpoints.pop() {
            let first = self.checkpoints.len() * segment_rows(shape);
            let rows = first..shape.rows.min(first + segment_rows(shape));
            for (row, stored) in rows.clone().zip(self.segment.chunks_mut(length)).filter(|_| rows.end < shape.rows) {
                let (arriving, exponents) = stored.split_at_mut(shape.width());
                front.advance(self.lattice, row, arriving, exponents);
            }
            for row in rows.rev() {
                backward.advance(reversed, shape.rows - 1 - row, &mut leaving, &mut exponents);
                let arriving = self.segment[(row - first) * length..][..length].split_at(shape.width());
                vectorized!(combine(arriving, (&leaving, &exponents), self.lattice.odds(row), &mut probabilities));
                let kept = probabilities.iter().enumerate().rev().filter(|(_, probability)| **probability >= least);
                found.extend(kept.map(|(target, p)| ResiduePair { query: row, target, probability: p.min(1.0) }));
            }
        }
        if self.segment.len() <= 2 * STORED_CELLS {
            SPARE.set(self.segment);
        }
        found.reverse();
        found
    }
}

/// One row's probabilities, from S and S' with their exponents. Reading all of S' backwards turns both its
/// layers and its columns round.
#[inline(always)]
fn combine(arriving: (&[Lanes], &[Lanes]), leaving: (&[Lanes], &[Lanes]), odds: &[Lanes], probabilities: &mut [f64]) {
    probabilities.fill(0.0);
    let mut exponents = arriving.1.iter().zip(leaving.1.iter().rev());
    for (arriving, leaving) in arriving.0.chunks(odds.len()).zip(leaving.0.rchunks(odds.len())) {
        let strips = arriving.chunks(STRIP).zip(leaving.rchunks(STRIP)).zip(odds.chunks(STRIP));
        for ((((to, from), odds), sums), (&own, &other)) in
            strips.zip(probabilities.chunks_mut(STRIP)).zip(&mut exponents)
        {
            let scale = (own + other).two_to_the();
            if scale != Lanes::ZERO {
                for (((sum, &to), &from), &odds) in sums.iter_mut().zip(to).zip(from.iter().rev()).zip(odds) {
                    *sum += (to * from * (odds * scale)).sum();
                }
            }
        }
    }
}
