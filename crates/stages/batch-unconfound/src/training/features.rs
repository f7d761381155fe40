//! The features that the shared parameters are learned from.

use bunhill_design::Factor;
use bunhill_stage::{Result, refuse};
use bunhill_stats::random::{hash_id, subsample};
use bunhill_tables::{Block, Matrix};

use crate::controls::check_typical;
use crate::gibbs::Feature;
use crate::options::Options;

/// The fewest features, or controls, from which batch effects can be learned.
const FEWEST_FEATURES: usize = 30;
/// The values held at once. Finding the factors makes two more copies.
const MOST_VALUES: usize = 15_000_000;

/// The block with each gap filled by the mean of its level, or by anything if the level has no values.
pub fn filled(block: &Block, factor: &Factor) -> Block {
    let mut values = block.values.clone();
    for members in factor.members() {
        for row in 0..block.rows {
            let cells = members.iter().map(|sample| sample * block.rows + row);
            let observed = cells.clone().map(|cell| block.values[cell]).filter(|value| !value.is_nan());
            let mean = observed.clone().sum::<f64>() / observed.count().max(1) as f64;
            cells.filter(|&cell| block.values[cell].is_nan()).for_each(|cell| values[cell] = mean);
        }
    }
    Block { values, ..*block }
}

/// The rows to learn from: as many controls and as many other features as time allows. They come in random pieces
/// that fit in memory, each in order.
pub fn training_rows(matrix: &Matrix, options: &Options, rank: usize, samples: usize) -> Vec<Vec<usize>> {
    // An iteration's cost grows with the directions between batches, or with their square if values are missing.
    let by_time = (100_000 / rank).min(4_000_000 / (rank * rank)).clamp(500, 50_000);
    let in_memory = (MOST_VALUES / samples).max(FEWEST_FEATURES);
    let most = by_time.min(in_memory.max(2000));
    let pieces = most.div_ceil(in_memory);
    let choose = |controls: bool| {
        let of_kind = || matrix.ids().enumerate().filter(|&(row, _)| options.is_control(row) == controls);
        let chosen = match options.controls.is_empty() && !controls {
            // Ids of known number are hashed without a growing buffer, which matters at ten million.
            true => subsample(matrix.ids(), most, options.seed),
            false => subsample(of_kind().map(|(_, id)| id), most, options.seed),
        };
        let mut chosen = chosen.into_iter().peekable();
        let picked = of_kind().enumerate().filter(|(place, _)| chosen.next_if_eq(place).is_some());
        picked.map(|(_, (row, id))| (hash_id(id, options.seed), row)).collect::<Vec<_>>()
    };
    let mut keyed = [choose(true), choose(false)].concat();
    keyed.sort_unstable();
    let piece = |first: usize| {
        let mut rows: Vec<usize> = keyed.iter().skip(first).step_by(pieces).map(|&(_, row)| row).collect();
        rows.sort_unstable();
        rows
    };
    (0..pieces.min(keyed.len()).max(1)).map(piece).collect()
}

pub fn check_enough(matrix: &Matrix, options: &Options, contrast: &str, features: &[Feature]) -> Result<()> {
    let (controls, all) = (features.iter().filter(|feature| feature.control).count(), features.len());
    let too_few = format!(
        "can be tested for '{contrast}', and batch effects cannot be learned from fewer than {FEWEST_FEATURES}"
    );
    match options.controls.is_empty() {
        false if controls < FEWEST_FEATURES => {
            refuse!("{controls} controls {too_few}", "list more, or leave out --controls")
        }
        false if controls == all => refuse!("every feature is a control", "list fewer in --controls"),
        false => check_typical(features),
        true if all < FEWEST_FEATURES => {
            refuse!(at = matrix.path(), "{all} features {too_few}", "give the whole matrix")
        }
        true => Ok(()),
    }
}
