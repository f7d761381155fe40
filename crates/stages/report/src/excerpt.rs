//! Enough of a matrix to describe its samples: log2 values of features chosen by a hash of their ids.
//!
//! Its size is bounded, so the cost of what follows does not grow with the number of features.

use bunhill_stage::Result;
use bunhill_stats::linalg::{Mat, product, symmetric_eigen};
use bunhill_stats::random::subsample;
use bunhill_stats::summary::{mean, observed, order, variance};
use bunhill_tables::{Block, Matrix, Scale};

use crate::components::Components;
use crate::plot::Point;

const MOST_ROWS: usize = 25_000;
const MOST_VALUES: usize = 2_000_000;
/// Principal components are those of this many of the most variable features.
const COMPONENT_ROWS: usize = 1000;
const MOST_COMPONENTS: usize = 5;

pub(crate) struct Excerpt {
    pub(crate) block: Block,
    /// Each feature's mean and SD over the samples.
    pub(crate) moments: Vec<Point>,
}

impl Excerpt {
    pub(crate) fn of(matrix: &Matrix) -> Result<Self> {
        let rows = (MOST_VALUES / matrix.samples().len()).clamp(200, MOST_ROWS);
        let mut block = matrix.gather(&subsample(matrix.ids(), rows, 0))?;
        let logarithm: fn(f64) -> f64 = match matrix.metadata.scale {
            Some(Scale::Counts | Scale::Tpm) => |count| (count + 0.5).log2(),
            Some(Scale::Intensity) => |value| if value > 0.0 { value.log2() } else { f64::NAN },
            _ => |value| value,
        };
        block.values.iter_mut().for_each(|value| *value = logarithm(*value));
        Ok(Self::new(block))
    }

    fn new(block: Block) -> Self {
        let moments = (0..block.rows).map(|row| mean_and_sd(&block.row(row).collect::<Vec<_>>())).collect();
        Self { block, moments }
    }

    /// `None` with fewer than three samples, or if they do not differ.
    pub(crate) fn components(&self) -> Option<Components> {
        let Self { block, moments } = self;
        // A missing value is put at its feature's mean, so features with few values would only add noise.
        let is_usable = |row: usize| 2 * block.row(row).filter(|value| !value.is_nan()).count() > block.columns;
        let spreads: Vec<f64> =
            (0..block.rows).map(|row| if is_usable(row) { -moments[row].1 } else { f64::NAN }).collect();
        let rows: Vec<usize> = order(&spreads).into_iter().take(COMPONENT_ROWS).collect();
        if rows.len() < 2 || block.columns < 3 {
            return None;
        }
        let centred = Mat::from_fn(rows.len(), block.columns, |place, sample| {
            or_zero(block.column(sample)[rows[place]] - moments[rows[place]].0)
        });
        let (tall, flat) = (centred.as_ref(), centred.transpose());
        let by_samples = block.columns <= rows.len();
        let (values, vectors) =
            symmetric_eigen(if by_samples { product(flat, tall) } else { product(tall, flat) }.as_ref())?;
        let kept = MOST_COMPONENTS.min(block.columns - 1).min(rows.len());
        let scores = match by_samples {
            true => {
                Mat::from_fn(block.columns, kept, |sample, axis| vectors[(sample, axis)] * values[axis].max(0.0).sqrt())
            }
            false => product(flat, vectors.subcols(0, kept)),
        };
        // In root mean square log2 units, and with a sign that the eigensolver does not choose.
        let component = |axis: usize| {
            let unit = (rows.len() as f64).sqrt().copysign(-scores[(0, axis)]);
            (0..block.columns).map(|sample| scores[(sample, axis)] / unit).collect()
        };
        let total: f64 = values.iter().sum();
        (total > 0.0).then(|| Components {
            scores: (0..kept).map(component).collect(),
            shares: (0..kept).map(|axis| values[axis].max(0.0) / total).collect(),
            features: rows.len(),
        })
    }

    /// Pearson's correlation of each pair of these samples, row by row, over the features that both have.
    pub(crate) fn correlations(&self, samples: &[usize]) -> Vec<f64> {
        let (block, count) = (&self.block, samples.len());
        let centres: Vec<f64> = samples.iter().map(|&sample| mean(&observed(block.column(sample)))).collect();
        let table = |cell: fn(f64) -> f64| {
            Mat::from_fn(block.rows, count, |row, place| cell(block.column(samples[place])[row] - centres[place]))
        };
        let (values, present) = (table(or_zero), table(|value| f64::from(!value.is_nan())));
        let sums = |left: &Mat<f64>, right: &Mat<f64>| product(left.transpose(), right.as_ref());
        let products = sums(&values, &values);
        let pairs = (0..count).flat_map(|one| (0..count).map(move |other| (one, other)));
        if !block.values.iter().any(|value| value.is_nan()) {
            return pairs.map(|(a, b)| products[(a, b)] / (products[(a, a)] * products[(b, b)]).sqrt()).collect();
        }
        let (shared, totals) = (sums(&present, &present), sums(&values, &present));
        let squares = sums(&table(|value| or_zero(value * value)), &present);
        let scatter = |a: usize, b: usize| squares[(a, b)] - totals[(a, b)].powi(2) / shared[(a, b)];
        let covariance = |a: usize, b: usize| products[(a, b)] - totals[(a, b)] * totals[(b, a)] / shared[(a, b)];
        pairs.map(|(a, b)| covariance(a, b) / (scatter(a, b) * scatter(b, a)).sqrt()).collect()
    }
}

fn or_zero(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

/// Of the values that are not missing.
pub(crate) fn mean_and_sd(values: &[f64]) -> Point {
    let values = observed(values);
    (mean(&values), if values.len() < 2 { f64::NAN } else { variance(&values).sqrt() })
}

#[cfg(test)]
mod tests {
    use bunhill_stats::summary::correlation;

    use super::*;

    fn excerpt(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Excerpt {
        let values = (0..rows * columns).map(|cell| value(cell % rows, cell / rows)).collect();
        Excerpt::new(Block { start: 0, rows, columns, values })
    }

    #[test]
    fn correlations_use_the_features_that_both_samples_have() {
        let value = |row: usize, sample: usize| row as f64 + 9.0 * ((row * (sample + 2)) as f64).sin();
        let gappy = excerpt(40, 2, |row, sample| if row / 5 == sample { f64::NAN } else { value(row, sample) });
        let shared = |sample| (10..40).map(|row| value(row, sample)).collect::<Vec<_>>();
        assert!((gappy.correlations(&[0, 1])[1] - correlation(&shared(0), &shared(1))).abs() < 1e-12);
    }

    #[test]
    fn a_shift_of_every_feature_is_the_first_component_in_log2_units() {
        for (rows, columns) in [(30, 6), (4, 10)] {
            let found = excerpt(rows, columns, |row, sample| (row + 2 * (sample % 2)) as f64).components().unwrap();
            assert!((found.shares[0] - 1.0).abs() < 1e-9);
            assert!((found.scores[0][0] + 1.0).abs() < 1e-9 && (found.scores[0][1] - 1.0).abs() < 1e-9);
        }
    }
}
