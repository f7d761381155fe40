//! From counts to log counts per million, log2((count + 0.5) / (scaled library size + 1) * 1e6), and back.
//!
//! `normalize` filters and scales all the samples. A model of only some of them does both again, from those alone.

mod filter;
mod lengths;
mod tmm;

use std::f64::consts::LOG2_E;

use bunhill_contracts::{Libraries, LibraryBasis};
use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;
use bunhill_tables::Matrix;
pub use filter::{describe, kept_rows, total_reads};
pub use lengths::length_scaled;
pub use tmm::Scaling;

use super::{Collector, Sink, of_each_sample};
use crate::{Result, refuse};

/// Appends these rows of `counts`, as log counts per million.
pub fn append_log_cpm(counts: &Matrix, rows: &[usize], scaled_sizes: &[f64], sink: &mut dyn Sink) -> Result<()> {
    counts.for_each_block(|block| {
        let [first, end] = [block.start, block.range().end].map(|edge| rows.partition_point(|&row| row < edge));
        let rows = &rows[first..end];
        sink.append(&counts.features().take(rows), &|sample, start, values| {
            let (column, per_million) = (block.column(sample), 1e6 / (scaled_sizes[sample] + 1.0));
            values.iter_mut().zip(&rows[start..]).for_each(|(value, row)| *value = column[row - block.start]);
            vectorized!(for value in values.iter_mut() {
                *value = ln((*value + 0.5) * per_million) * LOG2_E;
            });
        })
    })
}

/// For log counts per million that have been narrowed to some samples, what `normalize` would have written from those
/// samples alone. Any other matrix comes back as it is, as does one that was anchored on controls or adjusted since.
pub fn renormalized(matrix: &Matrix) -> Result<Matrix> {
    let unchanged = || Ok(matrix.with_rows(0..matrix.rows()));
    let Some(libraries) = matrix.metadata.libraries.as_ref().filter(|_| matrix.metadata.adjustment.is_none()) else {
        return unchanged();
    };
    let has_fewer_samples = matrix.samples().len() < libraries.samples.len();
    let Some(basis) = libraries.basis.as_ref().filter(|basis| has_fewer_samples || basis.has_spare_features) else {
        return unchanged();
    };
    let counts = recovered(matrix, &of_each_sample(matrix, &libraries.samples, &libraries.scaled_library_sizes)?)?;
    let total_reads = of_each_sample(matrix, &libraries.samples, &basis.total_reads)?;
    let rows = kept_rows(&counts, basis.filter, &total_reads)?;
    if rows.is_empty() {
        refuse!(at = matrix.path(), "no feature has enough reads in the samples of a contrast", "exclude fewer");
    }
    let scaled_library_sizes = Scaling::fit(&counts, &rows, None)?.scaled_library_sizes();
    let mut collector = Collector::like(matrix);
    append_log_cpm(&counts, &rows, &scaled_library_sizes, &mut collector)?;

    let mut metadata = matrix.metadata.clone();
    let basis = Some(LibraryBasis { filter: basis.filter, total_reads, has_spare_features: false });
    metadata.libraries = Some(Libraries { samples: matrix.samples().to_vec(), scaled_library_sizes, basis });
    collector.finish(metadata)
}

/// The counts behind log counts per million. Whole ones come back exactly, so that they tie as they did.
fn recovered(matrix: &Matrix, scaled_sizes: &[f64]) -> Result<Matrix> {
    const ROUNDING_ERROR: f64 = 1e-11;
    let mut collector = Collector::like(matrix);
    collector.append_changed(matrix, &|sample, _, values| {
        for value in values {
            let count = value.exp2() * (scaled_sizes[sample] + 1.0) / 1e6 - 0.5;
            let is_whole = (count - count.round()).abs() < ROUNDING_ERROR * (count + 1.0);
            *value = if is_whole { count.round().abs() } else { count };
        }
    })?;
    collector.finish(matrix.metadata.clone())
}
