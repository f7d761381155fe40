//! Posteriors that are already known. That of two DNA sequences depends on only three counts, which
//! many pairs of an alignment share.

use std::sync::OnceLock;

use crate::grid::Summary;

const SLOTS: usize = 4096;

/// For each slot, the first counts that fell in it and their posterior.
pub struct Memo(Vec<OnceLock<([f64; 3], Summary)>>);

impl Memo {
    /// An empty one.
    pub fn new() -> Self {
        Self(vec![OnceLock::new(); SLOTS])
    }

    /// The posterior of these counts, if it was kept.
    pub fn get(&self, counts: &[f64]) -> Option<Summary> {
        let (kept, posterior) = self.0[slot(counts.try_into().ok()?)].get()?;
        (kept == counts).then_some(*posterior)
    }

    /// Keeps a posterior, if it is of DNA and there is room.
    pub fn keep(&self, counts: &[f64], posterior: Summary) {
        if let Ok(counts) = counts.try_into() {
            self.0[slot(counts)].get_or_init(|| (counts, posterior));
        }
    }
}

fn slot([matches, transitions, transversions]: [f64; 3]) -> usize {
    (matches + 98.0 * transitions + 2.0 * transversions) as usize % SLOTS
}
