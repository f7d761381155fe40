//! What a run fitted, as its files record it and as the log tells it.

use bunhill_stage::Covariates;
use bunhill_stats::chains::{ChainSummary, RHAT_LIMIT};
use bunhill_stats::summary::{correlation, mean};
use serde::{Deserialize, Serialize};

use crate::analysis::Outcome;
use crate::args::Method;
use crate::fit::fixed_part;
use crate::gibbs::SHARE;
use crate::phenotypes::Trait;

/// The `fitted` entry of every file that a fit writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub method: Method,
    pub samples: usize,
    pub markers: usize,
    pub missing_calls: usize,
    pub ploidy: u8,
    /// Whether the genotypes were a matrix coded -1, 0, 1.
    pub centred: bool,
    pub traits: Vec<TraitSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitSummary {
    pub name: String,
    pub phenotypes: usize,
    /// The prediction for a sample with the mean genotype and the mean covariates.
    pub baseline: f64,
    pub heritability: f64,
    pub genetic_variance: f64,
    pub residual_variance: f64,
    pub marker_variance: f64,
    pub fixed_effects: serde_json::Map<String, serde_json::Value>,
    pub cross_validation: Option<Validation>,
    pub chains: Vec<ChainSummary>,
}

/// How the held-out predictions of all folds together match the phenotypes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Validation {
    pub folds: usize,
    /// `None` where it is undefined, as for a single sample.
    pub correlation: Option<f64>,
    /// The correlation of genetic values with phenotypes from which the fixed effects are taken.
    pub genetic_correlation: Option<f64>,
    pub rmse: f64,
}

impl TraitSummary {
    pub fn new(each: &Trait, outcome: &Outcome, covariates: &Covariates) -> Self {
        let fit = &outcome.fit;
        Self {
            name: each.name.clone(),
            phenotypes: each.rows.len(),
            baseline: outcome.baseline,
            heritability: fit.heritability,
            genetic_variance: fit.genetic_variance,
            residual_variance: fit.residual_variance,
            marker_variance: fit.marker_variance,
            fixed_effects: covariates
                .names
                .iter()
                .cloned()
                .zip(outcome.coefficients.iter().map(|&value| value.into()))
                .collect(),
            cross_validation: (!each.folds.is_empty()).then(|| Validation::new(each, outcome, covariates)),
            chains: fit.chains.clone(),
        }
    }

    pub fn log(&self) {
        let (name, count) = (&self.name, self.phenotypes);
        let validated = self.cross_validation.as_ref().and_then(|validation| {
            let (whole, folds) = (validation.correlation?, validation.folds);
            Some(if self.fixed_effects.len() > 1 {
                let markers = validation.genetic_correlation?;
                format!(
                    "; correlation {markers:.3} over {folds} folds from the markers ({whole:.3} with fixed effects)"
                )
            } else {
                format!("; correlation {whole:.3} over {folds} folds")
            })
        });
        tracing::info!(
            "{name}: {count} phenotypes, heritability {:.3}{}",
            self.heritability,
            validated.unwrap_or_default()
        );
        for ChainSummary { name: parameter, rhat, ess, .. } in
            self.chains.iter().filter(|chain| chain.rhat > RHAT_LIMIT)
        {
            let finding =
                format!("{name}: the chains disagree on {parameter} (R-hat {rhat:.2}, {ess:.0} effective draws)");
            if parameter == SHARE {
                // The data say little about the share, so it wanders long after the predictions have settled.
                tracing::info!("{finding}; inclusion probabilities need more --iterations, or a fixed --pi");
            } else {
                tracing::warn!("{finding}; give more --iterations");
            }
        }
    }
}

impl Validation {
    fn new(each: &Trait, outcome: &Outcome, covariates: &Covariates) -> Self {
        let held_out = || each.folds.iter().flat_map(|(_, rows)| rows).map(|&row| (row, outcome.predictions[row]));
        let (observed, predicted): (Vec<f64>, Vec<f64>) =
            held_out().map(|(row, at)| (each.values[row], at.fixed + at.genetic)).unzip();
        // The fit to all phenotypes knows even the effect of a level that a fold holds out whole.
        let adjust = |row: usize| each.values[row] - fixed_part(&covariates.columns, &outcome.coefficients, row);
        let (adjusted, genetic): (Vec<f64>, Vec<f64>) = held_out().map(|(row, at)| (adjust(row), at.genetic)).unzip();
        let squares: Vec<f64> =
            observed.iter().zip(&predicted).map(|(observed, predicted)| (observed - predicted).powi(2)).collect();
        Self {
            folds: each.folds.len(),
            correlation: Some(correlation(&observed, &predicted)).filter(|value| value.is_finite()),
            genetic_correlation: Some(correlation(&adjusted, &genetic)).filter(|value| value.is_finite()),
            rmse: mean(&squares).sqrt(),
        }
    }
}
