//! Some of an experiment's questions, and their answers for a run of features.

use std::ops::Range;

use bunhill_stats::linear::Fits;

use crate::presence::Presence;

/// Some of an experiment's contrasts and tests, by their positions.
#[derive(Clone, Debug)]
pub struct Questions {
    /// Among [`Analysis::contrasts`](bunhill_design::Analysis::contrasts).
    pub contrasts: Range<usize>,
    /// Among [`Analysis::tests`](bunhill_design::Analysis::tests).
    pub tests: Range<usize>,
}

/// The answers to some [`Questions`].
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// The fits, which are centred and allow for any hidden factors.
    pub fits: Fits,
    /// For each contrast, what its two groups show, if it has two.
    pub presence: Vec<Option<Presence>>,
}

impl Answers {
    /// The number of features.
    pub fn rows(&self) -> usize {
        self.fits.rss.len()
    }

    /// Adds the features that follow.
    pub fn append(&mut self, more: Self) {
        if self.rows() == 0 {
            return *self = more;
        }
        self.fits.append(more.fits);
        let pairs = self.presence.iter_mut().flatten().zip(more.presence.into_iter().flatten());
        pairs.for_each(|(ours, theirs)| ours.append(theirs));
    }
}
