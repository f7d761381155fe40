//! Quantile normalisation (Bolstad, Irizarry, Astrand and Speed 2003).
//!
//! The target is the mean of the samples' sorted values, each stretched over the same number of
//! quantiles. A value becomes the target at its own quantile, with ties at their average rank.
//! Samples are ranked one at a time; the ranks of a large matrix wait in a scratch file.
//!
//! A model lists its features in the order of their mean rank, each beside a quantile. New samples are ranked among
//! the features that they share with it, against those features' quantiles, so that filtering does not move the scale.

use std::sync::{Mutex, OnceLock, PoisonError};

use bunhill_stage::scale::Sink;
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Frame, Scratch};
use rayon::prelude::*;

use crate::input::Input;
use crate::ranking::{Ranker, UNRANKED, rank_among};

/// A distribution belongs to its set of features, so a model needs nearly the same set.
const LEAST_SHARED: f64 = 0.8;
/// Samples are ranked together up to about this many values, or one for each thread while that holds under the most.
const VALUES_AT_ONCE: usize = 1 << 20;
const MOST_VALUES_AT_ONCE: usize = 1 << 23;

/// Sorted values at a fractional position.
#[inline]
fn at(sorted: &[f64], place: f64) -> f64 {
    let below = (place as u32 as usize).min(sorted.len() - 1);
    let above = (below + 1).min(sorted.len() - 1);
    sorted[below] + (place - below as f64) * (sorted[above] - sorted[below])
}

/// The positions among `to` values of the start of, and of each step through, `from` values.
fn stretch(from: usize, to: usize) -> (f64, f64) {
    if from > 1 { (0.0, (to - 1) as f64 / (from - 1) as f64) } else { (0.5 * (to - 1) as f64, 0.0) }
}

/// Returns the table of a model, if one is to be kept.
pub(crate) fn run(input: &Input, sink: &mut dyn Sink) -> Result<Option<Frame>> {
    let (matrix, filled, is_saved) = (input.matrix, input.filled_count(), input.options.keep_model);
    let saved = input.model().map(|model| Saved::new(input, model, filled)).transpose()?;
    let scratch = (!matrix.is_resident()).then(Scratch::new).transpose()?;
    let rank_totals = Mutex::new(vec![[0; 2]; if is_saved { matrix.rows() } else { 0 }]);
    let rank = |ranker: &mut Ranker, sample: usize| {
        let mut values = matrix.column(sample)?;
        input.count_lost(input.take_logs(0, &mut values));
        let (mut sorted, mut ranks) = ranker.rank(&values);
        if let Some(saved) = &saved {
            sorted.truncate(rank_among(&mut ranks, &saved.is_shared));
        }
        if is_saved {
            add_ranks(&mut rank_totals.lock().unwrap_or_else(PoisonError::into_inner), &ranks, sorted.len());
        }
        if let Some(scratch) = &scratch {
            scratch.write(sample * matrix.rows(), &std::mem::take(&mut ranks))?;
        }
        Ok((sorted, ranks))
    };
    let (mut target, mut counts, mut ranks) = (vec![0.0; filled], Vec::new(), Vec::new());
    let samples = matrix.samples().len();
    let at_once = (VALUES_AT_ONCE / matrix.rows()).max(rayon::current_num_threads());
    let at_once = at_once.min(MOST_VALUES_AT_ONCE / matrix.rows()).max(1);
    for first in (0..samples).step_by(at_once) {
        let ranked = (first..samples.min(first + at_once))
            .into_par_iter()
            .map_init(Ranker::default, rank)
            .collect::<Result<Vec<_>>>()?;
        if saved.is_none() {
            let samples = ranked.iter().map(|(sorted, _)| &sorted[..]).filter(|sorted| !sorted.is_empty());
            add_sorted(&mut target, &samples.collect::<Vec<_>>());
        }
        counts.extend(ranked.iter().map(|(sorted, _)| sorted.len()));
        ranks.extend(ranked.into_iter().map(|(_, ranks)| ranks));
        tracing::trace!(done = ranks.len(), total = samples, "samples ranked");
    }
    let contributors = counts.iter().filter(|&&count| count > 0).count() as f64;
    let target = saved.map_or_else(|| target.iter().map(|total| total / contributors).collect(), |saved| saved.target);

    let failure = OnceLock::new();
    sink.append(matrix.features(), &|sample, start, values| {
        let mut stored = Vec::new();
        if let Some(scratch) = &scratch {
            stored.resize(values.len(), UNRANKED);
            scratch.read(sample * matrix.rows() + start, &mut stored).unwrap_or_else(|error| drop(failure.set(error)));
        }
        let ranks = if scratch.is_some() { &stored[..] } else { &ranks[sample][start..] };
        let (first, step) = stretch(counts[sample], target.len());
        for (value, &rank) in values.iter_mut().zip(ranks) {
            *value = if rank == UNRANKED { f64::NAN } else { at(&target, first + 0.5 * step * f64::from(rank)) };
        }
        tracing::trace!(done = start, total = matrix.rows(), "features");
    })?;
    failure.into_inner().map_or(Ok(()), Err)?;
    if !is_saved {
        return Ok(None);
    }
    let totals = rank_totals.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut rows: Vec<usize> = input.filled_rows().collect();
    rows.sort_by_key(|&row| totals[row][0] / totals[row][1].max(1));
    let mut table = input.table_of(&rows)?;
    table.put_numbers("quantile", target);
    Ok(Some(table))
}

/// A model, as it applies to one matrix.
struct Saved {
    /// For each of the matrix's rows.
    is_shared: Vec<bool>,
    target: Vec<f64>,
}

impl Saved {
    fn new(input: &Input, model: &Frame, filled: usize) -> Result<Self> {
        let (rows, mut places) = input.shared_rows(model, LEAST_SHARED)?;
        if (rows.len() as f64) < LEAST_SHARED * filled as f64 {
            refuse!(
                at = input.matrix.path(),
                format!("only {} of its {filled} features are in the model", rows.len()),
                "keep just those"
            );
        }
        let mut is_shared = vec![false; input.matrix.rows()];
        rows.iter().for_each(|&row| is_shared[row] = true);
        places.sort_unstable();
        Ok(Self { is_shared, target: model.take(&places).numbers("quantile")? })
    }
}

/// Adds to each row's total of quantiles, and its count. Whole numbers give the same sum in any order.
fn add_ranks(totals: &mut [[u64; 2]], ranks: &[u32], ranked: usize) {
    for ([total, count], &rank) in totals.iter_mut().zip(ranks).filter(|(_, rank)| **rank != UNRANKED) {
        (*total, *count) = (*total + (u64::from(rank) << 30) / ranked as u64, *count + 1);
    }
}

/// Adds samples in their order, so that the sum does not depend on how many were ranked at once.
fn add_sorted(total: &mut [f64], samples: &[&[f64]]) {
    const CHUNK: usize = 4096;
    let quantiles = total.len();
    total.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, total)| {
        for sorted in samples {
            if sorted.len() == quantiles {
                total.iter_mut().zip(&sorted[chunk * CHUNK..]).for_each(|(total, value)| *total += value);
            } else {
                let (first, step) = stretch(quantiles, sorted.len());
                total
                    .iter_mut()
                    .zip(chunk * CHUNK..)
                    .for_each(|(total, row)| *total += at(sorted, first + step * row as f64));
            }
        }
    });
}
