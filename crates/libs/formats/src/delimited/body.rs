//! Parses the rows below a header, in parallel and in bounded memory.
//!
//! Threads take turns to read a few megabytes and cut them at a line end, then each parses its own.

use std::io::Read;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use arrow_array::{Array, ArrayRef, new_empty_array};
use arrow_schema::DataType;
use bunhill_tables::{BlockStore, Result, limits};
use rayon::prelude::*;

use super::parser::Parser;
use super::{Delimited, Origin, split};
use crate::text::Notation;

/// These bound the memory in flight, however many threads there are.
const PART_BYTES: usize = 128 << 20;
const PART_VALUES: usize = 7 << 20;

/// What to take from each row. Columns that are named but not listed are passed over.
#[derive(Default)]
pub(crate) struct Plan {
    /// Every column's name.
    pub(crate) names: Vec<String>,
    /// The columns to keep as text.
    pub(crate) texts: Vec<usize>,
    /// The columns to keep as numbers.
    pub(crate) numbers: Vec<usize>,
    pub(crate) notation: Notation,
    /// Further words or numbers that stand for a missing number.
    pub(crate) missing: Vec<String>,
    /// Whether the numbers are counts, and so cannot be negative.
    pub(crate) are_counts: bool,
    /// Whether a row may end early, once it has given every number.
    pub(crate) ragged: bool,
    pub(crate) exclusions: Vec<Exclusion>,
    /// A note that must come after the rows, to show that the file is whole.
    pub(crate) closing_note: Option<&'static str>,
}

/// A rule that leaves rows out, by what one column holds.
#[derive(Clone, Copy)]
pub(crate) struct Exclusion {
    pub(crate) column: usize,
    pub(crate) applies: fn(&str) -> bool,
    /// What such rows are, as a phrase that follows "rows".
    pub(crate) reason: &'static str,
}

/// The rows of a file, by column.
#[derive(Default)]
pub(crate) struct Body {
    /// Never null, and in the plan's order.
    pub(crate) texts: Vec<ArrayRef>,
    pub(crate) numbers: BlockStore,
    /// The reason for each row that was left out.
    pub(crate) left_out: Vec<&'static str>,
    /// The first line that ended early.
    pub(crate) short_line: Option<usize>,
}

#[derive(Default)]
pub(super) struct Chunk {
    pub(super) bytes: Vec<u8>,
    /// Each record's line number and bytes.
    pub(super) records: Vec<(usize, Range<usize>)>,
}

impl Delimited {
    /// Reads all the remaining rows.
    pub(crate) fn read_body(self, plan: &Plan) -> Result<Body> {
        let (origin, mut parts) = (self.origin.clone(), Vec::new());
        let mut whole = Body::default();
        self.for_each_part(plan, &mut |part| {
            whole.short_line = whole.short_line.or(part.short_line);
            parts.push(part.texts);
            whole.numbers.append(part.numbers)
        })?;
        Ok(Body { texts: joined(&origin, plan, &parts)?, ..whole })
    }

    /// Reads all the remaining rows, about a Parquet row group of them at a time.
    pub(crate) fn for_each_part(self, plan: &Plan, visit: &mut dyn FnMut(Body) -> Result<()>) -> Result<()> {
        if plan.texts.len() > limits::TEXT_COLUMNS {
            return Err(self.origin.error(format!("it has over {} columns of text, the limit", limits::TEXT_COLUMNS)));
        }
        let origin = self.origin.clone();
        let parser = Parser::new(&origin, plan);
        // Wide rows need large chunks, or each column would come in many tiny pieces.
        let size = (plan.names.len() << 12).clamp(1 << 20, 16 << 20);
        let (mut file, mut text_bytes, mut closed) = (self, 0, false);
        loop {
            let most_rows = PART_VALUES / plan.numbers.len().max(1);
            let chunks = file.parse_chunks(size, most_rows, |chunk| parser.parse(&chunk.bytes, &chunk.records));
            if chunks.is_empty() {
                let lacking = plan.closing_note.filter(|_| !closed);
                return lacking.map_or(Ok(()), |note| {
                    Err(origin.error(format!("it is cut short, with no line '{note}'")).remedy("fetch it again"))
                });
            }
            let (mut part, mut texts) = (Body::default(), Vec::new());
            for parsed in chunks {
                let parsed = parsed?;
                closed |= parsed.closed;
                part.left_out.extend(parsed.left_out);
                part.short_line = part.short_line.or(parsed.short_line);
                part.numbers.push(parsed.numbers)?;
                texts.push(parsed.texts);
            }
            part.texts = joined(&origin, plan, &texts)?;
            text_bytes += part.texts.iter().map(|column| column.get_buffer_memory_size()).sum::<usize>();
            if text_bytes > limits::TEXT_BYTES {
                return Err(origin.error("it holds over 1 GB of text, the limit").remedy("save it as Parquet"));
            }
            visit(part)?;
        }
    }

    /// Parses the next chunks of `size` bytes in parallel, up to about `most_rows`. The results are in the file's
    /// order, and at its end there are none.
    pub(super) fn parse_chunks<T: Send>(
        &mut self,
        size: usize,
        most_rows: usize,
        parse: impl Fn(&Chunk) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let shared = Mutex::new((self, 0));
        let take = |chunk: &mut Chunk, _| {
            let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let (file, rows) = &mut *shared;
            let (line, read) = (*rows < most_rows).then(|| (file.line, file.next_chunk(chunk, size)))?;
            *rows += chunk.records.len();
            drop(shared);
            (read.is_err() || !chunk.records.is_empty()).then(|| (line, read.and_then(|()| parse(chunk))))
        };
        let turns = (0..PART_BYTES / size).into_par_iter();
        let mut chunks: Vec<_> = turns.map_init(Chunk::default, take).flatten_iter().collect();
        chunks.sort_by_key(|(line, _)| *line);
        chunks.into_iter().map(|(_, parsed)| parsed).collect()
    }

    /// Consumes about `size` bytes of whole records. After an error, or at the end, there are none.
    pub(super) fn next_chunk(&mut self, chunk: &mut Chunk, size: usize) -> Result<()> {
        chunk.records.clear();
        let (mut held, mut used) = (0, 0);
        while chunk.records.is_empty() && !(self.ended && self.start == self.buffer.len()) {
            let read = self.check_line(held).and_then(|()| self.read_into(&mut chunk.bytes, held, size.max(2 * held)));
            held = read.inspect_err(|_| (self.ended, self.start) = (true, self.buffer.len()))?;
            let ended = self.ended && self.start == self.buffer.len();
            while let Some(record) = split::record(&chunk.bytes[used..held], self.origin.separator, ended) {
                chunk.records.push((self.line, used..used + record.length));
                (used, self.line) = (used + record.next, self.line + record.lines);
            }
        }
        match self.start.checked_sub(held - used).filter(|_| self.start < self.buffer.len()) {
            Some(start) => self.start = start,
            None => (self.buffer, self.start) = (chunk.bytes[used..held].to_vec(), 0),
        }
        Ok(())
    }

    /// Fills `bytes[held..wanted]`, from the buffer and then from the source, and returns how far it got.
    fn read_into(&mut self, bytes: &mut Vec<u8>, mut held: usize, wanted: usize) -> Result<usize> {
        let wanted = if self.ended { wanted.min(held + self.buffer.len() - self.start) } else { wanted };
        if bytes.len() < wanted {
            let mut larger = vec![0; wanted];
            larger[..held].copy_from_slice(&bytes[..held]);
            *bytes = larger;
        }
        let buffered = (self.buffer.len() - self.start).min(wanted - held);
        bytes[held..][..buffered].copy_from_slice(&self.buffer[self.start..][..buffered]);
        (self.start, held) = (self.start + buffered, held + buffered);
        while held < wanted && !self.ended {
            let count = self.source.read(&mut bytes[held..wanted]);
            let count = count.map_err(|error| self.origin.error(format!("cannot be read: {error}")))?;
            (held, self.ended) = (held + count, count == 0);
        }
        Ok(held)
    }
}

/// The text columns of consecutive runs of rows, each as one.
fn joined(origin: &Origin, plan: &Plan, runs: &[Vec<ArrayRef>]) -> Result<Vec<ArrayRef>> {
    let empty = new_empty_array(&DataType::Utf8);
    let nothing: &dyn Array = &empty;
    let join = |column: usize| {
        let parts: Vec<&dyn Array> = runs.iter().map(|run| &*run[column]).collect();
        arrow_select::concat::concat(if parts.is_empty() { std::slice::from_ref(&nothing) } else { &parts })
            .map_err(|error| origin.error(error))
    };
    (0..plan.texts.len()).into_par_iter().map(join).collect()
}
