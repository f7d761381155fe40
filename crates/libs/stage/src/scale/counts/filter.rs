//! Removes features with too few reads to test. It does not look at the groups.

use bunhill_contracts::CountFilter;
use bunhill_stats::summary::median;
use bunhill_stats::vectorized;
use bunhill_tables::Matrix;
use rayon::prelude::*;

use crate::scale::by_column;
use crate::{Result, refuse};

/// The least share of the filter's reads that a shallow library needs. Otherwise one stray read would pass, and the
/// feature's zeros there would look like an effect.
const LEAST_SHARE: f64 = 0.3;

/// Each sample's reads. Negative counts, and samples with no reads, are refused.
pub fn total_reads(counts: &Matrix) -> Result<Vec<f64>> {
    let total = |sample: usize| {
        let (values, name) = (counts.column(sample)?, &counts.samples()[sample]);
        if let Some(row) = values.iter().position(|&count| count < 0.0) {
            let (id, value) = (counts.ids().nth(row).unwrap_or_default(), values[row]);
            refuse!(
                at = counts.path(),
                "feature '{id}', sample '{name}': {value} is not a count",
                "give the raw counts, or use --method vsn for intensities"
            );
        }
        library_size(counts, sample, values.into_iter())
    };
    // Collected in order, so that the first bad sample is the one named.
    by_column(counts, counts.samples().len()).map(total).collect::<Vec<_>>().into_iter().collect()
}

/// The sum of one sample's `values`, which must not be zero.
pub(super) fn library_size(counts: &Matrix, sample: usize, values: impl Iterator<Item = f64>) -> Result<f64> {
    let size: f64 = values.filter(|count| !count.is_nan()).sum();
    if size == 0.0 {
        refuse!(
            at = counts.path(),
            format!("sample '{}' has no reads", counts.samples()[sample]),
            "leave it out of the sheet given to --samples"
        );
    }
    Ok(size)
}

/// By default, a group of duplicates is enough.
fn min_samples(filter: CountFilter, samples: usize) -> usize {
    filter.min_samples.unwrap_or((samples / 2).clamp(1, 2))
}

/// What the filter asks of a feature: "10 reads in 2 samples".
pub fn describe(filter: CountFilter, samples: usize) -> String {
    format!("{} reads in {} samples", filter.min_count, min_samples(filter, samples))
}

/// The rows that pass the filter, given each sample's reads in all features.
pub fn kept_rows(counts: &Matrix, filter: Option<CountFilter>, total_reads: &[f64]) -> Result<Vec<usize>> {
    let Some(filter) = filter else { return Ok((0..counts.rows()).collect()) };
    let typical = median(&mut total_reads.to_vec());
    let least = total_reads.iter().map(|size| filter.min_count * (size / typical).max(LEAST_SHARE));
    rows_passing(counts, &least.collect::<Vec<_>>(), min_samples(filter, total_reads.len()))
}

/// The rows that reach their sample's least count often enough.
fn rows_passing(counts: &Matrix, least: &[f64], min_samples: usize) -> Result<Vec<usize>> {
    const CHUNK: usize = 2048;
    let mut passes = vec![0_u32; counts.rows()];
    counts.for_each_block(|block| -> Result<()> {
        passes[block.range()].par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, passes)| {
            for (sample, &least) in least.iter().enumerate() {
                let counts = &block.column(sample)[chunk * CHUNK..];
                vectorized!(for (passes, &count) in passes.iter_mut().zip(counts) {
                    *passes += u32::from(count >= least);
                });
            }
        });
        Ok(())
    })?;
    Ok((0..counts.rows()).filter(|&row| passes[row] as usize >= min_samples).collect())
}

/// Those of `rows` that have a read in some sample.
pub(super) fn with_reads(counts: &Matrix, rows: &[usize]) -> Result<Vec<usize>> {
    let with_reads = rows_passing(counts, &vec![f64::MIN_POSITIVE; counts.samples().len()], 1)?;
    Ok(rows.iter().copied().filter(|row| with_reads.binary_search(row).is_ok()).collect())
}
