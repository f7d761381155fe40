//! Learning the classes within a few batches that hold them unevenly.
//!
//! Holding batches out makes the accuracy honest, but a classifier of several batches would still choose the features
//! that tell those apart, and a few held-out batches cannot show it that this is wrong. So its features and their class
//! differences come from values that are centred within each batch, which uses no label. Its tuning is given each
//! batch's mix of classes, so that recognising a batch earns nothing.

use bunhill_design::{Factor, Grouping, Role};
use bunhill_stats::summary::{mean, observed};
use bunhill_tables::Block;
use rayon::prelude::*;

use crate::gathered::Gathered;
use crate::labels::Labels;
use crate::screen::Feature;
use crate::units::tells_classes;

/// With this many batches, holding them out is enough, and centring small ones would waste much of the signal.
const MANY: usize = 10;
/// Class differences are scaled up by at most the reciprocal of this.
const LEAST_RETAINED: f64 = 0.05;

/// A column of batches, some of which hold several classes.
pub struct Batches<'a> {
    labels: &'a Labels,
    factor: &'a Factor,
}

impl<'a> Batches<'a> {
    /// The first such column that has few batches, and tells the classes.
    pub fn find(labels: &'a Labels, groupings: &'a [Grouping]) -> Option<Self> {
        let is_one = |Grouping { role, factor }: &&Grouping| {
            let is_mixed = !factor.is_within(&labels.classes);
            *role == Role::Batch && factor.levels.len() < MANY && is_mixed && tells_classes(factor, &labels.classes)
        };
        groupings.iter().find(is_one).map(|grouping| Self { labels, factor: &grouping.factor })
    }

    /// The labelled samples' columns, less the mean of their batch.
    pub fn centred(&self, block: &Block) -> Vec<Vec<f64>> {
        let column = |index: usize| block.column(self.labels.samples[index]);
        let means = |members: &Vec<usize>| {
            let (mut totals, mut counts) = (vec![0.0; block.rows], vec![0.0; block.rows]);
            for &index in members {
                for (row, value) in column(index).iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                    totals[row] += value;
                    counts[row] += 1.0;
                }
            }
            totals.iter().zip(counts).map(|(total, count)| total / count).collect()
        };
        let means: Vec<Vec<f64>> = self.factor.members().par_iter().map(means).collect();
        let centre =
            |(index, &batch): (usize, &usize)| column(index).iter().zip(&means[batch]).map(|(a, b)| a - b).collect();
        self.factor.codes.par_iter().enumerate().map(centre).collect()
    }

    /// Gives `features` of centred values back their level among a training set's `members`, and their full differences.
    pub fn restore(&self, features: &mut [Feature], members: &[usize], values: &Gathered) {
        let retained = self.retained(members).max(LEAST_RETAINED);
        for feature in features {
            let raw: Vec<f64> =
                members.iter().map(|&index| values.of(self.labels.samples[index])(feature.row)).collect();
            let (level, centre) = (mean(&observed(&raw)), feature.centre());
            feature.means.iter_mut().for_each(|mean| *mean = level + (*mean - centre) / retained);
        }
    }

    /// ln P(batch | class), by batch and then class, with one more sample in each batch that follows the overall shares.
    pub fn ln_likelihoods(&self) -> Vec<Vec<f64>> {
        let everyone = Vec::from_iter(0..self.factor.codes.len());
        let sizes: Vec<f64> = self.labels.classes.members().iter().map(|members| members.len() as f64).collect();
        let ln_share = |(count, size): (&f64, &f64)| (count / size + 1.0 / everyone.len() as f64).ln();
        self.counts(&everyone).iter().map(|batch| batch.iter().zip(&sizes).map(ln_share).collect()).collect()
    }

    /// A labelled sample's batch.
    pub fn of(&self, index: usize) -> usize {
        self.factor.codes[index]
    }

    /// The share of a difference between classes that centring leaves: their variation within batches, over the whole.
    fn retained(&self, members: &[usize]) -> f64 {
        let variation = |counts: &[f64]| {
            let total: f64 = counts.iter().sum();
            total - counts.iter().map(|count| count * count).sum::<f64>() / total.max(1.0)
        };
        let counts = self.counts(members);
        let totals: Vec<f64> =
            (0..counts[0].len()).map(|class| counts.iter().map(|batch| batch[class]).sum()).collect();
        counts.iter().map(|batch| variation(batch)).sum::<f64>() / variation(&totals)
    }

    /// The members of each batch and class.
    fn counts(&self, members: &[usize]) -> Vec<Vec<f64>> {
        let classes = &self.labels.classes;
        let mut counts = vec![vec![0.0; classes.levels.len()]; self.factor.levels.len()];
        members.iter().for_each(|&index| counts[self.of(index)][classes.codes[index]] += 1.0);
        counts
    }
}
