//! Pairs the rows of a matrix with those of a saved model's table.
//!
//! Features pair by id, and the rows of an id that repeats pair in order. Only their order tells such rows apart, so
//! those pairs are certain only if the id repeats as often in both, and all the shared features are in one order.
//!
//! A model of a few chosen features cannot show that. Its table has the columns `row` (from 1) and `repeated`, and it
//! keeps the [`layout`] of its training matrix: a repeated id is then certain only in a matrix of the same layout.

use std::collections::HashMap;
use std::path::Path;

use bunhill_contracts::columns::FEATURE;
use bunhill_stats::random::hash_id;
use bunhill_tables::{Frame, Matrix};

use crate::{Result, refuse};

/// A hash of a matrix's ids, in order.
pub fn layout(matrix: &Matrix) -> String {
    format!("{:016x}", matrix.ids().fold(0, |hash, id| hash_id(id, hash)))
}

/// A feature's rows in a matrix and in a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    /// Its row in the matrix.
    pub row: usize,
    /// Its row in the model's table.
    pub model_row: usize,
    /// False if its id repeats, and these may be different rows of that id.
    pub is_certain: bool,
}

/// The features that a matrix shares with a model.
#[derive(Clone, Debug)]
pub struct Matching {
    /// In the order of the matrix.
    pub pairs: Vec<Pair>,
    model_rows: usize,
}

impl Matching {
    /// Matches a model that lists every row of each of its ids.
    pub fn new(matrix: &Matrix, model: &Frame) -> Result<Self> {
        let ids = model.text(FEATURE)?;
        let pairs = pair_by_id(matrix.ids(), ids.iter().map(Option::unwrap_or_default));
        Ok(Self { pairs, model_rows: model.rows() })
    }

    /// Matches a model of chosen features, whose training matrix had `trained_layout`.
    pub fn of_chosen(matrix: &Matrix, model: &Frame, trained_layout: &str) -> Result<Self> {
        if layout(matrix) == trained_layout {
            let pair = |(model_row, &place): (usize, &f64)| {
                let row = (place as usize).checked_sub(1).filter(|&row| row < matrix.rows())?;
                Some(Pair { row, model_row, is_certain: true })
            };
            let mut pairs: Vec<Pair> = model.numbers("row")?.iter().enumerate().filter_map(pair).collect();
            pairs.sort_unstable_by_key(|pair| pair.row);
            return Ok(Self { pairs, model_rows: model.rows() });
        }
        let (mut matching, repeated) = (Self::new(matrix, model)?, model.flags("repeated")?);
        matching.pairs.iter_mut().for_each(|pair| pair.is_certain &= !repeated[pair.model_row]);
        Ok(matching)
    }

    /// For each of the model's features, its row in the matrix if that is certain.
    pub fn rows_in_matrix(&self) -> Vec<Option<usize>> {
        let mut rows = vec![None; self.model_rows];
        self.pairs.iter().filter(|pair| pair.is_certain).for_each(|pair| rows[pair.model_row] = Some(pair.row));
        rows
    }

    /// For each feature of `matrix`, its row in the model at `path`. One that is absent or uncertain is refused.
    pub fn rows_in_model(&self, matrix: &Matrix, path: &Path) -> Result<Vec<usize>> {
        let id = |row: usize| matrix.ids().nth(row).unwrap_or_default();
        let is_absent = |&row: &usize| self.pairs.get(row).is_none_or(|pair| pair.row != row);
        let model = path.display();
        if let Some(id) = (0..matrix.rows()).find(is_absent).map(id) {
            refuse!(
                at = matrix.path(),
                "feature '{id}' is not in the model {model}, or not as often",
                "keep only the features that it was fitted to"
            );
        }
        if let Some(id) = self.pairs.iter().find(|pair| !pair.is_certain).map(|pair| id(pair.row)) {
            refuse!(
                at = matrix.path(),
                "ids such as '{id}' repeat, and only their order tells them apart",
                "give the model {model} all of their rows, and every row in its old order"
            );
        }
        Ok(self.pairs.iter().map(|pair| pair.model_row).collect())
    }

    /// Refuses a matrix that has less than this share of the model's features.
    pub fn require_share(&self, least: f64, matrix: &Matrix) -> Result<()> {
        let (shared, all, percent) = (self.pairs.len(), self.model_rows, 100.0 * least);
        if (shared as f64) < least * all as f64 {
            refuse!(
                at = matrix.path(),
                "it has only {shared} of the model's {all} features, and needs {percent:.0}%",
                "use a model of the same platform, with the same ids"
            );
        }
        Ok(())
    }
}

/// An id's rows in the model, and how often the matrix has had it.
#[derive(Default)]
struct Occurrences {
    model_rows: Vec<usize>,
    in_matrix: usize,
}

fn pair_by_id<'a>(ids: impl Iterator<Item = &'a str>, model_ids: impl Iterator<Item = &'a str>) -> Vec<Pair> {
    let mut known = HashMap::<&str, Occurrences>::new();
    for (model_row, id) in model_ids.enumerate() {
        known.entry(id).or_default().model_rows.push(model_row);
    }
    let mut found = Vec::new();
    for (row, id) in ids.enumerate() {
        let Some(occurrences) = known.get_mut(id) else { continue };
        found.extend(occurrences.model_rows.get(occurrences.in_matrix).map(|&model_row| (id, row, model_row)));
        occurrences.in_matrix += 1;
    }
    let is_in_order = found.is_sorted_by_key(|&(_, _, model_row)| model_row);
    let pair = |(id, row, model_row)| {
        let Occurrences { model_rows, in_matrix } = &known[id];
        let is_certain = model_rows.len() == *in_matrix && (*in_matrix == 1 || is_in_order);
        Pair { row, model_row, is_certain }
    };
    found.into_iter().map(pair).collect()
}

#[cfg(test)]
mod tests {
    fn pairs(ids: &str, model_ids: &str) -> Vec<(usize, usize, bool)> {
        let pairs = super::pair_by_id(ids.split(' '), model_ids.split(' '));
        pairs.iter().map(|pair| (pair.row, pair.model_row, pair.is_certain)).collect()
    }

    #[test]
    fn unique_ids_match_in_any_order() {
        assert_eq!(pairs("c x a", "a b c"), [(0, 2, true), (2, 0, true)]);
    }

    #[test]
    fn repeats_are_certain_only_when_whole_and_in_order() {
        assert_eq!(pairs("a a c", "a b a c"), [(0, 0, true), (1, 2, true), (2, 3, true)]);
        assert_eq!(pairs("c a a", "a a c"), [(0, 2, true), (1, 0, false), (2, 1, false)]);
        assert_eq!(pairs("a c", "a a c"), [(0, 0, false), (1, 2, true)]);
        assert_eq!(pairs("a a c", "a c"), [(0, 0, false), (2, 1, true)]);
    }
}
