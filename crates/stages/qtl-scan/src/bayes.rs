//! Bayesian summaries of a scan: Bayes factors, the posterior of position, and genotype means.
//!
//! A single position's Bayes factor comes from BIC, 2 ln BF = 2 ln LR - (extra parameters) ln n, which approximates a
//! prior on the effects that is worth one individual (Kass and Raftery 1995).

use std::f64::consts::LN_10;

use bunhill_contracts::records::qtl_scan::GenotypeMean;
use bunhill_kinship::least_squares;
use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::{dot, exp, sum};
use bunhill_stats::summary::{gather, order};
use bunhill_stats::vectorized;

use crate::genome::Locus;
use crate::regression::{LEAST_UNEXPLAINED, Regression};

/// What is taken from a LOD to give the log10 Bayes factor for a QTL at that locus.
pub fn penalty(regression: &Regression, locus: usize) -> f64 {
    0.5 * regression.df_at(locus) as f64 * (regression.rows.len() as f64).log10()
}

/// Writes 10^LOD, scaled to add up to one.
pub fn normalize(lods: &[f64], posterior: &mut [f64]) {
    vectorized!({
        // Numbers that are not negative order as their bits do.
        let highest = f64::from_bits(lods.iter().fold(0, |highest, lod| highest.max(lod.to_bits() as i64)) as u64);
        for (weight, lod) in posterior.iter_mut().zip(lods) {
            *weight = exp(LN_10 * (lod - highest));
        }
        let total = sum(posterior);
        posterior.iter_mut().for_each(|weight| *weight *= 1.0 / total);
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

/// The genotype means at a locus, and the share of the variance about the covariates that it explains.
///
/// A mean is shrunk to m0 + B (raw - m0), with B = n k / (n k + 1). m0 is the mean of all individuals or, on the X
/// chromosome, of the class. k, the ratio of the means' prior variance to the residual variance, is `prior_ratio` if
/// that is given and otherwise the ratio of explained to residual variance.
pub fn genotype_means(
    regression: &Regression,
    values: &[f64],
    locus: usize,
    prior_ratio: Option<f64>,
) -> (Vec<GenotypeMean>, f64) {
    let (genome, rows, smaller) = (regression.genome, &regression.rows, regression.covariates_at(locus));
    let values = gather(values, rows);
    let columns: Vec<Vec<f64>> = genome.columns(locus).map(|column| gather(genome.column(column), rows)).collect();
    let larger = [smaller.vectors(), &columns].concat();
    let squares = |basis: &Basis| basis.residual(&values).iter().map(|error| error * error).sum::<f64>();
    let total = squares(smaller);
    let left = squares(&Basis::spanning(&larger)).max(LEAST_UNEXPLAINED * total);
    let residual_variance = left / regression.freedom_at(locus) as f64;
    let ratio = prior_ratio.unwrap_or((total / left - 1.0).max(0.0));

    let classes: Vec<(&[&str], Vec<f64>)> = match genome.x_at(locus) {
        Some(x) => x.classes.iter().map(|class| (&class.genotypes[..], gather(&class.members, rows))).collect(),
        None => vec![(genome.breeding.genotypes(), vec![1.0; rows.len()])],
    };
    // Each column's expected count, and its genotype's difference from the first of its class.
    let coefficients = least_squares(&larger, &values);
    let mut effects = columns.iter().map(|column| sum(column)).zip(coefficients[smaller.rank()..].iter().copied());
    let mut means = Vec::new();
    for (genotypes, members) in classes {
        let (mut counts, mut differences): (Vec<f64>, Vec<f64>) = effects.by_ref().take(genotypes.len() - 1).unzip();
        let size = sum(&members);
        counts.insert(0, size - sum(&counts));
        differences.insert(0, 0.0);
        let (grand, average_difference) = (dot(&members, &values) / size, dot(&counts, &differences) / size);
        for ((&genotype, count), difference) in genotypes.iter().zip(counts).zip(differences) {
            // Less than one expected individual is the error rate speaking, not a genotype that was seen.
            let offset = (count >= 0.5).then_some(difference - average_difference);
            let weight = count * ratio / (count * ratio + 1.0);
            means.push(GenotypeMean {
                genotype: Some(genotype.to_owned()),
                count,
                raw: offset.map(|offset| grand + offset),
                shrunk: offset.map(|offset| grand + weight * offset),
                sd: (residual_variance * ratio / (count * ratio + 1.0)).sqrt(),
            });
        }
    }
    (means, 1.0 - left / total)
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};
    use bunhill_stats::summary::mean;

    use super::*;
    use crate::breeding::Breeding;
    use crate::genome::tests::simulated;

    #[test]
    fn at_a_marker_the_sample_means_are_shrunk() {
        let (genome, mut stream) = (simulated(Breeding::F2, 80), stream(1, 0));
        let genotype = |row: usize| (genome.column(10)[row] + 2.0 * genome.column(11)[row]).round();
        let values: Vec<f64> = (0..80).map(|row| 10.0 + genotype(row) + normal(&mut stream)).collect();
        let regression = Regression::new(&genome, (0..80).collect(), &[vec![1.0; 80]]).unwrap();
        for (state, found) in genotype_means(&regression, &values, 5, Some(0.1)).0.iter().enumerate() {
            let group: Vec<f64> = (0..80).filter(|&row| genotype(row) == state as f64).map(|row| values[row]).collect();
            let weight = group.len() as f64 / (group.len() as f64 + 10.0);
            assert!((found.raw.unwrap() - mean(&group)).abs() < 0.01);
            assert!((found.shrunk.unwrap() - (weight * mean(&group) + (1.0 - weight) * mean(&values))).abs() < 0.01);
        }
    }
}
