//! A table's column names, as a format's reader looks them up.

use std::collections::HashMap;
use std::path::Path;

use super::options::ReadOptions;
use crate::delimited::Row;
use crate::text::simplified;

/// A header. Names match in any letter case and with any punctuation, so one that R has dotted reads the same.
pub(crate) struct Header<'a> {
    pub(super) path: &'a Path,
    pub(super) names: &'a [String],
    /// Perseus's rows below it.
    pub(super) notes: &'a [Row],
    pub(super) options: &'a ReadOptions,
    positions: HashMap<String, usize>,
}

impl<'a> Header<'a> {
    pub(super) fn new(path: &'a Path, names: &'a [String], options: &'a ReadOptions) -> Self {
        let positions = names.iter().enumerate().rev().map(|(column, name)| (simplified(name), column)).collect();
        Self { path, names, notes: &[], options, positions }
    }

    pub(super) fn with_notes(self, notes: &'a [Row]) -> Self {
        Self { notes, ..self }
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(&simplified(name)).copied()
    }

    /// The first of these names that is there.
    pub(super) fn first_of(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.find(name))
    }

    /// Those of these names that are there.
    pub(super) fn all_of(&self, names: &[&str]) -> Vec<usize> {
        names.iter().filter_map(|name| self.find(name)).collect()
    }

    /// Whether the header starts with these names, after any column of row numbers, and goes on.
    pub(super) fn starts_with(&self, names: &[&str]) -> bool {
        let first = usize::from(self.names.first().is_some_and(String::is_empty));
        self.names.len() > first + names.len()
            && names.iter().zip(first..).all(|(name, at)| self.find(name) == Some(at))
    }

    /// The columns whose names pass a test, if there are any.
    pub(super) fn family(&self, is_member: impl Fn(&str) -> bool) -> Option<Vec<usize>> {
        let members: Vec<usize> = (0..self.names.len()).filter(|&column| is_member(&self.names[column])).collect();
        (!members.is_empty()).then_some(members)
    }
}
