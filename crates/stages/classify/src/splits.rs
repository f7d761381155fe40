//! The training sets of a nested cross-validation.
//!
//! Each is all the samples less an outer fold and an inner fold. Sums over those few parts therefore
//! give the sums of every training set, and one pass over the matrix serves them all.

use std::collections::HashMap;

/// The most inner folds.
pub const INNER_FOLDS: usize = 5;

/// Samples to fit on: part 0, less two parts, plus the part where those overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrainingSet {
    /// The parts that are left out.
    pub left_out: [usize; 2],
    /// The samples that are in both.
    pub overlap: usize,
}

/// A training set, and the samples to predict with it.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Its position in [`Splits::sets`].
    pub set: usize,
    /// Samples that it never sees.
    pub held_out: Vec<usize>,
}

/// One classifier to fit, with the trials within its training set that tune it.
#[derive(Clone, Debug)]
pub struct Nest {
    /// The classifier's own trial.
    pub outer: Trial,
    /// The trials that tune it.
    pub inner: Vec<Trial>,
}

/// Everything that a nested cross-validation fits.
#[derive(Clone, Debug, Default)]
pub struct Splits {
    /// Lists of samples. The first has them all.
    pub parts: Vec<Vec<usize>>,
    /// The distinct training sets.
    pub sets: Vec<TrainingSet>,
    /// One for each fold, then one that holds nothing out.
    pub nests: Vec<Nest>,
}

impl Splits {
    /// The splits for samples in these folds, numbered from zero. Without `inner_folds` of their own, those are made
    /// of whole outer ones. If the outer folds `are_groups`, such as batches, the last nest is tuned on them anyway.
    pub fn new(folds: &[usize], inner_folds: Option<&[usize]>, are_groups: bool) -> Self {
        let (count, samples) = (folds.iter().max().map_or(0, |last| last + 1), 0..folds.len());
        let merged: Vec<usize> = folds.iter().map(|fold| fold % INNER_FOLDS).collect();
        let (mut parts, mut sets) = (Numbering::default(), Numbering::default());
        parts.number(samples.clone().collect::<Vec<usize>>());
        let mut nest = |fold: usize| {
            let inner_folds = inner_folds.filter(|_| fold < count || !are_groups).unwrap_or(&merged);
            let mut trial = |inner: Option<usize>| {
                let members = |keep: &dyn Fn(bool, bool) -> bool| -> Vec<usize> {
                    samples.clone().filter(|&s| keep(folds[s] == fold, Some(inner_folds[s]) == inner)).collect()
                };
                let mut left_out =
                    [members(&|outer, _| outer), members(&|_, inner| inner)].map(|part| parts.number(part));
                left_out.sort_unstable();
                let overlap = parts.number(members(&|outer, inner| outer && inner));
                let held_out = members(&|outer, within| if inner.is_some() { within && !outer } else { outer });
                (inner.is_none() || !held_out.is_empty())
                    .then(|| Trial { set: sets.number(TrainingSet { left_out, overlap }), held_out })
            };
            let outer = trial(None).expect("an outer trial is always made");
            Nest { outer, inner: (0..INNER_FOLDS).filter_map(|inner| trial(Some(inner))).collect() }
        };
        let nests = (0..=count).map(&mut nest).collect();
        Self { parts: parts.items, sets: sets.items, nests }
    }

    /// The samples of a training set.
    pub fn members(&self, set: usize) -> Vec<usize> {
        let is_left_out =
            |sample: &usize| self.sets[set].left_out.iter().any(|&part| self.parts[part].binary_search(sample).is_ok());
        self.parts[0].iter().copied().filter(|sample| !is_left_out(sample)).collect()
    }
}

/// Gives equal items the same number.
struct Numbering<T> {
    items: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_trial_sees_what_it_or_its_nest_predicts() {
        let own: Vec<usize> = (0..30).map(|sample| sample / 6).collect();
        for count in [2, 5, 30] {
            let folds: Vec<usize> = (0..30).map(|sample| sample % count).collect();
            let splits = Splits::new(&folds, (count == 2).then_some(&own), true);
            assert_eq!(splits.nests.len(), count + 1);
            for Nest { outer, inner } in &splits.nests {
                assert_eq!(inner.iter().map(|trial| trial.held_out.len()).sum::<usize>(), 30 - outer.held_out.len());
                for trial in inner {
                    let mut all = [splits.members(trial.set), trial.held_out.clone(), outer.held_out.clone()].concat();
                    all.sort_unstable();
                    assert_eq!(all, (0..30).collect::<Vec<_>>());
                }
            }
        }
    }
}
