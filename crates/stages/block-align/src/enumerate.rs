//! The plain twin of both recursions: a list of every alignment.

use crate::lanes::Lanes;
use crate::lattice::Lattice;
use crate::posterior::{Averaging, Problem};

/// The aligned positions of one alignment, in order.
pub type Pairs = Vec<(usize, usize)>;

/// Every alignment with at least one residue pair.
pub fn alignments(rows: usize, columns: usize) -> Vec<Pairs> {
    let last_pairs = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
    let ending_at =
        |(i, j)| alignments(i, j).into_iter().chain([Vec::new()]).map(move |start| [start, vec![(i, j)]].concat());
    last_pairs.flat_map(ending_at).collect()
}

/// The number of ungapped runs.
pub fn block_count(pairs: &Pairs) -> usize {
    pairs.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b).count()
}

/// Checks a problem's answer against `term`: an alignment's layer, and its
/// prior probability times its odds.
pub fn assert_matches_enumeration(problem: &Problem<impl Lattice>, term: impl Fn(&Pairs) -> (usize, Lanes)) {
    let shape = problem.forward.shape();
    let all = alignments(shape.rows, shape.columns);
    let total = |keep: &dyn Fn(&Pairs) -> bool| {
        all.iter().filter(|pairs| keep(pairs)).fold(Lanes::ZERO, |sum, pairs| sum + term(pairs).1)
    };
    let by_lane = total(&|_| true);
    let divisor = match problem.averaging {
        Averaging::Posterior => Lanes::splat(1.0 / by_lane.sum()),
        Averaging::Equal => Lanes(by_lane.0.map(|total| 0.25 / total)),
    };
    let found = problem.solve(0.0);
    assert!((found.ln_bayes_factor - by_lane.sum().ln()).abs() < 1e-11);
    for (layer, shares) in found.shares.iter().enumerate() {
        let expected = total(&|pairs| term(pairs).0 == layer).0.map(|total| total / by_lane.sum());
        assert!(shares.0.iter().zip(expected).all(|(share, expected)| (share - expected).abs() < 1e-11));
    }
    assert_eq!(found.pairs.len(), shape.rows * shape.columns);
    for pair in found.pairs {
        let expected = (total(&|pairs| pairs.contains(&(pair.query, pair.target))) * divisor).sum();
        assert!((pair.probability - expected).abs() < 1e-11, "{pair:?} against {expected}");
    }
}
