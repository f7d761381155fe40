//! PHYLIP alignments: the numbers of sequences and of columns, then the rows.
//!
//! The file does not say whether a name is its line's first word or first ten characters, nor whether the sequences
//! are interleaved. All four readings are tried, and those that give the declared numbers must agree.

use super::dots;
use super::lines::{Fault, Line, after_comments};
use super::record::Record;
use super::rows::Rows;

const STRICT_NAME_WIDTH: usize = 10;

/// Parts a sequence's first line into its name and its residues.
type Naming = for<'a> fn(Line<'a>) -> (&'a [u8], Line<'a>);
type Layout = fn(&[Line], Dimensions, Naming, &mut Rows) -> Result<(), Fault>;

/// What the first line declares.
#[derive(Clone, Copy)]
pub struct Dimensions {
    sequences: usize,
    columns: usize,
}

/// The dimensions, if a line is such a header. Letters for options may follow them.
pub fn dimensions(line: &[u8]) -> Option<Dimensions> {
    let mut words = std::str::from_utf8(line).ok()?.split_whitespace();
    let mut number = || words.next()?.parse().ok().filter(|&number: &usize| number > 0);
    let found = Dimensions { sequences: number()?, columns: number()? };
    words.all(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic())).then_some(found)
}

pub fn parse(text: &[u8]) -> Result<Vec<Record>, Fault> {
    let lines: Vec<Line> = after_comments(text).filter(|line| !line.text.is_empty()).collect();
    let (header, body) = (lines[0], &lines[1..]);
    let Some(declared) = dimensions(header.text) else {
        return Err(header.fault("this is not a PHYLIP header", "give the numbers of sequences and of columns"));
    };
    let mut accepted: Option<Vec<Record>> = None;
    let mut faults = Vec::new();
    for layout in [interleaved as Layout, sequential] {
        for naming in [relaxed_name as Naming, strict_name] {
            let mut rows = Rows::default();
            let outcome = layout(body, declared, naming, &mut rows)
                .and_then(|()| rows.check(Some(declared.sequences), Some(declared.columns)));
            match (outcome, &accepted) {
                (Err(fault), _) => faults.push((progress(&rows, declared), fault)),
                (Ok(()), None) => accepted = Some(rows.records),
                (Ok(()), Some(first)) if first.iter().zip(&rows.records).all(|(a, b)| a.residues == b.residues) => {}
                (Ok(()), Some(_)) => {
                    let problem = "its rows can be read as interleaved or as sequential, with different results";
                    return Err(header.fault(problem, "put each sequence on one line, or save it as FASTA"));
                }
            }
        }
    }
    let Some(mut records) = accepted else {
        let furthest = faults.into_iter().rev().max_by_key(|(progress, _)| *progress);
        return Err(furthest.expect("every reading failed").1);
    };
    dots::resolve(&mut records)?;
    Ok(records)
}

/// How near a reading came to succeeding, which picks the fault that is worth reporting.
fn progress(rows: &Rows, declared: Dimensions) -> (usize, usize, usize) {
    let with_length = |length: usize| rows.records.iter().filter(|record| record.residues.len() == length).count();
    let usual = Record::of_usual_length(&rows.records).map_or(0, |record| record.residues.len());
    (with_length(declared.columns), rows.last_line, with_length(usual))
}

fn relaxed_name(line: Line<'_>) -> (&[u8], Line<'_>) {
    line.split_word()
}

fn strict_name(line: Line<'_>) -> (&[u8], Line<'_>) {
    let (name, text) = line.text.split_at(line.text.len().min(STRICT_NAME_WIDTH));
    (name, Line { text, ..line })
}

/// A row of each sequence in turn. Some programs repeat the names in every block.
fn interleaved(lines: &[Line], declared: Dimensions, naming: Naming, rows: &mut Rows) -> Result<(), Fault> {
    let repeats_names = lines.get(declared.sequences).is_some_and(|&again| naming(again).0 == naming(lines[0]).0);
    for (index, &line) in lines.iter().enumerate() {
        let (name, residues) = naming(line);
        if index < declared.sequences {
            rows.start(name, line.number);
        }
        let (sequence, is_named) = (index % declared.sequences, index < declared.sequences || repeats_names);
        let id = &rows.records[sequence].id;
        if is_named && id != String::from_utf8_lossy(name).trim() {
            return Err(line.fault(format!("a row of '{id}' should be here"), "keep every block in one order"));
        }
        rows.append(sequence, if is_named { residues } else { line })?;
    }
    Ok(())
}

/// All the rows of one sequence, then those of the next.
fn sequential(lines: &[Line], declared: Dimensions, naming: Naming, rows: &mut Rows) -> Result<(), Fault> {
    for &line in lines {
        match rows.records.last().map(|record| record.residues.len()) {
            Some(length) if length > declared.columns => break,
            Some(length) if length < declared.columns => rows.append(rows.records.len() - 1, line)?,
            _ => {
                let (name, residues) = naming(line);
                let sequence = rows.start(name, line.number);
                rows.append(sequence, residues)?;
            }
        }
    }
    Ok(())
}
