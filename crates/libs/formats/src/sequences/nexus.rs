//! The matrix of a NEXUS file's DATA or CHARACTERS block (Maddison, Swofford and Maddison 1997, Syst Biol 46:590).

mod tokens;

use tokens::{Token, tokens};

use super::dots;
use super::lines::{Fault, Line, lines};
use super::record::Record;
use super::rows::Rows;

/// What the commands before the matrix say of it.
#[derive(Default)]
struct Format {
    sequences: Option<usize>,
    columns: Option<usize>,
    is_interleaved: bool,
    gap: Option<u8>,
    missing: Option<u8>,
    /// The symbol for "the same as the first sequence".
    matching: Option<u8>,
}

pub fn parse(text: &[u8]) -> Result<Vec<Record>, Fault> {
    let tokens = tokens(lines(text))?;
    let start = tokens.iter().position(|token| token.is("#nexus")).map_or(0, |header| header + 1);
    let (mut format, mut block, mut records) = (Format::default(), None, None);
    for command in tokens[start..].split_inclusive(|token| token.is(";")) {
        let is_in = |name: &str| block.is_some_and(|block: &Token| block.is(name));
        let is_data = is_in("data") || is_in("characters");
        match command {
            [keyword, name, ..] if keyword.is("begin") => block = Some(name),
            [keyword, ..] if keyword.is("end") || keyword.is("endblock") => block = None,
            [keyword, settings @ ..] if keyword.is("dimensions") && (is_data || is_in("taxa")) => {
                format.read(settings)?
            }
            [keyword, settings @ ..] if keyword.is("format") && is_data => format.read(settings)?,
            [keyword, ..] if keyword.is("matrix") && is_data && records.is_some() => {
                return Err(Fault::new(keyword.line, "it has a second matrix", "keep one in each file"));
            }
            [keyword, cells @ .., end] if keyword.is("matrix") && is_data && end.is(";") => {
                records = Some(format.matrix(cells)?);
            }
            _ => {}
        }
    }
    let last_line = tokens.last().map_or(1, |token| token.line);
    records.ok_or_else(|| Fault::cut_short(last_line, "a DATA or CHARACTERS block's MATRIX and its closing ';'"))
}

impl Format {
    fn read(&mut self, settings: &[Token]) -> Result<(), Fault> {
        for (index, key) in settings.iter().enumerate() {
            let value = settings.get(index + 2).filter(|_| settings[index + 1].is("="));
            let word = value.map(|value| String::from_utf8_lossy(&value.text).to_lowercase()).unwrap_or_default();
            let symbol = word.bytes().next().map(|symbol| symbol.to_ascii_uppercase());
            match key.text.to_ascii_lowercase().as_slice() {
                b"ntax" => self.sequences = word.parse().ok(),
                b"nchar" => self.columns = word.parse().ok(),
                b"interleave" => self.is_interleaved = word != "no",
                b"gap" => self.gap = symbol,
                b"missing" => self.missing = symbol,
                b"matchchar" => self.matching = symbol,
                b"datatype" if !["dna", "rna", "nucleotide", "protein"].contains(&word.as_str()) => {
                    let problem = format!("its DATATYPE is '{word}'");
                    return Err(Fault::new(key.line, problem, "give an alignment of DNA, RNA or protein alone"));
                }
                b"transpose" | b"nolabels" | b"tokens" | b"equate" if word != "no" => {
                    let problem = format!("a matrix with {} is not read", key.as_line().excerpt());
                    return Err(Fault::new(key.line, problem, "save the alignment without it, or as FASTA"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn matrix(&self, cells: &[Token]) -> Result<Vec<Record>, Fault> {
        let (mut rows, mut current) = (Rows::default(), None);
        for line in cells.chunk_by(|a, b| a.line == b.line) {
            // Unless they are interleaved, sequences run on over lines until they have every column.
            let runs_on = |&sequence: &usize| {
                let length = rows.records[sequence].residues.len();
                !self.is_interleaved && self.columns.is_some_and(|columns| length < columns)
            };
            let (sequence, words) = match current.filter(runs_on) {
                Some(sequence) => (sequence, line),
                None => (rows.find(&line[0].text, line[0].line), &line[1..]),
            };
            let appended = rows.append(sequence, Line { number: line[0].line, text: &self.residues(words) });
            let is_overrun = self.columns.is_some_and(|columns| rows.records[sequence].residues.len() > columns);
            if words.len() == line.len() && (appended.is_err() || is_overrun) {
                let problem =
                    format!("'{}' does not end at the NCHAR that the file declares", rows.records[sequence].id);
                return Err(Fault::new(line[0].line, problem, "correct its residues, in this line or those before"));
            }
            appended?;
            current = Some(sequence);
        }
        rows.check(self.sequences, self.columns)?;
        let mut records = rows.records;
        let first = records[0].residues.clone();
        if first.contains(&b'.') {
            let problem = "the first sequence has the MATCHCHAR, with nothing to match";
            return Err(Fault::new(records[0].line, problem, "spell its residues out"));
        }
        records.iter_mut().for_each(|record| dots::replace(record, &first));
        Ok(records)
    }

    /// A row in the usual symbols, with dots for matches. A set of states, such as `{AG}`, is an unknown residue.
    fn residues(&self, words: &[Token]) -> Vec<u8> {
        let mut symbols = words.iter().flat_map(|word| &word.text).map(u8::to_ascii_uppercase);
        let mut residues = Vec::new();
        while let Some(symbol) = symbols.next() {
            residues.push(match symbol {
                b'{' | b'(' => symbols.find(|close| matches!(close, b'}' | b')')).map_or(symbol, |_| b'?'),
                _ if Some(symbol) == self.matching => b'.',
                _ if Some(symbol) == self.missing => b'?',
                _ if Some(symbol) == self.gap || symbol == b'.' => b'-',
                _ => symbol,
            });
        }
        residues
    }
}
