//! Fits a classifier for each fold, and one to all the labelled samples.

use bunhill_stage::{Error, Result, refuse};
use bunhill_stats::random::subsample;
use bunhill_tables::{Block, Matrix};
use rayon::prelude::*;

use crate::bayes::{Classifier, NaiveBayes, ln_likelihoods};
use crate::calibrate::HeldOut;
use crate::labels::Labels;
use crate::misfit::Misfit;
use crate::screen::{Feature, Screen, VariancePrior};
use crate::splits::{Nest, Splits};

/// The numbers of features that are averaged over.
const SIZES: [usize; 8] = [0, 5, 10, 20, 50, 100, 200, 500];
/// The variances' prior has two parameters, and this many features fix them well.
const PRIOR_FEATURES: usize = 4096;

/// The user's choices.
pub struct Settings {
    /// Whether classes are equally likely beforehand.
    pub balanced: bool,
    /// A fixed number of features.
    pub top: Option<usize>,
    /// A fixed temperature.
    pub temperature: Option<f64>,
    /// The count added to covariates' levels.
    pub smoothing: f64,
    /// The seed of inner folds and of the prior's features.
    pub seed: u64,
}

/// Some rows of a matrix, found by their positions in it.
pub struct Gathered {
    block: Block,
    places: Vec<usize>,
}

impl Gathered {
    /// Reads these rows, which may repeat and be in any order.
    pub fn new(matrix: &Matrix, rows: impl Iterator<Item = usize>) -> Result<Self> {
        let mut places = vec![usize::MAX; matrix.rows()];
        rows.for_each(|row| places[row] = 0);
        let rows: Vec<usize> = (0..places.len()).filter(|&row| places[row] == 0).collect();
        rows.iter().zip(0..).for_each(|(&row, place)| places[row] = place);
        Ok(Self { block: matrix.gather(&rows)?, places })
    }

    /// One sample's value in each row; NaN in a row that was not gathered.
    pub fn of(&self, sample: usize) -> impl Fn(usize) -> f64 {
        let column = self.block.column(sample);
        move |row| self.places.get(row).and_then(|&place| column.get(place)).copied().unwrap_or(f64::NAN)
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
    pub fn new(matrix: &Matrix, labels: &Labels, settings: &Settings) -> Result<Self> {
        let mut sizes: Vec<usize> = settings.top.map_or(SIZES.to_vec(), |top| vec![top]);
        sizes.iter_mut().for_each(|size| *size = matrix.rows().min(*size));
        sizes.dedup();
        let ids: Vec<&str> = labels.samples.iter().map(|&sample| matrix.samples()[sample].as_str()).collect();
        let splits = Splits::new(&ids, &labels.classes.codes, &labels.folds.codes, settings.seed);
        let (classes, keep) = (labels.classes.levels.len(), sizes[sizes.len() - 1]);
        let screen = Screen { splits: &splits, labels: &labels.classes.codes, classes, keep };
        let (priors, best) = screen_matrix(matrix, &labels.samples, &screen, settings.seed)?;
        let whole = splits.nests[splits.nests.len() - 1].outer.set;
        if best[whole].is_empty() && keep > 0 {
            let file = matrix.path().display();
            refuse!("{file}: no feature both varies and has a value in every class", "is a class's data missing?");
        }

        let values = Gathered::new(matrix, best.iter().flatten().map(|feature| feature.row))?;
        let fit = |(set, features)| naive_bayes(&splits.members(set), features, labels, settings);
        let models: Vec<Option<NaiveBayes>> = best.into_par_iter().enumerate().map(fit).collect();
        let tune = |Nest { outer, inner }: &Nest| {
            let trials = inner.iter().filter_map(|trial| Some((models[trial.set].as_ref()?, &trial.held_out)));
            let held_out = trials.flat_map(|(model, held_out)| held_out.iter().map(move |&index| (model, index)));
            let predict = |(model, index): (&NaiveBayes, usize)| {
                let sample = labels.samples[index];
                (model.evidence(&sizes, values.of(sample), &labels.levels_of(sample)), labels.classes.codes[index])
            };
            let held_out = HeldOut { samples: held_out.map(predict).collect() };
            let bayes = models[outer.set].clone().filter(|_| !held_out.samples.is_empty())?;
            Some(Classifier { bayes, weighings: held_out.weighings(&sizes, settings.temperature) })
        };
        let Some(classifiers) = splits.nests.par_iter().map(tune).collect::<Option<Vec<_>>>() else {
            refuse!(
                "these folds leave too few samples to fit and tune a classifier",
                "give more --folds, or more samples"
            )
        };
        let misfit =
            |(&sample, &fold): (&usize, &usize)| Misfit::new(&classifiers[fold].bayes.features, values.of(sample));
        let misfits: Vec<Misfit> = labels.samples.par_iter().zip(&labels.folds.codes).map(misfit).collect();
        let usual_misfit = Misfit::usual(&misfits, &labels.classes.codes, misfits.len() as f64);
        Ok(Self { classifiers, variance_prior: priors[whole], values, usual_misfit })
    }

    /// The classifier fitted to every labelled sample.
    pub fn whole(&self) -> &Classifier {
        &self.classifiers[self.classifiers.len() - 1]
    }
}

/// Each training set's prior and best features.
fn screen_matrix(
    matrix: &Matrix,
    samples: &[usize],
    screen: &Screen,
    seed: u64,
) -> Result<(Vec<VariancePrior>, Vec<Vec<Feature>>)> {
    fn columns<'a>(block: &'a Block, samples: &[usize]) -> Vec<&'a [f64]> {
        samples.iter().map(|&sample| block.column(sample)).collect()
    }
    if matrix.is_resident() {
        // Decoding it now spares the gathering below from doing so too.
        matrix.for_each_block(|_| Ok::<(), Error>(()))?;
    }
    let priors =
        screen.variance_priors(&columns(&matrix.gather(&subsample(matrix.ids(), PRIOR_FEATURES, seed))?, samples));
    let mut best = vec![Vec::new(); priors.len()];
    matrix.for_each_block(|block| {
        screen.add(&columns(block, samples), block.start, &priors, &mut best);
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
        let known =
            members.iter().filter_map(|&index| Some((covariate.values[labels.samples[index]]?, class_of[index])));
        ln_likelihoods(known, covariate.levels.len(), classes, settings.smoothing)
    });
    let ln_prior = (0..classes).map(|class| share(class).ln()).collect();
    (members.len() > classes && !counts.contains(&0.0)).then(|| NaiveBayes {
        ln_prior,
        features,
        covariates: covariates.collect(),
    })
}
