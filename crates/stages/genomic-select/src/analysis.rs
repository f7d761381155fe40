//! Fits each trait, to all its phenotypes and then without each fold, and predicts from the fits.

use std::sync::atomic::{AtomicUsize, Ordering};

use bunhill_design::list;
use bunhill_stage::{Covariates, Error, Result, refuse};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::{gather, mean};
use rayon::prelude::*;

use crate::blup::Blup;
use crate::estimable::Estimable;
use crate::fit::{Breakdown, Fit, Training};
use crate::gibbs::{self, Blocks, Settings};
use crate::panel::Panel;
use crate::phenotypes::{Phenotypes, Trait};

/// The fewest degrees of freedom from which two variances are estimated.
const LEAST_FREEDOM: f64 = 5.0;
/// The most cells that REML holds in one matrix: 16 GB.
const MOST_CELLS: usize = 1 << 31;

/// One sample's prediction.
#[derive(Clone, Copy)]
pub struct Prediction {
    /// The part that the fixed effects give.
    pub fixed: f64,
    /// The part that the markers give. Its mean over all genotyped samples is zero.
    pub genetic: f64,
    /// The same from the fit to all phenotypes, even if the sample was held out.
    pub full_genetic: f64,
    pub reliability: f64,
    /// The fold that held the sample out, if one did.
    pub fold: Option<usize>,
}

/// Everything that is found for one trait.
pub struct Outcome {
    /// The fit to all its phenotypes.
    pub fit: Fit,
    pub coefficients: Vec<f64>,
    /// The fixed effects' mean over the training samples.
    pub baseline: f64,
    /// For every sample; from the fit without its fold, if it has one.
    pub predictions: Vec<Prediction>,
}

enum Engine<'a> {
    Reml { blup: Blup<'a>, with_sd: bool },
    Gibbs { blocks: Blocks<'a>, settings: Settings, sweeps_done: AtomicUsize, sweeps: usize },
}

struct Analysis<'a> {
    panel: &'a Panel,
    covariates: &'a Covariates,
    engine: Engine<'a>,
}

/// Analyses every trait: with the sampler if there is one, and otherwise by REML.
pub fn run(panel: &Panel, phenotypes: &Phenotypes, sampler: Option<Settings>, with_sd: bool) -> Result<Vec<Outcome>> {
    let engine = if let Some(settings) = sampler {
        let fits: usize = phenotypes.traits.iter().map(|each| 1 + each.folds.len()).sum();
        let sweeps = fits * settings.chains * (settings.burn_in + settings.iterations);
        Engine::Gibbs { blocks: Blocks::new(panel), settings, sweeps_done: AtomicUsize::new(0), sweeps }
    } else {
        let blup = Blup::new(panel);
        if blup.cells() > MOST_CELLS {
            refuse!(
                format!(
                    "REML on {} samples and {} markers needs a matrix of over 16 GB",
                    panel.samples(),
                    panel.markers()
                ),
                "use --method brr, or fit the \
                 phenotyped samples alone with --save-model and predict the others with --model"
            );
        }
        Engine::Reml { blup, with_sd }
    };
    let analysis = Analysis { panel, covariates: &phenotypes.covariates, engine };
    let covered: Vec<usize> = (0..panel.samples()).filter(|&sample| analysis.covariates.covers(sample)).collect();
    analysis.covariates.warn_of_redundancy(&covered, "the samples");
    // A trait that cannot be fitted is refused before any other takes time.
    for each in &phenotypes.traits {
        let rank = |fold| analysis.training(each, fold).map(|training| training.fixed.rank());
        let ranks = folds_of(each).map(rank).collect::<Result<Vec<_>>>()?;
        let short: Vec<&String> = each
            .folds
            .iter()
            .zip(&ranks[1..])
            .filter(|(_, rank)| **rank < ranks[0])
            .map(|((name, _), _)| name)
            .collect();
        if !short.is_empty() {
            tracing::warn!(
                "{}: a fixed effect cannot be estimated without fold {}, so compare those samples by genetic_value alone",
                each.name,
                list(&short)
            );
        }
        analysis.warn_of_unknown_effects(each)?;
    }
    analysis.map(&phenotypes.traits, |each| analysis.analyse(each))
}

/// No fold, for the fit to all phenotypes, and then each fold.
fn folds_of(each: &Trait) -> impl Iterator<Item = Option<usize>> + use<> {
    [None].into_iter().chain((0..each.folds.len()).map(Some))
}

fn describe(each: &Trait, fold: Option<usize>) -> String {
    let without = fold.map(|fold| format!(" without fold '{}'", each.folds[fold].0));
    format!("'{}'{}", each.name, without.unwrap_or_default())
}

impl Analysis<'_> {
    /// A sampler's chains use a thread each, so its fits run side by side. REML uses every thread and much memory.
    fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<R> + Sync + Send) -> Result<Vec<R>> {
        match self.engine {
            Engine::Reml { .. } => items.iter().map(work).collect(),
            Engine::Gibbs { .. } => items.par_iter().with_max_len(1).map(work).collect(),
        }
    }

    fn training(&self, each: &Trait, fold: Option<usize>) -> Result<Training> {
        let held_out = fold.map_or(&[][..], |fold| &each.folds[fold].1);
        let rows: Vec<usize> = each.rows.iter().copied().filter(|row| held_out.binary_search(row).is_err()).collect();
        let (count, what) = (rows.len(), describe(each, fold));
        match Training::new(rows, &each.values, &self.covariates.columns) {
            Some(training) if training.freedom() >= LEAST_FREEDOM => Ok(training),
            None if count as f64 >= LEAST_FREEDOM + self.covariates.columns.len() as f64 => {
                refuse!("{what} does not vary, or only as the fixed effects do", "choose another trait or formula")
            }
            _ => refuse!(
                "{what} has {count} phenotypes",
                "it needs at least {LEAST_FREEDOM} more than it has fixed effects"
            ),
        }
    }

    fn warn_of_unknown_effects(&self, each: &Trait) -> Result<()> {
        let estimable = Estimable::new(&self.training(each, None)?, self.covariates);
        let count = (0..self.panel.samples())
            .filter(|&sample| self.covariates.covers(sample) && !estimable.covers(sample))
            .count();
        if count > 0 {
            let levels = self.covariates.levels_without(&each.rows);
            let place = if levels.is_empty() { "some combinations of covariates".into() } else { list(&levels) };
            tracing::warn!(
                "'{}' has no phenotype at {place}, so {count} samples get the training average of that effect",
                each.name
            );
        }
        Ok(())
    }

    fn analyse(&self, each: &Trait) -> Result<Outcome> {
        let outcomes = self.map(&folds_of(each).collect::<Vec<_>>(), |&fold| {
            let mut outcome = self.fit(each, fold)?;
            if fold.is_some() {
                // Only a fold's predictions are needed, and its effects can be large.
                outcome.fit = Fit::default();
            }
            Ok(outcome)
        })?;
        let mut outcomes = outcomes.into_iter();
        let mut whole = outcomes.next().expect("the first fit has no fold");
        for ((_, rows), outcome) in each.folds.iter().zip(outcomes) {
            for (&row, held_out) in rows.iter().zip(outcome.predictions) {
                whole.predictions[row] = Prediction { full_genetic: whole.predictions[row].genetic, ..held_out };
            }
        }
        Ok(whole)
    }

    /// Fits without a fold and predicts its samples; or with no fold, fits and predicts all.
    fn fit(&self, each: &Trait, fold: Option<usize>) -> Result<Outcome> {
        let training = self.training(each, fold)?;
        let wanted = fold.map_or_else(|| (0..self.panel.samples()).collect(), |fold| each.folds[fold].1.clone());
        let fit = match &self.engine {
            Engine::Reml { blup, with_sd } => blup.fit(&training, &wanted, *with_sd && fold.is_none()),
            Engine::Gibbs { blocks, settings, sweeps_done, sweeps } => {
                gibbs::fit(blocks, &training, &wanted, settings, &|| {
                    let done = 1 + sweeps_done.fetch_add(1, Ordering::Relaxed);
                    if done.is_multiple_of(50) || done == *sweeps {
                        tracing::trace!(done, total = *sweeps, "sweeps");
                    }
                })
            }
        };
        let fit = fit.map_err(|Breakdown(reason)| Error::Failed(format!("{}: {reason}", describe(each, fold))))?;

        let (genetic, columns) = (self.panel.times(&fit.effects), &self.covariates.columns);
        let rest: Vec<f64> = each.values.iter().zip(&genetic).map(|(value, genetic)| value - genetic).collect();
        let (coefficients, baseline) = (training.coefficients(columns, &rest), mean(&gather(&rest, &training.rows)));
        let estimable = Estimable::new(&training, self.covariates);
        let predict = |(&sample, reliability): (&usize, &f64)| {
            Prediction {
                fixed: if self.covariates.covers(sample) {
                    dot(&estimable.values(sample), &coefficients)
                } else {
                    baseline
                },
                genetic: genetic[sample],
                full_genetic: genetic[sample],
                // A sample without a single call has no prior variance to explain.
                reliability: if reliability.is_finite() { reliability.clamp(0.0, 1.0) } else { 0.0 },
                fold,
            }
        };
        let predictions = wanted.iter().zip(&fit.reliability).map(predict).collect();
        Ok(Outcome { fit, coefficients, baseline, predictions })
    }
}
