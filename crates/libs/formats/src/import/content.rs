//! What a column holds, by its cells.

use std::collections::HashSet;

use crate::text::{self, resembles_number};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Nothing,
    /// 0, 1, 2, ... or 1, 2, 3, ...
    RowNumbers,
    Whole,
    Fractions,
    Text,
}

impl Content {
    /// Text needs more different words than numbers. A sample with stray words, or with `Filtered` in most rows,
    /// thus stays a sample, and is refused at its first word.
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut words, mut numbers, mut whole) = (HashSet::new(), 0, true);
        let (mut first, mut counting) = (None, true);
        for (row, cell) in cells.enumerate() {
            let integer = cell.parse::<usize>().ok();
            counting &= integer.is_some_and(|integer| integer.checked_sub(row) == Some(*first.get_or_insert(integer)));
            match text::number(cell) {
                Some(value) if !value.is_finite() => {}
                Some(value) => (numbers, whole) = (numbers + 1, whole && value.fract() == 0.0),
                None if resembles_number(cell) => (numbers, whole) = (numbers + 1, false),
                None => drop(words.insert(cell)),
            }
        }
        match numbers {
            _ if words.len() > numbers => Self::Text,
            0 => Self::Nothing,
            _ if counting && first <= Some(1) => Self::RowNumbers,
            _ if whole => Self::Whole,
            _ => Self::Fractions,
        }
    }
}
