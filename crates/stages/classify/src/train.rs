//! Fits a classifier for each fold, and one to all the labelled samples.

use bunhill_contracts::records::classify::VariancePrior;
use bunhill_stage::{Error, Result, refuse};
use bunhill_stats::folds::assign_units;
use bunhill_stats::random::subsample;
use bunhill_tables::{Block, Matrix};
use rayon::prelude::*;

use crate::batches::Batches;
use crate::bayes::{Classifier, NaiveBayes};
use crate::calibrate::HeldOut;
use crate::folds::Folds;
use crate::gathered::Gathered;
use crate::labels::Labels;
use crate::misfit::Misfit;
use crate::screen::{Feature, Screen};
use crate::splits::{INNER_FOLDS, Nest, Splits};
use crate::units;

/// The numbers of features that are averaged over.
const SIZES: [usize; 8] = [0, 5, 10, 20, 50, 100, 200, 500];
/// The variances' prior has two parameters, and this many features fix them well.
const PRIOR_FEATURES: usize = 4096;
/// With fewer outer folds than this, they are too coarse to serve as inner folds.
const LEAST_SHARED_FOLDS: usize = 4;

/// What is fixed of a classifier.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether classes are equally likely beforehand.
    pub balanced: bool,
    /// A fixed number of features.
    pub top: Option<usize>,
    /// A fixed temperature.
    pub temperature: Option<f64>,
    /// The count added to covariates' levels.
    pub smoothing: f64,
    /// The seed of the folds and of the prior's features.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { balanced: false, top: None, temperature: None, smoothing: 1.0, seed: 1 }
    }
}

/// The classifiers of a cross-validation.
pub struct Trained {
    /// One for each fold, then the one fitted to every labelled sample.
    pub classifiers: Vec<Classifier>,
    /// The last one's prior of the variances.
    pub variance_prior: VariancePrior,
    /// The values of every feature that any of them uses.
    pub values: Gathered,
    /// How far from the nearest class held-out samples usually lie.
    pub usual_misfit: f64,
}

impl Trained {
    /// Screens the matrix, and tunes each classifier within its own training samples.
    pub fn new(
        matrix: &Matrix,
        labels: &Labels,
        folds: &Folds,
        batches: Option<&Batches>,
        settings: &Settings,
    ) -> Result<Self> {
        let mut sizes: Vec<usize> = settings.top.map_or(SIZES.to_vec(), |top| vec![top]);
        sizes.iter_mut().for_each(|size| *size = matrix.rows().min(*size));
        sizes.dedup();
        let inner_folds = own_inner_folds(labels, folds, settings.seed);
        let splits = Splits::new(&folds.factor.codes, inner_folds.as_deref(), !folds.whole.is_empty());
        let (classes, keep) = (labels.classes.levels.len(), sizes[sizes.len() - 1]);
        let screen = Screen { splits: &splits, labels: &labels.classes.codes, classes, keep };
        let (priors, best) = screen_matrix(matrix, &labels.samples, batches, &screen, settings.seed)?;
        let whole = splits.nests[splits.nests.len() - 1].outer.set;
        if best[whole].is_empty() && keep > 0 {
            refuse!(
                at = matrix.path(),
                "no feature both varies and has a value in every class",
                "is a class's data missing?"
            );
        }

        let values = Gathered::new(matrix, best.iter().flatten().map(|feature| feature.row))?;
        let fit = |(set, mut features): (usize, Vec<Feature>)| {
            let members = splits.members(set);
            batches.iter().for_each(|batches| batches.restore(&mut features, &members, &values));
            naive_bayes(&members, features, labels, settings)
        };
        let by_batch = batches.map(|batches| (batches, batches.ln_likelihoods()));
        let models: Vec<Option<NaiveBayes>> = best.into_par_iter().enumerate().map(fit).collect();
        let tune = |Nest { outer, inner }: &Nest| {
            let trials = inner.iter().filter_map(|trial| Some((models[trial.set].as_ref()?, &trial.held_out)));
            let held_out = trials.flat_map(|(model, held_out)| held_out.iter().map(move |&index| (model, index)));
            let predict = |(model, index): (&NaiveBayes, usize)| {
                let sample = labels.samples[index];
                let mut evidence = model.evidence(&sizes, values.of(sample), &labels.covariates_of(sample));
                if let Some((batches, ln_likelihoods)) = &by_batch {
                    evidence
                        .ln_prior
                        .iter_mut()
                        .zip(&ln_likelihoods[batches.of(index)])
                        .for_each(|(prior, ln)| *prior += ln);
                }
                (evidence, labels.classes.codes[index])
            };
            // Each inner training set lacks one inner fold.
            let growth = inner.len() as f64 / (inner.len() as f64 - 1.0);
            let bayes = models[outer.set].clone()?;
            let held_out =
                HeldOut { samples: held_out.map(predict).collect(), ln_prior: bayes.ln_prior.clone(), growth };
            (!held_out.samples.is_empty())
                .then(|| Classifier { bayes, weighings: held_out.weighings(&sizes, settings.temperature) })
        };
        let Some(classifiers) = splits.nests.par_iter().map(tune).collect::<Option<Vec<_>>>() else {
            refuse!(
                "these folds leave too few samples to fit and tune a classifier",
                "give more --folds, or more samples"
            )
        };
        let misfit =
            |(&sample, &fold): (&usize, &usize)| Misfit::new(&classifiers[fold].bayes.features, values.of(sample));
        let misfits: Vec<Misfit> = labels.samples.par_iter().zip(&folds.factor.codes).map(misfit).collect();
        let usual_misfit = Misfit::usual(&misfits, &labels.classes.codes, misfits.len() as f64);
        Ok(Self { classifiers, variance_prior: priors[whole], values, usual_misfit })
    }

    /// The classifier fitted to every labelled sample.
    pub fn whole(&self) -> &Classifier {
        &self.classifiers[self.classifiers.len() - 1]
    }
}

/// Inner folds, if the outer ones are too few to serve. They keep subjects whole if there are enough of those.
fn own_inner_folds(labels: &Labels, folds: &Folds, seed: u64) -> Option<Vec<usize>> {
    let count = folds.factor.levels.len();
    if count >= LEAST_SHARED_FOLDS {
        return None;
    }
    let ids: Vec<&str> = labels.sheet.samples().iter().map(String::as_str).collect();
    let strata = labels.classes.codes.iter().zip(&folds.factor.codes).map(|(class, fold)| class * count + fold);
    let singly = units::link(ids.len(), []);
    let units = if units::count(&folds.subjects) >= 2 * count { &folds.subjects } else { &singly };
    Some(assign_units(&ids, &strata.collect::<Vec<_>>(), units, INNER_FOLDS, seed))
}

/// Each training set's prior and best features.
fn screen_matrix(
    matrix: &Matrix,
    samples: &[usize],
    batches: Option<&Batches>,
    screen: &Screen,
    seed: u64,
) -> Result<(Vec<VariancePrior>, Vec<Vec<Feature>>)> {
    let with_columns = |block: &Block, work: &mut dyn FnMut(&[&[f64]])| match batches {
        Some(batches) => work(&batches.centred(block).iter().map(Vec::as_slice).collect::<Vec<_>>()),
        None => work(&samples.iter().map(|&sample| block.column(sample)).collect::<Vec<_>>()),
    };
    if matrix.is_resident() {
        // Decoding it now spares the gathering below from doing so too.
        matrix.for_each_block(|_| Ok::<(), Error>(()))?;
    }
    let (some_features, mut priors) = (matrix.gather(&subsample(matrix.ids(), PRIOR_FEATURES, seed))?, Vec::new());
    with_columns(&some_features, &mut |columns| priors = screen.variance_priors(columns));
    let mut best = vec![Vec::new(); priors.len()];
    matrix.for_each_block(|block| {
        with_columns(block, &mut |columns| screen.add(columns, block.start, &priors, &mut best));
        Ok::<(), Error>(())
    })?;
    Ok((priors, best))
}

/// The model of one training set; `None` if it lacks a class, or has no two samples of any.
fn naive_bayes(members: &[usize], features: Vec<Feature>, labels: &Labels, settings: &Settings) -> Option<NaiveBayes> {
    let (classes, class_of) = (labels.classes.levels.len(), &labels.classes.codes);
    let mut counts = vec![0.0; classes];
    members.iter().for_each(|&index| counts[class_of[index]] += 1.0);
    // A training set's own shares would lean against whichever class its fold holds out.
    let share = |class| match settings.balanced {
        true => 1.0 / classes as f64,
        false => class_of.iter().filter(|&&other| other == class).count() as f64 / class_of.len() as f64,
    };
    let covariates = labels.covariates.iter().map(|covariate| {
        let pairs = members.iter().map(|&index| (covariate.values[labels.samples[index]], class_of[index]));
        let known: Vec<(f64, usize)> = pairs.filter(|(value, _)| !value.is_nan()).collect();
        covariate.fit(&known, classes, settings.smoothing)
    });
    let ln_prior = (0..classes).map(|class| share(class).ln()).collect();
    (members.len() > classes && !counts.contains(&0.0)).then(|| NaiveBayes {
        ln_prior,
        features,
        covariates: covariates.collect(),
    })
}
