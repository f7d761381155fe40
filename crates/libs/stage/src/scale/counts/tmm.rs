//! Library sizes scaled by the trimmed mean of M values (Robinson and Oshlack 2010).
//!
//! Against a reference sample, each feature has a log ratio M and a mean log share A. A sample's factor is
//! the precision-weighted mean of M after trimming 30% from each end of M and 5% from each end of A.
//! The cost is linear in the counts, and one sample is held at a time.

use bunhill_stats::random::subsample;
use bunhill_stats::summary::{gather, mean, median, observed, quantile};
use bunhill_tables::Matrix;
use rayon::prelude::*;

use super::filter::{library_size, with_reads};
use crate::scale::by_column;
use crate::{Result, refuse};

const TRIM_M: f64 = 0.3;
const TRIM_A: f64 = 0.05;
/// Beyond this, the factors come from features chosen by a hash of their ids, which moves them by about 1e-3.
const MOST_ROWS: usize = 1_000_000;

/// Each sample's library size and factor.
#[derive(Clone, Debug)]
pub struct Scaling {
    /// The reads in the features that were kept.
    pub library_sizes: Vec<f64>,
    /// The factors, whose geometric mean is 1.
    pub factors: Vec<f64>,
}

/// What choosing the reference needs to know of a sample.
struct Library {
    size: f64,
    upper_quartile: f64,
    /// The sum of the roots of its counts, which is large if its reads are spread widely.
    breadth: f64,
}

impl Scaling {
    /// Fits the `kept` rows. If some rows are `controls`, the factors come from those alone.
    pub fn fit(counts: &Matrix, kept: &[usize], controls: Option<&[bool]>) -> Result<Self> {
        let mut rows = with_reads(counts, kept)?;
        rows.retain(|&row| controls.is_none_or(|controls| controls[row]));
        if rows.len() > MOST_ROWS {
            let ids = counts.features().text("feature")?;
            let chosen = subsample(rows.iter().map(|&row| ids.value(row)), MOST_ROWS, 0);
            rows = chosen.into_iter().map(|place| rows[place]).collect();
        }
        let samples = || by_column(counts, counts.samples().len());
        let describe = |sample: usize| {
            let column = counts.column(sample)?;
            let size = library_size(counts, sample, kept.iter().map(|&row| column[row]))?;
            let mut values = observed(&gather(&column, &rows));
            let breadth = values.iter().map(|count| count.sqrt()).sum();
            if breadth == 0.0 {
                let name = &counts.samples()[sample];
                refuse!(at = counts.path(), "sample '{name}' has no reads in the controls", "list more controls");
            }
            Ok(Library { size, upper_quartile: quantile(&mut values, 0.75) / size, breadth })
        };
        let libraries = samples().map(describe).collect::<Result<Vec<_>>>()?;
        let library_sizes: Vec<f64> = libraries.iter().map(|library| library.size).collect();

        let values = |sample: usize| counts.column(sample).map(|column| gather(&column, &rows));
        let reference = reference(&libraries);
        let reference: Vec<[f64; 3]> = shares(&values(reference)?, library_sizes[reference]).collect();
        let log_factor = |sample| Ok(log2_factor(&values(sample)?, library_sizes[sample], &reference));
        let log_factors = samples().map(log_factor).collect::<Result<Vec<f64>>>()?;
        let centre = mean(&log_factors);
        Ok(Self { library_sizes, factors: log_factors.iter().map(|factor| (factor - centre).exp2()).collect() })
    }

    /// Each library size times its factor.
    pub fn scaled_library_sizes(&self) -> Vec<f64> {
        self.library_sizes.iter().zip(&self.factors).map(|(size, factor)| size * factor).collect()
    }
}

/// The sample with the most typical upper quartile or, if most quartiles are zero, the most reads spread widest.
fn reference(libraries: &[Library]) -> usize {
    let mut quartiles: Vec<f64> = libraries.iter().map(|library| library.upper_quartile).collect();
    let typical = mean(&quartiles);
    let is_sparse = median(&mut quartiles) == 0.0;
    let distance = |&sample: &usize| match is_sparse {
        true => -libraries[sample].breadth,
        false => (libraries[sample].upper_quartile - typical).abs(),
    };
    (0..libraries.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
}

/// Each feature's share of a sample: the share, its logarithm, and the variance of that.
fn shares(counts: &[f64], size: f64) -> impl Iterator<Item = [f64; 3]> {
    let share = move |count: f64| [count / size, (count / size).log2(), (size - count) / size / count];
    // Most counts are small whole numbers.
    let known: Vec<[f64; 3]> = (0..counts.len().min(16_384) / 4).map(|count| share(count as f64)).collect();
    counts.iter().map(move |&count| {
        known
            .get(count as u32 as usize)
            .filter(|_| f64::from(count as u32) == count)
            .copied()
            .unwrap_or_else(|| share(count))
    })
}

fn log2_factor(counts: &[f64], size: f64, reference: &[[f64; 3]]) -> f64 {
    let [mut ratios, mut levels, mut precisions] = [(); 3].map(|()| Vec::with_capacity(counts.len()));
    for (own, other) in shares(counts, size).zip(reference).filter(|(own, other)| own[0] > 0.0 && other[0] > 0.0) {
        // Counts tie often, and rounding decides which ties survive, so M is the logarithm of a quotient, as defined.
        ratios.push((own[0] / other[0]).log2());
        levels.push(own[1] + other[1]);
        precisions.push(1.0 / (own[2] + other[2]));
    }
    let (central_ratio, central_level) = (central(&ratios, TRIM_M), central(&levels, TRIM_A));
    let (mut total, mut total_weight) = (0.0, 0.0);
    for ((&precision, ratio), level) in precisions.iter().zip(&ratios).zip(&levels) {
        let weight = if central_ratio.contains(ratio) & central_level.contains(level) { precision } else { 0.0 };
        (total, total_weight) = (total + weight * ratio, total_weight + weight);
    }
    Some(total / total_weight).filter(|factor| factor.is_finite()).unwrap_or(0.0)
}

/// The values whose rank, with ties averaged, is inside the share `trim` at each end.
fn central(values: &[f64], trim: f64) -> std::ops::RangeInclusive<f64> {
    let dropped = (trim * values.len() as f64) as usize;
    let lower_edge = |mut values: Vec<f64>| {
        let edge = *values.select_nth_unstable_by(dropped, f64::total_cmp).1;
        let (below, through) = (
            values.iter().filter(|&&value| value < edge).count(),
            values.iter().filter(|&&value| value <= edge).count(),
        );
        if below + through > 2 * dropped { edge } else { edge.next_up() }
    };
    if values.is_empty() {
        0.0..=0.0
    } else {
        lower_edge(values.to_vec())..=-lower_edge(values.iter().map(|value| -value).collect())
    }
}
