//! The predictions that follow from one fit.
//!
//! A line with one record is predicted at its own covariates. Where lines have several, each line was in its own
//! trials, so all are compared at the average of the fixed effects.

use bunhill_genetics::{Phenotypes, Trait};
use bunhill_kinship::{Lines, Record};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::{mean, spread};

use crate::estimable::Estimable;
use crate::fit::Fit;

/// One sample's prediction.
#[derive(Clone, Copy)]
pub struct Prediction {
    /// The part that the fixed effects give.
    pub fixed: f64,
    /// The part that the markers give. Its mean over all genotyped samples is zero.
    pub genetic: f64,
    /// What the line's own records show beyond those.
    pub permanent: f64,
    /// The markers' part from the fit to all phenotypes, even if the sample was held out.
    pub full_genetic: f64,
    pub reliability: f64,
    /// The fold that held the sample out, if one did.
    pub fold: Option<usize>,
}

impl Prediction {
    pub fn total(&self) -> f64 {
        self.fixed + self.genetic + self.permanent
    }
}

/// Everything that is found for one trait.
pub struct Outcome {
    /// The fit to all its phenotypes.
    pub fit: Fit,
    pub coefficients: Vec<f64>,
    /// The fixed effects' mean over the training records.
    pub baseline: f64,
    /// Every sample's phenotype, on the footing of its prediction.
    pub observed: Vec<f64>,
    /// Every sample's mean record, less the fixed effects.
    pub adjusted: Vec<f64>,
    /// For every sample; from the fit without its fold, if it has one.
    pub predictions: Vec<Prediction>,
}

impl Outcome {
    /// Predicts the samples `wanted` from a fit to some of a trait's records.
    pub fn new(
        fit: Fit,
        genetic: &[f64],
        (records, lines): (&[Record], &Lines),
        each: &Trait,
        phenotypes: &Phenotypes,
        wanted: &[usize],
    ) -> Self {
        let (covariates, samples) = (&phenotypes.covariates, genetic.len());
        let coefficients = lines.coefficients(fit.permanent_ratio, genetic);
        let trained: Vec<usize> = records.iter().map(|record| record.row).collect();
        let fixed_part = |&row: &usize| covariates.columns.iter().zip(&coefficients).map(|(x, b)| x[row] * b).sum();
        let baseline = mean(&trained.iter().map(fixed_part).collect::<Vec<f64>>());
        let adjusted = spread(lines.adjusted_means(&coefficients), &lines.samples, samples);
        let permanent =
            spread(lines.permanent_effects(fit.permanent_ratio, &coefficients, genetic), &lines.samples, samples);

        let mut rows = phenotypes.first_rows.clone();
        each.records.iter().for_each(|record| rows[record.sample] = record.row);
        let estimable = (!each.is_repeated()).then(|| Estimable::new(&trained, covariates));
        let fixed = |row: usize| match &estimable {
            Some(estimable) if covariates.covers(row) => dot(&estimable.values(row), &coefficients),
            _ => baseline,
        };
        let predict = |(&sample, reliability): (&usize, &f64)| Prediction {
            fixed: fixed(rows[sample]),
            genetic: genetic[sample],
            permanent: if permanent[sample].is_nan() { 0.0 } else { permanent[sample] },
            full_genetic: genetic[sample],
            // A sample without a single call has no prior variance to explain.
            reliability: if reliability.is_finite() { reliability.clamp(0.0, 1.0) } else { 0.0 },
            fold: None,
        };
        let predictions = wanted.iter().zip(&fit.reliability).map(predict).collect();
        let observed = if each.is_repeated() {
            adjusted.iter().map(|value| value + baseline).collect()
        } else {
            rows.iter().map(|&row| each.values[row]).collect()
        };
        Self { fit, coefficients, baseline, observed, adjusted, predictions }
    }
}
