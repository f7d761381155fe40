//! Cross-validation, and the classifier of all the labelled samples.

use bunhill_contracts::records::classify::Classification;
use bunhill_design::Sheet;
use bunhill_stage::{Result, Warnings, join_and_warn};
use bunhill_tables::{Frame, Matrix};
use rayon::prelude::*;

use crate::batches::Batches;
use crate::folds::{FoldBy, Folds};
use crate::labels::{Labels, refuse_leaked};
use crate::predictions::{Prediction, Predictions};
use crate::saved::Saved;
use crate::train::{Settings, Trained};
use crate::{drivers, scores, units};

/// The folds, unless others are asked for.
pub const FOLDS: usize = 5;

/// What to classify, and how.
#[derive(Clone, Debug)]
pub struct Options {
    /// The sheet's column of classes.
    pub variable: String,
    /// The folds.
    pub folds: FoldBy,
    /// Columns of the sheet to use as evidence too.
    pub covariates: Vec<String>,
    /// Columns that hold batches, besides those whose names say so.
    pub batches: Vec<String>,
    /// Columns of batches or subjects that may be split among the folds.
    pub ignored: Vec<String>,
    /// Whether the classifier is to standardise each feature within any cohort that it is applied to.
    pub standardize: bool,
    /// What is fixed of the classifier.
    pub settings: Settings,
}

impl Options {
    /// The defaults, for the classes in this column.
    pub fn new(variable: &str) -> Self {
        Self {
            variable: variable.to_owned(),
            folds: FoldBy::Count(FOLDS),
            covariates: Vec::new(),
            batches: Vec::new(),
            ignored: Vec::new(),
            standardize: false,
            settings: Settings::default(),
        }
    }
}

/// What [`fit`] finds.
pub struct Fit {
    /// Each labelled sample by a classifier that never saw it, and the others by `classifier`.
    pub predictions: Predictions,
    /// The scores and the tuned values.
    pub record: Classification,
    /// The features of `classifier`, each under the class that it sets apart most.
    pub drivers: Frame,
    /// The classifier of all the labelled samples.
    pub classifier: Saved,
    /// What it warned of.
    pub warnings: Vec<String>,
}

/// Cross-validates a classifier of the samples of a `matrix` of log2 values, which are joined to the `sheet` by id.
///
/// It refuses classes that cannot be told from batches or subjects, and a matrix that was adjusted using them.
pub fn fit(matrix: &Matrix, sheet: &Sheet, options: &Options) -> Result<Fit> {
    let (fit, warnings) = Warnings::of(|| {
        let join = join_and_warn(sheet, matrix.samples())?;
        fit_joined(&matrix.with_samples(&join.columns), &join.sheet, options)
    });
    Ok(Fit { warnings, ..fit? })
}

fn fit_joined(matrix: &Matrix, sheet: &Sheet, options: &Options) -> Result<Fit> {
    let labels = Labels::new(sheet, &options.variable, &options.covariates)?;
    refuse_leaked(matrix, &labels.sheet, &labels.classes)?;
    let groupings = units::groupings(&labels.sheet, &labels.classes, &options.batches, &options.ignored)?;
    let folds = Folds::new(&labels, &options.folds, &groupings, options.settings.seed)?;
    let batches = Batches::find(&labels, &groupings);
    let trained = Trained::new(matrix, &labels, &folds, batches.as_ref(), &options.settings)?;

    let predictions = predict(matrix, &labels, &folds, &trained);
    let scores = scores::score(&predictions);
    scores.iter().for_each(|scores| scores::log(scores, "cross-validated "));
    predictions.warn_of_doubts();
    let (drivers, classes) = (drivers::list(&trained), &labels.classes.levels);
    let record = Classification {
        variable: Some(labels.classes.name.clone()),
        classes: classes.clone(),
        folds: Some(folds.factor.levels.len()),
        held_out_whole: folds.whole,
        ignored: options.ignored.clone(),
        covariates: labels.covariates.iter().map(|covariate| covariate.name.clone()).collect(),
        standardized: false,
        scores,
        weighings: trained.whole().weighings.clone(),
        variance_prior: Some(trained.variance_prior),
        drivers: drivers::leaders(&drivers, matrix, classes),
    };
    let classifier = Saved::new(matrix, &labels, &trained, options.standardize);
    Ok(Fit {
        predictions,
        record,
        drivers: drivers::frame(&drivers, matrix, classes),
        classifier,
        warnings: Vec::new(),
    })
}

fn predict(matrix: &Matrix, labels: &Labels, folds: &Folds, trained: &Trained) -> Predictions {
    let predict = |(sample, id): (usize, &String)| {
        let index = labels.samples.binary_search(&sample).ok();
        let fold = index.map(|index| folds.factor.codes[index]);
        let classifier = fold.map_or(trained.whole(), |fold| &trained.classifiers[fold]);
        let row = Prediction {
            observed: index.map(|index| labels.classes.levels[labels.classes.codes[index]].clone()),
            fold: fold.map(|fold| folds.factor.levels[fold].clone()),
            subject: index.map(|index| folds.subjects[index]),
            ..Prediction::new(id, classifier, trained.values.of(sample), &labels.covariates_of(sample))
        };
        row.marked_if_unlike(classifier, trained.values.of(sample), trained.usual_misfit)
    };
    let rows = matrix.samples().par_iter().enumerate().map(predict).collect();
    Predictions { classes: labels.classes.levels.clone(), rows }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bunhill_stats::random::{normal, stream};
    use bunhill_tables::{Block, BlockStore, Kind, Metadata};

    use super::*;
    use crate::{Checks, apply};

    #[test]
    fn a_classifier_is_fitted_and_applied_without_a_file() {
        let (mut random, mut block) = (stream(1, 0), Block::zeros(50, 21));
        for (cell, value) in block.values.iter_mut().enumerate() {
            *value = normal(&mut random) + if cell % 50 < 10 { 3.0 * (cell / 50 % 2) as f64 } else { 0.0 };
        }
        let (mut features, mut rows, mut store) = (Frame::default(), Frame::default(), BlockStore::default());
        let samples: Vec<String> = (0..21).map(|sample| format!("s{sample}")).collect();
        features.put_text("feature", (0..50).map(|row| format!("g{row}")));
        rows.put_text("sample", &samples[..20]).put_text("class", ["a", "b"].repeat(10));
        store.push(block).unwrap();
        let matrix =
            Matrix::from_blocks(Path::new("m"), Metadata::new(Kind::Matrix), features, samples, store).unwrap();

        let found = fit(&matrix, &Sheet::new("sheet", &rows).unwrap(), &Options::new("class")).unwrap();
        assert_eq!(found.record.scores.unwrap().by_class[1].auc.estimate, 1.0);
        assert!(matches!(&found.warnings[..], [only] if only.contains("s20")), "{:?}", found.warnings);
        let applied = apply(&found.classifier, &matrix, None, &Checks::default()).unwrap();
        assert_eq!(applied.predictions.rows[20].class(), 0);
    }
}
