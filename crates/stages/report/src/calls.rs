//! Which rows were called, and in which direction.

use std::ops::Range;

use bunhill_contracts::columns::{CALLED, DIRECTION, ESTIMATE, ESTIMATE_BOUND, P_VALUE, Q_VALUE};
use bunhill_contracts::records::threshold::Thresholded;
use bunhill_stage::Result;
use bunhill_tables::{Frame, Kind};

use crate::plot::targets::MOST_TARGETS;
use crate::plot::{BLUE, GREEN, GREY, Ink, Plot, RED};
use crate::ranking::{Rank, Strongest};
use crate::words::count;

pub(crate) struct Calls {
    pub(crate) called: Vec<bool>,
    /// For a feature that is absent from one group, the bound on its estimate.
    pub(crate) estimates: Vec<f64>,
    /// 1 for up, -1 for down, and 0 for a row with no direction.
    pub(crate) directions: Vec<i8>,
    /// Whether each row has only a bound.
    pub(crate) is_absent: Vec<bool>,
    pub(crate) p_values: Vec<f64>,
    /// The table and the runs of its rows, if figures are to point to them.
    pub(crate) source: Option<(Kind, Vec<Range<usize>>)>,
}

impl Calls {
    /// The columns that [`of`](Self::of) uses, where a table has them.
    pub(crate) const COLUMNS: [&str; 6] = [CALLED, DIRECTION, ESTIMATE, ESTIMATE_BOUND, P_VALUE, Q_VALUE];

    /// Rows that no stage has called are called by their q-values, at the usual false discovery rate.
    pub(crate) fn of(frame: &Frame) -> Result<Self> {
        let numbers = |column| frame.numbers_or_missing(column);
        let called = match frame.has(CALLED) {
            true => frame.flags(CALLED)?,
            false => numbers(Q_VALUE)?.iter().map(|&q| q <= Thresholded::usual_fdr()).collect(),
        };
        let (mut estimates, bounds) = (numbers(ESTIMATE)?, numbers(ESTIMATE_BOUND)?);
        let is_absent: Vec<bool> =
            estimates.iter().zip(&bounds).map(|(estimate, bound)| estimate.is_nan() && !bound.is_nan()).collect();
        for row in (0..estimates.len()).filter(|&row| is_absent[row]) {
            estimates[row] = bounds[row];
        }
        let sign = |value: &f64| i8::from(*value > 0.0) - i8::from(*value < 0.0);
        let directions = match frame.has(DIRECTION) {
            true => numbers(DIRECTION)?.iter().map(sign).collect(),
            false => estimates.iter().map(sign).collect(),
        };
        Ok(Self { called, estimates, directions, is_absent, p_values: numbers(P_VALUE)?, source: None })
    }

    /// The rows that are called.
    pub(crate) fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.called.len()).filter(|&row| self.called[row])
    }

    /// The number of calls in a direction.
    pub(crate) fn count(&self, direction: i8) -> usize {
        self.rows().filter(|&row| self.directions[row] == direction).count()
    }

    /// The first `most` rows: calls before the rest, and each by p-value, or by size where there are no tests.
    pub(crate) fn strongest(&self, most: usize) -> Vec<usize> {
        let rank = |row: usize| Rank::new(self.called[row], self.p_values[row], self.estimates[row], row);
        let mut strongest = Strongest::new(most);
        strongest.add((0..self.called.len()).map(rank));
        strongest.rows()
    }

    /// Bins the bulk, draws the calls over it, and lets the reader point at any.
    pub(crate) fn scatter(&self, plot: &mut Plot, x: &[f64], y: &[f64]) {
        const FEW: usize = 50;
        let (all, point) = (0..self.called.len(), |row: usize| (x[row], y[row]));
        let bulk = if self.called.contains(&true) { GREY.named("Not called") } else { GREY };
        plot.cloud(all.clone().filter(|&row| !self.called[row]).map(point), bulk);
        let kinds: [(i8, bool, Ink, &str); 5] = [
            (-1, false, BLUE, "Down"),
            (1, false, RED, "Up"),
            (0, false, GREEN, "Called"),
            (-1, true, BLUE.square(), "Down, absent"),
            (1, true, RED.square(), "Up, absent"),
        ];
        for (direction, is_absent, ink, name) in kinds {
            let these =
                self.rows().filter(|&row| self.directions[row] == direction && self.is_absent[row] == is_absent);
            let points: Vec<_> = these.map(point).filter(|(x, y)| !(x + y).is_nan()).collect();
            if !points.is_empty() {
                let ink = ink.size(if points.len() < FEW { 5.5 } else { 4.0 }).opacity(0.85);
                let name = format!("{name} ({})", count(points.len()));
                plot.points(points, ink.named(name));
            }
        }
        let Some((kind, runs)) = &self.source else { return };
        let table_rows: Vec<usize> = runs.iter().cloned().flatten().collect();
        let dot = |row: usize| (point(row), table_rows[row]);
        // What lies on top comes first. In a very large table, so does what the page will list.
        let first = if all.len() > MOST_TARGETS { self.strongest(MOST_TARGETS) } else { self.rows().collect() };
        let mut is_first = vec![false; all.len()];
        first.iter().for_each(|&row| is_first[row] = true);
        plot.rows(*kind, first.into_iter().chain(all.filter(|&row| !is_first[row])).map(dot));
    }
}
