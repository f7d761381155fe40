//! One row of a recursion over residue pairs, kept within the range of doubles.
//!
//! Summed weights reach 4^n and more. One scale for a whole row is not enough: it would round the start
//! of a long repeat to zero beside an earlier, weaker one. Neighbouring cells differ by a bounded factor,
//! so each strip of 48 columns has its own power of two, which changes only when the strip has drifted.

use std::f64::consts::LN_2;
use std::ops::Range;

use bunhill_stats::summary::ln_sum_exp;
use bunhill_stats::vectorized;

use crate::lanes::Lanes;

/// The columns that share a scale.
pub const STRIP: usize = 48;
/// A strip is rescaled when it is this far from 1.
const DRIFT: f64 = 1e30;

/// A sequence read backwards, as the backward pass takes it.
pub fn reversed<T: Copy>(sequence: &[T]) -> Vec<T> {
    sequence.iter().rev().copied().collect()
}

/// What a cell passes on to the next row.
pub type State = [Lanes; 3];

/// The size of a recursion.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Residues in the query.
    pub rows: usize,
    /// Residues in the target.
    pub columns: usize,
    /// Copies of the lattice: one for each number of blocks.
    pub layers: usize,
}

impl Shape {
    /// The cells in a row.
    pub fn width(self) -> usize {
        self.columns * self.layers
    }

    /// The strips in a row.
    pub fn strips(self) -> usize {
        self.columns.div_ceil(STRIP) * self.layers
    }
}

/// One strip of one layer of one row, with everything in the strip's scale.
pub struct Cells<'a> {
    /// The row.
    pub row: usize,
    /// The strip's columns.
    pub columns: Range<usize>,
    /// The weight with which an alignment starts in this layer.
    pub seed: Lanes,
    /// The row above in the layer below, and the factor that brings it into scale.
    pub below: (&'a [State], Lanes),
    /// The row above, to be replaced by this one.
    pub states: &'a mut [State],
    /// To be filled with S, the summed weight of all ways to arrive at each residue pair.
    pub arriving: &'a mut [Lanes],
}

/// A model's recursion for two sequences.
pub trait Lattice {
    /// Its size.
    fn shape(&self) -> Shape;

    /// The odds of the query's residue `row` with each residue of the target.
    fn odds(&self, row: usize) -> &[Lanes];

    /// Fills some cells, and returns the weight of the alignments that end in them. `carry` goes from
    /// strip to strip, and its first part must come out within a modest factor of the largest state.
    fn fill(&self, cells: Cells, carry: &mut State) -> Lanes;
}

#[derive(Clone)]
struct Strip {
    columns: Range<usize>,
    /// Its numbers stand for themselves times two to this power.
    exponent: Lanes,
    /// The weight of the alignments that have ended in it: since it was rescaled, and the logarithm of that before.
    total: Lanes,
    ln_earlier: Lanes,
}

impl Strip {
    fn ln_total(&self, lane: usize) -> f64 {
        ln_sum_exp(&[self.ln_earlier.0[lane], self.total.0[lane].ln() + LN_2 * self.exponent.0[lane]])
    }

    /// Brings `size` to 1. A lane that is still empty takes the scale of the layer that will fill it.
    fn rescale(&mut self, size: Lanes, exponent_below: Lanes, states: &mut [State]) {
        let exponent = Lanes::from_fn(|lane| match size.0[lane] {
            0.0 => exponent_below.0[lane],
            size => self.exponent.0[lane] + size.log2().floor(),
        });
        let factor = (self.exponent - exponent).two_to_the();
        states.as_flattened_mut().iter_mut().for_each(|weight| *weight = *weight * factor);
        (self.ln_earlier, self.total, self.exponent) =
            (Lanes::from_fn(|lane| self.ln_total(lane)), Lanes::ZERO, exponent);
    }
}

/// The state of a recursion between two rows. Its slices hold one layer after another.
#[derive(Clone)]
pub struct Front {
    /// Each layer's seed, as a factor and a power of two.
    seeds: Vec<(Lanes, Lanes)>,
    strips: Vec<Strip>,
    states: Vec<State>,
}

impl Front {
    /// The state before the first row, given ln of each layer's seed. A `mirrored` front's strips are
    /// those of an ordinary one, read backwards.
    pub fn new(shape: Shape, ln_seeds: &[Lanes], mirrored: bool) -> Self {
        let (mut exponent, mut seeds, mut strips) = (Lanes::splat(-1e12), Vec::new(), Vec::new());
        let padding = if mirrored { shape.columns.next_multiple_of(STRIP) - shape.columns } else { 0 };
        let edge = |strip: usize| (strip * STRIP).saturating_sub(padding).min(shape.columns);
        for ln_seed in ln_seeds {
            exponent = Lanes::from_fn(|lane| (ln_seed.0[lane] / LN_2).floor().max(exponent.0[lane]));
            seeds.push((Lanes::from_fn(|lane| (ln_seed.0[lane] - LN_2 * exponent.0[lane]).exp()), exponent));
            strips.extend((0..shape.columns.div_ceil(STRIP)).map(|strip| Strip {
                columns: edge(strip)..edge(strip + 1),
                exponent,
                total: Lanes::ZERO,
                ln_earlier: Lanes::splat(f64::NEG_INFINITY),
            }));
        }
        Self { seeds, strips, states: vec![[Lanes::ZERO; 3]; shape.width()] }
    }

    /// The state before the first row when every alignment starts in the first layer.
    pub fn start(shape: Shape) -> Self {
        let mut ln_seeds = vec![Lanes::splat(f64::NEG_INFINITY); shape.layers];
        ln_seeds[0] = Lanes::ZERO;
        Self::new(shape, &ln_seeds, false)
    }

    /// Moves on by one row, writing its S and the power of two of each strip of that.
    pub fn advance(&mut self, lattice: &impl Lattice, row: usize, arriving: &mut [Lanes], exponents: &mut [Lanes]) {
        static EMPTY: [State; STRIP] = [[Lanes::ZERO; 3]; STRIP];
        let Shape { columns: width, layers, .. } = lattice.shape();
        let count = width.div_ceil(STRIP);
        // From the last layer down, so that the layer below still holds the row above.
        vectorized!(for layer in (0..layers).rev() {
            let (lower, states) = self.states.split_at_mut(layer * width);
            let (lower_strips, strips) = self.strips.split_at_mut(layer * count);
            let (seed, seed_exponent) = self.seeds[layer];
            let (mut carry, mut carry_exponent) = ([Lanes::ZERO; 3], Lanes::ZERO);
            for (index, strip) in strips[..count].iter_mut().enumerate() {
                let (columns, exponent) = (strip.columns.clone(), strip.exponent);
                let (below, exponent_below) = match layer.checked_sub(1) {
                    Some(under) => {
                        (&lower[under * width..][columns.clone()], lower_strips[under * count + index].exponent)
                    }
                    None => (&EMPTY[..columns.len()], exponent),
                };
                let factor = (carry_exponent - exponent).two_to_the();
                (carry, carry_exponent) = ([carry[0] * factor, carry[1] * factor, carry[2] * factor], exponent);
                let cells = Cells {
                    row,
                    columns: columns.clone(),
                    seed: seed * (seed_exponent - exponent).two_to_the(),
                    below: (below, (exponent_below - exponent).two_to_the()),
                    states: &mut states[columns.clone()],
                    arriving: &mut arriving[layer * width..][columns.clone()],
                };
                strip.total = strip.total + lattice.fill(cells, &mut carry);
                exponents[layer * count + index] = exponent;
                let has_drifted = |lane: usize| match carry[0].0[lane] {
                    0.0 => exponent_below.0[lane] != exponent.0[lane],
                    size => !(1.0 / DRIFT..DRIFT).contains(&size),
                };
                if has_drifted(0) | has_drifted(1) | has_drifted(2) | has_drifted(3) {
                    strip.rescale(carry[0], exponent_below, &mut states[columns]);
                }
            }
        });
    }

    /// ln of the summed weight of the alignments that have ended in each layer.
    pub fn ln_totals(&self) -> Vec<Lanes> {
        let of_layer = |strips: &[Strip]| {
            Lanes::from_fn(|lane| ln_sum_exp(&strips.iter().map(|strip| strip.ln_total(lane)).collect::<Vec<_>>()))
        };
        self.strips.chunks(self.strips.len() / self.seeds.len()).map(of_layer).collect()
    }
}
