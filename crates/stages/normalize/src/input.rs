//! The matrix as the methods see it: its empty rows, its logarithms, and the rows that a fit rests on.

use std::f64::consts::LOG2_E;
use std::sync::atomic::{AtomicUsize, Ordering};

use bunhill_contracts::NormalizationMethod as Method;
use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::normalize::Normalized;
use bunhill_stage::features::Matching;
use bunhill_stage::scale::by_column;
use bunhill_stage::{Result, refuse};
use bunhill_stats::random::subsample;
use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;
use bunhill_tables::{Frame, Matrix, Scale};
use rayon::prelude::*;

use crate::options::Options;

/// A fit holds at most this many values (160 MB), in between these numbers of rows. The least still gives a sample's
/// shift to a fifteenth of the noise of one value.
const MOST_FITTED_VALUES: usize = 20_000_000;
const FITTED_ROWS: [usize; 2] = [400, 200_000];

pub(crate) struct Input<'a> {
    pub(crate) matrix: &'a Matrix,
    pub(crate) options: &'a Options,
    /// Rows that are all zero or missing, in order. They stay missing, and change no other row.
    empty_rows: Vec<usize>,
    /// `None` if the values are logarithms already.
    pub(crate) pseudocount: Option<f64>,
    /// Values that were lost for want of a logarithm.
    lost: AtomicUsize,
}

impl<'a> Input<'a> {
    pub(crate) fn new(matrix: &'a Matrix, record: &Normalized, options: &'a Options) -> Result<Self> {
        let mut empty_rows = empty_rows(matrix)?;
        // Under a model, a sample's zeros must not depend on the samples beside it.
        match options.model.as_ref().filter(|_| !empty_rows.is_empty()) {
            Some(model) if matches!(record.method, Method::Vsn | Method::Quantile) => {
                let known = Matching::new(matrix, &model.frame)?.pairs;
                empty_rows.retain(|row| known.binary_search_by_key(row, |pair| pair.row).is_err());
            }
            Some(_) => empty_rows.clear(),
            None => {}
        }
        match empty_rows.len() {
            0 => {}
            all if all == matrix.rows() => refuse!(at = matrix.path(), "every value is zero or missing"),
            count => tracing::info!("{count} features are all zero or missing, and are left missing"),
        }
        let pseudocount = (record.input_scale != Scale::Log2).then_some(record.pseudocount);
        Ok(Self { matrix, options, empty_rows, pseudocount, lost: 0.into() })
    }

    /// The table of the saved model, if there is one.
    pub(crate) fn model(&self) -> Option<&'a Frame> {
        self.options.model.as_ref().map(|model| &model.frame)
    }

    /// The number of rows that are not empty.
    pub(crate) fn filled_count(&self) -> usize {
        self.matrix.rows() - self.empty_rows.len()
    }

    /// The rows that are not empty.
    pub(crate) fn filled_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.matrix.rows()).filter(|row| self.empty_rows.binary_search(row).is_err())
    }

    /// The rows to fit: the controls or else all that are not empty, thinned by a hash of their ids if they are many.
    pub(crate) fn fitted_rows(&self) -> Result<Vec<usize>> {
        let controls = self.options.controls.as_ref();
        let rows: Vec<usize> =
            self.filled_rows().filter(|&row| controls.is_none_or(|controls| controls[row])).collect();
        if rows.is_empty() {
            refuse!(at = self.matrix.path(), "the controls are all zero or missing", "list others");
        }
        let ids = self.matrix.features().text(FEATURE)?;
        let most = (MOST_FITTED_VALUES / self.matrix.samples().len()).clamp(FITTED_ROWS[0], FITTED_ROWS[1]);
        let chosen = subsample(rows.iter().map(|&row| ids.value(row)), most, self.options.seed);
        Ok(chosen.into_iter().map(|place| rows[place]).collect())
    }

    /// A model's table for these rows, with their ids.
    pub(crate) fn table_of(&self, rows: &[usize]) -> Result<Frame> {
        let mut table = Frame::default();
        table.put(FEATURE, self.matrix.features().column(FEATURE)?.clone());
        Ok(table.take(rows))
    }

    /// Our rows, in order, that a model's table has, and their rows there. A sample is fitted to many features at once,
    /// so it does no harm if the rows of a repeated id are swapped.
    pub(crate) fn shared_rows(&self, model: &Frame, least_share: f64) -> Result<(Vec<usize>, Vec<usize>)> {
        let matching = Matching::new(self.matrix, model)?;
        matching.require_share(least_share, self.matrix)?;
        Ok(matching.pairs.iter().map(|pair| (pair.row, pair.model_row)).unzip())
    }

    /// Makes the empty rows missing, in one sample's values from row `start`.
    pub(crate) fn blank(&self, start: usize, values: &mut [f64]) {
        let (from, end) = (self.empty_rows.partition_point(|&row| row < start), start + values.len());
        self.empty_rows[from..].iter().take_while(|&&row| row < end).for_each(|row| values[row - start] = f64::NAN);
    }

    /// Puts one sample's values, from row `start`, on the log2 scale. Returns how many have no logarithm.
    pub(crate) fn take_logs(&self, start: usize, values: &mut [f64]) -> usize {
        self.blank(start, values);
        self.pseudocount.map_or(0, |pseudocount| log2_in_place(values, pseudocount))
    }

    pub(crate) fn count_lost(&self, lost: usize) {
        self.lost.fetch_add(lost, Ordering::Relaxed);
    }

    pub(crate) fn warn_of_lost_values(&self) {
        let lost = self.lost.load(Ordering::Relaxed);
        if lost > 0 {
            let share = 100.0 * lost as f64 / (self.matrix.rows() * self.matrix.samples().len()) as f64;
            tracing::warn!(
                "{lost} values ({share:.1}%) are zero or negative, and became missing, as not detected; --pseudocount \
                 keeps zeros, and --method vsn negative values"
            );
        }
    }
}

/// Takes log2(value + pseudocount), and returns how many values had none and became missing.
pub(crate) fn log2_in_place(values: &mut [f64], pseudocount: f64) -> usize {
    let mut lost = 0;
    vectorized!(for value in values.iter_mut() {
        let shifted = *value + pseudocount;
        lost += usize::from(shifted < f64::MIN_POSITIVE);
        *value = if shifted >= f64::MIN_POSITIVE { ln(shifted) * LOG2_E } else { f64::NAN };
    });
    lost
}

/// One sample usually settles it. Otherwise ever more are read at once, and only the span of rows still in doubt.
fn empty_rows(matrix: &Matrix) -> Result<Vec<usize>> {
    const MOST_AT_ONCE: usize = 32;
    let first_sample = matrix.column(0)?;
    let is_filled = |value: f64| value.abs() > 0.0;
    let mut empty: Vec<usize> = (0..matrix.rows()).filter(|&row| !is_filled(first_sample[row])).collect();
    let mut seen = 1;
    while let (Some(&first), Some(&last), true) = (empty.first(), empty.last(), seen < matrix.samples().len()) {
        let doubtful = matrix.with_rows(first..last + 1);
        let count = (2 * seen).min(MOST_AT_ONCE).min(matrix.samples().len() - seen);
        let filled_in = |place: usize| {
            let column = doubtful.column(seen + place)?;
            Ok(empty.iter().map(|row| is_filled(column[row - first])).collect())
        };
        let filled = by_column(&doubtful, count).map(filled_in).collect::<Result<Vec<Vec<bool>>>>()?;
        seen += count;
        let still_empty = (0..empty.len()).filter(|&place| !filled.iter().any(|column| column[place]));
        empty = still_empty.map(|place| empty[place]).collect();
    }
    Ok(empty)
}
