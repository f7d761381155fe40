//! Every pair of an alignment, a few queries at a time.

use std::ops::Range;

use rayon::prelude::*;

use crate::counts::Alignment;
use crate::distance::{Distance, Estimator};

/// Queries that stay in the cache while each target is compared with them all.
const TILE_QUERIES: usize = 8;
/// The targets in one thread's piece of work.
const TILE_TARGETS: usize = 64;
/// Pairs that are held before they are written.
const PAIRS_AT_ONCE: usize = 1 << 14;

/// The pairs of some consecutive queries with every later sequence.
#[derive(Clone, Debug)]
pub struct Band {
    queries: Range<usize>,
    sequences: usize,
}

impl Band {
    /// Bands that cover every pair of this many sequences, in order.
    pub fn all(sequences: usize) -> impl Iterator<Item = Self> {
        let from = move |first: usize| {
            let queries = PAIRS_AT_ONCE.div_ceil(sequences - first).next_multiple_of(TILE_QUERIES);
            (first + 1 < sequences).then(|| Self { queries: first..(first + queries).min(sequences - 1), sequences })
        };
        std::iter::successors(from(0), move |band| from(band.queries.end))
    }

    /// Its pairs, by query and then by target.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        let mut pairs = Vec::with_capacity(self.pairs_before(self.queries.end));
        for query in self.queries.clone() {
            pairs.extend((query + 1..self.sequences).map(|target| (query, target)));
        }
        pairs
    }

    /// Their distances.
    pub fn distances(&self, estimator: &Estimator, alignment: &Alignment) -> Vec<Distance> {
        let corners = self
            .queries
            .clone()
            .step_by(TILE_QUERIES)
            .flat_map(|query| (query + 1..self.sequences).step_by(TILE_TARGETS).map(move |target| (query, target)));
        let of_tile = |(first_query, first_target): (usize, usize)| {
            let last_query = self.queries.end.min(first_query + TILE_QUERIES);
            let mut pairs = Vec::with_capacity(TILE_QUERIES * TILE_TARGETS);
            for target in first_target..self.sequences.min(first_target + TILE_TARGETS) {
                pairs.extend((first_query..last_query.min(target)).map(|query| (query, target)));
            }
            (estimator.distances(alignment, &pairs), pairs)
        };
        let tiles: Vec<_> = Vec::from_iter(corners).into_par_iter().map(of_tile).collect();
        let mut ordered = vec![Distance::UNKNOWN; self.pairs_before(self.queries.end)];
        for (distances, pairs) in tiles {
            for (distance, (query, target)) in distances.into_iter().zip(pairs) {
                ordered[self.pairs_before(query) + target - query - 1] = distance;
            }
        }
        ordered
    }

    /// The number of its pairs whose query comes before this one.
    fn pairs_before(&self, query: usize) -> usize {
        (query - self.queries.start) * (2 * self.sequences - query - self.queries.start - 1) / 2
    }
}
