//! Haley-Knott regression (Haley and Knott 1992): LOD = (n / 2) log10(RSS0 / RSS1), where the larger
//! model adds a locus's genotype probabilities to the covariates.
//!
//! Each locus's columns are made orthonormal once, against the covariates and each other. The share
//! of variance that they explain is then a sum of squared products, so many traits or permutations
//! are one matrix product, at 2 n operations for each column and trait.

use std::f64::consts::LN_10;

use bunhill_stats::linalg::{Basis, Mat, MatRef, RANK_TOLERANCE, product, view};
use bunhill_stats::random::{permutation, stream};
use bunhill_stats::simd::{dot, ln};
use bunhill_stats::summary::gather;
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::genome::Genome;

/// Permutations that share a random stream and a matrix product.
const PERMUTATION_BATCH: usize = 50;
/// The least share of variance that a model can leave, which keeps the LOD of a perfect fit finite.
pub const LEAST_UNEXPLAINED: f64 = 1e-12;

/// The regressions at every locus, for traits that were measured on one set of individuals.
pub struct Regression<'a> {
    pub genome: &'a Genome,
    /// The individuals.
    pub rows: Vec<usize>,
    /// The span of the covariates, which holds the constant.
    pub covariates: Basis,
    /// Each locus's orthonormal columns; zeros where one adds nothing.
    directions: Vec<f64>,
}

impl<'a> Regression<'a> {
    /// `None` if there are too few individuals to fit a QTL and leave a residual.
    pub fn new(genome: &'a Genome, rows: Vec<usize>, covariates: &[Vec<f64>]) -> Option<Self> {
        let covariates = Basis::spanning(covariates.iter().map(|column| gather(column, &rows)));
        let (count, df) = (rows.len(), genome.df());
        if count < covariates.rank() + df + 2 {
            return None;
        }
        let mut directions = vec![0.0; genome.loci.len() * df * count];
        directions.par_chunks_mut(df * count).enumerate().with_min_len(64).for_each(|(locus, columns)| {
            for column in 0..df {
                let (earlier, rest) = columns.split_at_mut(column * count);
                let (values, source) = (&mut rest[..count], genome.column(locus, column));
                values.iter_mut().zip(&rows).for_each(|(value, &row)| *value = source[row]);
                orthonormalize(values, covariates.vectors().iter().map(Vec::as_slice).chain(earlier.chunks(count)));
            }
        });
        Some(Self { genome, rows, covariates, directions })
    }

    /// Every locus's columns, side by side.
    pub fn directions(&self) -> MatRef<'_, f64> {
        view(&self.directions, self.rows.len(), self.directions.len() / self.rows.len())
    }

    /// One of those columns.
    pub fn direction(&self, column: usize) -> &[f64] {
        &self.directions[column * self.rows.len()..][..self.rows.len()]
    }

    /// A trait outside the covariates, scaled to length one. `None` if they explain it.
    pub fn response(&self, values: &[f64]) -> Option<Vec<f64>> {
        let mut response = gather(values, &self.rows);
        // Centring first keeps a small variance about a large mean from passing for none.
        let first = response[0];
        response.iter_mut().for_each(|value| *value -= first);
        orthonormalize(&mut response, self.covariates.vectors().iter().map(Vec::as_slice)).then_some(response)
    }

    /// The products of every locus's columns with responses that lie end to end, a column for each.
    pub fn products(&self, responses: &[f64]) -> Mat<f64> {
        product(self.directions().transpose(), view(responses, self.rows.len(), responses.len() / self.rows.len()))
    }

    /// Writes every locus's LOD, from one response's products.
    pub fn lods(&self, products: &[f64], lods: &mut [f64]) {
        vectorized!({
            self.explained(products, lods);
            for lod in lods.iter_mut() {
                *lod = self.lod(*lod);
            }
        });
    }

    #[inline(always)]
    fn explained(&self, products: &[f64], shares: &mut [f64]) {
        if self.genome.df() == 1 {
            shares.iter_mut().zip(products).for_each(|(share, product)| *share = product * product);
        } else {
            shares.iter_mut().zip(products.as_chunks().0).for_each(|(share, [a, b])| *share = a * a + b * b);
        }
    }

    /// The LOD of a model that explains this share of what the smaller one left.
    #[inline(always)]
    pub fn lod(&self, explained: f64) -> f64 {
        0.5 * self.rows.len() as f64 / LN_10 * ln((1.0 - explained).max(LEAST_UNEXPLAINED)).abs()
    }

    /// The genome's highest LOD in each of `count` permutations (Churchill and Doerge 1994). What is
    /// permuted is the residual from the covariates (Freedman and Lane 1983).
    pub fn permuted_maxima(&self, response: &[f64], count: usize, seed: u64) -> Vec<f64> {
        let run_batch = |batch: usize| {
            let (mut stream, mut responses) = (stream(seed, batch as u64), Vec::new());
            for _ in batch * PERMUTATION_BATCH..count.min((batch + 1) * PERMUTATION_BATCH) {
                let mut permuted = gather(response, &permutation(response.len(), &mut stream));
                orthonormalize(&mut permuted, self.covariates.vectors().iter().map(Vec::as_slice));
                responses.extend(permuted);
            }
            let (products, mut shares) = (self.products(&responses), vec![0.0; self.genome.loci.len()]);
            let highest = |column: usize| {
                // Numbers that are not negative order as their bits do, and integers' maximum vectorises.
                let bits = vectorized!({
                    self.explained(products.col_as_slice(column), &mut shares);
                    shares.iter().fold(0, |highest, share| highest.max(share.to_bits() as i64))
                });
                self.lod(f64::from_bits(bits as u64))
            };
            (0..products.ncols()).map(highest).collect::<Vec<_>>()
        };
        (0..count.div_ceil(PERMUTATION_BATCH)).into_par_iter().flat_map_iter(run_batch).collect()
    }
}

/// Makes `values` a unit vector orthogonal to `others`, in place. If it lies in their span it becomes
/// zero, and the answer is false.
fn orthonormalize<'v>(values: &mut [f64], others: impl Iterator<Item = &'v [f64]> + Clone) -> bool {
    vectorized!({
        let before = dot(values, values).sqrt();
        for other in others.clone().chain(others) {
            let along = dot(other, values);
            values.iter_mut().zip(other).for_each(|(value, other)| *value -= along * other);
        }
        let after = dot(values, values).sqrt();
        let scale = if after > RANK_TOLERANCE * before { 1.0 / after } else { 0.0 };
        values.iter_mut().for_each(|value| *value *= scale);
        scale > 0.0
    })
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::normal;
    use bunhill_stats::summary::quantile;

    use super::*;
    use crate::genome::Breeding;
    use crate::genome::tests::simulated;

    fn scan(regression: &Regression, values: &[f64]) -> Vec<f64> {
        let mut lods = vec![0.0; regression.genome.loci.len()];
        regression.lods(regression.products(&regression.response(values).unwrap()).col_as_slice(0), &mut lods);
        lods
    }

    #[test]
    fn matches_a_regression_at_each_locus() {
        let (genome, mut stream) = (simulated(Breeding::F2, 60), stream(1, 0));
        let [values, age] = [0; 2].map(|_| (0..60).map(|_| normal(&mut stream)).collect::<Vec<_>>());
        let covariates = [vec![1.0; 60], age];
        let lods = scan(&Regression::new(&genome, (0..60).collect(), &covariates).unwrap(), &values);
        let squares =
            |columns: &[&[f64]]| Basis::spanning(columns).residual(&values).iter().map(|e| e * e).sum::<f64>();
        for (locus, lod) in lods.iter().enumerate() {
            let columns = [&covariates[0], &covariates[1], genome.column(locus, 0), genome.column(locus, 1)];
            assert!((lod - 30.0 * (squares(&columns[..2]) / squares(&columns)).log10()).abs() < 1e-10);
        }
    }

    #[test]
    fn one_null_trait_in_twenty_passes_the_threshold() {
        let (genome, mut stream) = (simulated(Breeding::Backcross, 100), stream(1, 0));
        let sex: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
        let regression = Regression::new(&genome, (0..100).collect(), &[vec![1.0; 100], sex.clone()]).unwrap();
        let mut null = || sex.iter().map(|sex| 3.0 * sex + normal(&mut stream)).collect::<Vec<_>>();
        let threshold =
            quantile(&mut regression.permuted_maxima(&regression.response(&null()).unwrap(), 4000, 1), 0.95);
        let passed = (0..2000).filter(|_| scan(&regression, &null()).iter().any(|&lod| lod > threshold)).count();
        assert!((70..=130).contains(&passed), "{passed} of 2,000");
    }
}
