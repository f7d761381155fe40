//! Counts as they would be if each feature had one length in every sample (Soneson, Love and Robinson 2015).
//!
//! A gene that switches to a shorter isoform yields fewer reads from as many transcripts. Each count is multiplied by
//! the feature's mean length over its length in that sample, and each sample is then scaled back to its own total.

use bunhill_tables::{Matrix, Result as TableResult};
use rayon::prelude::*;

use crate::Result;
use crate::scale::{Collector, Sink, by_column};

/// The corrected counts, given their `lengths` and each sample's reads. A length of zero, or none, corrects nothing.
pub fn length_scaled(counts: &Matrix, lengths: &Matrix, total_reads: &[f64]) -> Result<Matrix> {
    let mean_lengths = mean_lengths(lengths)?;
    let correct = |values: &mut [f64], lengths: &[f64], means: &[f64], gain: f64| {
        for ((count, &length), mean) in values.iter_mut().zip(lengths).zip(means) {
            *count *= gain * if length > 0.0 { mean / length } else { 1.0 };
        }
    };
    let gain = |sample: usize| {
        let mut values = counts.column(sample)?;
        correct(&mut values, &lengths.column(sample)?, &mean_lengths, 1.0);
        Ok(total_reads[sample] / values.iter().filter(|count| !count.is_nan()).sum::<f64>())
    };
    let gains = by_column(counts, total_reads.len()).map(gain).collect::<TableResult<Vec<f64>>>()?;

    let mut collector = Collector::like(counts);
    counts.stream_blocks(|block| {
        let lengths = lengths.with_rows(block.range()).gather(&Vec::from_iter(0..block.rows))?;
        collector.append(&counts.features().slice(block.range()), &|sample, start, values| {
            values.copy_from_slice(&block.column(sample)[start..][..values.len()]);
            correct(values, &lengths.column(sample)[start..], &mean_lengths[block.start + start..], gains[sample]);
        })
    })?;
    collector.finish(counts.metadata.clone())
}

fn mean_lengths(lengths: &Matrix) -> Result<Vec<f64>> {
    let mut means = Vec::with_capacity(lengths.rows());
    lengths.stream_blocks(|block| -> Result<()> {
        let mut totals = vec![(0.0, 0.0); block.rows];
        for sample in 0..block.columns {
            for ((sum, count), &length) in totals.iter_mut().zip(block.column(sample)).filter(|cell| *cell.1 > 0.0) {
                *sum += length;
                *count += 1.0;
            }
        }
        means.extend(totals.iter().map(|(sum, count)| sum / count));
        Ok(())
    })?;
    Ok(means)
}
