//! Haley-Knott regression (Haley and Knott 1992): LOD = (n / 2) log10(RSS0 / RSS1), where the larger
//! model adds a locus's genotype probabilities to the covariates.
//!
//! Each locus's columns are made orthonormal once, against the covariates and each other. The share
//! of variance that they explain is then a sum of squared products, so many traits or permutations
//! are one matrix product, at 2 n operations for each column and trait.

use std::f64::consts::LN_10;
use std::ops::Range;

use bunhill_stats::linalg::{Basis, Mat, RANK_TOLERANCE, product, view};
use bunhill_stats::simd::{dot, ln};
use bunhill_stats::summary::gather;
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::genome::Genome;

/// The least share of variance that a model can leave, which keeps the LOD of a perfect fit finite.
pub const LEAST_UNEXPLAINED: f64 = 1e-12;

/// The regressions at every locus, for traits that were measured on one set of individuals.
pub struct Regression<'a> {
    pub genome: &'a Genome,
    /// The individuals.
    pub rows: Vec<usize>,
    /// The span of the covariates, which holds the constant.
    pub covariates: Basis,
    /// The same with those that the X chromosome adds.
    with_x: Basis,
    /// The classes of the X chromosome that these individuals have, or one if they have none.
    x_df: usize,
    /// Each locus's orthonormal columns, with zeros where one adds nothing, and then the X chromosome's covariates.
    directions: Vec<f64>,
}

impl<'a> Regression<'a> {
    /// `None` if there are too few individuals to fit a QTL and leave a residual.
    pub fn new(genome: &'a Genome, rows: Vec<usize>, covariates: &[Vec<f64>]) -> Option<Self> {
        let covariates = Basis::spanning(covariates.iter().map(|column| gather(column, &rows)));
        let (count, mut with_x) = (rows.len(), covariates.clone());
        for column in genome.x.iter().flat_map(|x| &x.covariates) {
            with_x.extend(&gather(column, &rows));
        }
        let classes = genome.x.iter().flat_map(|x| &x.classes);
        let x_df = classes.filter(|class| rows.iter().any(|&row| class.members[row] == 1.0)).count().max(1);
        if count < with_x.rank() + genome.df().max(x_df) + 2 {
            return None;
        }
        let mut directions = vec![0.0; genome.column_count() * count];
        let fill = |columns: &mut [f64], first: usize, df: usize, against: &Basis| {
            columns.par_chunks_mut(df * count).enumerate().with_min_len(64).for_each(|(locus, columns)| {
                for column in 0..df {
                    let (earlier, rest) = columns.split_at_mut(column * count);
                    let (values, source) = (&mut rest[..count], genome.column(first + locus * df + column));
                    values.iter_mut().zip(&rows).for_each(|(value, &row)| *value = source[row]);
                    orthonormalize(values, against.vectors().iter().map(Vec::as_slice).chain(earlier.chunks(count)));
                }
            });
        };
        let first_on_x = genome.columns(genome.autosomal).start;
        let (autosomal, on_x) = directions.split_at_mut(first_on_x * count);
        fill(autosomal, 0, genome.df(), &covariates);
        fill(on_x, first_on_x, genome.x_df().max(1), &with_x);
        directions.extend(with_x.vectors()[covariates.rank()..].concat());
        Some(Self { genome, rows, covariates, with_x, x_df, directions })
    }

    /// The span of the smaller model at a locus.
    pub fn covariates_at(&self, locus: usize) -> &Basis {
        if locus < self.genome.autosomal { &self.covariates } else { &self.with_x }
    }

    /// The parameters that a QTL at a locus adds.
    pub fn df_at(&self, locus: usize) -> usize {
        if locus < self.genome.autosomal { self.genome.df() } else { self.x_df }
    }

    /// The degrees of freedom that it leaves.
    pub fn freedom_at(&self, locus: usize) -> usize {
        self.rows.len() - self.covariates_at(locus).rank() - self.df_at(locus)
    }

    /// The columns of the covariates that the X chromosome adds.
    pub fn x_covariates(&self) -> Range<usize> {
        self.genome.column_count()..self.directions.len() / self.rows.len()
    }

    /// One orthonormal column.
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

    /// The products of every column with responses that lie end to end, a column for each.
    pub fn products(&self, responses: &[f64]) -> Mat<f64> {
        let [directions, responses] =
            [&self.directions, responses].map(|values| view(values, self.rows.len(), values.len() / self.rows.len()));
        product(directions.transpose(), responses)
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

    /// Writes the share that each locus explains of what its smaller model leaves.
    #[inline(always)]
    pub fn explained(&self, products: &[f64], shares: &mut [f64]) {
        let (autosomal, on_x) = shares.split_at_mut(self.genome.autosomal);
        if self.genome.df() == 1 {
            autosomal.iter_mut().zip(products).for_each(|(share, product)| *share = product * product);
        } else {
            autosomal.iter_mut().zip(products.as_chunks().0).for_each(|(share, [a, b])| *share = a * a + b * b);
        }
        let squares = |columns: Range<usize>| products[columns].iter().map(|product| product * product).sum::<f64>();
        let left = (1.0 - squares(self.x_covariates())).max(LEAST_UNEXPLAINED);
        for (share, locus) in on_x.iter_mut().zip(self.genome.autosomal..) {
            *share = squares(self.genome.columns(locus)) / left;
        }
    }

    /// The LOD of a model that explains this share of what the smaller one left.
    #[inline(always)]
    pub fn lod(&self, explained: f64) -> f64 {
        0.5 * self.rows.len() as f64 / LN_10 * ln((1.0 - explained).max(LEAST_UNEXPLAINED)).abs()
    }
}

/// Makes `values` a unit vector orthogonal to `others`, in place. If it lies in their span it becomes
/// zero, and the answer is false.
pub fn orthonormalize<'v>(values: &mut [f64], others: impl Iterator<Item = &'v [f64]> + Clone) -> bool {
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
pub mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;
    use crate::breeding::Breeding;
    use crate::genome::tests::simulated;

    pub fn scan(regression: &Regression, values: &[f64]) -> Vec<f64> {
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
            let columns = [&covariates[0], &covariates[1], genome.column(2 * locus), genome.column(2 * locus + 1)];
            assert!((lod - 30.0 * (squares(&columns[..2]) / squares(&columns)).log10()).abs() < 1e-10);
        }
    }
}
