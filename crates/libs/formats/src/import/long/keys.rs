//! Numbers the features, or the samples, of a long table in the order in which they first appear.

use foldhash::HashMap;

use super::rows::Cells;

/// Some ids, each with its cells in the columns that describe it.
#[derive(Default)]
pub(super) struct Keys {
    numbers: HashMap<Box<str>, u32>,
    pub(super) ids: Vec<Box<str>>,
    pub(super) cells: Vec<Vec<Box<str>>>,
    /// The describing columns that were seen to differ within an id, by their position.
    pub(super) varying: Vec<usize>,
}

impl Keys {
    fn push(&mut self, id: Box<str>, cells: Vec<Box<str>>) -> u32 {
        self.numbers.insert(id.clone(), self.ids.len() as u32);
        self.ids.push(id);
        self.cells.push(cells);
        self.ids.len() as u32 - 1
    }

    /// Takes up the ids that a run met first, and returns the number that each now has.
    pub(super) fn merge(&mut self, new: Self) -> Vec<u32> {
        self.varying.extend(new.varying);
        let mut numbers = Vec::with_capacity(new.ids.len());
        for (id, cells) in new.ids.into_iter().zip(new.cells) {
            numbers.push(match self.numbers.get(&id) {
                Some(&number) => {
                    let known = &self.cells[number as usize];
                    self.varying.extend(
                        (0..cells.len())
                            .filter(|&at| cells[at] != known[at] && !self.varying.contains(&at))
                            .collect::<Vec<_>>(),
                    );
                    number
                }
                None => self.push(id, cells),
            });
        }
        self.varying.sort_unstable();
        self.varying.dedup();
        numbers
    }
}

/// One thread's view: the ids of earlier waves, and after them those that its own run has met.
pub(super) struct Lookup<'a> {
    known: &'a Keys,
    pub(super) new: Keys,
    parts: &'a [(&'static str, usize)],
    described: &'a [usize],
    /// The positions in `described` that must still be compared in every row.
    unrefuted: Vec<usize>,
    last: usize,
    /// What `last` was before it last jumped, as it does to an id that the first sample lacked.
    left_at: usize,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(
        known: &'a Keys,
        parts: &'a [(&'static str, usize)],
        described: &'a [usize],
        checks: bool,
    ) -> Self {
        let unrefuted = (0..described.len()).filter(|at| checks && !known.varying.contains(at)).collect();
        Self { known, new: Keys::default(), parts, described, unrefuted, last: 0, left_at: 0 }
    }

    /// The number of a row's id; `None` if that is empty.
    #[inline]
    pub(super) fn number(&mut self, row: &impl Cells) -> Option<u32> {
        let mut id = row.text(self.parts[0].1);
        for &(mark, column) in &self.parts[1..] {
            let cell = row.text(column);
            if !cell.is_empty() {
                id.to_mut().extend([mark, &cell]);
            }
        }
        let (id, known) = (&*id, self.known);
        if id.is_empty() {
            return None;
        }
        // A table is sorted by feature or by sample, so the id is most often the last or soon after it.
        let is_id = |&number: &usize| known.ids.get(number).is_some_and(|known| **known == *id);
        let guessed =
            [self.last + 1, self.last, self.left_at + 1, self.last + 2, self.left_at + 2].into_iter().find(is_id);
        if guessed.is_none() {
            self.left_at = self.last;
        }
        let found = guessed.or_else(|| known.numbers.get(id).map(|&number| number as usize));
        let found = found.or_else(|| self.new.numbers.get(id).map(|&number| known.ids.len() + number as usize));
        self.last = found.unwrap_or_else(|| {
            let cells = self.described.iter().map(|&column| row.text(column).into()).collect();
            known.ids.len() + self.new.push(id.into(), cells) as usize
        });
        if !self.unrefuted.is_empty() {
            self.compare(row);
        }
        Some(self.last as u32)
    }

    fn compare(&mut self, row: &impl Cells) {
        let cells =
            self.known.cells.get(self.last).unwrap_or_else(|| &self.new.cells[self.last - self.known.ids.len()]);
        let differing = self.unrefuted.extract_if(.., |&mut at| *cells[at] != *row.text(self.described[at]));
        self.new.varying.extend(differing);
    }
}
