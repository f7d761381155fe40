//! An alignment whose sequences come a row at a time, and the line at which one goes wrong.

use std::collections::HashMap;

use super::lines::{Fault, Line};
use super::record::Record;

/// The sequences so far.
#[derive(Default)]
pub struct Rows {
    pub records: Vec<Record>,
    /// For each sequence, the line of each of its rows and its length after that row.
    rows: Vec<Vec<(usize, usize)>>,
    positions: HashMap<String, usize>,
    /// The line of the latest row.
    pub last_line: usize,
}

impl Rows {
    /// Starts another sequence, and returns its position.
    pub fn start(&mut self, name: &[u8], line: usize) -> usize {
        self.records.push(Record::named(name, line));
        self.rows.push(Vec::new());
        self.records.len() - 1
    }

    /// The position of the sequence of this name, which is started if it is new.
    pub fn find(&mut self, name: &[u8], line: usize) -> usize {
        let next = self.records.len();
        let position = *self.positions.entry(String::from_utf8_lossy(name).into_owned()).or_insert(next);
        if position == next { self.start(name, line) } else { position }
    }

    /// Adds a row of residues to a sequence.
    pub fn append(&mut self, sequence: usize, residues: Line) -> Result<(), Fault> {
        self.records[sequence].append(residues)?;
        self.rows[sequence].push((residues.number, self.records[sequence].residues.len()));
        self.last_line = residues.number;
        Ok(())
    }

    /// Refuses sequences of unequal length, or of another number or length than the file declares.
    pub fn check(&self, count: Option<usize>, length: Option<usize>) -> Result<(), Fault> {
        let Some(usual) = Record::of_usual_length(&self.records) else {
            return Err(Fault::cut_short(self.last_line.max(1), "any sequence"));
        };
        let expected = length.unwrap_or(usual.residues.len());
        let of_length = |length: usize| self.records.iter().position(|record| record.residues.len() == length);
        let odd_one = |length: usize| self.records.iter().position(|record| record.residues.len() != length);
        let model = of_length(expected).or(of_length(usual.residues.len())).unwrap_or(0);
        if let Some(odd) = odd_one(self.records[model].residues.len()) {
            return Err(self.unequal(odd, model));
        }
        let found = usual.residues.len();
        if found != expected {
            let problem = format!("the sequences end after {found} columns, but the file declares {expected}");
            return Err(Fault::new(self.last_line, problem, "if it was cut short, copy or save it again"));
        }
        match count.filter(|&count| count != self.records.len()) {
            Some(count) => Err(Fault::new(
                self.last_line,
                format!("it has {} sequences, but declares {count}", self.records.len()),
                "if it was cut short, copy or save it again",
            )),
            None => Ok(()),
        }
    }

    /// The fault of a sequence whose length is not that of `model`, at the first row where they part.
    fn unequal(&self, odd: usize, model: usize) -> Fault {
        let (rows, model_rows) = (&self.rows[odd], &self.rows[model]);
        let parting = rows.iter().zip(model_rows).find(|(row, other)| row.1 != other.1).map(|(row, _)| row.0);
        let [(id, length), (other, other_length)] =
            [odd, model].map(|sequence| (&self.records[sequence].id, self.records[sequence].residues.len()));
        let remedy = match rows.len() == 2 * model_rows.len() {
            true => "if two sequences have that name, give each its own",
            false => "correct the row, or if the file was cut short, copy or save it again",
        };
        Fault::new(
            parting.unwrap_or(self.last_line),
            format!("'{id}' has length {length} but '{other}' has length {other_length}"),
            remedy,
        )
    }
}
