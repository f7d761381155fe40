//! Log counts per million, with library sizes scaled by the trimmed mean of M values (Robinson and Oshlack 2010).
//!
//! Against a reference sample, each feature has a log ratio M and a mean log share A. A sample's factor is
//! the precision-weighted mean of M after trimming 30% from each end of M and 5% from each end of A.

use bunhill_design::list;
use bunhill_stage::{Result, refuse};
use bunhill_stats::simd::ln;
use bunhill_stats::summary::{mean, median, observed, quantile};
use bunhill_stats::vectorized;
use bunhill_tables::{Matrix, MatrixWriter};
use rayon::prelude::*;

use crate::Outcome;

const TRIM_M: f64 = 0.3;
const TRIM_A: f64 = 0.05;

/// Keeps features with `min_count` reads, at the median library size, in `min_samples` samples.
pub(crate) struct Filter {
    pub(crate) min_count: f64,
    pub(crate) min_samples: usize,
}

/// Whether the first sample has only whole numbers, or else enough reads to rule out TPM.
pub(crate) fn could_be_counts(matrix: &Matrix) -> Result<bool> {
    let values = observed(&matrix.column(0)?);
    let whole = values.iter().filter(|&&value| value > 0.0).all(|value| value.fract() == 0.0);
    Ok((whole || values.contains(&0.0) && values.iter().sum::<f64>() > 1.01e6)
        && values.iter().all(|value| (0.0..1e9).contains(value)))
}

pub(crate) fn run(matrix: &Matrix, filter: Option<Filter>, writer: &mut MatrixWriter) -> Result<Outcome> {
    let kept = filter.as_ref().map_or_else(|| Ok((0..matrix.rows()).collect()), |filter| filter.apply(matrix))?;
    let mut informative = kept.clone();
    // A filter that asks for any reads has already removed the rows without them.
    if filter.is_none_or(|filter| filter.min_count == 0.0) {
        let with_reads = rows_passing(matrix, &vec![f64::MIN_POSITIVE; matrix.samples().len()], 1)?;
        informative.retain(|row| with_reads.binary_search(row).is_ok());
    }
    let counts = |sample: usize| {
        matrix.column(sample).map(|column| informative.iter().map(|&row| column[row]).collect::<Vec<_>>())
    };
    let samples = || (0..matrix.samples().len()).into_par_iter();

    let describe = |sample| {
        let mut counts = observed(&counts(sample)?);
        let (size, roots) =
            (library_size(matrix, sample, &counts)?, counts.iter().map(|count| count.sqrt()).sum::<f64>());
        Ok((size, (quantile(&mut counts, 0.75) / size, roots)))
    };
    let (sizes, (upper_quartiles, roots)): (Vec<f64>, (Vec<f64>, Vec<f64>)) =
        samples().map(describe).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    warn_of_shallow_libraries(matrix, &sizes);
    // The reference has the most typical upper quartile or, if most quartiles are zero, the most reads spread widest.
    let (typical, sparse) = (mean(&upper_quartiles), median(&mut upper_quartiles.clone()) == 0.0);
    let distance = |&sample: &usize| if sparse { -roots[sample] } else { (upper_quartiles[sample] - typical).abs() };
    let reference = (0..sizes.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default();
    let reference: Vec<[f64; 3]> = shares(&counts(reference)?, sizes[reference]).collect();
    let log_factor = |sample| Ok(log2_factor(&counts(sample)?, sizes[sample], &reference));
    let log_factors = samples().map(log_factor).collect::<Result<Vec<f64>>>()?;
    let centre = mean(&log_factors);
    let factors: Vec<f64> = log_factors.iter().map(|factor| (factor - centre).exp2()).collect();
    let scaled: Vec<f64> = sizes.iter().zip(&factors).map(|(size, factor)| size * factor).collect();

    matrix.for_each_block(|block| {
        let rows =
            &kept[kept.partition_point(|&row| row < block.start)..kept.partition_point(|&row| row < block.range().end)];
        writer.write_with(&matrix.features().take(rows), |sample, start, values| {
            let (column, per_million) = (block.column(sample), 1e6 / (scaled[sample] + 1.0));
            values.iter_mut().zip(&rows[start..]).for_each(|(value, row)| *value = column[row - block.start]);
            vectorized!(for value in values.iter_mut() {
                *value = ln((*value + 0.5) * per_million) * std::f64::consts::LOG2_E;
            });
        })
    })?;
    let removed = matrix.rows() - kept.len();
    Ok((
        serde_json::json!({ "factors": factors, "library_sizes": sizes, "scaled_library_sizes": scaled, "features_removed": removed }),
        None,
    ))
}

fn warn_of_shallow_libraries(matrix: &Matrix, sizes: &[f64]) {
    let typical = median(&mut sizes.to_vec());
    let samples = matrix.samples().iter().zip(sizes);
    let shallow: Vec<&String> = samples.filter(|(_, size)| **size < 0.1 * typical).map(|(id, _)| id).collect();
    if !shallow.is_empty() {
        tracing::warn!(
            "these samples have under a tenth of the median library's {typical:.0} reads, and may have failed: {}",
            list(&shallow)
        );
    }
}

fn library_size(matrix: &Matrix, sample: usize, counts: &[f64]) -> Result<f64> {
    let size: f64 = counts.iter().filter(|count| !count.is_nan()).sum();
    if size == 0.0 {
        refuse!(
            at = matrix.path(),
            format!("sample '{}' has no reads", matrix.samples()[sample]),
            "leave it out of the sheet given to --samples"
        );
    }
    Ok(size)
}

impl Filter {
    fn apply(&self, matrix: &Matrix) -> Result<Vec<usize>> {
        let size = |sample| library_size(matrix, sample, &matrix.column(sample)?);
        let sizes = (0..matrix.samples().len()).into_par_iter().map(size).collect::<Result<Vec<f64>>>()?;
        let typical = median(&mut sizes.clone());
        // In a shallow library one stray read would pass, and the feature's zeros there would look like an effect.
        let least: Vec<f64> = sizes.iter().map(|size| self.min_count * (size / typical).max(0.3)).collect();
        let kept = rows_passing(matrix, &least, self.min_samples)?;
        let rule = format!("{} reads in {} samples", self.min_count, self.min_samples);
        if kept.is_empty() {
            refuse!(at = matrix.path(), "no feature has {rule}", "lower --min-count or --min-samples");
        }
        tracing::info!(
            "removed {} of {} features that lack {rule}; --no-filter keeps them",
            matrix.rows() - kept.len(),
            matrix.rows()
        );
        Ok(kept)
    }
}

/// The rows that reach their sample's least count often enough. Negative counts are refused.
fn rows_passing(matrix: &Matrix, least: &[f64], min_samples: usize) -> Result<Vec<usize>> {
    const CHUNK: usize = 2048;
    let mut passes = vec![0_usize; matrix.rows()];
    matrix.for_each_block(|block| {
        passes[block.range()].par_chunks_mut(CHUNK).enumerate().try_for_each(|(chunk, passes)| {
            for (sample, &least) in least.iter().enumerate() {
                let (counts, mut negative) = (&block.column(sample)[chunk * CHUNK..][..passes.len()], false);
                vectorized!(for (passes, &count) in passes.iter_mut().zip(counts) {
                    *passes += usize::from(count >= least);
                    negative |= count < 0.0;
                });
                if let Some(row) = negative.then(|| counts.iter().position(|&count| count < 0.0)).flatten() {
                    let (id, sample) = (
                        matrix.ids().nth(block.start + chunk * CHUNK + row).unwrap_or_default(),
                        &matrix.samples()[sample],
                    );
                    refuse!(
                        at = matrix.path(),
                        format!("feature '{id}', sample '{sample}': {} is not a count", counts[row]),
                        "use --method vsn for intensities"
                    );
                }
            }
            Ok(())
        })
    })?;
    Ok((0..matrix.rows()).filter(|&row| passes[row] >= min_samples).collect())
}

/// Each feature's share of a sample: the share, its logarithm, and the variance of that.
fn shares(counts: &[f64], size: f64) -> impl Iterator<Item = [f64; 3]> {
    let share = move |count: f64| [count / size, (count / size).log2(), (size - count) / size / count];
    // Most counts are small whole numbers.
    let known: Vec<[f64; 3]> = (0..counts.len().min(16_384) / 4).map(|count| share(count as f64)).collect();
    counts.iter().map(move |&count| {
        known
            .get(count as u32 as usize)
            .filter(|_| f64::from(count as u32) == count)
            .copied()
            .unwrap_or_else(|| share(count))
    })
}

fn log2_factor(counts: &[f64], size: f64, reference: &[[f64; 3]]) -> f64 {
    let [mut ratios, mut levels, mut precisions] = [(); 3].map(|()| Vec::with_capacity(counts.len()));
    for (own, other) in shares(counts, size).zip(reference).filter(|(own, other)| own[0] > 0.0 && other[0] > 0.0) {
        // Counts tie often, and rounding decides which ties survive, so M is the logarithm of a quotient, as defined.
        ratios.push((own[0] / other[0]).log2());
        levels.push(own[1] + other[1]);
        precisions.push(1.0 / (own[2] + other[2]));
    }
    let (central_ratio, central_level) = (central(&ratios, TRIM_M), central(&levels, TRIM_A));
    let (mut total, mut total_weight) = (0.0, 0.0);
    for ((&precision, ratio), level) in precisions.iter().zip(&ratios).zip(&levels) {
        let weight = if central_ratio.contains(ratio) & central_level.contains(level) { precision } else { 0.0 };
        (total, total_weight) = (total + weight * ratio, total_weight + weight);
    }
    Some(total / total_weight).filter(|factor| factor.is_finite()).unwrap_or(0.0)
}

/// The values whose rank, with ties averaged, is inside the share `trim` at each end.
fn central(values: &[f64], trim: f64) -> std::ops::RangeInclusive<f64> {
    let dropped = (trim * values.len() as f64) as usize;
    let lower_edge = |mut values: Vec<f64>| {
        let edge = *values.select_nth_unstable_by(dropped, f64::total_cmp).1;
        let (below, through) = (
            values.iter().filter(|&&value| value < edge).count(),
            values.iter().filter(|&&value| value <= edge).count(),
        );
        if below + through > 2 * dropped { edge } else { edge.next_up() }
    };
    if values.is_empty() {
        0.0..=0.0
    } else {
        lower_edge(values.to_vec())..=-lower_edge(values.iter().map(|value| -value).collect())
    }
}
