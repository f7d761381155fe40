//! The matrix as the methods see it: its empty rows, its logarithms, and its features in a model.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};

use bunhill_stage::{Result, refuse};
use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;
use bunhill_tables::{Frame, Matrix, MatrixWriter, Scale};
use rayon::prelude::*;

pub(crate) struct Input<'a> {
    pub(crate) matrix: &'a Matrix,
    /// Rows that are all zero or missing, in order. They stay missing, and change no other row.
    pub(crate) empty_rows: Vec<usize>,
    pseudocount: Option<f64>,
    /// Values that were lost for want of a logarithm.
    lost: AtomicUsize,
}

impl<'a> Input<'a> {
    /// A row that a `model` knows is never empty, since its zeros must not depend on the samples beside them.
    pub(crate) fn new(matrix: &'a Matrix, scale: Scale, pseudocount: f64, model: Option<&Frame>) -> Result<Self> {
        let (mut empty_rows, mut seen) = ((0..matrix.rows()).collect::<Vec<_>>(), 0);
        // One sample usually settles it; otherwise take ever more at once, from only the rows in doubt.
        while let (Some(&first), Some(&last), true) =
            (empty_rows.first(), empty_rows.last(), seen < matrix.samples().len())
        {
            let (doubtful, samples) =
                (matrix.with_rows(first..last + 1), seen..(2 * seen + 1).min(seen + 32).min(matrix.samples().len()));
            let filled = |sample| {
                doubtful
                    .column(sample)
                    .map(|column| empty_rows.iter().map(|row| column[row - first].abs() > 0.0).collect())
            };
            let filled =
                samples.clone().into_par_iter().map(filled).collect::<bunhill_tables::Result<Vec<Vec<bool>>>>()?;
            let still_empty =
                empty_rows.iter().zip(0..).filter(|&(_, position)| !filled.iter().any(|column| column[position]));
            (empty_rows, seen) = (still_empty.map(|(&row, _)| row).collect(), samples.end);
        }
        if let Some(known) = model.filter(|_| !empty_rows.is_empty()).map(|model| model.text("feature")).transpose()? {
            let (known, ids) = (known.iter().flatten().collect::<HashSet<_>>(), matrix.ids().collect::<Vec<_>>());
            empty_rows.retain(|&row| !known.contains(ids[row]));
        }
        match empty_rows.len() {
            0 => {}
            all if all == matrix.rows() => refuse!(at = matrix.path(), "every value is zero or missing"),
            count => tracing::info!("{count} features are all zero or missing, and are left missing"),
        }
        Ok(Self { matrix, empty_rows, pseudocount: (scale != Scale::Log2).then_some(pseudocount), lost: 0.into() })
    }

    /// The rows that are not empty.
    pub(crate) fn filled_rows(&self) -> Vec<usize> {
        (0..self.matrix.rows()).filter(|row| self.empty_rows.binary_search(row).is_err()).collect()
    }

    /// Makes the empty rows missing, in one sample's values from row `start`.
    pub(crate) fn blank(&self, start: usize, values: &mut [f64]) {
        let (from, end) = (self.empty_rows.partition_point(|&row| row < start), start + values.len());
        self.empty_rows[from..].iter().take_while(|&&row| row < end).for_each(|row| values[row - start] = f64::NAN);
    }

    /// Puts one sample's values, from row `start`, on the log2 scale.
    pub(crate) fn take_logs(&self, start: usize, values: &mut [f64]) -> usize {
        self.blank(start, values);
        let Some(pseudocount) = self.pseudocount else { return 0 };
        let mut lost = 0;
        vectorized!(for value in values.iter_mut() {
            let shifted = *value + pseudocount;
            lost += usize::from(shifted < f64::MIN_POSITIVE);
            *value = if shifted >= f64::MIN_POSITIVE { ln(shifted) * std::f64::consts::LOG2_E } else { f64::NAN };
        });
        lost
    }

    pub(crate) fn count_lost(&self, lost: usize) {
        self.lost.fetch_add(lost, Ordering::Relaxed);
    }

    pub(crate) fn warn_of_lost_values(&self) {
        let lost = self.lost.load(Ordering::Relaxed);
        if lost > 0 {
            let share = 100.0 * lost as f64 / (self.matrix.rows() * self.matrix.samples().len()) as f64;
            tracing::warn!(
                "{lost} values ({share:.1}%) are zero or negative, and became missing; --pseudocount keeps zeros, and --method vsn negative values"
            );
        }
    }

    /// Writes the matrix with `change(sample, start, values)` applied to each run of a sample's values.
    pub(crate) fn write(
        &self,
        writer: &mut MatrixWriter,
        change: impl Fn(usize, usize, &mut [f64]) + Sync,
    ) -> Result<()> {
        self.matrix.stream_blocks(|block| {
            Ok(writer.write_with(&self.matrix.features().slice(block.range()), |sample, start, values| {
                values.copy_from_slice(&block.column(sample)[start..][..values.len()]);
                change(sample, block.start + start, values);
            })?)
        })
    }

    /// Our rows, in order, that a model's table has, each with its row there. Repeats of an id match in order.
    pub(crate) fn shared_rows(&self, model: &Frame, least_share: f64) -> Result<Vec<(usize, usize)>> {
        let (ids, mut rows) = (model.text("feature")?, HashMap::<&str, VecDeque<usize>>::new());
        ids.iter().zip(0..).for_each(|(id, row)| rows.entry(id.unwrap_or_default()).or_default().push_back(row));
        let shared: Vec<_> =
            self.matrix.ids().zip(0..).filter_map(|(id, row)| Some((row, rows.get_mut(id)?.pop_front()?))).collect();
        if (shared.len() as f64) < least_share * model.rows() as f64 {
            refuse!(
                at = self.matrix.path(),
                format!(
                    "it has only {} of the model's {} features, and needs {:.0}%",
                    shared.len(),
                    model.rows(),
                    100.0 * least_share
                ),
                "use a model of the same platform, with the same ids"
            );
        }
        Ok(shared)
    }
}
