//! From batch effects on each contrast's directions to one shift per batch.
//!
//! A contrast's model cannot see a difference between batches that its covariates absorb, but another's may.
//! Each difference is taken from the first contrast that sees it.

use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::dot;

use super::layout::Layout;
use crate::batches::Batches;

/// One direction of one contrast that tells something new.
struct Source {
    contrast: usize,
    direction: usize,
    weights: Vec<f64>,
    /// The change of shifts that raises this coordinate by 1 and leaves the earlier ones alone.
    change: Vec<f64>,
}

/// The rule that joins the contrasts' batch effects.
pub struct Shifts<'a> {
    batches: &'a Batches,
    sources: Vec<Source>,
}

impl<'a> Shifts<'a> {
    /// The rule for contrasts with these layouts.
    pub fn new<'b>(batches: &'a Batches, layouts: impl Iterator<Item = &'b Layout>) -> Self {
        let (mut seen, mut sources) = (Basis::default(), Vec::new());
        for (contrast, layout) in layouts.enumerate() {
            for (direction, weights) in layout.batch_weights.iter().enumerate() {
                if seen.extend(weights) {
                    let unit = &seen.vectors()[seen.rank() - 1];
                    let change = unit.iter().map(|value| value / dot(unit, weights)).collect();
                    sources.push(Source { contrast, direction, weights: weights.clone(), change });
                }
            }
        }
        Self { batches, sources }
    }

    /// Whether the shifts depend on this contrast.
    pub fn needs(&self, contrast: usize) -> bool {
        self.sources.iter().any(|source| source.contrast == contrast)
    }

    /// The number of differences between batches that no contrast sees.
    pub fn unseen(&self) -> usize {
        (self.batches.count() - 1).saturating_sub(self.sources.len())
    }

    /// A feature's shifts, which average zero over the samples, from its coordinates in each contrast that tests it.
    pub fn of<'c>(&self, coordinates: impl Fn(usize) -> Option<&'c [f64]>) -> Vec<f64> {
        let mut shifts = vec![0.0; self.batches.count()];
        for source in &self.sources {
            let Some(coordinates) = coordinates(source.contrast) else { continue };
            let gap = coordinates[source.direction] - dot(&source.weights, &shifts);
            shifts.iter_mut().zip(&source.change).for_each(|(shift, change)| *shift += gap * change);
        }
        let average = self.batches.average(&shifts);
        shifts.iter().map(|shift| shift - average).collect()
    }
}
