//! Which features each side of a two-group contrast has.
//!
//! A replicate's missing value counts as absence only if the other group showed the feature in the same batch, plex,
//! pair or level of any other factor: a whole plex that lacks a protein says nothing of the groups in it. The samples
//! of one subject are one replicate.

use std::collections::BTreeMap;

use bunhill_design::{Analysis, Factor};
use bunhill_stats::detection::Sighting;
use bunhill_stats::linear::voom::level_of_zero_counts;
use bunhill_tables::Block;
use rayon::prelude::*;

use crate::options::Options;

/// The samples of a contrast's reference and target.
#[derive(Debug)]
pub(crate) struct Groups {
    samples: [Vec<usize>; 2],
    /// The same, by replicate.
    replicates: [Vec<Vec<usize>>; 2],
    /// For each factor that may explain an absence, each sample's level, unless that level explains none.
    strata: Vec<Vec<Option<usize>>>,
}

/// What the two groups show of some features.
#[derive(Clone, Debug, Default)]
pub struct Presence {
    /// The number of values that each feature has in the reference, and in the target.
    pub counts: [Vec<u32>; 2],
    /// The features that only one group has, in order.
    pub absent: Vec<Absent>,
    /// The features without a read in either group, in order.
    pub silent: Vec<usize>,
}

/// A feature that one group lacks, where the other has it.
#[derive(Clone, Copy, Debug)]
pub struct Absent {
    /// Its position among the features.
    pub row: usize,
    /// The group that lacks it: 0 for the reference, and 1 for the target.
    pub group: usize,
    /// That group's replicates in which it could have been expected.
    pub missed: u32,
    /// What the other group shows.
    pub other: Sighting,
}

impl Presence {
    /// Adds the features that follow.
    pub fn append(&mut self, more: Self) {
        let before = self.counts[0].len();
        self.absent.extend(more.absent.into_iter().map(|absent| Absent { row: before + absent.row, ..absent }));
        self.silent.extend(more.silent.into_iter().map(|row| before + row));
        self.counts.iter_mut().zip(more.counts).for_each(|(counts, more)| counts.extend(more));
    }
}

impl Groups {
    /// The groups of `variable` that hold these samples.
    pub(crate) fn new(analysis: &Analysis, options: &Options, variable: &str, samples: [Vec<usize>; 2]) -> Self {
        let (subjects, mut strata) = (analysis.block.as_ref(), Vec::new());
        let replicates = samples.each_ref().map(|samples| {
            let mut members = BTreeMap::<usize, Vec<usize>>::new();
            for &sample in samples {
                members.entry(subjects.map_or(sample, |subjects| subjects.codes[sample])).or_default().push(sample);
            }
            members.into_values().collect()
        });
        let pairs = options.pair_by.as_ref().and_then(|column| analysis.sheet.factor(column).ok());
        let fixed = analysis.design.factors().map(|(_, factor)| factor).chain(&pairs);
        for factor in fixed.filter(|factor| factor.name != variable) {
            strata.push(factor.codes.iter().copied().map(Some).collect());
        }
        // A subject, or a batch that the model leaves out, bears on absence only where it holds both groups.
        let named = analysis.sheet.groupings(&options.ignore).unwrap_or_default();
        for factor in subjects.into_iter().chain(named.iter().map(|grouping| &grouping.factor)) {
            strata.push(shared_levels(factor, &samples));
        }
        Self { samples, replicates, strata }
    }

    /// `count_offsets` turn log counts per million into log counts. A complete block has no missing value.
    pub(crate) fn presence(&self, block: &Block, is_complete: bool, count_offsets: Option<&[f64]>) -> Presence {
        let counts = self.samples.each_ref().map(|samples| match is_complete {
            true => vec![samples.len() as u32; block.rows],
            false => tally(block, samples, |value| u32::from(!value.is_nan())),
        });
        let one_sided = (0..block.rows).filter(|&row| (counts[0][row] == 0) != (counts[1][row] == 0));
        let absent = one_sided.collect::<Vec<_>>().into_par_iter();
        let absent = absent.filter_map(|row| self.absence(block, row, usize::from(counts[1][row] == 0))).collect();
        let mut silent = Vec::new();
        // Features without any reads at all are known from the fit.
        if let Some(offsets) = count_offsets.filter(|_| self.samples[0].len() + self.samples[1].len() < block.columns) {
            let compared = self.samples.concat();
            let level = level_of_zero_counts(&compared.iter().map(|&sample| offsets[sample]).collect::<Vec<_>>());
            let totals = tally(block, &compared, |value| value);
            silent.extend((0..block.rows).filter(|&row| totals[row] <= level * compared.len() as f64));
        }
        Presence { counts, absent, silent }
    }

    /// What each group shows of every feature.
    pub(crate) fn sightings(&self, block: &Block) -> [Vec<Sighting>; 2] {
        [0, 1].map(|group| (0..block.rows).into_par_iter().map(|row| self.sighting(block, row, group)).collect())
    }

    fn sighting(&self, block: &Block, row: usize, group: usize) -> Sighting {
        let value = |&sample: &usize| Some(block.column(sample)[row]).filter(|value| !value.is_nan());
        let replicates = &self.replicates[group];
        let seen = replicates.iter().filter(|samples| samples.iter().any(|sample| value(sample).is_some())).count();
        let values = self.samples[group].iter().filter_map(value);
        let (total, count) = values.fold((0.0, 0.0), |(total, count), value| (total + value, count + 1.0));
        Sighting { seen: seen as u32, of: replicates.len() as u32, mean: total / count }
    }

    fn absence(&self, block: &Block, row: usize, group: usize) -> Option<Absent> {
        let has_value = |sample: &&usize| !block.column(**sample)[row].is_nan();
        let mut is_expected = vec![true; block.columns];
        for levels in &self.strata {
            let mut is_shown = vec![false; block.columns];
            for level in self.samples[1 - group].iter().filter(has_value).filter_map(|&sample| levels[sample]) {
                is_shown[level] = true;
            }
            for &sample in &self.samples[group] {
                is_expected[sample] &= levels[sample].is_none_or(|level| is_shown[level]);
            }
        }
        let missed = self.replicates[group].iter().filter(|samples| samples.iter().any(|&sample| is_expected[sample]));
        let missed = missed.count() as u32;
        (missed > 0).then(|| Absent { row, group, missed, other: self.sighting(block, row, 1 - group) })
    }
}

/// Each sample's level, if both groups have it.
fn shared_levels(factor: &Factor, groups: &[Vec<usize>; 2]) -> Vec<Option<usize>> {
    let mut holds = vec![[false; 2]; factor.levels.len()];
    for (group, samples) in groups.iter().enumerate() {
        samples.iter().for_each(|&sample| holds[factor.codes[sample]][group] = true);
    }
    factor.codes.iter().map(|&level| (holds[level] == [true; 2]).then_some(level)).collect()
}

/// Each feature's sum of `term` over these samples.
fn tally<T: Copy + Default + Send + std::ops::AddAssign>(
    block: &Block,
    samples: &[usize],
    term: impl Fn(f64) -> T + Sync,
) -> Vec<T> {
    /// Few enough totals to stay in the cache.
    const RUN: usize = 2048;
    let mut totals = vec![T::default(); block.rows];
    totals.par_chunks_mut(RUN).enumerate().for_each(|(run, totals)| {
        for &sample in samples {
            totals.iter_mut().zip(&block.column(sample)[run * RUN..]).for_each(|(total, &value)| *total += term(value));
        }
    });
    totals
}
