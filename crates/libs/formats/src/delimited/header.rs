//! Finds the header of a plain table, below any title, notes and blank rows.

use bunhill_tables::Result;

use super::separator::commonest;
use super::{Delimited, Row};
use crate::text;

impl Delimited {
    /// Consumes the rows down to the header, and returns it. R's row names get a column with an empty name.
    pub(crate) fn header(&mut self) -> Result<Row> {
        let rows = self.peek()?;
        let position = position(&rows).ok_or_else(|| self.origin.error("it holds no table"))?;
        for _ in 0..=position {
            self.next_row()?;
        }
        let mut header = rows[position].clone();
        if !header.is_utf8 {
            return Err(self.origin.not_utf8(header.line));
        }
        if let Some(name) = header.cell(0).strip_prefix('#') {
            header.cells[0] = name.trim().to_owned();
        }
        let body = || rows[position + 1..].iter().filter(|row| row.is_data());
        let one_short = commonest(body().map(|row| row.cells.len())) == header.cells.len() + 1;
        if one_short && body().any(|row| row.extent() > header.extent()) {
            header.cells.insert(0, String::new());
        }
        Ok(header)
    }
}

fn has_number(row: &Row) -> bool {
    row.cells.iter().any(|cell| text::resembles_number(cell))
}

fn position(rows: &[Row]) -> Option<usize> {
    let data: Vec<&Row> = rows.iter().filter(|row| row.is_data()).collect();
    let usual = commonest(data[data.len() / 2..].iter().map(|row| row.filled()));
    let is_header = |&position: &usize| {
        let (row, next) = (&rows[position], rows.get(position + 1));
        let above_numbers = next.is_some_and(|next| has_number(next) && next.is_data());
        match row.cell(0).strip_prefix('#') {
            Some(name) => row.filled() >= usual.max(2) && (above_numbers || name.starts_with(char::is_alphabetic)),
            // One name above two columns is a title, unless R left out the other.
            None if usual == 2 && row.filled() == 1 => {
                let beside_ids = next.is_some_and(|next| next.filled() == 2 && next.extent() == row.extent());
                // A header's name does not come again in its column, but a level does.
                let recurs = |next: &Row| rows[position + 2..].iter().any(|later| later.cell(1) == next.cell(1));
                above_numbers
                    || beside_ids
                    || next.is_some_and(|next| next.filled() == 2 && next.extent() == 2 && recurs(next))
            }
            None => 2 * row.filled() > usual,
        }
    };
    let first = (0..rows.len()).find(is_header)?;
    // Details of an export can be nearly as wide as a narrow table. A fuller row of words after a gap is its header.
    let gap = (first..rows.len()).take(30).find(|&position| rows[position].filled() == 0);
    let after_gap = gap.and_then(|gap| (gap..rows.len()).find(|&position| rows[position].filled() > 0));
    let is_fuller = |&later: &usize| {
        !has_number(&rows[later]) && rows[first..later].iter().all(|row| row.extent() < rows[later].extent())
    };
    Some(after_gap.filter(is_fuller).unwrap_or(first))
}
