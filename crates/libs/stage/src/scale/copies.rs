//! Refuses samples that are copies of others: they have no noise, so they make false calls.
//!
//! The first rows tell nearly all samples apart. Only those that agree there are read whole.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use bunhill_tables::Matrix;
use rayon::prelude::*;

use crate::{Result, refuse};

const FIRST_ROWS: usize = 256;
/// Samples with fewer distinct values, such as empty ones, may be equal by chance.
const FEWEST_DISTINCT: usize = 8;
const MOST_NAMED: usize = 8;

pub(super) fn check(matrix: &Matrix) -> Result<()> {
    let (first_rows, all) = (matrix.with_rows(0..matrix.rows().min(FIRST_ROWS)), 0..matrix.samples().len());
    let alike = equal_groups(&all.collect::<Vec<_>>(), |sample| Ok(Some(digest(&first_rows.column(sample)?))))?;
    let whole = |sample| {
        let values = matrix.column(sample)?;
        Ok(is_varied(&values).then(|| digest(&values)))
    };
    let (groups, ids) = (equal_groups(&alike.concat(), whole)?, matrix.samples());
    let pairs = groups.iter().flat_map(|group| group[1..].iter().map(|&copy| (&ids[copy], &ids[group[0]])));
    let mut named: Vec<String> = pairs.map(|(copy, first)| format!("'{copy}' of '{first}'")).collect();
    if named.is_empty() {
        return Ok(());
    }
    if named.len() > MOST_NAMED {
        let more = named.split_off(MOST_NAMED).len();
        named.push(format!("and {more} more"));
    }
    refuse!(
        at = matrix.path(),
        format!("some samples are exact copies of others, which would give false calls ({})", named.join(", ")),
        "correct those columns, or leave the copies out of the sample sheet"
    )
}

/// The groups of two or more of these samples that have one digest, in order.
fn equal_groups(samples: &[usize], digest: impl Fn(usize) -> Result<Option<u64>> + Sync) -> Result<Vec<Vec<usize>>> {
    let digests = samples.par_iter().map(|&sample| digest(sample)).collect::<Result<Vec<_>>>()?;
    let mut groups = HashMap::<u64, Vec<usize>>::new();
    for (&sample, digest) in samples.iter().zip(digests) {
        digest.into_iter().for_each(|digest| groups.entry(digest).or_default().push(sample));
    }
    let mut groups: Vec<Vec<usize>> = groups.into_values().filter(|group| group.len() > 1).collect();
    groups.sort_unstable();
    Ok(groups)
}

/// The same for every NaN, and for both zeros.
fn bits(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}

fn digest(values: &[f64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    values.iter().map(|&value| bits(value)).collect::<Vec<u64>>().hash(&mut hasher);
    hasher.finish()
}

fn is_varied(values: &[f64]) -> bool {
    let mut seen = HashSet::new();
    values.iter().any(|&value| seen.insert(bits(value)) && seen.len() >= FEWEST_DISTINCT)
}
