//! The robust fit: least trimmed squares around Newton's method.
//!
//! Of seven fits, the first takes every row. Each later one cuts the rows into five slices by their mean, and
//! keeps all of the lowest and the 90% of each other with the least residual variance.

use bunhill_contracts::records::normalize::Calibration;
use bunhill_stats::summary::{observed, order, quantile};
use rayon::prelude::*;

use super::newton::{Point, descend};
use super::problem::Problem;
use super::sums::Sums;

const FITS: usize = 7;
const SKETCHED_FITS: usize = 5;
pub(super) const FEWEST_SKETCHED_ROWS: usize = 300;
const SLICES: usize = 5;
const KEPT_SHARE: f64 = 0.9;
/// Two parameters need about this many values.
pub(super) const FEWEST_VALUES: usize = 20;
/// The step at which a fit stops. The early ones only choose the rows to trim.
const EARLY_TOLERANCE: f64 = 1e-3;
const LAST_TOLERANCE: f64 = 1e-4;

pub(super) struct Fit {
    /// By stratum, then by sample.
    pub(super) calibrations: Vec<Vec<Calibration>>,
    pub(super) means: Vec<f64>,
    pub(super) variance: f64,
}

#[derive(Debug)]
pub(super) enum Failure {
    TooFewValues { stratum: usize, sample: usize },
    NoOptimum,
}

impl Problem<'_> {
    /// Fits `values`, which are sample by sample. `sketch` is a random subset of the rows, on which the early fits are made if it is large enough.
    pub(super) fn solve(&self, values: Vec<f64>, sketch: &[usize]) -> Result<Fit, Failure> {
        let by_stratum = |rows: &mut dyn Iterator<Item = usize>| {
            let mut members = vec![Vec::new(); self.stratum_count];
            rows.for_each(|row| members[self.strata[row]].push(row));
            members
        };
        let (members, sketch) = (by_stratum(&mut (0..self.strata.len())), by_stratum(&mut sketch.iter().copied()));
        let (start, whole) = (self.start(&values, &members)?, Sums::new(self, &values, &members));
        let sketch =
            sketch.iter().all(|rows| rows.len() >= FEWEST_SKETCHED_ROWS).then(|| Sums::new(self, &values, &sketch));
        // The sums have their own copies.
        drop(values);
        let (mut sums, mut kept) = (sketch.as_ref().unwrap_or(&whole), vec![true; self.strata.len()]);
        let mut point =
            Point::new(sums, start.clone(), &start, &kept, self.reference.map_or(0.1, |reference| reference.variance));
        for fit in 1..=FITS {
            let tolerance = if fit == FITS { LAST_TOLERANCE } else { EARLY_TOLERANCE };
            point = descend(sums, point, &start, &kept, tolerance).ok_or(Failure::NoOptimum)?;
            if fit == SKETCHED_FITS && sketch.is_some() {
                sums = &whole;
                point = Point::new(sums, point.calibrations, &start, &kept, point.variance);
            }
            if fit < FITS {
                kept = self.trim(&point.totals.row_means, &point.totals.row_variances);
                point = Point::new(sums, point.calibrations, &start, &kept, point.variance);
            }
            tracing::trace!(done = fit, total = FITS, "fits");
        }
        let calibrations = point.calibrations.chunks(self.samples).map(<[_]>::to_vec).collect();
        Ok(Fit { calibrations, means: point.totals.row_means, variance: point.variance })
    }

    /// Gains from the spread of each sample's lower half, so that the fit is the same in any units.
    fn start(&self, values: &[f64], members: &[Vec<usize>]) -> Result<Vec<Calibration>, Failure> {
        let samples = self.samples;
        let start = |index: usize| {
            let (stratum, sample) = (index / samples, index % samples);
            let column = &values[sample * self.strata.len()..];
            let mut values = observed(&members[stratum].iter().map(|&row| column[row]).collect::<Vec<_>>());
            let low = quantile(&mut values, 0.1);
            let spread = [0.5, 0.9, 1.0]
                .into_iter()
                .map(|share| quantile(&mut values, share) - low)
                .find(|&spread| spread > 0.0);
            let spread =
                spread.filter(|_| values.len() >= FEWEST_VALUES).ok_or(Failure::TooFewValues { stratum, sample })?;
            Ok(Calibration { offset: 0.0, log_gain: (2.0 / spread).ln() })
        };
        (0..members.len() * samples).into_par_iter().map(start).collect::<Vec<_>>().into_iter().collect()
    }

    fn trim(&self, means: &[f64], variances: &[f64]) -> Vec<bool> {
        let mut order = order(means);
        order.retain(|&row| !variances[row].is_nan());
        let (mut cells, mut kept) = (vec![Vec::new(); SLICES * self.stratum_count], vec![false; means.len()]);
        for (rank, &row) in order.iter().enumerate() {
            let slice = (rank * SLICES).div_ceil((order.len() - 1).max(1)).max(1) - 1;
            cells[slice * self.stratum_count + self.strata[row]].push(row);
        }
        for (cell, rows) in cells.iter().enumerate() {
            let limit = quantile(&mut rows.iter().map(|&row| variances[row]).collect::<Vec<_>>(), KEPT_SHARE);
            rows.iter().for_each(|&row| kept[row] = cell < self.stratum_count || variances[row] <= limit);
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;

    #[test]
    fn recovers_gains_and_offsets_in_each_stratum() {
        let (rows, mut random) = (6000, stream(5, 0));
        let truth =
            |stratum: usize, sample: usize| (0.5 * sample as f64 - 0.7, -5.0 + 0.3 * (sample * (1 + stratum)) as f64);
        let levels: Vec<f64> = (0..rows).map(|_| 2.0 + 1.8 * normal(&mut random)).collect();
        let value = |index: usize| {
            let (offset, log_gain) = truth(index % 2, index / rows);
            let value = ((levels[index % rows] + 0.1 * normal(&mut random)).sinh() - offset) / log_gain.exp();
            if index.is_multiple_of(37) { f64::NAN } else { value }
        };
        let (values, strata): (Vec<f64>, Vec<usize>) =
            ((0..4 * rows).map(value).collect(), (0..rows).map(|row| row % 2).collect());
        let fit =
            Problem { samples: 4, strata: &strata, stratum_count: 2, reference: None }.solve(values, &[]).unwrap();
        for (stratum, sample) in (0..8).map(|index| (index / 4, index % 4)) {
            // What matters is each sample against the others: its gain, and its offset in the units of the data.
            let against_first = |of: &dyn Fn(usize) -> (f64, f64)| {
                let [(offset, log_gain), (first_offset, first_gain)] = [of(sample), of(0)];
                (offset * (first_gain - log_gain).exp() - first_offset, log_gain - first_gain)
            };
            let found = against_first(&|sample| {
                (fit.calibrations[stratum][sample].offset, fit.calibrations[stratum][sample].log_gain)
            });
            let expected = against_first(&|sample| truth(stratum, sample));
            assert!(
                (found.0 - expected.0).abs() < 0.1 && (found.1 - expected.1).abs() < 0.02,
                "{found:?} {expected:?}"
            );
        }
    }
}
