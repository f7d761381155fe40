//! CAMERA (Wu and Smyth 2012, Nucleic Acids Research 40:e133).
//!
//! A two-sample t test of a set's statistics against the rest, in which the variance of the set's mean is multiplied
//! by 1 + (m - 1) r, for m members with a mean correlation r.

use bunhill_fitting::FittedModel;
use bunhill_stage::Result;
use bunhill_stats::simd::dot;

use super::sums::{Stream, reduce_sums};
use super::{Background, Test, effects};
use crate::features::{Moderated, Ranking};
use crate::matching::{Genes, Members};

/// The normal deviate with the tail of `t`, by Hill's (1970) approximation: algorithm 395, Communications of the ACM
/// 13:617. It is good to about four digits, and is used because limma's results rest on it.
fn normal_score(t: f64, df: f64) -> f64 {
    let a = df - 0.5;
    let b = 48.0 * a * a;
    let y = a * (t * t / df).ln_1p();
    let correction = (((-0.4 * y - 3.3) * y - 24.0) * y - 85.5) / (0.8 * y * y + 100.0 + b) + y + 3.0;
    ((correction / b + 1.0) * y.sqrt()).copysign(t)
}

pub(crate) fn normal_scores(moderated: &Moderated, ranking: &Ranking) -> Vec<f64> {
    ranking.t.iter().zip(&moderated.df).map(|(&t, &df)| normal_score(t, df)).collect()
}

fn test(background: &Background, set: &Members, inflation: f64, df: f64) -> Test {
    let (estimate, (inside, outside), count) = (background.difference(set), background.sizes(set), background.count);
    let squares = (count - 1.0) * background.variance - estimate * estimate * inside * outside / count;
    let se = (squares / (count - 2.0) * (inflation / inside + 1.0 / outside)).sqrt();
    Test { estimate, se, df: df.min(count - 2.0) }
}

pub(crate) fn with_correlation(statistics: &[f64], genes: &Genes, correlation: f64) -> Vec<Test> {
    let background = Background::new(statistics, genes);
    let inflation = |set: &Members| 1.0 + (set.rows.len() as f64 - 1.0) * correlation;
    genes.sets.iter().map(|set| test(&background, set, inflation(set), f64::INFINITY)).collect()
}

/// Each set's correlation comes from its residuals, and is not allowed below zero.
pub(crate) fn with_estimated_correlation(
    fitted: &FittedModel,
    contrast: usize,
    (moderated, statistics): (&Moderated, &[f64]),
    genes: &Genes,
) -> Result<Vec<Test>> {
    /// Keeps a feature with no residual from dividing by zero.
    const LEAST_VARIANCE: f64 = 1e-8;
    let (background, variances) = (Background::new(statistics, genes), moderated.fits.variances());
    let factors = genes.factors(|row| 1.0 / variances[row].max(LEAST_VARIANCE).sqrt());
    let stream: Stream = &|visit| effects::stream(fitted, contrast, visit);
    reduce_sums(&genes.sets, &factors, (stream, fitted.experiment.units()), |set, sums, _| {
        let (residuals, size) = (&sums[1..], set.rows.len() as f64);
        let df = residuals.len() as f64;
        test(&background, set, (dot(residuals, residuals) / (df * size)).max(1.0), df)
    })
}
