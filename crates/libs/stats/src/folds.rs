//! Folds for cross-validation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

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

/// As [`assign`], but samples that have the same number in `units` (such as a donor's) share a fold.
///
/// The largest units go first, each to the fold that so far has the least of its strata.
pub fn assign_units(ids: &[&str], strata: &[usize], units: &[usize], folds: usize, seed: u64) -> Vec<usize> {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    units.iter().zip(0..).for_each(|(&unit, sample)| members.entry(unit).or_default().push(sample));
    if members.len() == ids.len() {
        return assign(ids, strata, folds, seed);
    }
    let mut members: Vec<Vec<usize>> = members.into_values().collect();
    members
        .sort_by_cached_key(|unit| (Reverse(unit.len()), unit.iter().map(|&sample| hash_id(ids[sample], seed)).min()));
    let mut counts = vec![vec![0; strata.iter().max().map_or(0, |last| last + 1)]; folds];
    let mut assigned = vec![0; ids.len()];
    for unit in members {
        let crowding = |&fold: &usize| {
            let alike: usize = unit.iter().map(|&sample| counts[fold][strata[sample]]).sum();
            (alike, counts[fold].iter().sum::<usize>())
        };
        let fold = (0..folds).min_by_key(crowding).unwrap_or(0);
        for sample in unit {
            assigned[sample] = fold;
            counts[fold][strata[sample]] += 1;
        }
    }
    assigned
}

#[cfg(test)]
mod tests {
    #[test]
    fn units_stay_whole_and_their_strata_are_spread() {
        let ids: Vec<String> = (0..18).map(|sample| sample.to_string()).collect();
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        let (strata, units): (Vec<usize>, Vec<usize>) = (0..18).map(|sample| (sample / 9, sample / 3)).unzip();
        let folds = super::assign_units(&ids, &strata, &units, 3, 5);
        assert!(folds.chunks(3).all(|unit| unit == [unit[0]; 3]));
        assert!(folds.chunks(9).all(|stratum| (0..3).all(|fold| stratum.contains(&fold))));
    }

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
