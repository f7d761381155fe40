//! Genome-wide thresholds and p-values, by permutation (Churchill and Doerge 1994). What is permuted is the residual
//! from the covariates (Freedman and Lane 1983).
//!
//! A QTL on the X chromosome has other degrees of freedom, so positions are compared by their strength: minus the
//! logarithm of their own F test's p-value. One threshold of strength is then a LOD for the autosomes and one for X.

use std::f64::consts::LN_10;

use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::optimize::root;
use bunhill_stats::random::{permutation, stream};
use bunhill_stats::summary::{gather, quantile};
use bunhill_stats::vectorized;
use rayon::prelude::*;

use crate::regression::{Regression, orthonormalize};

/// Permutations that share a random stream and a matrix product.
const BATCH: usize = 50;
/// A trait among many is permuted no further once this many permutations have beaten it (Besag and Clifford 1991),
/// if they are also twice the share that would still let it pass.
const ENOUGH_STRONGER: usize = 10;

/// Turns a LOD at some degrees of freedom into a strength, and back.
#[derive(Clone, Copy)]
pub struct Strength {
    distribution: FisherF,
    /// The residual's degrees of freedom over the QTL's.
    ratio: f64,
    /// LOD for each unit of ln(RSS0 / RSS1).
    per_unit: f64,
}

impl Strength {
    pub fn at(regression: &Regression, locus: usize) -> Self {
        let (df, freedom) = (regression.df_at(locus) as f64, regression.freedom_at(locus) as f64);
        let per_unit = 0.5 * regression.rows.len() as f64 / LN_10;
        Self { distribution: FisherF::new(df, freedom), ratio: freedom / df, per_unit }
    }

    pub fn of(&self, lod: f64) -> f64 {
        -self.distribution.ln_upper_tail((lod / self.per_unit).exp_m1() * self.ratio)
    }

    pub fn lod(&self, strength: f64) -> f64 {
        root(|lod| self.of(lod) - strength, 0.0, 30.0 * self.per_unit, 1e-9)
    }
}

/// The genome's greatest strength in each permutation, in rising order.
pub struct Maxima(Vec<f64>);

impl Maxima {
    /// Runs `count` permutations, of which there is at least one.
    pub fn new(regression: &Regression, response: &[f64], count: usize, seed: u64) -> Self {
        let batches = (0..count.div_ceil(BATCH)).into_par_iter();
        Self::sorted(batches.flat_map_iter(|batch| run_batch(regression, response, batch, count, seed)).collect())
    }

    /// Stops sooner if it is plain that the `observed` strength does not pass at `alpha`.
    pub fn until_settled(
        regression: &Regression,
        response: &[f64],
        count: usize,
        seed: u64,
        observed: f64,
        alpha: f64,
    ) -> Self {
        let mut maxima = Vec::new();
        for batch in 0..count.div_ceil(BATCH) {
            maxima.extend(run_batch(regression, response, batch, count, seed));
            let stronger = maxima.iter().filter(|&&maximum| maximum >= observed).count();
            if stronger >= ENOUGH_STRONGER && stronger as f64 > 2.0 * alpha * maxima.len() as f64 {
                break;
            }
        }
        Self::sorted(maxima)
    }

    fn sorted(mut maxima: Vec<f64>) -> Self {
        maxima.sort_by(f64::total_cmp);
        Self(maxima)
    }

    /// The strength that a trait without a QTL passes with the chance `alpha`.
    pub fn threshold(&self, alpha: f64) -> f64 {
        quantile(&mut self.0.clone(), 1.0 - alpha)
    }

    /// The genome-wide p-value. Beyond the last permutation it falls as s exp(-s) does, which is the tail of a
    /// genome's greatest strength (Lander and Botstein 1989). A rate across thousands of traits needs such p-values.
    pub fn p_value(&self, strength: f64) -> f64 {
        let stronger = self.0.len() - self.0.partition_point(|&maximum| maximum < strength);
        let greatest = self.0[self.0.len() - 1].max(1.0);
        let beyond = if strength > greatest { strength / greatest * (greatest - strength).exp() } else { 1.0 };
        (beyond * (stronger + 1) as f64 / (self.0.len() + 1) as f64).max(f64::MIN_POSITIVE)
    }
}

fn run_batch(regression: &Regression, response: &[f64], batch: usize, count: usize, seed: u64) -> Vec<f64> {
    let (mut stream, mut responses) = (stream(seed, batch as u64), Vec::new());
    for _ in batch * BATCH..count.min((batch + 1) * BATCH) {
        let mut permuted = gather(response, &permutation(response.len(), &mut stream));
        orthonormalize(&mut permuted, regression.covariates.vectors().iter().map(Vec::as_slice));
        responses.extend(permuted);
    }
    let (autosomal, loci) = (regression.genome.autosomal, regression.genome.loci.len());
    let parts = [0..autosomal, autosomal..loci].into_iter().filter(|part| !part.is_empty());
    let parts: Vec<_> = parts.map(|part| (Strength::at(regression, part.start), part)).collect();
    let (products, mut shares) = (regression.products(&responses), vec![0.0; loci]);
    let greatest = |column: usize| {
        vectorized!(regression.explained(products.col_as_slice(column), &mut shares));
        let strengths = parts.iter().map(|(strength, part)| {
            // Numbers that are not negative order as their bits do, and integers' maximum vectorises.
            let bits = vectorized!(shares[part.clone()].iter().fold(0, |most, share| most.max(share.to_bits() as i64)));
            strength.of(regression.lod(f64::from_bits(bits as u64)))
        });
        strengths.fold(0.0, f64::max)
    };
    (0..products.ncols()).map(greatest).collect()
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::normal;

    use super::*;
    use crate::breeding::Breeding;
    use crate::genome::tests::simulated;
    use crate::regression::tests::scan;

    #[test]
    fn null_traits_pass_at_the_stated_rate_even_beyond_the_permutations() {
        let (genome, mut stream) = (simulated(Breeding::Backcross, 100), stream(1, 0));
        let sex: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
        let regression = Regression::new(&genome, (0..100).collect(), &[vec![1.0; 100], sex.clone()]).unwrap();
        let mut null = || sex.iter().map(|sex| 3.0 * sex + normal(&mut stream)).collect::<Vec<_>>();
        let (response, strength) = (regression.response(&null()).unwrap(), Strength::at(&regression, 0));
        let threshold = strength.lod(Maxima::new(&regression, &response, 4000, 1).threshold(0.05));
        let tops: Vec<f64> = (0..2000).map(|_| scan(&regression, &null()).into_iter().fold(0.0, f64::max)).collect();
        let passed = tops.iter().filter(|&&lod| lod > threshold).count();
        assert!((70..=130).contains(&passed), "{passed} of 2,000");

        let p_value = |(seed, &lod): (usize, &f64)| {
            Maxima::new(&regression, &response, 10, seed as u64).p_value(strength.of(lod))
        };
        let small = tops.iter().enumerate().map(p_value).filter(|&p_value| p_value < 0.02).count();
        assert!((20..=60).contains(&small), "{small} of 2,000");
    }
}
