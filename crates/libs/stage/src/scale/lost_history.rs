//! Recovers the library sizes of log counts per million that lost their metadata, as through pandas or text.
//!
//! A value is log2 of s (count + 1/2), with the step s = 1e6 / (scaled library size + 1). Whole counts show s as the
//! spacing of the lowest values. Estimated counts show it only by their zeros, which all have the value s / 2.

use std::ops::Range;

use bunhill_contracts::{Libraries, Normalization, NormalizationMethod};
use bunhill_stats::summary::{mean, observed};
use bunhill_tables::{Matrix, Scale};
use rayon::prelude::*;

use super::{by_column, steps};
use crate::Result;

/// The sum of a sample's counts per million, after any usual normalisation factor.
const SUMS: Range<f64> = 5e5..2e6;
/// The geometric mean of those sums, since the factors' is 1. The halves add a little.
const MEAN_SUMS: Range<f64> = 0.98e6..1.1e6;
/// The library sizes of real samples.
const READS: Range<f64> = 1e2..1e10;
/// The samples that are read to rule out any other matrix.
const TRIED_FIRST: usize = 3;

/// What one sample's unlogged values show.
struct Clues {
    sum: f64,
    step: Option<f64>,
}

impl Clues {
    fn of(matrix: &Matrix, sample: usize) -> Result<Self> {
        let values: Vec<f64> = observed(&matrix.column(sample)?).into_iter().map(f64::exp2).collect();
        let sum: f64 = values.iter().sum();
        let of_zeros = || {
            let least = values.iter().copied().fold(f64::INFINITY, f64::min);
            let is_repeated = values.iter().filter(|&&value| value == least).count() > 1;
            // The floor of an array's intensities is never below 1.
            (is_repeated && least < 1.0 && SUMS.contains(&sum)).then_some(2.0 * least)
        };
        let step = steps::of_half_offset(&values).or_else(of_zeros);
        Ok(Self { sum, step: step.filter(|step| READS.contains(&(1e6 / step))) })
    }
}

/// Gives a log2 matrix its libraries, if every sample shows its own.
pub(super) fn restore_libraries(matrix: &mut Matrix) -> Result<()> {
    if matrix.metadata.libraries.is_some() || matrix.metadata.adjustment.is_some() {
        return Ok(());
    }
    let clues_of = |count| by_column(matrix, count).map(|sample| Clues::of(matrix, sample)).collect::<Result<Vec<_>>>();
    let samples = matrix.samples().len();
    if !clues_of(samples.min(TRIED_FIRST))?.iter().all(|clues| clues.step.is_some() || SUMS.contains(&clues.sum)) {
        return Ok(());
    }
    let clues = clues_of(samples)?;
    let steps: Vec<f64> = clues.iter().filter_map(|clues| clues.step).collect();
    // One step for all is a pseudocount or a floor, and not a depth.
    if steps.len() > 1 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 1e-6) {
        return Ok(());
    }
    if steps.len() < samples {
        let mean_sum = mean(&clues.iter().map(|clues| clues.sum.ln()).collect::<Vec<_>>()).exp();
        if MEAN_SUMS.contains(&mean_sum) || 2 * steps.len() > samples {
            tracing::warn!(
                "the values look like log counts per million whose library sizes are lost, so the prior's trend allows \
                 for low counts in place of voom's weights; the file that `bunhill normalize` wrote has the sizes"
            );
        }
        return Ok(());
    }
    tracing::info!("the values are log counts per million with no record of it; their library sizes were recovered");
    let scaled_library_sizes = steps.iter().map(|step| 1e6 / step - 1.0).collect();
    matrix.metadata.libraries =
        Some(Libraries { samples: matrix.samples().to_vec(), scaled_library_sizes, basis: None });
    matrix.metadata.normalization =
        Some(Normalization { method: NormalizationMethod::Tmm, input_scale: Scale::Counts, anchored: false });
    Ok(())
}
