//! Turns records into columns of text and a block of numbers, or says what is wrong with one.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::StringBuilder;
use bunhill_tables::{Block, Result, limits};

use super::split::Cells;
use super::{Exclusion, Origin, Plan, cleaned};
use crate::text::{self, Decimal, Notation, excerpt};

const TILE_ROWS: usize = 8;

#[derive(Clone, Copy)]
enum Role {
    Number(usize),
    Text(usize),
    Passed,
    /// It has no name, and so must be empty.
    Blank,
}

pub(super) struct Parser<'a> {
    origin: &'a Origin,
    plan: &'a Plan,
    roles: Vec<Role>,
    least_cells: usize,
    /// At each column, how many columns in a row hold numbers that can be taken at sight.
    runs: Vec<usize>,
    /// The values that stand for missing.
    codes: Vec<f64>,
}

pub(super) struct Parsed {
    pub(super) texts: Vec<ArrayRef>,
    pub(super) numbers: Block,
    pub(super) left_out: Vec<&'static str>,
    pub(super) short_line: Option<usize>,
    /// Whether the plan's closing note was among the records.
    pub(super) closed: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(origin: &'a Origin, plan: &'a Plan) -> Self {
        let unlisted = |name: &String| if name.is_empty() { Role::Blank } else { Role::Passed };
        let mut roles: Vec<Role> = plan.names.iter().map(unlisted).collect();
        plan.texts.iter().enumerate().for_each(|(slot, &column)| roles[column] = Role::Text(slot));
        plan.numbers.iter().enumerate().for_each(|(slot, &column)| roles[column] = Role::Number(slot));
        let needed =
            |role: &Role| if plan.ragged { matches!(role, Role::Number(_)) } else { !matches!(role, Role::Blank) };
        let least_cells = roles.iter().rposition(needed).map_or(0, |last| last + 1);
        let mut runs = vec![0; roles.len() + 1];
        for (slot, &column) in plan.numbers.iter().enumerate().rev() {
            runs[column] = 1 + if plan.numbers.get(slot + 1) == Some(&(column + 1)) { runs[column + 1] } else { 0 };
        }
        let codes = text::missing_codes(&plan.missing, plan.notation);
        Self { origin, plan, roles, least_cells, runs, codes }
    }

    /// Parses the records, each a line number and a range of `bytes`.
    pub(super) fn parse(&self, bytes: &[u8], records: &[(usize, Range<usize>)]) -> Result<Parsed> {
        let (mut kept, mut left_out, mut closed) = (Vec::new(), Vec::new(), false);
        for (line, range) in records {
            let cells = Cells::new(&bytes[range.clone()], self.origin.separator);
            if self.is_blank_or_note(cells.clone()) || self.has_no_id_or_value(cells.clone()) {
                closed |=
                    self.plan.closing_note.is_some_and(|note| cells.take(1).any(|cell| *cell == *note.as_bytes()));
            } else if let Some(reason) = self.exclusion(cells.clone()) {
                left_out.push(reason);
            } else if range.len() + 1 < self.least_cells {
                // Refused here so that tiny rows under a wide header cannot claim a huge block.
                return Err(self.too_short(*line, cells.count()));
            } else {
                kept.push((*line, cells));
            }
        }
        if kept.len() * self.plan.texts.len() > limits::TEXT_BYTES / 64 {
            return Err(self
                .origin
                .error("its rows are far shorter than its header")
                .remedy("give each row all its cells"));
        }
        let mut texts: Vec<_> = self.plan.texts.iter().map(|_| StringBuilder::with_capacity(kept.len(), 0)).collect();
        let (mut numbers, mut short_line) = (Block::zeros(kept.len(), self.plan.numbers.len()), None);
        // A few rows are gathered first, so that the block's columns are written a cache line at a time.
        let mut rows = vec![vec![0.0; numbers.columns]; TILE_ROWS];
        for (tile, records) in kept.chunks(TILE_ROWS).enumerate() {
            for ((line, cells), values) in records.iter().zip(&mut rows) {
                if !self.parse_row(bytes, *line, cells.clone(), &mut texts, values)? {
                    short_line = short_line.or(Some(*line));
                }
            }
            for (slot, column) in numbers.values.chunks_exact_mut(kept.len()).enumerate() {
                column[tile * TILE_ROWS..].iter_mut().zip(&rows).for_each(|(value, row)| *value = row[slot]);
            }
        }
        for &code in &self.codes {
            numbers.values.iter_mut().filter(|value| **value == code).for_each(|value| *value = f64::NAN);
        }
        if self.plan.are_counts {
            self.check_counts(&numbers, |row| kept[row].0)?;
        }
        let texts = texts.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
        Ok(Parsed { texts, numbers, left_out, short_line, closed })
    }

    fn is_blank_or_note(&self, mut cells: Cells) -> bool {
        let first = cells.next().unwrap_or_default();
        // Old Windows programs end a file with control-Z.
        matches!(first.trim_ascii(), [] | [b'#' | b'!', ..] | [0x1a]) && cells.all(|cell| cell.trim_ascii().is_empty())
    }

    /// Such as a row of remarks on the annotations.
    fn has_no_id_or_value(&self, cells: Cells) -> bool {
        let counts = |role: &Role| matches!(role, Role::Number(_) | Role::Text(0));
        let is_empty = |(cell, role): (Cow<[u8]>, _)| !counts(role) || cell.trim_ascii().is_empty();
        !self.plan.numbers.is_empty() && cells.zip(&self.roles).all(is_empty)
    }

    /// Why a row is left out, if it is.
    fn exclusion(&self, cells: Cells) -> Option<&'static str> {
        let rules = &self.plan.exclusions;
        let needed = rules.iter().map(|rule| rule.column + 1).max().unwrap_or(0);
        cells.take(needed).enumerate().find_map(|(column, cell)| {
            let applies = |rule: &&Exclusion| {
                rule.column == column && str::from_utf8(&cell).is_ok_and(|cell| (rule.applies)(cell.trim()))
            };
            rules.iter().find(applies).map(|rule| rule.reason)
        })
    }

    /// Refuses a negative count. `line_of` gives the line of a row of the block.
    fn check_counts(&self, numbers: &Block, line_of: impl Fn(usize) -> usize) -> Result<()> {
        let is_negative = |value: &f64| *value < 0.0;
        if !numbers.values.iter().fold(false, |found, value| found | is_negative(value)) {
            return Ok(());
        }
        let at = numbers.values.iter().position(is_negative).unwrap_or_default();
        let (name, value) = (excerpt(&self.plan.names[self.plan.numbers[at / numbers.rows]]), numbers.values[at]);
        Err(self
            .origin
            .error_at(line_of(at % numbers.rows), format!("column '{name}' holds {value}, and no count is negative"))
            .remedy("give the raw counts, or --missing if this stands for a missing one"))
    }

    /// Returns whether the row had all its cells.
    fn parse_row(
        &self,
        chunk: &[u8],
        line: usize,
        mut cells: Cells,
        texts: &mut [StringBuilder],
        values: &mut [f64],
    ) -> Result<bool> {
        let mark = if self.plan.notation.decimal == Decimal::Point { b'.' } else { b',' };
        let (whole_row, mut complete, mut column) = (cells.clone(), true, 0);
        while let Some(&role) = self.roles.get(column) {
            if let Role::Number(slot) = role
                && let taken @ 1.. = cells.plain_numbers(chunk, mark, &mut values[slot..][..self.runs[column]])
            {
                column += taken;
                continue;
            }
            let cell = match cells.next() {
                Some(cell) => cell,
                None if column < self.least_cells => return Err(self.too_short(line, column)),
                None => {
                    complete &= matches!(role, Role::Blank);
                    Default::default()
                }
            };
            self.check_cell(line, &cell)?;
            let text = || str::from_utf8(&cell).map(cleaned).map_err(|_| self.origin.not_utf8(line));
            match role {
                Role::Number(slot) => values[slot] = self.number(line, column, text()?)?,
                Role::Text(slot) => texts[slot].append_value(text()?),
                Role::Blank if !text()?.is_empty() => {
                    let message = format!(
                        "column {} holds '{}' but has no name; check that each name in the header is above its values",
                        column + 1,
                        excerpt(text()?)
                    );
                    return Err(self.origin.error_at(line, message));
                }
                Role::Blank | Role::Passed => {}
            }
            column += 1;
        }
        if cells.any(|cell| !cell.trim_ascii().is_empty()) {
            let (found, expected) = (whole_row.count(), self.roles.len());
            let message =
                format!("it has {found} cells and the header has {expected}; quote any cell that holds the separator");
            return Err(self.origin.error_at(line, message));
        }
        Ok(complete)
    }

    fn check_cell(&self, line: usize, cell: &[u8]) -> Result<()> {
        let count = |byte| memchr::memchr_iter(byte, cell).count();
        if cell.len() > limits::CELL_BYTES {
            Err(self
                .origin
                .error_at(line, "a cell is over 16 MB, the limit")
                .remedy("look for a quote that is never closed"))
        } else if cell.contains(&b'\n') && self.origin.separator == b'\t' && count(b'\t') + 1 >= self.roles.len().max(2)
        {
            Err(self.origin.error_at(line, "a quote opens here and closes rows later").remedy("remove it"))
        } else {
            Ok(())
        }
    }

    fn number(&self, line: usize, column: usize, cell: &str) -> Result<f64> {
        if self.plan.missing.iter().any(|word| word == cell) {
            return Ok(f64::NAN);
        }
        self.plan.notation.parse(cell).ok_or_else(|| {
            let (name, shown) = (excerpt(&self.plan.names[column]), excerpt(cell));
            let fits = |decimal| Notation { decimal, grouped: true }.parse(cell).is_some();
            let way_out = if fits(Decimal::Point) || fits(Decimal::Comma) {
                "write every number with the same decimal mark, or give --decimal point or --decimal comma".to_owned()
            } else {
                format!(
                    "correct it, or give --missing '{shown}', or --annotation-columns '{name}' if this is not a sample"
                )
            };
            self.origin
                .error_at(line, format!("column '{name}' holds '{shown}', which is not a number"))
                .remedy(&way_out)
        })
    }

    fn too_short(&self, line: usize, found: usize) -> bunhill_tables::Error {
        let expected = self.roles.len();
        let message = format!(
            "it has {found} of the header's {expected} cells; if the file is whole, complete or remove this row"
        );
        self.origin.error_at(line, message)
    }
}
