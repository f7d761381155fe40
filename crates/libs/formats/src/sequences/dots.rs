//! Dots are gaps in most files, but some editors write them for "the same as the reference".

use rayon::prelude::*;

use super::lines::Fault;
use super::record::Record;

/// With at most one dot to this many letters, the dots are too few to be matches.
const LETTERS_PER_GAP: usize = 10;
/// Unrelated sequences spell out a match more often than once in this many letters.
const LETTERS_PER_CHANCE_MATCH: usize = 50;
/// Letters between gaps come in stretches at least this long, and mismatches between dots do not.
const LEAST_STRETCH: usize = 3;
/// With fewer dots than this, that no match is spelled out may be chance.
const LEAST_MATCHING_DOTS: usize = 10;

/// Replaces the dots of a format in which they are always gaps.
pub fn as_gaps(mut records: Vec<Record>) -> Vec<Record> {
    records.iter_mut().for_each(|record| replace(record, &[]));
    records
}

/// Replaces dots by gaps or by the reference's residues, whichever they certainly mean.
pub fn resolve(records: &mut [Record]) -> Result<(), Fault> {
    if !records.par_iter().any(has_dots) {
        return Ok(());
    }
    let reference = match records.iter().find(|record| !has_dots(record)) {
        Some(reference) if are_matches(reference, records)? => {
            tracing::info!("dots are read as matches to '{}'; if they are gaps, write them as '-'", reference.id);
            reference.residues.clone()
        }
        _ => Vec::new(),
    };
    records.iter_mut().for_each(|record| replace(record, &reference));
    Ok(())
}

/// Puts the residues of a `reference` of the same length in place of dots, or else gaps.
pub fn replace(record: &mut Record, reference: &[u8]) {
    let is_aligned = reference.len() == record.residues.len();
    for (column, byte) in record.residues.iter_mut().enumerate().filter(|(_, byte)| **byte == b'.') {
        *byte = if is_aligned { reference[column] } else { b'-' };
    }
}

fn has_dots(record: &Record) -> bool {
    memchr::memchr(b'.', &record.residues).is_some()
}

/// Sequences that write matches as dots never spell one out. Those that write gaps so do, even by chance,
/// and have their letters in long stretches.
fn are_matches(reference: &Record, records: &[Record]) -> Result<bool, Fault> {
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
    let are_few = LETTERS_PER_GAP * dots <= letters;
    let letters_are_stretches = LETTERS_PER_CHANCE_MATCH * same > letters && letters >= LEAST_STRETCH * runs;
    let are_gaps = are_few || 2 * same > letters || letters_are_stretches;
    let is_doubtful = !are_gaps && (same > 0 || dots < LEAST_MATCHING_DOTS);
    // A sequence without a letter may be a copy of the reference, or absent.
    let blank = dotted().find(|record| !record.residues.iter().any(u8::is_ascii_alphabetic));
    match blank.or(dotted().next().filter(|_| is_doubtful)) {
        Some(record) => Err(Fault::new(
            record.line,
            format!("the dots in sequence '{}' may mean gaps or matches to '{}'", record.id, reference.id),
            "write matches as letters and gaps as '-'",
        )),
        None => Ok(!are_gaps),
    }
}
