//! Small tables of text.

/// A small table of text. Columns of numbers are set flush right.
#[derive(Debug, Default)]
pub struct Grid {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Grid {
    /// A table with these headings.
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Whether it needs the page's whole width.
    pub(crate) fn is_wide(&self) -> bool {
        /// Half of the page holds about this many letters, with the gaps between the columns.
        const LETTERS: usize = 58;
        const MOST_COLUMNS: usize = 5;
        let longest_word = |heading: &String| heading.split(' ').map(|word| word.chars().count()).max().unwrap_or(0);
        let width = |(column, heading): (usize, &String)| {
            let cells = self.rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count());
            3 + cells.max().unwrap_or(0).max(longest_word(heading))
        };
        self.header.len() > MOST_COLUMNS && self.header.iter().enumerate().map(width).sum::<usize>() > LETTERS
    }

    /// Each column's class.
    pub(crate) fn alignments(&self) -> Vec<&'static str> {
        (0..self.header.len()).map(|column| self.alignment(column)).collect()
    }

    fn alignment(&self, column: usize) -> &'static str {
        let is_number = |cell: &String| cell.chars().all(|letter| "0123456789.,%−–-+e∞ to".contains(letter));
        let mut cells = self.rows.iter().filter_map(|row| row.get(column));
        if column > 0 && cells.all(is_number) { "number" } else { "text" }
    }
}
