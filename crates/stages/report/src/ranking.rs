//! Which rows of a table are the strongest.

use bunhill_stats::summary::sort_key;

/// Sorts calls before the rest; then by a number, smallest first; then by the size of the effect; then by row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    is_not_called: bool,
    number: u64,
    size: u64,
    pub(crate) row: usize,
}

impl Rank {
    pub(crate) fn new(is_called: bool, number: f64, effect: f64, row: usize) -> Self {
        let last_if_missing = |value: f64| if value.is_nan() { u64::MAX } else { sort_key(value) };
        Self { is_not_called: !is_called, number: last_if_missing(number), size: last_if_missing(-effect.abs()), row }
    }
}

/// The first `most` of any number of ranks, in order, in memory that grows only with `most`.
pub(crate) struct Strongest {
    most: usize,
    ranks: Vec<Rank>,
}

impl Strongest {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, ranks: Vec::new() }
    }

    pub(crate) fn add(&mut self, ranks: impl Iterator<Item = Rank>) {
        /// Ranks that may wait to be weeded out, so that weeding is rare.
        const SPARE: usize = 1 << 14;
        for rank in ranks {
            self.ranks.push(rank);
            if self.ranks.len() > 2 * self.most + SPARE {
                self.weed();
            }
        }
    }

    fn weed(&mut self) {
        if self.ranks.len() > self.most {
            self.ranks.select_nth_unstable(self.most);
            self.ranks.truncate(self.most);
        }
    }

    pub(crate) fn rows(mut self) -> Vec<usize> {
        self.weed();
        self.ranks.sort_unstable();
        self.ranks.into_iter().map(|rank| rank.row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_come_first_and_missing_numbers_last() {
        let mut strongest = Strongest::new(3);
        let number = |row: usize| if row == 0 { f64::NAN } else { row as f64 };
        strongest.add((0..100_000).map(|row| Rank::new(row == 70_000, number(row), 1.0, row)));
        assert_eq!(strongest.rows(), [70_000, 1, 2]);
    }
}
