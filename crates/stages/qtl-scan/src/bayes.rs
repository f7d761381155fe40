//! Bayesian summaries of a scan: Bayes factors, the posterior of position, and genotype means.
//!
//! Bayes factors come from BIC, 2 ln BF = 2 ln LR - (extra parameters) ln n, which approximates a
//! prior on the effects that is worth one individual (Kass and Raftery 1995).

use std::f64::consts::LN_10;

use bunhill_stats::simd::{dot, exp, sum};
use bunhill_stats::summary::{gather, mean, order};
use bunhill_stats::vectorized;

use crate::genome::Locus;
use crate::regression::{LEAST_UNEXPLAINED, Regression};

/// What is taken from a LOD to give the log10 Bayes factor for a QTL at that locus.
pub fn penalty(regression: &Regression) -> f64 {
    0.5 * regression.genome.df() as f64 * (regression.rows.len() as f64).log10()
}

/// Writes 10^LOD, scaled to add up to one, and returns log10 of what it added up to.
pub fn normalize(lods: &[f64], posterior: &mut [f64]) -> f64 {
    vectorized!({
        // Numbers that are not negative order as their bits do.
        let highest = f64::from_bits(lods.iter().fold(0, |highest, lod| highest.max(lod.to_bits() as i64)) as u64);
        for (weight, lod) in posterior.iter_mut().zip(lods) {
            *weight = exp(LN_10 * (lod - highest));
        }
        let total = sum(posterior);
        posterior.iter_mut().for_each(|weight| *weight *= 1.0 / total);
        highest + total.log10()
    })
}

/// The span of the highest loci that hold `level` of one chromosome's posterior (Sen and Churchill
/// 2001). Each locus stands for the stretch that is nearest to it, so clusters of markers gain no weight.
pub fn credible_interval(loci: &[Locus], posterior: &[f64], level: f64) -> [f64; 2] {
    let width = |at: usize| loci[(at + 1).min(loci.len() - 1)].position - loci[at.saturating_sub(1)].position;
    let mut needed = level * (0..loci.len()).map(|at| width(at) * posterior[at]).sum::<f64>();
    let mut interval = [f64::INFINITY, f64::NEG_INFINITY];
    for at in order(posterior).into_iter().rev() {
        interval = [interval[0].min(loci[at].position), interval[1].max(loci[at].position)];
        needed -= width(at) * posterior[at];
        if needed <= 0.0 {
            break;
        }
    }
    interval
}

/// The trait's mean in one genotype, at the average of the covariates.
#[derive(Clone, Debug, serde::Serialize)]
pub struct GenotypeMean {
    /// The expected number of individuals.
    pub count: f64,
    /// The least-squares mean.
    pub raw: f64,
    /// m0 + B (raw - m0), with m0 the grand mean and B = n k / (n k + 1).
    pub shrunk: f64,
    /// The posterior standard deviation, given k.
    pub sd: f64,
}

/// The genotype means at a locus, and the share of the variance about the covariates that it explains.
///
/// k, the ratio of the means' prior variance to the residual variance, is `prior_ratio` if that is given
/// and otherwise the ratio of explained to residual variance.
pub fn genotype_means(
    regression: &Regression,
    values: &[f64],
    locus: usize,
    prior_ratio: Option<f64>,
) -> (Vec<GenotypeMean>, f64) {
    let (df, values) = (regression.genome.df(), gather(values, &regression.rows));
    let columns: Vec<_> =
        (0..df).map(|column| gather(regression.genome.column(locus, column), &regression.rows)).collect();
    let mut residual = regression.covariates.residual(&values);
    let total = dot(&residual, &residual);
    // Each genotype's difference from the first, by back-substitution.
    let mut differences = vec![0.0; df + 1];
    for column in (0..df).rev() {
        let direction = regression.direction(locus * df + column);
        let length = dot(direction, &columns[column]);
        differences[column + 1] = if length == 0.0 { 0.0 } else { dot(direction, &residual) / length };
        for (residual, value) in residual.iter_mut().zip(regression.covariates.residual(&columns[column])) {
            *residual -= differences[column + 1] * value;
        }
    }
    let left = dot(&residual, &residual).max(LEAST_UNEXPLAINED * total);
    let residual_variance = left / (values.len() - regression.covariates.rank() - df) as f64;
    let ratio = prior_ratio.unwrap_or((total / left - 1.0).max(0.0));
    let mut counts: Vec<f64> = columns.iter().map(|column| sum(column)).collect();
    counts.insert(0, values.len() as f64 - sum(&counts));
    let (grand, average_difference) = (mean(&values), dot(&counts, &differences) / values.len() as f64);
    let summarize = |(&count, difference): (&f64, &f64)| {
        // Less than one expected individual is the error rate speaking, not a genotype that was seen.
        let offset = if count < 0.5 { f64::NAN } else { difference - average_difference };
        let weight = count * ratio / (count * ratio + 1.0);
        let sd = (residual_variance * ratio / (count * ratio + 1.0)).sqrt();
        GenotypeMean { count, raw: grand + offset, shrunk: grand + weight * offset, sd }
    };
    (counts.iter().zip(&differences).map(summarize).collect(), 1.0 - left / total)
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;
    use crate::genome::Breeding;
    use crate::genome::tests::simulated;

    #[test]
    fn at_a_marker_the_sample_means_are_shrunk() {
        let (genome, mut stream) = (simulated(Breeding::F2, 80), stream(1, 0));
        let genotype = |row: usize| (genome.column(5, 0)[row] + 2.0 * genome.column(5, 1)[row]).round();
        let values: Vec<f64> = (0..80).map(|row| 10.0 + genotype(row) + normal(&mut stream)).collect();
        let regression = Regression::new(&genome, (0..80).collect(), &[vec![1.0; 80]]).unwrap();
        for (state, found) in genotype_means(&regression, &values, 5, Some(0.1)).0.iter().enumerate() {
            let group: Vec<f64> = (0..80).filter(|&row| genotype(row) == state as f64).map(|row| values[row]).collect();
            let weight = group.len() as f64 / (group.len() as f64 + 10.0);
            assert!((found.raw - mean(&group)).abs() < 0.01);
            assert!((found.shrunk - (weight * mean(&group) + (1.0 - weight) * mean(&values))).abs() < 0.01);
        }
    }
}
