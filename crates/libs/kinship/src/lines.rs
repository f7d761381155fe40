//! A trait's records, reduced to what a mixed model needs of them.
//!
//! A record is y = fixed effects + g + p + e, where g and p belong to its line, p has `ratio` times the residual
//! variance, and e has that variance over the record's weight. The records split into two independent parts:
//!
//! - Each line's weighted mean, whose noise has the variance 1 / W + `ratio`, with W the line's total weight.
//! - The deviations from those means, which hold no g or p. They reduce to one row for each fixed effect that they
//!   inform, and a sum of squares of pure error.
//!
//! No information is lost, and every later cost depends on the number of lines and not of records.

use bunhill_stats::linalg::{Basis, RANK_TOLERANCE};
use bunhill_stats::simd::dot;

use crate::{PureError, Training};

/// One measurement.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// Its line's place in the panel.
    pub sample: usize,
    /// Its row in the columns of the fixed effects.
    pub row: usize,
    /// What was measured.
    pub value: f64,
    /// Its precision, relative to the other records'.
    pub weight: f64,
}

/// Each line's mean, and what the deviations from the means add.
pub struct Lines {
    /// The lines' places in the panel, in rising order.
    pub samples: Vec<usize>,
    /// Each line's total weight, where the average record has one.
    weights: Vec<f64>,
    /// The lines' means, and then the rows that the deviations reduce to.
    values: Vec<f64>,
    /// The same of each fixed effect.
    columns: Vec<Vec<f64>>,
    pure_error: PureError,
}

impl Lines {
    /// Reduces records that are in the order of their samples.
    pub fn new(records: &[Record], columns: &[Vec<f64>]) -> Self {
        let lines: Vec<&[Record]> = records.chunk_by(|one, other| one.sample == other.sample).collect();
        let total = |records: &[Record]| records.iter().map(|record| record.weight).sum::<f64>();
        let average_weight = total(records) / records.len() as f64;
        let split = |value: &dyn Fn(&Record) -> f64| {
            let (mut means, mut deviations, mut squares) = (Vec::new(), Vec::new(), 0.0);
            for &line in &lines {
                let mean = line.iter().map(|record| record.weight * value(record)).sum::<f64>() / total(line);
                let deviation = |record: &Record| (record.weight / average_weight).sqrt() * (value(record) - mean);
                deviations.extend(line.iter().map(deviation));
                means.push(mean);
                squares += mean * mean;
            }
            // What is constant within lines leaves only rounding errors.
            if dot(&deviations, &deviations) <= 1e-24 * squares {
                deviations.fill(0.0);
            }
            (means, deviations)
        };
        let (means, deviations) = split(&|record| record.value);
        let columns: Vec<_> = columns.iter().map(|column| split(&|record| column[record.row])).collect();
        let within = Basis::spanning(columns.iter().map(|(_, deviations)| deviations));
        let stack = |mut means: Vec<f64>, deviations: &[f64]| {
            means.extend(within.vectors().iter().map(|direction| dot(direction, deviations)));
            means
        };
        let errors = within.residual(&deviations);
        let squares = dot(&errors, &errors);
        // Records that are exact copies are not measurements of a residual variance of zero.
        let has_error = squares.sqrt() > RANK_TOLERANCE * dot(&deviations, &deviations).sqrt();
        let freedom = records.len().saturating_sub(lines.len() + within.rank()) as f64;
        Self {
            samples: lines.iter().map(|line| line[0].sample).collect(),
            weights: lines.iter().map(|line| total(line) / average_weight).collect(),
            values: stack(means, &deviations),
            columns: columns.into_iter().map(|(means, deviations)| stack(means, &deviations)).collect(),
            pure_error: if has_error { PureError { squares, freedom } } else { PureError::default() },
        }
    }

    /// Whether records differ within lines, so that a permanent effect can be told from the residual.
    pub fn are_replicated(&self) -> bool {
        self.pure_error.freedom > 0.0
    }

    /// The training set in which the permanent effect has `ratio` times the residual variance.
    /// `None` if the fixed effects explain the lines' means.
    pub fn training(&self, ratio: f64) -> Option<Training> {
        let mut rows = self.samples.clone();
        rows.resize(self.values.len(), *self.samples.last()?);
        let mut scales = self.scales(ratio);
        scales.resize(rows.len(), 0.0);
        let columns = self.columns.iter().map(|column| self.whiten(column, ratio));
        Training::new(rows, scales, &self.whiten(&self.values, ratio), columns, self.pure_error)
    }

    /// The generalised least-squares fixed effects, given every sample's genetic value.
    pub fn coefficients(&self, ratio: f64, genetic: &[f64]) -> Vec<f64> {
        let mut rest = self.values.clone();
        rest.iter_mut().zip(&self.samples).for_each(|(rest, &sample)| *rest -= genetic[sample]);
        let columns: Vec<_> = self.columns.iter().map(|column| self.whiten(column, ratio)).collect();
        crate::least_squares(&columns, &self.whiten(&rest, ratio))
    }

    /// Each line's mean, less its fixed effects.
    pub fn adjusted_means(&self, coefficients: &[f64]) -> Vec<f64> {
        let fixed = |line: usize| self.columns.iter().zip(coefficients).map(|(x, b)| x[line] * b).sum::<f64>();
        (0..self.samples.len()).map(|line| self.values[line] - fixed(line)).collect()
    }

    /// Each line's permanent effect: its share of what the fixed effects and the genetic value leave.
    pub fn permanent_effects(&self, ratio: f64, coefficients: &[f64], genetic: &[f64]) -> Vec<f64> {
        let means = self.adjusted_means(coefficients);
        let effect = |line: usize| {
            let share = ratio / (ratio + 1.0 / self.weights[line]);
            share * (means[line] - genetic[self.samples[line]])
        };
        (0..means.len()).map(effect).collect()
    }

    fn scales(&self, ratio: f64) -> Vec<f64> {
        self.weights.iter().map(|weight| 1.0 / (1.0 / weight + ratio).sqrt()).collect()
    }

    fn whiten(&self, values: &[f64], ratio: f64) -> Vec<f64> {
        let mut values = values.to_vec();
        values.iter_mut().zip(self.scales(ratio)).for_each(|(value, scale)| *value *= scale);
        values
    }
}
