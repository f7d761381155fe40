//! The number of QTL, by forward search on Bayes factors.
//!
//! The factor for one more QTL is an average over where it may be and how large. It is equally likely in every cM, so
//! searching more loci makes nothing easier to find. Its effects have Zellner's (1986) g-prior, under which a QTL with
//! d parameters that explains the share R2 of a residual with v degrees of freedom has the factor
//! (1 + g)^((v - d) / 2) / (1 + g (1 - R2))^(v / 2). While the average is above [`LEAST_BAYES_FACTOR`], the best locus
//! joins the model. Each step costs as much as a scan.

use std::f64::consts::LN_10;

use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::{dot, exp, ln, sum_pairs};
use bunhill_stats::summary::ln_sum_exp;
use bunhill_stats::vectorized;

use crate::genome::Genome;
use crate::regression::{LEAST_UNEXPLAINED, Regression};

/// Positive evidence (Kass and Raftery 1995). About one trait in seventy that has no QTL reaches it, so it asks a little
/// more than a genome-wide test at 5% does.
pub const LEAST_BAYES_FACTOR: f64 = 3.0;
/// The search has its own grid, in cM, so that the step of the scan cannot change its answer.
pub const STEP: f64 = 1.0;
/// A QTL's expected variance over the residual's, each as likely: g d / v. Most that a cross finds explain 3 to 25%.
const SIZES: [f64; 3] = [0.03, 0.1, 0.3];
/// The least share of a column that must lie outside the model for it to add anything.
const LEAST_NEW: f64 = 1e-8;
/// A model must leave this many residual degrees of freedom.
const LEAST_FREEDOM: usize = 10;
/// The most columns of a locus: those of an F2's X chromosome.
const WIDEST: usize = 3;

/// One step of the search.
#[derive(Clone, Debug)]
pub struct Step {
    pub locus: usize,
    /// Against the model before.
    pub log10_bayes_factor: f64,
}

/// The QTL so far, and what they leave.
struct Model<'a> {
    regression: &'a Regression<'a>,
    response: &'a [f64],
    basis: Basis,
    /// The share of the response's sum of squares.
    left: f64,
    /// Every column's product with the residual.
    products: Vec<f64>,
    /// The products among each locus's columns, outside the model.
    outside: Vec<[[f64; WIDEST]; WIDEST]>,
}

/// The QTL in the order of their choosing, at most `most`.
pub fn search(regression: &Regression, response: &[f64], most: usize) -> Vec<Step> {
    let (genome, mut steps) = (regression.genome, Vec::new());
    let mut model = Model::new(regression, response);
    // Every model has the X chromosome's covariates, so that all loci are compared with the same one.
    regression.x_covariates().for_each(|column| model.add(column));
    let priors = position_priors(genome);
    while steps.len() < most && model.left > LEAST_UNEXPLAINED {
        let freedom = response.len() - regression.covariates.rank() - model.basis.rank();
        if freedom < LEAST_FREEDOM + genome.df() {
            break;
        }
        let shares: Vec<f64> = (0..genome.loci.len()).map(|locus| model.gain(locus) / model.left).collect();
        let parts =
            [0..genome.autosomal, genome.autosomal..genome.loci.len()].into_iter().filter(|part| !part.is_empty());
        let (mut terms, mut best) = (Vec::new(), (f64::NEG_INFINITY, 0));
        for part in parts {
            let (top, df) = (part.start + highest(&shares[part.clone()]), regression.df_at(part.start) as f64);
            let factors = SIZES.map(|size| Factor { g: size * freedom as f64 / df, df, freedom: freedom as f64 });
            terms.extend(
                factors.map(|factor| factor.ln_total(&shares[part.clone()], &priors[part.clone()], shares[top])),
            );
            let at_top = ln_sum_exp(&factors.map(|factor| factor.ln(shares[top])));
            best = if at_top > best.0 { (at_top, top) } else { best };
        }
        let ln_factor = ln_sum_exp(&terms) - (SIZES.len() as f64).ln();
        if ln_factor <= LEAST_BAYES_FACTOR.ln() {
            break;
        }
        steps.push(Step { locus: best.1, log10_bayes_factor: ln_factor / LN_10 });
        genome.columns(best.1).for_each(|column| model.add(column));
    }
    steps
}

/// The Bayes factor under one g.
#[derive(Clone, Copy)]
struct Factor {
    g: f64,
    df: f64,
    freedom: f64,
}

impl Factor {
    #[inline(always)]
    fn ln(self, share: f64) -> f64 {
        0.5 * (self.freedom - self.df) * ln(1.0 + self.g)
            - 0.5 * self.freedom * ln(1.0 + self.g * (1.0 - share).max(0.0))
    }

    /// The logarithm of its sum over loci, each with its prior. `greatest` is the greatest of the shares.
    fn ln_total(self, shares: &[f64], priors: &[f64], greatest: f64) -> f64 {
        let top = self.ln(greatest);
        top + vectorized!(sum_pairs(shares, priors, |share, prior| prior * exp(self.ln(share) - top))).ln()
    }
}

/// Each locus's share of the genome: the stretch that is nearest to it, with half a step beyond each chromosome's ends.
fn position_priors(genome: &Genome) -> Vec<f64> {
    let loci = &genome.loci;
    let gap = |from: usize, to: usize| match loci.get(from).zip(loci.get(to)) {
        Some((from, to)) if from.chromosome == to.chromosome => to.position - from.position,
        _ => STEP,
    };
    let widths: Vec<f64> = (0..loci.len()).map(|at| gap(at.wrapping_sub(1), at) + gap(at, at + 1)).collect();
    let total: f64 = widths.iter().sum();
    widths.iter().map(|width| width / total).collect()
}

impl<'a> Model<'a> {
    fn new(regression: &'a Regression, response: &'a [f64]) -> Self {
        let identity = std::array::from_fn(|row| std::array::from_fn(|column| f64::from(row == column)));
        let products = regression.products(response).col_as_slice(0).to_vec();
        let outside = vec![identity; regression.genome.loci.len()];
        Self { regression, response, basis: Basis::default(), left: 1.0, products, outside }
    }

    fn add(&mut self, column: usize) {
        if !self.basis.extend(self.regression.direction(column)) {
            return;
        }
        let direction = &self.basis.vectors()[self.basis.rank() - 1];
        let (along, overlaps) = (dot(direction, self.response), self.regression.products(direction));
        let overlaps = overlaps.col_as_slice(0);
        self.left -= along * along;
        self.products.iter_mut().zip(overlaps).for_each(|(product, overlap)| *product -= along * overlap);
        for (locus, outside) in self.outside.iter_mut().enumerate() {
            let own = &overlaps[self.regression.genome.columns(locus)];
            for (row, one) in outside.iter_mut().zip(own) {
                row.iter_mut().zip(own).for_each(|(product, other)| *product -= one * other);
            }
        }
    }

    /// The sum of squares that a locus would explain, by eliminating its columns in turn.
    fn gain(&self, locus: usize) -> f64 {
        let own = &self.products[self.regression.genome.columns(locus)];
        let mut products: [f64; WIDEST] = std::array::from_fn(|column| own.get(column).copied().unwrap_or(0.0));
        let (mut outside, mut gain) = (self.outside[locus], 0.0);
        for column in 0..own.len() {
            let pivot = outside[column];
            if pivot[column] > LEAST_NEW {
                gain += products[column].powi(2) / pivot[column];
                for later in column + 1..own.len() {
                    let slope = pivot[later] / pivot[column];
                    products[later] -= slope * products[column];
                    outside[later].iter_mut().zip(pivot).for_each(|(product, pivot)| *product -= slope * pivot);
                }
            }
        }
        gain
    }
}

/// The place of the first highest value.
pub fn highest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, place| if values[place] > values[best] { place } else { best })
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;
    use crate::breeding::Breeding;
    use crate::genome::tests::simulated;

    /// How many of 400 traits with QTL at these loci were given exactly that many.
    fn recovered(breeding: Breeding, loci: &[usize]) -> usize {
        let (genome, mut stream) = (simulated(breeding, 200), stream(1, 0));
        let regression = Regression::new(&genome, (0..200).collect(), &[vec![1.0; 200]]).unwrap();
        let genetic =
            |row: usize| loci.iter().map(|&locus| genome.column(genome.columns(locus).end - 1)[row]).sum::<f64>();
        let is_right = |_: &usize| {
            let values: Vec<f64> = (0..200).map(|row| 1.2 * genetic(row) + normal(&mut stream)).collect();
            search(&regression, &regression.response(&values).unwrap(), 10).len() == loci.len()
        };
        (0..400).filter(is_right).count()
    }

    #[test]
    fn counts_none_for_null_traits_and_all_strong_qtl() {
        for breeding in [Breeding::Backcross, Breeding::F2, Breeding::Selfed] {
            assert!(recovered(breeding, &[]) >= 380, "{breeding:?}");
            assert!(recovered(breeding, &[20, 120, 230]) >= 360, "{breeding:?}");
        }
    }
}
