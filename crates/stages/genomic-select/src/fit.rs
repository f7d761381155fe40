//! What every method is given, and what it gives back.
//!
//! Methods see the trait after its fixed effects are projected out and it is scaled to unit
//! variance. No answer can therefore depend on the trait's units.

use bunhill_stats::chains::ChainSummary;
use bunhill_stats::linalg::{Basis, RANK_TOLERANCE};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::gather;

/// The phenotypes that one fit learns from.
pub struct Training {
    /// Their samples in the panel, in rising order.
    pub rows: Vec<usize>,
    /// The span of the fixed effects over those samples. It holds the constant.
    pub fixed: Basis,
    /// The trait outside that span, divided by `unit`.
    pub response: Vec<f64>,
    /// The trait's standard deviation about its fixed effects.
    pub unit: f64,
}

impl Training {
    /// Takes `rows` of a trait and of the fixed effects' columns. `None` if those explain the trait.
    pub fn new(rows: Vec<usize>, values: &[f64], columns: &[Vec<f64>]) -> Option<Self> {
        let fixed = Basis::spanning(columns.iter().map(|column| gather(column, &rows)));
        let values = gather(values, &rows);
        let residual = fixed.residual(&values);
        let squares = dot(&residual, &residual);
        if squares.sqrt() <= 1e-5 * RANK_TOLERANCE * dot(&values, &values).sqrt() {
            return None;
        }
        let unit = (squares / (rows.len() - fixed.rank()) as f64).sqrt();
        // Rounding removes the last bits, in which units differ and on which a chain could turn.
        let rounded: Vec<f64> = residual.iter().map(|value| f64::from((value / unit) as f32)).collect();
        Some(Self { response: fixed.residual(&rounded), rows, fixed, unit })
    }

    /// The degrees of freedom that the fixed effects leave.
    pub fn freedom(&self) -> f64 {
        (self.rows.len() - self.fixed.rank()) as f64
    }

    /// The least-squares coefficients of `columns` for `values`; zero for a redundant column.
    pub fn coefficients(&self, columns: &[Vec<f64>], values: &[f64]) -> Vec<f64> {
        let columns: Vec<Vec<f64>> = columns.iter().map(|column| gather(column, &self.rows)).collect();
        let mut basis = Basis::default();
        let kept: Vec<usize> = (0..columns.len()).filter(|&column| basis.extend(&columns[column])).collect();
        let (mut rest, mut coefficients) = (gather(values, &self.rows), vec![0.0; columns.len()]);
        for (&column, direction) in kept.iter().zip(basis.vectors()).rev() {
            coefficients[column] = dot(direction, &rest) / dot(direction, &columns[column]);
            for (rest, value) in rest.iter_mut().zip(&columns[column]) {
                *rest -= coefficients[column] * value;
            }
        }
        coefficients
    }
}

/// One sample's sum of `columns` times their coefficients.
pub fn fixed_part(columns: &[Vec<f64>], coefficients: &[f64], sample: usize) -> f64 {
    columns.iter().zip(coefficients).map(|(column, coefficient)| column[sample] * coefficient).sum()
}

/// A fitted model, in the trait's own units.
#[derive(Default)]
pub struct Fit {
    /// Each marker's effect per copy.
    pub effects: Vec<f64>,
    /// The effects' posterior standard deviations, if they were computed.
    pub effect_sd: Option<Vec<f64>>,
    /// The probability that each marker has an effect.
    pub inclusion: Vec<f64>,
    /// One less the ratio of posterior to prior variance of the genetic value, for each sample asked for.
    pub reliability: Vec<f64>,
    pub marker_variance: f64,
    pub genetic_variance: f64,
    pub residual_variance: f64,
    pub heritability: f64,
    /// Empty unless the method is a sampler.
    pub chains: Vec<ChainSummary>,
}

/// The arithmetic of a fit broke down, for the reason given.
#[derive(Debug)]
pub struct Breakdown(pub String);
