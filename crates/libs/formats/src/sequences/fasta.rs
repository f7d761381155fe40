//! FASTA, wrapped or not.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use bunhill_tables::{Finished, Partial};
use rayon::prelude::*;

use super::dots;
use super::lines::{Fault, Line, lines};
use super::record::Record;

const LINE_WIDTH: usize = 60;

/// Writes records.
pub fn write(path: &Path, records: &[Record]) -> bunhill_tables::Result<Finished> {
    Partial::write(path, |file: &mut dyn Write| {
        records.iter().try_for_each(|record| {
            writeln!(file, ">{}", record.id)?;
            record.residues.chunks(LINE_WIDTH).try_for_each(|line| file.write_all(line).and_then(|()| writeln!(file)))
        })
    })
}

pub(super) fn parse(text: &[u8]) -> Result<Vec<Record>, Fault> {
    let starts_a_line = |&at: &usize| {
        let before = text[..at].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        matches!(before, None | Some(b'\n' | b'\r'))
    };
    let mut bounds: Vec<usize> = memchr::memchr_iter(b'>', text).filter(starts_a_line).collect();
    bounds.push(text.len());
    let entries: Vec<_> = bounds.par_windows(2).map(|ends| parse_entry(&text[ends[0]..ends[1]])).collect();

    let (mut records, mut lines_before) = (Vec::new(), whole_lines(&text[..bounds[0]]).count());
    for entry in entries {
        let (record, length) = entry.map_err(|fault| Fault { line: lines_before + fault.line, ..fault })?;
        records.push(Record { line: lines_before + 1, ..record });
        lines_before += length;
    }
    shorten_ids(&mut records);
    dots::resolve(&mut records)?;
    Ok(records)
}

/// The lines of a piece of the file, but for the next header's indent.
fn whole_lines(piece: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let indent = piece.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    lines(&piece[..piece.len() - indent])
}

/// One record from its `>` on, and its number of lines.
fn parse_entry(entry: &[u8]) -> Result<(Record, usize), Fault> {
    let mut lines = whole_lines(entry);
    let mut record = Record::named(lines.next().map_or(&[], |header| &header.text[1..]), 1);
    if record.id.is_empty() {
        return Err(Fault::new(1, "the header is empty", "put an id after '>'"));
    }
    record.residues.reserve(entry.len());
    let mut length = 1;
    for line in lines {
        length = line.number;
        if !matches!(line.text.trim_ascii_start(), [b';' | b'#', ..]) {
            record.append(line)?;
        }
    }
    Ok((record, length))
}

fn shorten_ids(records: &mut [Record]) {
    let first_word = |header: &str| header.split_whitespace().next().unwrap_or_default().to_owned();
    let mut uses: HashMap<String, usize> = HashMap::new();
    records.iter().for_each(|record| *uses.entry(first_word(&record.id)).or_default() += 1);
    for record in records.iter_mut().filter(|record| uses[&first_word(&record.id)] == 1) {
        record.id = first_word(&record.id);
    }
}
