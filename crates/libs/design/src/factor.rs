//! A categorical column.

use std::collections::{BTreeSet, HashMap};

use bunhill_tables::{suggestion, text};

use crate::{Error, Result, find_name};

/// Levels in R's order (by number if all are numbers, else alphabetical), and each sample's level.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// The column's name.
    pub name: String,
    /// The levels that occur.
    pub levels: Vec<String>,
    /// Each sample's position in `levels`.
    pub codes: Vec<usize>,
}

impl Factor {
    /// The factor of these cells.
    pub fn new(name: &str, cells: &[&str]) -> Self {
        let mut levels: Vec<&str> = cells.iter().copied().collect::<BTreeSet<_>>().into_iter().rev().collect();
        levels.sort_by_cached_key(|level| level.to_lowercase());
        if levels.iter().all(|level| text::number(level).is_some()) {
            levels.sort_by_cached_key(|level| text::number(level).map(bunhill_stats::summary::sort_key));
        }
        let positions: HashMap<&str, usize> = levels.iter().copied().zip(0..).collect();
        let codes = cells.iter().map(|cell| positions[cell]).collect();
        Self { name: name.to_owned(), levels: levels.into_iter().map(String::from).collect(), codes }
    }

    /// The position of a level that the user named.
    pub fn level(&self, level: &str) -> Result<usize> {
        let same_number =
            |known: &String| text::number(level).is_some_and(|number| text::number(known) == Some(number));
        find_name(level, &self.levels).or_else(|| self.levels.iter().position(same_number)).ok_or_else(|| {
            Error::Invalid(bunhill_contracts::refusal!(
                format!("column '{}' has no level '{level}'", self.name),
                suggestion(level, &self.levels)
            ))
        })
    }

    /// The same factor with these levels first, in this order.
    pub(crate) fn with_first(self, first: &[String]) -> Result<Self> {
        let first = first.iter().map(|level| self.level(level)).collect::<Result<Vec<usize>>>()?;
        let mut order: Vec<usize> = (0..self.levels.len()).collect();
        order.sort_by_key(|level| first.iter().position(|own| own == level).unwrap_or(first.len()));
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &level)| places[level] = place);
        let levels = order.iter().map(|&level| self.levels[level].clone()).collect();
        Ok(Self { levels, codes: self.codes.iter().map(|&code| places[code]).collect(), name: self.name })
    }

    /// Each sample's value less the mean of its level.
    pub fn centre(&self, values: &[f64]) -> Vec<f64> {
        let mut totals = vec![(0.0, 0.0); self.levels.len()];
        for (&code, value) in self.codes.iter().zip(values) {
            totals[code] = (totals[code].0 + value, totals[code].1 + 1.0);
        }
        self.codes.iter().zip(values).map(|(&code, value)| value - totals[code].0 / totals[code].1).collect()
    }

    /// The samples at each level.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.levels.len()];
        self.codes.iter().zip(0..).for_each(|(&code, sample)| members[code].push(sample));
        members
    }

    /// Whether the samples at each of its levels share a level of `other`.
    pub fn is_within(&self, other: &Self) -> bool {
        let mut homes = vec![None; self.levels.len()];
        self.codes.iter().zip(&other.codes).all(|(&own, &home)| *homes[own].get_or_insert(home) == home)
    }

    /// One for the samples at a level, and zero for the rest.
    pub fn indicator(&self, level: usize) -> Vec<f64> {
        self.codes.iter().map(|&code| f64::from(code == level)).collect()
    }

    /// The indicator of each level.
    pub fn indicators(&self) -> impl Iterator<Item = Vec<f64>> {
        (0..self.levels.len()).map(|level| self.indicator(level))
    }
}

/// A level without the differences that a slip of the keyboard makes: case, width, spaces, stops at its end,
/// invisible marks, and the two forms of mu.
pub(crate) fn plain_spelling(level: &str) -> String {
    let plain = |letter: char| match letter {
        '！'..='～' => Some(char::from((letter as u32 - 0xfee0) as u8)),
        '\u{b5}' => Some('\u{3bc}'),
        '\u{200b}'..='\u{200f}' | '\u{ad}' => None,
        _ => Some(letter),
    };
    let words = level.chars().filter_map(plain).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    words.trim_end_matches(['.', ',', ';', ':']).to_lowercase()
}
