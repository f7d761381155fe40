//! Folds for cross-validation.

use crate::random::hash_id;

/// Deals samples into `folds` folds, evenly within each stratum (such as a class).
///
/// A sample's fold depends on the ids and the seed, but not on the order of the samples.
pub fn assign(ids: &[&str], strata: &[usize], folds: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..ids.len()).collect();
    order.sort_by_cached_key(|&sample| (strata[sample], hash_id(ids[sample], seed)));
    let mut assigned = vec![0; ids.len()];
    for (turn, sample) in order.into_iter().enumerate() {
        assigned[sample] = turn % folds;
    }
    assigned
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_fold_gets_its_share_of_each_stratum() {
        let folds = super::assign(&["a", "b", "c", "d", "e", "f"], &[0, 1, 0, 1, 0, 1], 3, 5);
        for first in 0..2 {
            let mut within: Vec<usize> = folds.iter().copied().skip(first).step_by(2).collect();
            within.sort_unstable();
            assert_eq!(within, [0, 1, 2]);
        }
    }
}
