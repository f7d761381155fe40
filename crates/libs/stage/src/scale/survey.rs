//! What the values of a few samples say about a matrix that Bunhill has not yet checked.

use std::collections::HashSet;

use bunhill_design::list;
use bunhill_stats::random::subsample;
use bunhill_tables::{Matrix, Scale};
use rayon::prelude::*;

use super::shape::{LARGEST_LOG, Shape};
use crate::{Result, refuse};

/// Every sample of a matrix up to this size is read, and a few of a larger one.
const ALL_VALUES: usize = 4_000_000;
const FEW_SAMPLES: usize = 6;

pub(super) struct Survey<'a> {
    matrix: &'a Matrix,
    /// Each sample's id and values.
    samples: Vec<(&'a str, Vec<f64>)>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(matrix: &'a Matrix) -> Result<Self> {
        let samples = matrix.samples().len();
        Self::of_samples(matrix, if matrix.rows() * samples <= ALL_VALUES { samples } else { FEW_SAMPLES })
    }

    pub(super) fn of_few(matrix: &'a Matrix) -> Result<Self> {
        Self::of_samples(matrix, FEW_SAMPLES)
    }

    fn of_samples(matrix: &'a Matrix, count: usize) -> Result<Self> {
        let ids = matrix.samples();
        // Choosing by id makes the guess the same in any order of the columns.
        let chosen = subsample(ids.iter().map(String::as_str), count, 0);
        let samples = chosen.par_iter().map(|&sample| Ok((ids[sample].as_str(), matrix.column(sample)?)));
        Ok(Self { matrix, samples: samples.collect::<Result<_>>()? })
    }

    fn named(&self, test: impl Fn(&[f64]) -> bool) -> Vec<&str> {
        self.samples.iter().filter(|(_, values)| test(values)).map(|(id, _)| *id).collect()
    }

    pub(super) fn shape(&self) -> Shape<'_> {
        let chosen = subsample(self.samples.iter().map(|(id, _)| *id), FEW_SAMPLES, 0);
        Shape::new(chosen.into_iter().map(|sample| &self.samples[sample].1[..]).collect())
    }

    /// A slip of the keyboard, or a row of sums, must not make logarithms pass for intensities.
    fn check_strays(&self) -> Result<()> {
        let is_large = |value: f64| value.abs() > LARGEST_LOG;
        let most = self.matrix.rows().div_ceil(1000).min(self.matrix.rows() / 50);
        let suspects: Vec<_> =
            self.samples.iter().filter(|(_, values)| values.iter().any(|&value| is_large(value))).collect();
        let large_in = |row: usize| Some((row, suspects.iter().find(|(_, values)| is_large(values[row]))?));
        let strays: Vec<_> = (0..self.matrix.rows()).filter_map(large_in).take(most + 1).collect();
        let Some(&(row, (sample, values))) = strays.first().filter(|_| strays.len() <= most) else { return Ok(()) };
        let without = |(id, values): &(&'a str, Vec<f64>)| {
            (*id, values.iter().map(|&value| if is_large(value) { f64::NAN } else { value }).collect())
        };
        if (Self { matrix: self.matrix, samples: self.samples.iter().map(without).collect() }).shape().scale()
            == Scale::Log2
        {
            refuse!(
                at = self.matrix.path(),
                format!(
                    "the values look like logarithms, but feature '{}' (data row {}) has {} in sample '{sample}'. Correct or \
                 remove it",
                    self.matrix.ids().nth(row).unwrap_or_default(),
                    row + 1,
                    values[row]
                ),
                "if it is right, give --scale"
            );
        }
        Ok(())
    }

    pub(super) fn guess(&self) -> Result<Scale> {
        self.check_strays()?;
        let is_fraction = |value: &f64| value.fract().abs() > 0.0;
        let logged = self
            .named(|values| values.iter().any(is_fraction) && !values.iter().any(|value| value.abs() > LARGEST_LOG));
        let unlogged = self.named(|values| values.iter().any(|&value| value > 16.0 * LARGEST_LOG));
        if !logged.is_empty() && !unlogged.is_empty() {
            refuse!(
                at = self.matrix.path(),
                format!(
                    "{} look like logarithms, but {} do not. Leave out a column that is not a sample, with a sheet or \
                 --annotation-columns",
                    list(&logged),
                    list(&unlogged)
                ),
                "if they are all on one scale, give --scale"
            );
        }
        Ok(match self.shape().scale() {
            Scale::Log2 if !unlogged.is_empty() => Scale::Intensity,
            scale => scale,
        })
    }

    /// Refuses logarithms in which zero stands for a missing value, and names samples that are empty or copies.
    pub(super) fn check(&self, scale: Scale) -> Result<()> {
        let empty = self.named(|values| values.iter().all(|value| value.is_nan()));
        if !empty.is_empty() {
            tracing::warn!("these samples have no values: {}", list(&empty));
        }
        if let copies @ [_, ..] = &self.copies()[..] {
            tracing::warn!(
                "these samples are copies of others, which gives false calls; leave them out: {}",
                list(copies)
            );
        }
        if let Some(share) = (scale == Scale::Log2).then(|| self.shape().stray_zeros()).flatten() {
            refuse!(
                at = self.matrix.path(),
                format!(
                    "{:.1}% of the values are 0 and the rest are far above it, so 0 seems to mean not detected, and \
                 would give huge false effects",
                    100.0 * share
                ),
                "give --missing 0 for text, or store those values as missing"
            );
        }
        Ok(())
    }

    /// The samples whose first hundred positive values are those of an earlier one.
    fn copies(&self) -> Vec<&str> {
        const ENOUGH: usize = 100;
        let mut seen = HashSet::new();
        let mut is_copy = |values: &[f64]| {
            let positive = values.iter().enumerate().filter(|(_, value)| **value > 0.0);
            let start: Vec<_> = positive.map(|(row, value)| (row, value.to_bits())).take(ENOUGH).collect();
            start.len() == ENOUGH && start.iter().any(|cell| cell.1 != start[0].1) && !seen.insert(start)
        };
        self.samples.iter().filter(|(_, values)| is_copy(values)).map(|(id, _)| *id).collect()
    }
}
