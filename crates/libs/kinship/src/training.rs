//! What every method is given: rows whose noise is independent and of one variance.
//!
//! Methods see the trait after its fixed effects are projected out and it is scaled to unit
//! variance. No answer can therefore depend on the trait's units.

use bunhill_stats::linalg::{Basis, RANK_TOLERANCE};
use bunhill_stats::simd::dot;

/// The variation among a line's records that no effect explains.
#[derive(Clone, Copy, Debug, Default)]
pub struct PureError {
    /// Its sum of squares.
    pub squares: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
}

/// The phenotypes that one fit learns from.
pub struct Training {
    /// Each row's sample in the panel, in rising order. Rows that only inform the fixed effects come last.
    pub rows: Vec<usize>,
    /// What each row multiplies its sample's genotypes by: one for a plain record, and zero for those last rows.
    pub scales: Vec<f64>,
    /// The span of the fixed effects over the rows. It holds `scales`, which is the intercept's column.
    pub fixed: Basis,
    /// The trait outside that span, divided by `unit`.
    pub response: Vec<f64>,
    /// What replicates add, on the scale of `response`.
    pub pure_error: PureError,
    /// The trait's standard deviation about its fixed effects.
    pub unit: f64,
    /// The terms of -2 ln L that scaling the rows and projecting out the fixed effects have removed.
    pub(crate) removed_deviance: f64,
}

impl Training {
    pub(crate) fn new(
        rows: Vec<usize>,
        scales: Vec<f64>,
        values: &[f64],
        columns: impl Iterator<Item = Vec<f64>>,
        pure_error: PureError,
    ) -> Option<Self> {
        let (mut fixed, mut removed_deviance) = (Basis::default(), 0.0);
        for column in columns {
            if fixed.extend(&column) {
                removed_deviance += 2.0 * dot(&fixed.vectors()[fixed.rank() - 1], &column).ln();
            }
        }
        let residual = fixed.residual(values);
        let squares = dot(&residual, &residual);
        if squares.sqrt() <= 1e-5 * RANK_TOLERANCE * dot(values, values).sqrt() {
            return None;
        }
        let freedom = (rows.len() - fixed.rank()) as f64 + pure_error.freedom;
        let unit = ((squares + pure_error.squares) / freedom).sqrt();
        removed_deviance += 2.0 * freedom * unit.ln();
        removed_deviance -= 2.0 * scales.iter().filter(|&&scale| scale > 0.0).map(|scale| scale.ln()).sum::<f64>();
        // Rounding removes the last bits, in which units differ and on which a chain could turn.
        let round = |value: f64| f64::from(value as f32);
        let rounded: Vec<f64> = residual.iter().map(|value| round(value / unit)).collect();
        let pure_error = PureError { squares: round(pure_error.squares / (unit * unit)), ..pure_error };
        Some(Self { response: fixed.residual(&rounded), rows, scales, fixed, pure_error, unit, removed_deviance })
    }

    /// The degrees of freedom that the fixed effects leave the rows.
    pub fn freedom(&self) -> f64 {
        (self.rows.len() - self.fixed.rank()) as f64
    }

    /// Those and the pure error's.
    pub fn total_freedom(&self) -> f64 {
        self.freedom() + self.pure_error.freedom
    }

    /// The number of leading rows, which are the lines'.
    pub fn lines(&self) -> usize {
        self.scales.partition_point(|&scale| scale > 0.0)
    }

    /// A value of every sample, as the rows see it.
    pub fn gather(&self, values: &[f64]) -> Vec<f64> {
        self.rows.iter().zip(&self.scales).map(|(&row, scale)| scale * values[row]).collect()
    }

    /// The transpose of [`gather`](Self::gather), onto this many samples.
    pub fn scatter(&self, values: &[f64], samples: usize) -> Vec<f64> {
        let mut spread = vec![0.0; samples];
        for row in 0..self.lines() {
            spread[self.rows[row]] = self.scales[row] * values[row];
        }
        spread
    }
}

/// The least-squares coefficients of `columns` for `values`; zero for a redundant column.
pub fn least_squares(columns: &[Vec<f64>], values: &[f64]) -> Vec<f64> {
    let mut basis = Basis::default();
    let kept: Vec<usize> = (0..columns.len()).filter(|&column| basis.extend(&columns[column])).collect();
    let (mut rest, mut coefficients) = (values.to_vec(), vec![0.0; columns.len()]);
    for (&column, direction) in kept.iter().zip(basis.vectors()).rev() {
        coefficients[column] = dot(direction, &rest) / dot(direction, &columns[column]);
        for (rest, value) in rest.iter_mut().zip(&columns[column]) {
            *rest -= coefficients[column] * value;
        }
    }
    coefficients
}
