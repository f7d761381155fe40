//! Rows whose cells are looked up by position, for readers that need few of many.

use std::borrow::Cow;

use bunhill_tables::Result;

use super::body::Chunk;
use super::split::Cells;
use super::{Delimited, Origin, cleaned};
use crate::text::{Decimal, Notation};

/// Small enough to stay in the processor's cache between reading and parsing.
const CHUNK_BYTES: usize = 1 << 19;

/// One row.
pub(crate) struct Fields<'a> {
    pub(crate) line: usize,
    bytes: &'a [u8],
    /// Where each cell ends in `bytes`.
    ends: &'a [usize],
}

impl<'a> Fields<'a> {
    /// A cell's bytes, as they are written.
    #[inline]
    pub(crate) fn bytes(&self, column: usize) -> &'a [u8] {
        let start = column.checked_sub(1).map_or(0, |previous| self.ends[previous] + 1);
        &self.bytes[start..self.ends[column]]
    }

    /// A cell as a number, with NaN for a missing one.
    #[inline]
    pub(crate) fn number(&self, column: usize, notation: Notation) -> Option<f64> {
        let plain = (notation.decimal == Decimal::Point).then(|| fast_float2::parse(self.bytes(column)).ok());
        plain.flatten().or_else(|| notation.parse(&self.text(column)))
    }

    /// A cell, trimmed.
    pub(crate) fn text(&self, column: usize) -> Cow<'a, str> {
        let bytes = self.bytes(column);
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), |text| cleaned(text).into())
    }
}

/// Some consecutive rows of a file.
pub(crate) struct Records<'a> {
    origin: &'a Origin,
    chunk: &'a Chunk,
}

impl Records<'_> {
    /// Visits the rows that are neither blank nor notes. Each must have `width` cells.
    pub(crate) fn for_each(&self, width: usize, mut visit: impl FnMut(&Fields) -> Result<()>) -> Result<()> {
        let (separator, mut ends, mut unquoted) = (self.origin.separator, Vec::new(), Vec::new());
        let used = self.chunk.records.last().map_or(0, |(_, range)| range.end);
        let is_plain = separator != b' ' && memchr::memchr(b'"', &self.chunk.bytes[..used]).is_none();
        for (line, range) in &self.chunk.records {
            let mut bytes = &self.chunk.bytes[range.clone()];
            ends.clear();
            if is_plain {
                find_ends(&self.chunk.bytes[range.start..], bytes.len(), separator, &mut ends);
            } else {
                unquoted.clear();
                for cell in Cells::new(bytes, separator) {
                    unquoted.extend_from_slice(&cell);
                    ends.push(unquoted.len());
                    unquoted.push(separator);
                }
                bytes = &unquoted;
            }
            let fields = Fields { line: *line, bytes, ends: &ends };
            let is_empty_from =
                |first: usize| (first..ends.len()).all(|column| fields.bytes(column).trim_ascii().is_empty());
            if matches!(fields.bytes(0).trim_ascii(), [] | [b'#', ..] | [0x1a]) && is_empty_from(1) {
                continue;
            }
            if ends.len() < width || !is_empty_from(width) {
                let problem = format!("it has {} cells, where {width} are expected", ends.len());
                return Err(self.origin.error_at(*line, problem).remedy("if the file is whole, correct this row"));
            }
            visit(&fields)?;
        }
        Ok(())
    }
}

/// Finds the separators in the first `length` bytes, eight at a time, and then the end.
#[inline]
fn find_ends(bytes: &[u8], length: usize, separator: u8, ends: &mut Vec<usize>) {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    let mut start = 0;
    while start < length
        && let Some(word) = bytes[start..].first_chunk()
    {
        let difference = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([separator; 8]);
        // The top bit of each byte that is zero.
        let mut found = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
        while found != 0 {
            ends.push(start + found.trailing_zeros() as usize / 8);
            found &= found - 1;
        }
        start += 8;
    }
    ends.extend((start..length).filter(|&at| bytes[at] == separator));
    while ends.pop_if(|end| *end >= length).is_some() {}
    ends.push(length);
}

impl Delimited {
    /// Visits the remaining rows on this thread.
    pub(crate) fn for_each_row(mut self, width: usize, mut visit: impl FnMut(&Fields) -> Result<()>) -> Result<()> {
        let mut chunk = Chunk::default();
        loop {
            self.next_chunk(&mut chunk, CHUNK_BYTES)?;
            if chunk.records.is_empty() {
                return Ok(());
            }
            Records { origin: &self.origin, chunk: &chunk }.for_each(width, &mut visit)?;
        }
    }

    /// Parses about `rows` rows in parallel. The results are in the file's order, and at its end there are none.
    pub(crate) fn parse_wave<T: Send>(
        &mut self,
        rows: usize,
        parse: impl Fn(Records) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let origin = self.origin.clone();
        self.parse_chunks(CHUNK_BYTES, rows, |chunk| parse(Records { origin: &origin, chunk }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_are_found_as_a_plain_search_finds_them() {
        let bytes = "a\t\tbc\u{89}\tdefghijkl\t\x08\t1234567\t\tz".as_bytes();
        for length in 0..=bytes.len() {
            let mut ends = Vec::new();
            find_ends(bytes, length, b'\t', &mut ends);
            assert!(ends.into_iter().eq((0..length).filter(|&at| bytes[at] == b'\t').chain([length])));
        }
    }
}
