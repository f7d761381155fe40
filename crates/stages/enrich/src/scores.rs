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
    let mut merits: Vec<Option<(usize, f64)>> = Vec::new();
    matrix.for_each_block(|block| -> Result<()> {
        merits.par_extend((0..block.rows).into_par_iter().map(|row| {
            let observed = block.row(row).filter(|value| !value.is_nan()).count();
            (observed > 1).then(|| (observed, mean_of_observed(block.row(row))))
        }));
        Ok(())
    })?;
    let means: Vec<f64> = merits.iter().map(|merit| merit.map_or(f64::NAN, |(_, mean)| mean)).collect();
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
