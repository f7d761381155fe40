//! Fits each trait, to all its phenotypes and then without each fold, and predicts from the fits.

use std::sync::atomic::{AtomicUsize, Ordering};

use bunhill_design::list;
use bunhill_genetics::{Phenotypes, Trait};
use bunhill_kinship::{Blup, Breakdown, Lines, Panel, Record};
use bunhill_stage::{Error, Result, refuse};
use rayon::prelude::*;

use crate::estimable::Estimable;
use crate::fit::Fit;
use crate::folds::Fold;
use crate::gibbs::{self, Blocks, Settings};
use crate::outcome::{Outcome, Prediction};

/// The most cells that REML holds in one matrix: 16 GB.
const MOST_CELLS: usize = 1 << 31;
/// Sweeps between two reports of progress.
const PROGRESS_SWEEPS: usize = 50;

/// How every trait is fitted.
pub struct Options {
    /// `None` for REML.
    pub sampler: Option<Settings>,
    /// Whether a line with replicated records has a permanent effect.
    pub with_permanent: bool,
    /// Whether REML computes the effects' standard deviations.
    pub with_sd: bool,
}

enum Engine<'a> {
    Reml(Blup<'a>),
    Gibbs { blocks: Blocks<'a>, settings: &'a Settings, sweeps_done: AtomicUsize, sweeps: usize },
}

struct Analysis<'a> {
    panel: &'a Panel,
    phenotypes: &'a Phenotypes,
    options: &'a Options,
    engine: Engine<'a>,
}

/// Analyses every trait, each with its own folds.
pub fn run(panel: &Panel, phenotypes: &Phenotypes, folds: &[Vec<Fold>], options: &Options) -> Result<Vec<Outcome>> {
    let engine = if let Some(settings) = &options.sampler {
        let fits: usize = folds.iter().map(|folds| 1 + folds.len()).sum();
        let sweeps = fits * settings.chains * (settings.burn_in + settings.iterations);
        Engine::Gibbs { blocks: Blocks::new(panel), settings, sweeps_done: AtomicUsize::new(0), sweeps }
    } else {
        let blup = Blup::new(panel, options.with_permanent);
        if blup.cells() > MOST_CELLS {
            let (samples, markers) = (panel.samples(), panel.markers());
            refuse!(
                "REML on {samples} samples and {markers} markers needs a matrix of over 16 GB",
                "use --method brr, or fit the phenotyped samples alone with --save-model and predict the others with \
                 --model"
            );
        }
        Engine::Reml(blup)
    };
    let analysis = Analysis { panel, phenotypes, options, engine };
    let traits: Vec<(&Trait, &Vec<Fold>)> = phenotypes.traits.iter().zip(folds).collect();
    // A trait that cannot be fitted is refused before any other takes time.
    for (each, folds) in &traits {
        analysis.check(each, folds)?;
    }
    analysis.map(&traits, |(each, folds)| analysis.analyse(each, folds))
}

fn describe(each: &Trait, fold: Option<&Fold>) -> String {
    let without = fold.map(|fold| format!(" without fold '{}'", fold.name));
    format!("'{}'{}", each.name, without.unwrap_or_default())
}

impl Analysis<'_> {
    /// A sampler's chains use a thread each, so its fits run side by side. REML uses every thread and much memory.
    fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<R> + Sync + Send) -> Result<Vec<R>> {
        match self.engine {
            Engine::Reml(_) => items.iter().map(work).collect(),
            Engine::Gibbs { .. } => items.par_iter().with_max_len(1).map(work).collect(),
        }
    }

    /// The records outside a fold, as they are and reduced.
    fn training(&self, each: &Trait, fold: Option<&Fold>) -> Result<(Vec<Record>, Lines)> {
        let is_kept = |record: &Record| fold.is_none_or(|fold| fold.samples.binary_search(&record.sample).is_err());
        let records: Vec<Record> = each.records.iter().copied().filter(is_kept).collect();
        let lines = Trait::lines(&records, &self.phenotypes.covariates, &describe(each, fold))?;
        Ok((records, lines))
    }

    /// Refuses a trait that some fit cannot use, and warns of fixed effects that some fit cannot estimate.
    fn check(&self, each: &Trait, folds: &[Fold]) -> Result<()> {
        let (name, covariates) = (&each.name, &self.phenotypes.covariates);
        let rank = |fold| Ok::<_, Error>(self.training(each, fold)?.1.training(0.0).map(|found| found.fixed.rank()));
        let (whole, mut short) = (rank(None)?, Vec::new());
        for fold in folds {
            short.extend((rank(Some(fold))? < whole).then_some(&fold.name));
        }
        if each.is_repeated() {
            return Ok(());
        }
        if !short.is_empty() {
            tracing::warn!(
                "{name}: a fixed effect cannot be estimated without fold {}, so compare those samples by genetic_value alone",
                list(&short)
            );
        }
        let rows: Vec<usize> = each.records.iter().map(|record| record.row).collect();
        let estimable = Estimable::new(&rows, covariates);
        let is_unknown = |row: &&usize| covariates.covers(**row) && !estimable.covers(**row);
        let count = self.phenotypes.first_rows.iter().filter(is_unknown).count();
        if count > 0 {
            let levels = covariates.levels_without(&rows);
            let place = if levels.is_empty() { "some combinations of covariates".into() } else { list(&levels) };
            tracing::warn!(
                "'{name}' has no phenotype at {place}, so {count} samples get the training average of that effect"
            );
        }
        Ok(())
    }

    fn analyse(&self, each: &Trait, folds: &[Fold]) -> Result<Outcome> {
        let fits: Vec<Option<&Fold>> = [None].into_iter().chain(folds.iter().map(Some)).collect();
        let outcomes = self.map(&fits, |&fold| {
            let mut outcome = self.fit(each, fold)?;
            if fold.is_some() {
                // Only a fold's predictions are needed, and its effects can be large.
                outcome.fit = Fit::default();
            }
            Ok(outcome)
        })?;
        let mut outcomes = outcomes.into_iter();
        let mut whole = outcomes.next().expect("the first fit has no fold");
        for (place, (fold, outcome)) in folds.iter().zip(outcomes).enumerate() {
            for (&sample, held_out) in fold.samples.iter().zip(outcome.predictions) {
                let full_genetic = whole.predictions[sample].genetic;
                whole.predictions[sample] = Prediction { full_genetic, fold: Some(place), ..held_out };
            }
        }
        Ok(whole)
    }

    /// Fits without a fold and predicts its samples; or with no fold, fits and predicts all.
    fn fit(&self, each: &Trait, fold: Option<&Fold>) -> Result<Outcome> {
        let (records, lines) = self.training(each, fold)?;
        let wanted = fold.map_or_else(|| (0..self.panel.samples()).collect(), |fold| fold.samples.clone());
        let fit = match &self.engine {
            Engine::Reml(blup) => {
                let solution = blup.fit(&lines, &wanted, self.options.with_sd && fold.is_none());
                solution.map(|solution| Fit::of_reml(solution, self.panel))
            }
            Engine::Gibbs { blocks, settings, sweeps_done, sweeps } => {
                let tick = || {
                    let done = 1 + sweeps_done.fetch_add(1, Ordering::Relaxed);
                    if done.is_multiple_of(PROGRESS_SWEEPS) || done == *sweeps {
                        tracing::trace!(done, total = *sweeps, "sweeps");
                    }
                };
                gibbs::fit(blocks, &lines, &wanted, settings, &tick)
            }
        };
        let fit = fit.map_err(|Breakdown(reason)| Error::Failed(format!("{}: {reason}", describe(each, fold))))?;
        let genetic = self.panel.times(&fit.effects);
        Ok(Outcome::new(fit, &genetic, (&records, &lines), each, self.phenotypes, &wanted))
    }
}
