//! Scans batches of traits, sharing the regressions among those measured on the same individuals.

use std::sync::Arc;

use bunhill_stage::Covariates;
use rayon::prelude::*;

use crate::bayes::{normalize, penalty};
use crate::genome::Genome;
use crate::regression::Regression;

/// Traits in one matrix product. Fixed, so that results do not depend on the threads.
pub const PIECE: usize = 24;

/// One trait's scan.
pub struct Curve<'a> {
    /// The trait's place among all traits.
    pub place: usize,
    pub regression: &'a Regression<'a>,
    /// The same on the grid that QTL are searched for on.
    pub for_search: &'a Regression<'a>,
    pub values: &'a [f64],
    pub response: &'a [f64],
    pub lods: &'a [f64],
    pub posterior: &'a [f64],
}

/// Each trait's loci, one trait after another. NaN for a trait that cannot be scanned.
pub struct Scores {
    pub lods: Vec<f64>,
    pub log10_bayes_factors: Vec<f64>,
    pub posterior: Vec<f64>,
}

pub struct Scanner<'a> {
    genome: &'a Genome,
    /// The search's grid, if that is not the scan's.
    for_search: Option<&'a Genome>,
    covariates: &'a Covariates,
    /// The regressions for the fullest trait of the batch, which most traits are likely to share.
    usual: Option<Arc<Regressions<'a>>>,
}

/// On the scan's grid, and on the search's if that is another.
type Regressions<'a> = (Regression<'a>, Option<Regression<'a>>);

impl<'a> Scanner<'a> {
    pub fn new(genome: &'a Genome, for_search: Option<&'a Genome>, covariates: &'a Covariates) -> Self {
        Self { genome, for_search, covariates, usual: None }
    }

    fn regression(&self, rows: &[usize]) -> Option<Arc<Regressions<'a>>> {
        let usual = self.usual.clone().filter(|usual| usual.0.rows == rows);
        let on = |genome| Regression::new(genome, rows.to_vec(), &self.covariates.columns);
        usual.or_else(|| Some(Arc::new((on(self.genome)?, self.for_search.and_then(on)))))
    }

    /// Scans traits whose places start at `first`, and gives what `examine` makes of each that can be scanned.
    pub fn scan<T: Send>(
        &mut self,
        first: usize,
        traits: &[Vec<f64>],
        examine: &(dyn Fn(&Curve) -> T + Sync),
    ) -> (Scores, Vec<Option<T>>) {
        let usable = |values: &Vec<f64>| -> Vec<usize> {
            (0..values.len()).filter(|&row| !values[row].is_nan() && self.covariates.covers(row)).collect()
        };
        let rows: Vec<Vec<usize>> = traits.iter().map(usable).collect();
        self.usual = rows.iter().max_by_key(|rows| rows.len()).and_then(|fullest| self.regression(fullest));

        let loci = self.genome.loci.len();
        let [mut lods, mut factors, mut posterior] = [0; 3].map(|_| vec![f64::NAN; traits.len() * loci]);
        let pieces = (
            lods.par_chunks_mut(PIECE * loci),
            factors.par_chunks_mut(PIECE * loci),
            posterior.par_chunks_mut(PIECE * loci),
        );
        let examined = pieces.into_par_iter().enumerate().flat_map_iter(|(piece, (lods, factors, posterior))| {
            let (start, count) = (piece * PIECE, lods.len() / loci);
            let (mut members, mut examined): (Vec<usize>, Vec<_>) = (0..count).map(|member| (member, None)).unzip();
            members.sort_by_key(|member| &rows[start + member]);
            for alike in members.chunk_by(|one, other| rows[start + one] == rows[start + other]) {
                let Some(regressions) = self.regression(&rows[start + alike[0]]) else { continue };
                let (regression, for_search) = (&regressions.0, regressions.1.as_ref().unwrap_or(&regressions.0));
                let (members, responses): (Vec<usize>, Vec<_>) = alike
                    .iter()
                    .filter_map(|&member| Some((member, regression.response(&traits[start + member])?)))
                    .unzip();
                let products = regression.products(&responses.concat());
                for (column, (member, response)) in members.into_iter().zip(&responses).enumerate() {
                    let (span, products) = (member * loci..(member + 1) * loci, products.col_as_slice(column));
                    let (lods, posterior) = (&mut lods[span.clone()], &mut posterior[span.clone()]);
                    regression.lods(products, lods);
                    for chromosome in &self.genome.chromosomes {
                        let (factors, penalty) =
                            (&mut factors[span.clone()][chromosome.clone()], penalty(regression, chromosome.start));
                        factors
                            .iter_mut()
                            .zip(&lods[chromosome.clone()])
                            .for_each(|(factor, lod)| *factor = lod - penalty);
                        normalize(&lods[chromosome.clone()], &mut posterior[chromosome.clone()]);
                    }
                    let (place, values) = (first + start + member, &traits[start + member]);
                    let curve = Curve { place, regression, for_search, values, response, lods, posterior };
                    examined[member] = Some(examine(&curve));
                }
            }
            examined
        });
        let examined = examined.collect();
        (Scores { lods, log10_bayes_factors: factors, posterior }, examined)
    }
}
