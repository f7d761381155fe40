//! `fry`: the limit of ROAST (Wu et al. 2010, Bioinformatics 26:2176) as its rotations grow without bound.
//!
//! It asks whether a set's members move at all, and not whether they move more than others. Each feature's effects
//! are divided by an SD that is the same under any rotation of them, and the set's mean effects give a t test. That SD
//! leaves out the feature's largest effect, and is moderated.

use std::f64::consts::PI;

use bunhill_fitting::FittedModel;
use bunhill_stage::Result;
use bunhill_stats::distributions::normal;
use bunhill_stats::simd::dot;
use bunhill_stats::variance_prior::VariancePrior;

use super::sums::{Stream, reduce_sums};
use super::{Test, effects};
use crate::matching::Genes;

/// The share of its degrees of freedom that a variance keeps without its largest effect, as limma has it.
const EFFICIENCY: f64 = 0.92;
/// The points of limma's quadrature. The integrand has a pole, so their number shows in the p-values.
const NODES: usize = 128;

pub(crate) fn test(fitted: &FittedModel, contrast: usize, prior: &VariancePrior, genes: &Genes) -> Result<Vec<Test>> {
    let units = fitted.experiment.units();
    let df = (units - fitted.experiment.analysis.columns.len()) as f64;
    let (kept, mut variances) = (df + 1.0 - mean_of_largest_square(df + 1.0), Vec::new());
    let stream: Stream = &|visit| effects::stream(fitted, contrast, visit);
    stream(&mut |block| {
        variances.extend((0..block.rows).map(|row| {
            let squares = || block.row(row).map(|effect| effect * effect);
            (squares().sum::<f64>() - squares().fold(0.0, f64::max)) / kept
        }));
    })?;
    let factors = genes.factors(|row| 1.0 / prior.posterior(row, variances[row], EFFICIENCY * df).0.sqrt());
    reduce_sums(&genes.sets, &factors, (stream, units), |set, sums, _| {
        let (residuals, size) = (&sums[1..], set.rows.len() as f64);
        Test { estimate: sums[0] / size, se: (dot(residuals, residuals) / df).sqrt() / size, df }
    })
}

/// The expected largest of `count` squared normal deviates, by Gauss-Legendre quadrature over its quantiles.
fn mean_of_largest_square(count: f64) -> f64 {
    let term = |index: usize| {
        let (node, weight) = legendre_node(index);
        let share = 0.5 * (node + 1.0);
        0.5 * weight * count * share.powf(count - 1.0) * normal::quantile(0.5 * (1.0 - share)).powi(2)
    };
    (0..NODES).map(term).sum()
}

/// A root of the Legendre polynomial, by Newton's method, and its weight.
fn legendre_node(index: usize) -> (f64, f64) {
    const STEPS: usize = 6;
    let order = NODES as f64;
    let (mut node, mut slope) = ((PI * (index as f64 + 0.75) / (order + 0.5)).cos(), 0.0);
    for _ in 0..STEPS {
        let (mut value, mut before) = (1.0, 0.0);
        for degree in (1..=NODES).map(|degree| degree as f64) {
            (value, before) = (((2.0 * degree - 1.0) * node * value - (degree - 1.0) * before) / degree, value);
        }
        slope = order * (node * value - before) / (node * node - 1.0);
        node -= value / slope;
    }
    (node, 2.0 / ((1.0 - node * node) * slope * slope))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_larger_of_two_squares_has_its_known_mean() {
        assert!((mean_of_largest_square(2.0) - (1.0 + 2.0 / PI)).abs() < 1e-3);
    }
}
