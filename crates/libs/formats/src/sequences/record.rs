//! One sequence, as every format gives it.

use std::collections::HashMap;

use super::lines::{Fault, Line};

/// One sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Its name. In FASTA that is the header's first word, or the whole header if another starts with the same word.
    pub id: String,
    /// Upper-case letters, `-` for a gap, `*` for a stop and `?` for an unknown residue.
    pub residues: Vec<u8>,
    /// The line of the file on which it is first named.
    pub line: usize,
}

impl Record {
    pub(super) fn named(name: &[u8], line: usize) -> Self {
        Self { id: String::from_utf8_lossy(name).trim().into(), residues: Vec::new(), line }
    }

    /// Adds the residues of a line. Dots stay, since their meaning depends on the format.
    pub(super) fn append(&mut self, line: Line) -> Result<(), Fault> {
        let is_residue = |byte: u8| byte.is_ascii_alphabetic() | matches!(byte, b'-' | b'.' | b'~' | b'*' | b'?');
        let spelled = |byte: u8| if byte == b'~' { b'-' } else { byte.to_ascii_uppercase() };
        // Folds without an early exit are vectorised, and nearly every line passes one of them.
        if line.text.iter().fold(true, |plain, &byte| plain & (byte.is_ascii_uppercase() | (byte == b'-'))) {
            self.residues.extend_from_slice(line.text);
            return Ok(());
        }
        if line.text.iter().fold(true, |clean, &byte| clean & is_residue(byte)) {
            self.residues.extend(line.text.iter().map(|&byte| spelled(byte)));
            return Ok(());
        }
        for letter in String::from_utf8_lossy(line.text).chars().filter(|letter| !letter.is_whitespace()) {
            let Some(byte) = u8::try_from(letter).ok().filter(|&byte| is_residue(byte)) else {
                let remedy = if letter == '>' { "start each header on a new line" } else { "remove it" };
                return Err(
                    line.fault(format!("{letter:?} in sequence '{}' is not a residue or a gap", self.id), remedy)
                );
            };
            self.residues.push(spelled(byte));
        }
        Ok(())
    }

    /// The first record that has the commonest length; of equally common lengths, the greatest.
    pub fn of_usual_length(records: &[Self]) -> Option<&Self> {
        let mut counts = HashMap::<usize, usize>::new();
        records.iter().for_each(|record| *counts.entry(record.residues.len()).or_default() += 1);
        records.iter().rev().max_by_key(|record| (counts[&record.residues.len()], record.residues.len()))
    }
}

pub(super) fn refuse_empty(records: Vec<Record>) -> Result<Vec<Record>, Fault> {
    if let Some(Record { id, line, .. }) = records.iter().find(|record| record.residues.is_empty()) {
        return Err(Fault::new(*line, format!("sequence '{id}' has no residues"), "complete it, or remove its name"));
    }
    if records.is_empty() {
        return Err(Fault::new(1, "it has no sequences", "a FASTA record is '>id' and then lines of residues"));
    }
    Ok(records)
}
