//! Stockholm, as Pfam, Rfam and HMMER write it: named rows among `#` annotations, closed by `//`.

use super::dots;
use super::lines::{Fault, filled_lines};
use super::record::Record;
use super::rows::Rows;

pub fn parse(text: &[u8]) -> Result<Vec<Record>, Fault> {
    let (mut rows, mut lines, mut last_line) = (Rows::default(), filled_lines(text), 1);
    while let Some(line) = lines.next() {
        last_line = line.number;
        match line.split_word() {
            ([b'#', ..], _) => {}
            (b"//", _) => {
                if let Some(next) = lines.next() {
                    return Err(next.fault("more follows the '//' that ends the alignment", "keep one in each file"));
                }
                rows.check(None, None)?;
                return Ok(dots::as_gaps(rows.records));
            }
            (name, residues) => {
                let sequence = rows.find(name, line.number);
                rows.append(sequence, residues)?;
            }
        }
    }
    Err(Fault::cut_short(last_line, "the '//' that closes a Stockholm alignment"))
}
