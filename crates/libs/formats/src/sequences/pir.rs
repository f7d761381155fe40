//! PIR, also called NBRF: `>P1;id`, a line of description that may be empty, and residues up to a `*`.

use super::dots;
use super::lines::{Fault, Line, after_comments};
use super::record::Record;

/// The codes for whole proteins, fragments, and kinds of DNA and RNA.
const KINDS: [&[u8]; 10] = [b"p1", b"f1", b"d1", b"dl", b"dc", b"rl", b"rc", b"n1", b"n3", b"xx"];

/// Whether a line starts an entry.
pub fn is_header(line: &[u8]) -> bool {
    matches!(line, [b'>', _, _, b';', ..] if KINDS.iter().any(|kind| kind.eq_ignore_ascii_case(&line[1..3])))
}

pub fn parse(text: &[u8]) -> Result<Vec<Record>, Fault> {
    let mut lines = after_comments(text).map(|line| Line { text: line.text.trim_ascii_start(), ..line });
    let mut records = Vec::new();
    while let Some(header) = lines.next() {
        match header.text {
            // Lettered notes, such as `C;Species:`, follow a sequence.
            [] | [_, b';', ..] => {}
            text if is_header(text) => {
                let record = Record::named(&text[4..], header.number);
                records.push(read_residues(record, &mut lines.by_ref().skip(1))?);
            }
            _ => {
                let problem = format!("{:?} follows the '*' that ends a PIR sequence", header.excerpt());
                return Err(header.fault(problem, "start each entry with a header such as '>P1;id'"));
            }
        }
    }
    Ok(dots::as_gaps(records))
}

fn read_residues<'a>(mut record: Record, lines: &mut impl Iterator<Item = Line<'a>>) -> Result<Record, Fault> {
    let mut last_line = record.line;
    for line in lines.take_while(|line| !line.text.starts_with(b">")) {
        last_line = line.number;
        record.append(line)?;
        if record.residues.pop_if(|last| *last == b'*').is_some() {
            return Ok(record);
        }
    }
    Err(Fault::new(
        last_line,
        format!("sequence '{}' has a PIR header, but no '*' at its end, so it may be cut short", record.id),
        "complete it, or if the file is FASTA, take the ';' out of its ids",
    ))
}
