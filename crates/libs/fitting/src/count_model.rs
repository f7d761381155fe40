//! Chooses between voom and the negative binomial model.
//!
//! voom tests log(count + 1/2). Below a few reads that no longer falls with the depth, so the same expression looks
//! higher in shallower libraries; and where most counts are low, taking logarithms loses power.

use std::fmt;

use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::linalg::Basis;
use bunhill_stats::linear::Weighting;
use bunhill_stats::simd::dot;
use bunhill_stats::summary::{mean, median, observed};
use bunhill_tables::Block;

use crate::directions;
use crate::experiment::Experiment;
use crate::shared::Shared;

/// Counts are low if the median feature has fewer reads than this in a typical sample. Ordinary bulk experiments
/// have over 60.
const LOW_MEDIAN: f64 = 40.0;
/// The logarithm of a smaller count is biased.
const FEW_READS: f64 = 5.0;
/// Depth does no harm if the share of such counts, times log2 of its ratio, is less than this.
const HARMLESS: f64 = 0.03;
/// Depth follows a comparison if it differs by this factor along it, or by more than chance at this level.
const DEPTH_RATIO: f64 = 2.0;
const DEPTH_P_VALUE: f64 = 0.01;

/// Why voom would not do.
pub(crate) enum Reason {
    LowCounts { median: f64 },
    UnevenDepth { question: String, ratio: f64 },
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LowCounts { median } => write!(formatter, "the median feature has only {median:.0} reads a sample"),
            Self::UnevenDepth { question, ratio } => {
                write!(formatter, "depth differs {ratio:.1}-fold along '{question}'")
            }
        }
    }
}

/// Judges from some features' log counts per million, and the samples' scaled library sizes.
pub(crate) fn reason_against_voom(values: &Block, library_sizes: &[f64], experiment: &Experiment) -> Option<Reason> {
    let offsets: Vec<f64> = library_sizes.iter().map(|size| ((size + 1.0) / 1e6).log2()).collect();
    let (mut totals, mut small) = (vec![0.0; values.rows], 0);
    for (sample, offset) in offsets.iter().enumerate() {
        let (column, level) = (values.column(sample), FEW_READS.log2() - offset);
        totals.iter_mut().zip(column).for_each(|(total, value)| *total += value);
        small += column.iter().filter(|&&value| value < level).count();
    }
    let typical = (median(&mut observed(&totals)) / offsets.len() as f64 + mean(&offsets)).exp2();
    if typical < LOW_MEDIAN {
        return Some(Reason::LowCounts { median: typical });
    }
    uneven_depth(&offsets, small as f64 / values.values.len() as f64, experiment)
}

fn uneven_depth(log_sizes: &[f64], share_of_small: f64, experiment: &Experiment) -> Option<Reason> {
    let analysis = &experiment.analysis;
    let weights: Vec<Vec<f64>> = analysis.contrasts.iter().map(|contrast| contrast.weights.clone()).collect();
    let estimators = directions::estimators(analysis, &weights)?;
    let of_contrasts = estimators.iter().map(|estimator| Basis::spanning([estimator]).vectors().to_vec());
    let of_tests = analysis.tests.iter().map(|test| directions::of_test(analysis, test));
    let fit = experiment.model(&analysis.columns, &[], &Shared::default()).fit(log_sizes, &Weighting::default());

    experiment.names().zip(of_contrasts.chain(of_tests)).find_map(|(name, directions)| {
        let along: Vec<f64> = directions.iter().map(|direction| dot(direction, log_sizes)).collect();
        let ratio = directions::range(&directions::combine(&directions, &along)).exp2();
        let f = dot(&along, &along) / along.len() as f64 / fit.variances()[0];
        let is_beyond_chance =
            f > 0.0 && FisherF::new(along.len() as f64, fit.df[0]).ln_upper_tail(f) < DEPTH_P_VALUE.ln();
        let matters = (ratio >= DEPTH_RATIO || is_beyond_chance) && share_of_small * ratio.log2() >= HARMLESS;
        matters.then(|| Reason::UnevenDepth { question: name.to_owned(), ratio })
    })
}
