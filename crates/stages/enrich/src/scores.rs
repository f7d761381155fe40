//! Each set's score in each sample.
//!
//! A value's deviation is its difference from its feature's mean. A score is the members' mean deviation, less that of
//! all features, in the matrix's own units. It takes nothing from the sheet, so any comparison may be made of it.

use std::collections::HashMap;

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::enrich::{COLLECTION, SIZE};
use bunhill_contracts::{Normalization, NormalizationMethod};
use bunhill_formats::sets::Collection;
use bunhill_stage::Result;
use bunhill_tables::{Block, BlockStore, Frame, Matrix, Metadata, Scale};
use rayon::prelude::*;

use crate::matching::Matched;
use crate::options::SetOptions;

/// The most scores that are computed at once: 160 MB.
const BATCH_SCORES: usize = 20_000_000;

fn mean_of_observed(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.filter(|value| !value.is_nan()).fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Each feature's number of values, and their mean.
pub(crate) fn counts_and_means(matrix: &Matrix) -> Result<(Vec<f64>, Vec<f64>)> {
    let (mut counts, mut sums) = (vec![0.0; matrix.rows()], vec![0.0; matrix.rows()]);
    matrix.for_each_block(|block| -> Result<()> {
        for column in block.values.chunks(block.rows) {
            for ((count, sum), &value) in counts[block.range()].iter_mut().zip(&mut sums[block.range()]).zip(column) {
                *count += f64::from(!value.is_nan());
                *sum += if value.is_nan() { 0.0 } else { value };
            }
        }
        Ok(())
    })?;
    sums.iter_mut().zip(&counts).for_each(|(sum, count)| *sum /= count);
    Ok((counts, sums))
}

/// A row for each set of features, and a column for each of these samples.
pub(crate) fn of_sets(matrix: &Matrix, samples: &[usize], means: &[f64], sets: &[&[u32]]) -> Result<Block> {
    let mut scores = Block::zeros(sets.len(), samples.len());
    scores.values.par_chunks_mut(sets.len().max(1)).zip(samples).try_for_each(|(scores, &sample)| -> Result<()> {
        let mut deviations = matrix.column(sample)?;
        deviations.iter_mut().zip(means).for_each(|(value, mean)| *value -= mean);
        let overall = mean_of_observed(deviations.iter().copied());
        for (score, rows) in scores.iter_mut().zip(sets) {
            *score = mean_of_observed(rows.iter().map(|&row| deviations[row as usize])) - overall;
        }
        Ok(())
    })?;
    Ok(scores)
}

/// A matrix with a row for each set of a testable size, from one on the log2 scale.
pub fn score_samples(matrix: &Matrix, collections: &[Collection], options: &SetOptions) -> Result<Matrix> {
    let (counts, means) = counts_and_means(matrix)?;
    let merits: Vec<_> =
        counts.iter().zip(&means).map(|(&count, &mean)| (count > 1.0).then_some([count, mean])).collect();
    let mut sets = Vec::new();
    for collection in collections {
        let genes = Matched::new(matrix.features(), collection, options)?.genes(&merits, options);
        sets.extend(genes.sets.into_iter().map(|own| (&collection.sets[own.set].name, &collection.name, own.rows)));
    }

    let (samples, mut store) = (Vec::from_iter(0..matrix.samples().len()), BlockStore::default());
    for batch in sets.chunks((BATCH_SCORES / samples.len()).max(1)) {
        let rows: Vec<&[u32]> = batch.iter().map(|(_, _, rows)| &rows[..]).collect();
        store.push(of_sets(matrix, &samples, &means, &rows)?)?;
    }
    let mut namesakes = HashMap::<&String, usize>::new();
    sets.iter().for_each(|(name, ..)| *namesakes.entry(name).or_default() += 1);
    let id =
        |name: &String, collection| if namesakes[name] > 1 { format!("{collection}:{name}") } else { name.clone() };
    let mut features = Frame::default();
    features
        .put_text(FEATURE, sets.iter().map(|&(name, collection, _)| id(name, collection)))
        .put_text(COLLECTION, sets.iter().map(|(_, collection, _)| collection))
        .put_text(SIZE, sets.iter().map(|(.., rows)| rows.len().to_string()));
    // Scores are no counts, and sets overlap too much for "most do not respond" to place their zero.
    let normalization = Normalization { method: NormalizationMethod::Log2, input_scale: Scale::Log2, anchored: true };
    let metadata = Metadata {
        scale: Some(Scale::Log2),
        normalization: Some(normalization),
        libraries: None,
        units: Default::default(),
        ..matrix.metadata.clone()
    };
    Ok(Matrix::from_blocks(matrix.path(), metadata, features, matrix.samples().to_vec(), store)?)
}
