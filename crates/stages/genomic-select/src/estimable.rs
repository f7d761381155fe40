//! The fixed effects of samples that training says too little about.
//!
//! A redundant column is a linear relation among the covariates that holds in training. A sample that breaks one,
//! as at a level without phenotypes, has no estimate for the variables in it, and gets their training average.

use bunhill_kinship::least_squares;
use bunhill_stage::Covariates;
use bunhill_stats::linalg::Basis;
use bunhill_stats::simd::dot;
use bunhill_stats::summary::{gather, mean};

/// A relation holds to within this share of its column's size: above rounding, and below any real difference.
const TOLERANCE: f64 = 1e-5;

pub struct Estimable<'a> {
    covariates: &'a Covariates,
    means: Vec<f64>,
    relations: Vec<Relation>,
}

struct Relation {
    /// A training sample's covariates have a product of zero with these, to within `slack`.
    weights: Vec<f64>,
    slack: f64,
    /// Every column of the variables that take part.
    columns: Vec<usize>,
}

impl<'a> Estimable<'a> {
    /// `rows` are those of the covariates that training used.
    pub fn new(rows: &[usize], covariates: &'a Covariates) -> Self {
        let (columns, mut basis) = (&covariates.columns, Basis::default());
        let trained: Vec<Vec<f64>> = columns.iter().map(|column| gather(column, rows)).collect();
        let sizes: Vec<f64> =
            columns.iter().map(|column| column.iter().fold(0.0, |size, value| value.abs().max(size))).collect();
        let relation = |redundant: usize| {
            let (mut weights, slack) = (least_squares(&trained, &trained[redundant]), TOLERANCE * sizes[redundant]);
            weights[redundant] = -1.0;
            let takes_part =
                |own: &&Vec<usize>| own.iter().any(|&column| weights[column].abs() * sizes[column] > slack);
            let columns = covariates.by_variable.iter().filter(takes_part).flatten().copied().collect();
            Relation { weights, slack, columns }
        };
        let redundant = (0..columns.len()).filter(|&column| !basis.extend(&trained[column]));
        let means = trained.iter().map(|column| mean(column)).collect();
        Self { covariates, means, relations: redundant.map(relation).collect() }
    }

    /// Whether training settles all the fixed effects of a sample that has every covariate.
    pub fn covers(&self, sample: usize) -> bool {
        !self.relations.iter().any(|relation| relation.is_broken(&self.own(sample)))
    }

    /// A sample's covariates, with the training means for those whose effects cannot be estimated.
    pub fn values(&self, sample: usize) -> Vec<f64> {
        let (mut values, mut waiting) = (self.own(sample), Vec::from_iter(&self.relations));
        // Averaging one variable can break a relation that held, as with sites inside regions.
        while let Some(broken) = waiting.iter().position(|relation| relation.is_broken(&values)) {
            waiting.remove(broken).columns.iter().for_each(|&column| values[column] = self.means[column]);
        }
        values
    }

    fn own(&self, sample: usize) -> Vec<f64> {
        self.covariates.columns.iter().map(|column| column[sample]).collect()
    }
}

impl Relation {
    fn is_broken(&self, values: &[f64]) -> bool {
        dot(&self.weights, values).abs() > self.slack
    }
}
