//! What a contrast or a test looks at, as orthonormal directions among the units.

use bunhill_design::{Analysis, TermTest};
use bunhill_stats::latent;
use bunhill_stats::linalg::{Basis, from_columns};

/// For each contrast, the weights on the units that give its least-squares estimate.
pub(crate) fn estimators(analysis: &Analysis, contrasts: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
    let design = from_columns(analysis.columns.first()?.len(), &analysis.columns);
    latent::estimators(design.as_ref(), &Basis::spanning(&analysis.columns), contrasts)
}

/// The directions that the design has and the test's reduced design lacks, in the order of the test's contrasts.
pub(crate) fn of_test(analysis: &Analysis, test: &TermTest) -> Vec<Vec<f64>> {
    Basis::spanning(test.reduced.iter().chain(&analysis.columns)).vectors()[test.reduced.len()..].to_vec()
}

/// The value for each unit at these coordinates.
pub(crate) fn combine(directions: &[Vec<f64>], coordinates: &[f64]) -> Vec<f64> {
    let value =
        |unit: usize| directions.iter().zip(coordinates).map(|(direction, along)| along * direction[unit]).sum();
    (0..directions.first().map_or(0, Vec::len)).map(value).collect()
}

/// The greatest value less the least.
pub(crate) fn range(values: &[f64]) -> f64 {
    let ends =
        values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)]);
    ends[1] - ends[0]
}
