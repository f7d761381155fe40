//! Very many pairs, or larger fixed blocks, in a model of the samples.
//!
//! Weights belong to samples, so they cannot be fitted to differences; and a column for each pair would cost the cube
//! of their number to check. So the design is checked on differences, and then spread over the samples again, where
//! the solver eliminates each pair's own level in constant time.

use bunhill_design::{Analysis, Factor};
use bunhill_stats::latent::{FactorCount, Factors};
use bunhill_stats::linalg::{Mat, from_columns};
use bunhill_tables::Block;

/// With more pairs than this, they get no columns.
pub(crate) const MOST_PAIR_COLUMNS: usize = 200;

/// The first sample of each block with each of its others.
pub(crate) fn differences(members: &[Vec<usize>]) -> Vec<[usize; 2]> {
    members.iter().flat_map(|samples| samples[1..].iter().map(|&other| [samples[0], other])).collect()
}

/// Turns a design of [`differences`] into one of samples, whose columns sum to zero in each block.
pub(crate) fn spread(analysis: &mut Analysis, blocks: &Factor) {
    let (pairs, members) = (analysis.pairs.take().unwrap_or_default(), blocks.members());
    let reduced = analysis.tests.iter_mut().flat_map(|test| &mut test.reduced);
    for column in analysis.columns.iter_mut().chain(reduced) {
        let mut of_samples = vec![0.0; blocks.codes.len()];
        pairs.iter().zip(&*column).for_each(|(&[_, other], &difference)| of_samples[other] = difference);
        for samples in &members {
            let mean = samples.iter().map(|&sample| of_samples[sample]).sum::<f64>() / samples.len() as f64;
            samples.iter().for_each(|&sample| of_samples[sample] -= mean);
        }
        *column = of_samples;
    }
}

/// The hidden factors within blocks. They are found in Helmert's orthonormal comparisons of each block's samples.
pub(crate) fn hidden_factors(
    features: &Block,
    columns: &[Vec<f64>],
    contrasts: &[Vec<f64>],
    blocks: &Factor,
    count: FactorCount,
) -> Factors {
    let members = blocks.members();
    let comparisons: Vec<Vec<(usize, f64)>> =
        members.iter().flat_map(|samples| (1..samples.len()).map(|last| helmert(&samples[..=last]))).collect();
    let compare = |comparison: &[(usize, f64)], value: &dyn Fn(usize) -> f64| -> f64 {
        comparison.iter().map(|&(sample, weight)| weight * value(sample)).sum()
    };
    let values = Mat::from_fn(features.rows, comparisons.len(), |row, index| {
        compare(&comparisons[index], &|sample| features.column(sample)[row])
    });
    let within = |column: &Vec<f64>| comparisons.iter().map(|own| compare(own, &|sample| column[sample])).collect();
    let design = from_columns(comparisons.len(), &columns.iter().map(within).collect::<Vec<Vec<f64>>>());
    let mut factors = Factors::fit(values.as_ref(), design.as_ref(), contrasts, count);
    for scores in &mut factors.scores {
        let mut of_samples = vec![0.0; features.columns];
        for (comparison, score) in comparisons.iter().zip(&*scores) {
            comparison.iter().for_each(|&(sample, weight)| of_samples[sample] += weight * score);
        }
        *scores = of_samples;
    }
    factors
}

/// The last of these samples against the mean of the others, at unit length.
fn helmert(samples: &[usize]) -> Vec<(usize, f64)> {
    let others = samples.len() - 1;
    let length = ((others * samples.len()) as f64).sqrt();
    let weight = |place: usize| (if place == others { others as f64 } else { -1.0 }) / length;
    samples.iter().enumerate().map(|(place, &sample)| (sample, weight(place))).collect()
}
