//! Clustal, which MUSCLE, MAFFT, T-Coffee and ProbCons write too: a title, then blocks of named rows.

use super::dots;
use super::lines::{Fault, Line, after_comments};
use super::record::Record;
use super::rows::Rows;

/// Whether a line, in lower case, is such a file's title.
pub fn is_header(line: &[u8]) -> bool {
    line.starts_with(b"clustal") || memchr::memmem::find(line, b"multiple sequence alignment").is_some()
}

pub fn parse(text: &[u8]) -> Result<Vec<Record>, Fault> {
    let marks_conservation = |line: &Line| line.text.iter().all(|byte| b"*:. \t".contains(byte));
    let mut rows = Rows::default();
    for line in after_comments(text).skip(1).filter(|line| !marks_conservation(line)) {
        let (name, rest) = line.split_word();
        // A row may end with the number of residues so far.
        let digits = rest.text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let sequence = rows.find(name, line.number);
        rows.append(sequence, Line { text: &rest.text[..rest.text.len() - digits], ..rest })?;
    }
    rows.check(None, None)?;
    Ok(dots::as_gaps(rows.records))
}
