//! What a run fitted, as its files record it and as the log tells it.

use bunhill_contracts::records::genomic_select::{Chain, TraitFit, Validation};
use bunhill_genetics::Trait;
use bunhill_kinship::reml::Bound;
use bunhill_stage::Covariates;
use bunhill_stats::chains::{ChainSummary, RHAT_LIMIT};
use bunhill_stats::summary::{correlation, gather, mean};

use crate::folds::Fold;
use crate::gibbs::SHARE;
use crate::outcome::Outcome;

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// Records and logs one trait's fit.
pub fn summarize(
    each: &Trait,
    folds: &[Fold],
    outcome: &Outcome,
    covariates: &Covariates,
    with_permanent: bool,
) -> TraitFit {
    let fit = &outcome.fit;
    let chain = |summary: &ChainSummary| {
        let ChainSummary { name, mean, interval, rhat, ess, traces } = summary.clone();
        Chain { name, mean, interval, rhat: finite(rhat), ess: finite(ess), traces }
    };
    let coefficients = outcome.coefficients.iter().map(|&value| value.into());
    let record = TraitFit {
        name: each.name.clone(),
        phenotypes: each.samples.len(),
        records: each.is_repeated().then_some(each.records.len()),
        baseline: outcome.baseline,
        heritability: fit.heritability,
        genetic_variance: fit.genetic_variance,
        permanent_variance: (with_permanent && each.is_repeated())
            .then_some(fit.permanent_ratio * fit.residual_variance),
        residual_variance: fit.residual_variance,
        marker_variance: fit.marker_variance,
        fixed_effects: covariates.names.iter().cloned().zip(coefficients).collect(),
        cross_validation: (!folds.is_empty()).then(|| validate(folds, outcome)),
        chains: fit.chains.iter().map(chain).collect(),
    };
    log(&record);
    warn(&each.name, outcome);
    record
}

fn log(record: &TraitFit) {
    let TraitFit { name, phenotypes, heritability, .. } = record;
    let validated = record.cross_validation.as_ref().and_then(|validation| {
        let (whole, folds) = (validation.correlation?, validation.folds);
        let markers = validation.genetic_correlation?;
        Some(if record.records.is_some() {
            format!("; correlation {markers:.3} over {folds} folds")
        } else if record.fixed_effects.len() > 1 {
            format!("; correlation {markers:.3} over {folds} folds from the markers ({whole:.3} with fixed effects)")
        } else {
            format!("; correlation {whole:.3} over {folds} folds")
        })
    });
    let counted = match record.records {
        Some(records) => format!("{records} records of {phenotypes} lines"),
        None => format!("{phenotypes} phenotypes"),
    };
    tracing::info!("{name}: {counted}, heritability {heritability:.3}{}", validated.unwrap_or_default());
}

fn warn(name: &str, outcome: &Outcome) {
    let boundary = "is at the boundary of 1, as these records cannot tell noise from genetic variance";
    let (heritability, remedy) = (outcome.fit.heritability, "replicated records would settle it");
    match outcome.fit.bound {
        Bound::Clear => {}
        Bound::Near => tracing::warn!(
            "{name}: the heritability, {heritability:.2}, {boundary}. Reliabilities use its posterior mean; {remedy}"
        ),
        Bound::Reached => tracing::warn!(
            "{name}: REML's heritability {boundary}. The fit uses its posterior mean, {heritability:.2}; {remedy}"
        ),
    }
    for ChainSummary { name: parameter, rhat, ess, .. } in
        outcome.fit.chains.iter().filter(|chain| chain.rhat > RHAT_LIMIT)
    {
        let finding = format!("{name}: the chains disagree on {parameter} (R-hat {rhat:.2}, {ess:.0} effective draws)");
        if parameter == SHARE {
            // The data say little about the share, so it wanders long after the predictions have settled.
            tracing::info!("{finding}; inclusion probabilities need more --iterations, or a fixed --pi");
        } else {
            tracing::warn!("{finding}; give more --iterations");
        }
    }
}

fn validate(folds: &[Fold], outcome: &Outcome) -> Validation {
    let held_out: Vec<usize> = folds.iter().flat_map(|fold| &fold.samples).copied().collect();
    let predictions = held_out.iter().map(|&sample| outcome.predictions[sample]);
    let (predicted, genetic): (Vec<f64>, Vec<f64>) = predictions.map(|each| (each.total(), each.genetic)).unzip();
    let observed = gather(&outcome.observed, &held_out);
    let squares: Vec<f64> = observed.iter().zip(&predicted).map(|(one, other)| (one - other).powi(2)).collect();
    Validation {
        folds: folds.len(),
        correlation: finite(correlation(&observed, &predicted)),
        // The fit to all phenotypes knows even the effect of a level that a fold holds out whole.
        genetic_correlation: finite(correlation(&gather(&outcome.adjusted, &held_out), &genetic)),
        rmse: mean(&squares).sqrt(),
    }
}
