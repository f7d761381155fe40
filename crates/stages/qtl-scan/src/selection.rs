//! The number of QTL, by forward search on Bayes factors.
//!
//! The factor for one more QTL is the mean, over all loci, of the factor for a QTL there: the new one
//! is equally likely anywhere, so searching more loci makes nothing easier to find. While that
//! factor is above 10, the best locus joins the model. Each step costs as much as a scan.

use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::dot;

use crate::bayes::{normalize, penalty};
use crate::regression::{LEAST_UNEXPLAINED, Regression};

/// The log10 Bayes factor that counts as strong evidence.
const STRONG: f64 = 1.0;
/// The least share of a column that must lie outside the model for it to add anything.
const LEAST_NEW: f64 = 1e-8;
/// BIC is trusted only while a model leaves this many residual degrees of freedom.
const LEAST_FREEDOM: usize = 10;

/// One step of the search.
#[derive(Clone, Debug)]
pub struct Step {
    pub locus: usize,
    /// Against the model before.
    pub log10_bayes_factor: f64,
}

/// The QTL in the order of their choosing, at most `most`. `products` are the response's.
pub fn search(regression: &Regression, response: &[f64], products: &[f64], most: usize) -> Vec<Step> {
    let (df, loci) = (regression.genome.df(), regression.genome.loci.len());
    let room = (response.len() - regression.covariates.rank()).saturating_sub(LEAST_FREEDOM) / df;
    let (mut steps, mut model, mut left) = (Vec::new(), Basis::default(), 1.0);
    let (mut products, mut lods, mut posterior) = (products.to_vec(), vec![0.0; loci], vec![0.0; loci]);
    // What the model leaves of the products among a locus's columns: first with first, with second, and second with second.
    let mut outside = vec![[1.0, 0.0, 1.0]; loci];
    let pair = |values: &[f64], locus: usize| [values[locus * df], if df == 2 { values[locus * df + 1] } else { 0.0 }];
    while steps.len() < most.min(room) && left > LEAST_UNEXPLAINED {
        for locus in 0..loci {
            lods[locus] = regression.lod(gain(pair(&products, locus), outside[locus]) / left);
        }
        let log10_bayes_factor = normalize(&lods, &mut posterior) - (loci as f64).log10() - penalty(regression);
        if log10_bayes_factor <= STRONG {
            break;
        }
        let locus = highest(&lods);
        steps.push(Step { locus, log10_bayes_factor });
        for column in locus * df..(locus + 1) * df {
            if model.extend(regression.direction(column)) {
                let direction = &model.vectors()[model.rank() - 1];
                let (along, overlaps) = (dot(direction, response), regression.products(direction));
                let overlaps = overlaps.col_as_slice(0);
                left -= along * along;
                products.iter_mut().zip(overlaps).for_each(|(product, overlap)| *product -= along * overlap);
                for (locus, outside) in outside.iter_mut().enumerate() {
                    let [a, b] = pair(overlaps, locus);
                    *outside = [outside[0] - a * a, outside[1] - a * b, outside[2] - b * b];
                }
            }
        }
    }
    steps
}

/// The place of the first highest value.
pub fn highest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, place| if values[place] > values[best] { place } else { best })
}

/// The sum of squares that two columns explain, from their products with the residual and each other.
fn gain([first, second]: [f64; 2], [first_square, cross, second_square]: [f64; 3]) -> f64 {
    let reciprocal = |square: f64| if square > LEAST_NEW { 1.0 / square } else { 0.0 };
    let slope = cross * reciprocal(first_square);
    first * first * reciprocal(first_square)
        + (second - slope * first).powi(2) * reciprocal(second_square - slope * cross)
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;
    use crate::genome::Breeding;
    use crate::genome::tests::simulated;

    /// How many of 200 traits with QTL at these loci were given exactly that many.
    fn recovered(breeding: Breeding, loci: &[usize]) -> usize {
        let (genome, mut stream) = (simulated(breeding, 200), stream(1, 0));
        let regression = Regression::new(&genome, (0..200).collect(), &[vec![1.0; 200]]).unwrap();
        let genetic = |row: usize| loci.iter().map(|&locus| genome.column(locus, genome.df() - 1)[row]).sum::<f64>();
        let is_right = |_: &usize| {
            let values: Vec<f64> = (0..200).map(|row| 1.2 * genetic(row) + normal(&mut stream)).collect();
            let response = regression.response(&values).unwrap();
            search(&regression, &response, regression.products(&response).col_as_slice(0), 10).len() == loci.len()
        };
        (0..200).filter(is_right).count()
    }

    #[test]
    fn counts_none_for_null_traits_and_all_strong_qtl() {
        for breeding in [Breeding::Backcross, Breeding::F2, Breeding::Selfed] {
            assert!(recovered(breeding, &[]) >= 194, "{breeding:?}");
            assert!(recovered(breeding, &[20, 120, 230]) >= 180, "{breeding:?}");
        }
    }
}
