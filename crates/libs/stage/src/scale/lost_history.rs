//! Recovers the library sizes of log counts per million that lost their metadata, as through pandas or text.
//!
//! A value is log2 of s (count + 1/2), with the step s = 1e6 / (scaled library size + 1). Whole counts show s as the
//! spacing of the lowest values. Estimated counts show it only by their zeros, which all have the value s / 2.

use bunhill_contracts::{Libraries, Normalization, NormalizationMethod};
use bunhill_stats::summary::observed;
use bunhill_tables::{Matrix, Scale};
use rayon::prelude::*;

use super::steps;
use crate::Result;

/// The sums of a sample's counts per million, after any usual normalisation factor and filter.
const SUMS: std::ops::Range<f64> = 2.5e5..4e6;
/// The library sizes of real samples.
const READS: std::ops::Range<f64> = 1e2..1e10;

/// One sample's step, if its values show it.
fn step(matrix: &Matrix, sample: usize) -> Result<Option<f64>> {
    let values: Vec<f64> = observed(&matrix.column(sample)?).into_iter().map(f64::exp2).collect();
    let of_zeros = || {
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let has_zeros = values.iter().filter(|&&value| value == least).count() > 1;
        (has_zeros && SUMS.contains(&values.iter().sum())).then_some(2.0 * least)
    };
    Ok(steps::of_half_offset(&values).or_else(of_zeros).filter(|step| READS.contains(&(1e6 / step))))
}

/// Gives a log2 matrix its libraries, if every sample shows its own. Any other matrix costs three columns' reading.
pub(super) fn restore_libraries(matrix: &mut Matrix) -> Result<()> {
    const TRIED_FIRST: usize = 3;
    let metadata = &matrix.metadata;
    if metadata.libraries.is_some() || metadata.adjustment.is_some() {
        return Ok(());
    }
    let steps_of = |count: usize| -> Result<Vec<f64>> {
        (0..count).into_par_iter().filter_map(|sample| step(matrix, sample).transpose()).collect()
    };
    let samples = matrix.samples().len();
    if steps_of(samples.min(TRIED_FIRST))?.is_empty() {
        return Ok(());
    }
    let steps = steps_of(samples)?;
    // One step for all is a pseudocount or a floor, and not a depth.
    if steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 1e-6) || 2 * steps.len() < samples {
        return Ok(());
    }
    if steps.len() < samples {
        tracing::warn!(
            "the values look like log counts per million, but some library sizes are lost, so the prior's trend allows \
             for low counts in place of voom's weights; the file that `bunhill normalize` wrote has the sizes"
        );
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
