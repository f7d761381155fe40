//! Reads a few samples of a matrix, and refuses values that would mislead whatever their scale.

use bunhill_design::list;
use bunhill_stats::random::subsample;
use bunhill_tables::{Matrix, Scale};
use rayon::prelude::*;

use super::profile::{LARGEST_LOG, Profile, Sample};
use super::{by_column, rules};
use crate::{Result, refuse};

/// Every sample of a matrix up to this size is read, and [`FEW_SAMPLES`] of a larger one.
const ALL_VALUES: usize = 4_000_000;
const FEW_SAMPLES: usize = 6;
/// The rows, evenly spaced, that are kept of each sample. Quantiles need no more.
const KEPT_ROWS: usize = 20_000;
/// Slips of the keyboard and rows of sums are in at most one row of this many.
const ROWS_PER_STRAY: usize = 1000;
/// In a matrix of fewer rows, even one large value is no stray.
const FEWEST_ROWS_FOR_STRAYS: usize = 50;

pub(super) struct Survey<'a> {
    pub(super) matrix: &'a Matrix,
    pub(super) profile: Profile,
    samples: Vec<Sample>,
    ids: Vec<&'a str>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(matrix: &'a Matrix) -> Result<Self> {
        let all = matrix.samples();
        let is_small = matrix.rows() * all.len() <= ALL_VALUES;
        let count = if is_small { all.len() } else { FEW_SAMPLES };
        if is_small {
            // The matrix keeps this block, so the stage does not decode it again.
            matrix.for_each_block(|_| Ok::<_, crate::Error>(()))?;
        }
        // Choosing and sorting by id gives the same verdict in any order of the columns.
        let mut chosen = subsample(all.iter().map(String::as_str), count, 0);
        chosen.sort_by_key(|&sample| &all[sample]);
        let stride = matrix.rows().div_ceil(KEPT_ROWS);
        let read = |place: usize| Ok(Sample::new(&matrix.column(chosen[place])?, stride));
        let samples = by_column(matrix, chosen.len()).map(read).collect::<Result<Vec<Sample>>>()?;
        let ids = chosen.iter().map(|&sample| all[sample].as_str()).collect();
        Ok(Self { matrix, profile: Profile::new(&samples), samples, ids })
    }

    fn named(&self, test: impl Fn(&Sample) -> bool) -> Vec<&str> {
        self.ids.iter().zip(&self.samples).filter(|(_, sample)| test(sample)).map(|(id, _)| *id).collect()
    }

    /// Refuses a matrix whose values are not all on one scale, so that no guess would be right.
    pub(super) fn check_one_scale(&self) -> Result<()> {
        if self.samples.iter().all(|sample| sample.least >= 0.0 && sample.greatest <= 0.0) {
            refuse!(at = self.matrix.path(), "every value is zero or missing");
        }
        self.check_strays()?;
        let logged = self.named(|sample| sample.has_fractions() && sample.large.count == 0);
        // Far enough beyond any logarithm that no difference of loading explains it.
        let unlogged = self.named(|sample| sample.greatest > 16.0 * LARGEST_LOG);
        if !logged.is_empty() && !unlogged.is_empty() {
            refuse!(
                at = self.matrix.path(),
                format!("{} look like logarithms, but {} do not", list(&logged), list(&unlogged)),
                "leave out a column that is not a sample, with a sheet or --annotation-columns, or give --scale if they \
                 are all on one scale"
            );
        }
        Ok(())
    }

    /// A slip of the keyboard, a row of sums or a code such as -999 must not make logarithms pass for intensities.
    fn check_strays(&self) -> Result<()> {
        let first = self.ids.iter().zip(&self.samples).find_map(|(id, sample)| Some((id, sample.large.first?)));
        let Some((sample, (row, value))) = first.filter(|_| self.matrix.rows() >= FEWEST_ROWS_FOR_STRAYS) else {
            return Ok(());
        };
        let most = self.matrix.rows().div_ceil(ROWS_PER_STRAY);
        let are_few = self.samples.iter().all(|sample| sample.large.count <= most);
        let is_one_code = self.samples.iter().all(|sample| sample.large.are_all(value));
        if !are_few && !is_one_code {
            return Ok(());
        }
        let rest: Vec<Sample> = self.samples.iter().map(Sample::without_large).collect();
        if rules::judge(&Profile::new(&rest)).certain == Some(Scale::Log2) {
            let id = self.matrix.ids().nth(row).unwrap_or_default();
            let place = format!("feature '{id}' (data row {})", row + 1);
            refuse!(
                at = self.matrix.path(),
                "the values look like logarithms, but {place} has {value} in sample '{sample}'",
                "correct or remove it, give --missing {value} if it stands for a missing value, or --scale if it is right"
            );
        }
        Ok(())
    }

    /// Refuses values that cannot be what `scale` says, and names samples that have none.
    pub(super) fn check_values(&self, scale: Scale) -> Result<()> {
        let empty = self.named(|sample| sample.least > sample.greatest);
        if !empty.is_empty() {
            tracing::warn!("these samples have no values: {}", list(&empty));
        }
        // A quantifier's own lengths vouch for its counts.
        if scale == Scale::Counts && self.matrix.lengths().is_some() {
            return Ok(());
        }
        match rules::contradiction(&self.profile, scale) {
            Some(refusal) => Err(refusal.at(self.matrix.path()).into()),
            None => Ok(()),
        }
    }
}
