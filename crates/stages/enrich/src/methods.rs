//! The tests of sets.

pub(crate) mod camera;
mod effects;
pub(crate) mod fry;
pub(crate) mod score;
mod strata;
mod sums;

use bunhill_stats::summary::{mean, variance};

use crate::matching::{Genes, Members};

/// A set's score, whose ratio to its standard error has Student's distribution if the set is like any other.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub(crate) estimate: f64,
    pub(crate) se: f64,
    pub(crate) df: f64,
}

impl Test {
    pub(crate) const UNTESTED: Self = Self { estimate: f64::NAN, se: f64::NAN, df: f64::NAN };
}

/// A statistic over all the features that count, with which each set is compared.
struct Background<'a> {
    statistics: &'a [f64],
    count: f64,
    mean: f64,
    variance: f64,
}

impl<'a> Background<'a> {
    fn new(statistics: &'a [f64], genes: &Genes) -> Self {
        let counted = genes.of_counted(statistics);
        Self { statistics, count: counted.len() as f64, mean: mean(&counted), variance: variance(&counted) }
    }

    /// The numbers of features in a set and outside it.
    fn sizes(&self, set: &Members) -> (f64, f64) {
        (set.rows.len() as f64, self.count - set.rows.len() as f64)
    }

    /// The mean in a set, less the mean outside it.
    fn difference(&self, set: &Members) -> f64 {
        let (_, outside) = self.sizes(set);
        (set.mean(self.statistics) - self.mean) * self.count / outside
    }
}

impl Genes {
    fn of_counted(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(&self.counted).filter(|(_, counted)| **counted).map(|(value, _)| *value).collect()
    }

    /// A factor for each feature, which is zero for those that do not count.
    fn factors(&self, factor: impl Fn(usize) -> f64) -> Vec<f64> {
        self.counted.iter().enumerate().map(|(row, &counted)| if counted { factor(row) } else { 0.0 }).collect()
    }
}

impl Members {
    pub(crate) fn mean(&self, values: &[f64]) -> f64 {
        self.rows.iter().map(|&row| values[row as usize]).sum::<f64>() / self.rows.len() as f64
    }
}
