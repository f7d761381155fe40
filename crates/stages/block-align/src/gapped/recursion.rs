//! The gapped model's inner loop.

use super::parameters::GapPrior;
use crate::lanes::Lanes;
use crate::lattice::{Cells, Lattice, Shape, State};
use crate::profile::Profile;

/// What the prior says of one residue of one sequence.
#[derive(Clone, Copy)]
pub struct Place {
    pub(super) start: f64,
    pub(super) end: f64,
    pub(super) break_after: f64,
}

/// The gapped model's lattice for one pair, read in one direction.
pub struct Recursion {
    pub(super) profile: Profile,
    pub(super) prior: GapPrior,
    pub(super) rows: Vec<Place>,
    pub(super) columns: Vec<Place>,
}

impl Lattice for Recursion {
    fn shape(&self) -> Shape {
        let (rows, columns) = self.profile.lengths();
        Shape { rows, columns, layers: 1 }
    }

    #[inline(always)]
    fn odds(&self, row: usize) -> &[Lanes] {
        self.profile.row(row)
    }

    /// A state is the weight that may go on to the next residue pair, and the short and long gaps that
    /// skip the next query residue. The carry is the long and short gaps along the row, and the diagonal.
    #[inline(always)]
    fn fill(&self, Cells { row, columns, seed, states, arriving, .. }: Cells, carry: &mut State) -> Lanes {
        let (here, prior) = (self.rows[row], &self.prior);
        let (short_extend, long_extend) = (Lanes::splat(prior.short_extend), Lanes::splat(prior.long_extend));
        // Half of o_2 rides on each end of every gap, which saves a product in each cell.
        let row_breaking = Lanes::splat(here.break_after * prior.long_open.sqrt());
        let short_excess = Lanes::splat(prior.short_open / prior.long_open);
        let (odds, places) = (&self.profile.row(row)[columns.clone()], &self.columns[columns]);
        let ([mut long_left, mut short_left, mut diagonal], mut total) = (*carry, Lanes::ZERO);
        let seed = seed * Lanes::splat(here.start);
        for (((state, arriving), &odds), place) in states.iter_mut().zip(arriving).zip(odds).zip(places) {
            let [above, short_above, long_above] = *state;
            *arriving = diagonal + seed * Lanes::splat(place.start);
            let (matched, breaking) = (*arriving * odds, row_breaking * Lanes::splat(place.break_after));
            let closing = (short_above + short_left) * short_excess + long_above + long_left;
            let opening = matched * breaking;
            *state = [
                matched + closing * breaking,
                (short_above + opening) * short_extend,
                (long_above + opening) * long_extend,
            ];
            (short_left, long_left) = ((short_left + opening) * short_extend, (long_left + opening) * long_extend);
            (diagonal, total) = (above, total + matched * Lanes::splat(place.end));
        }
        *carry = [long_left, short_left, diagonal];
        total * Lanes::splat(here.end)
    }
}
