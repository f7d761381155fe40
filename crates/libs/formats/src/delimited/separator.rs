//! Finds a file's separator: the one under which most of its first lines have the same number of cells.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bunhill_tables::{Result, limits};

use super::Delimited;
use super::split::{self, Cells};

/// In order of preference: commas also mark decimals, and spaces also part words.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
const LINES: usize = 200;

/// The most frequent value, and of equally frequent ones the largest.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(value, _)| value)
}

pub(super) fn find(file: &mut Delimited) -> Result<u8> {
    // Excel obeys such a first line, so some programs write one.
    if let [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] = file.buffer[..]
        && SEPARATORS.contains(&separator)
    {
        file.next_row()?;
        return Ok(separator);
    }
    // The lines of a wide matrix are long.
    let line_ends = |bytes: &[u8]| memchr::memchr2_iter(b'\n', b'\r', bytes).take(20).count();
    while !file.ended && line_ends(&file.buffer) < 20 && file.buffer.len() < limits::LINE_BYTES {
        file.fill(file.buffer.len())?;
    }
    let scores = SEPARATORS.map(|separator| (score(&file.buffer, separator, file.ended), separator));
    Ok(scores.into_iter().min_by_key(|&(score, _)| Reverse(score)).map_or(b'\t', |(_, separator)| separator))
}

fn score(mut bytes: &[u8], separator: u8, ended: bool) -> usize {
    let mut widths = Vec::new();
    while let Some(record) = split::record(bytes, separator, ended).filter(|_| widths.len() < LINES) {
        let line = &bytes[..record.length];
        if !line.trim_ascii().is_empty() && !line.starts_with(b"#") {
            widths.push(Cells::new(line, separator).take(limits::COLUMNS + 1).count());
        }
        bytes = &bytes[record.next..];
    }
    let parted = || widths.iter().copied().filter(|&width| width > 1);
    if separator == b'\t' && 2 * parted().count() > widths.len() {
        return usize::MAX;
    }
    let usual = commonest(parted());
    // A ragged row, or R's short header, counts for a little; but any title has spaces.
    parted()
        .map(|width| if width == usual { 3 } else { 2 * usize::from(separator != b' ' || width + 1 == usual) })
        .sum()
}
