//! FASTA, in any letter case and with any line ends, wrapped or not, gzipped or not.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::path::Path;

use bunhill_tables::{Error, Finished, Partial, Result};

use crate::text;

/// One sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The header's first word, or the whole header if another record starts with the same word.
    pub id: String,
    /// Upper-case letters, `-` for a gap, `*` for a stop and `?` for an unknown residue.
    pub residues: Vec<u8>,
}

/// Reads every record. There is at least one, and none is empty.
pub fn read(path: &Path) -> Result<Vec<Record>> {
    parse(text::open(path)?).map_err(|message| Error::input(path, message))
}

/// Writes records, 60 residues to a line.
pub fn write(path: &Path, records: &[Record]) -> Result<Finished> {
    Partial::write(path, |file: &mut dyn Write| {
        records.iter().try_for_each(|record| {
            writeln!(file, ">{}", record.id)?;
            record.residues.chunks(60).try_for_each(|line| file.write_all(line).and_then(|()| writeln!(file)))
        })
    })
}

fn parse(source: impl BufRead) -> std::result::Result<Vec<Record>, String> {
    let (mut records, mut number) = (Vec::<Record>::new(), 0);
    for chunk in source.split(b'\n') {
        let chunk = chunk.map_err(|error| format!("cannot be read: {error}"))?;
        for line in chunk.trim_ascii_end().split(|&byte| byte == b'\r').map(<[u8]>::trim_ascii) {
            number += 1;
            match (line, records.last_mut()) {
                ([] | [b';' | b'#', ..], _) => {}
                ([b'>'], _) => return Err(format!("line {number}: the header is empty; put an id after '>'")),
                ([b'>', header @ ..], _) => {
                    records.push(Record { id: String::from_utf8_lossy(header).trim().into(), residues: Vec::new() });
                }
                (_, Some(record)) => append(record, line).map_err(|message| format!("line {number}: {message}"))?,
                (_, None) => {
                    let start: String = String::from_utf8_lossy(line).chars().take(30).collect();
                    return Err(format!(
                        "line {number}: {start:?} comes before any '>' header; save the sequences as FASTA"
                    ));
                }
            }
        }
    }
    shorten_ids(&mut records);
    if let Some(empty) = records.iter().find(|record| record.residues.is_empty()) {
        return Err(format!("sequence '{}' has no residues; remove its header", empty.id));
    }
    if records.is_empty() {
        return Err("it has no sequences; a FASTA record is '>id' and then lines of residues".into());
    }
    read_dots(&mut records)?;
    Ok(records)
}

fn append(record: &mut Record, line: &[u8]) -> std::result::Result<(), String> {
    let is_residue = |byte: u8| byte.is_ascii_alphabetic() | matches!(byte, b'-' | b'.' | b'~' | b'*' | b'?');
    // A fold without an early exit is vectorised, and nearly every line passes it.
    if line.iter().fold(true, |clean, &byte| clean & is_residue(byte)) {
        record.residues.extend(line.iter().map(u8::to_ascii_uppercase));
        return Ok(());
    }
    for letter in String::from_utf8_lossy(line).chars().filter(|letter| !letter.is_whitespace()) {
        let Some(byte) = u8::try_from(letter).ok().filter(|&byte| is_residue(byte)) else {
            let way_out = if letter == '>' { "start each header on a new line" } else { "remove it" };
            return Err(format!("{letter:?} in sequence '{}' is not a residue or a gap; {way_out}", record.id));
        };
        record.residues.push(byte.to_ascii_uppercase());
    }
    Ok(())
}

fn shorten_ids(records: &mut [Record]) {
    let first_word = |header: &str| header.split_whitespace().next().unwrap_or_default().to_owned();
    let mut uses: HashMap<String, usize> = HashMap::new();
    records.iter().for_each(|record| *uses.entry(first_word(&record.id)).or_default() += 1);
    for record in records.iter_mut().filter(|record| uses[&first_word(&record.id)] == 1) {
        record.id = first_word(&record.id);
    }
}

/// Dots are gaps in most files, but some editors write them for "the same as the reference".
fn read_dots(records: &mut [Record]) -> std::result::Result<(), String> {
    let reference = match records.iter().find(|record| !has_dots(record)) {
        Some(reference) if dots_are_matches(reference, records)? => {
            tracing::info!("dots are read as matches to '{}'; if they are gaps, write them as '-'", reference.id);
            reference.residues.clone()
        }
        _ => Vec::new(),
    };
    for Record { residues, .. } in records {
        if residues.len() == reference.len() {
            residues
                .iter_mut()
                .zip(&reference)
                .filter(|(byte, _)| **byte == b'.')
                .for_each(|(byte, same)| *byte = *same);
        }
        residues.iter_mut().for_each(|byte| *byte = if matches!(byte, b'.' | b'~') { b'-' } else { *byte });
    }
    Ok(())
}

fn has_dots(record: &Record) -> bool {
    record.residues.contains(&b'.')
}

/// Sequences that write matches as dots never spell one out. Those that write gaps so do, even by chance,
/// and have their letters in long stretches.
fn dots_are_matches(reference: &Record, records: &[Record]) -> std::result::Result<bool, String> {
    let is_known = |byte: u8| byte.is_ascii_alphabetic() && !matches!(byte, b'N' | b'X');
    let dotted = || records.iter().filter(|other| other.residues.len() == reference.residues.len() && has_dots(other));
    let (mut dots, mut runs, mut letters, mut same) = (0, 0, 0, 0);
    for record in dotted() {
        let mut previous = 0;
        for (&byte, &above) in record.residues.iter().zip(&reference.residues).filter(|(_, above)| is_known(**above)) {
            dots += usize::from(byte == b'.');
            runs += usize::from(byte == b'.' && previous != b'.');
            letters += usize::from(is_known(byte));
            same += usize::from(byte == above);
            previous = byte;
        }
    }
    let are_gaps = 10 * dots <= letters || 2 * same > letters || (50 * same > letters && letters >= 3 * runs);
    // A sequence without a letter may be a copy of the reference, or absent.
    let blank = dotted().find(|record| !record.residues.iter().any(u8::is_ascii_alphabetic));
    match blank.or(dotted().next().filter(|_| !are_gaps && (same > 0 || dots < 10))) {
        Some(record) => Err(format!(
            "the dots in sequence '{}' may mean gaps or matches to '{}'; write matches as letters and gaps as '-'",
            record.id, reference.id
        )),
        None => Ok(!are_gaps),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_does_not_matter() {
        let clean = parse(&b">a\nAC-GT\n>b\nAAAGT\n"[..]).unwrap();
        assert_eq!(clean[0], Record { id: "a".into(), residues: b"AC-GT".to_vec() });
        for text in ["; note\n\n> a first\r\nac.\r\ngt \r\n\r\n>b\tsecond\r\nAAA GT", ">a\rAC~GT\r>b\rAAAGT\r"] {
            assert_eq!(parse(text.as_bytes()).unwrap(), clean);
        }
    }

    #[test]
    fn dots_are_matches_only_where_no_match_is_spelt_out() {
        let reference = ">a\nMKWVTFISLLFHCYGPDQRAYSWQ-E\n";
        for (dotted, meant) in [
            (".RY.S.LT.IY.A.A.E..S.T-..D", "MRYVSFLTLIYHAYAPEQRSYT-Q-D"),
            ("MRWV..................WQAE", "MRWV------------------WQAE"),
        ] {
            assert_eq!(parse(format!("{reference}>b\n{dotted}").as_bytes()).unwrap()[1].residues, meant.as_bytes());
            assert_eq!(parse(format!(">b\n{dotted}\n{reference}").as_bytes()).unwrap()[0].residues, meant.as_bytes());
        }
    }

    #[test]
    fn dots_among_spelt_matches_are_gaps() {
        assert_eq!(parse(&b">a\nGATTACA\n>b\nGA.T.CA\n"[..]).unwrap()[1].residues, b"GA-T-CA");
    }

    #[test]
    fn headers_that_share_a_first_word_are_kept_whole() {
        let records = parse(&b">Mus musculus\nA\n>Mus caroli\nA\n>Rattus rattus\nA\n"[..]).unwrap();
        assert_eq!(
            records.iter().map(|record| &*record.id).collect::<Vec<_>>(),
            ["Mus musculus", "Mus caroli", "Rattus"]
        );
    }

    #[test]
    fn refusals_name_the_place() {
        for (text, message) in [
            ("", "no sequences"),
            ("CLUSTAL W\n", "line 1: \"CLUSTAL W\" comes before"),
            (">a\nACGT>b\nAC\n", "line 2: '>' in sequence 'a'"),
            (">a\n>b\nAC\n", "'a' has no residues"),
            (">a\nACGTACGTACGT\n>b\n............\n", "the dots in sequence 'b' may mean"),
            (">a\nACGT\n>b\n..A.\n", "the dots in sequence 'b' may mean"),
            (">a\nACGTACGTACGTACGT\n>b\n..A...G..T....T.\n", "the dots in sequence 'b' may mean"),
        ] {
            assert!(parse(text.as_bytes()).unwrap_err().contains(message), "{text}");
        }
    }
}
