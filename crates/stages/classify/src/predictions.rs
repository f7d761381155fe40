//! The table of predictions, and how good they are.

use std::collections::BTreeMap;

use bunhill_design::list;
use bunhill_tables::{Frame, Matrix};
use rayon::prelude::*;

use crate::bayes::Classifier;
use crate::labels::Labels;
use crate::misfit::Misfit;
use crate::train::Trained;

/// The status of a sample that is far from every class.
pub const UNLIKE: &str = "unlike_any_class";

/// One sample's prediction.
pub struct Prediction {
    /// Its id.
    pub sample: String,
    /// Its class in the sheet.
    pub observed: Option<String>,
    /// The fold that it was held out in.
    pub fold: Option<String>,
    /// Each class's probability.
    pub probabilities: Vec<f64>,
    /// How many of the classifier's features it has values for.
    pub features_observed: usize,
    /// `ok`, or why to doubt it.
    pub status: &'static str,
}

impl Prediction {
    /// Predicts a sample from its `value` in each row and its covariates' levels.
    pub fn new(sample: &str, classifier: &Classifier, value: impl Fn(usize) -> f64, levels: &[Option<usize>]) -> Self {
        let features = &classifier.bayes.features;
        let features_observed = features.iter().filter(|feature| !value(feature.row).is_nan()).count();
        let status = if 10 * features_observed < features.len() { "few_features" } else { "ok" };
        let probabilities = classifier.probabilities(value, levels);
        Self { sample: sample.to_owned(), observed: None, fold: None, probabilities, features_observed, status }
    }

    /// The prediction, marked if the sample is far beyond the `usual` [`Misfit`].
    pub fn marked_if_unlike(self, classifier: &Classifier, value: impl Fn(usize) -> f64, usual: f64) -> Self {
        let is_unlike = Misfit::new(&classifier.bayes.features, value).is_beyond(usual);
        Self { status: if is_unlike { UNLIKE } else { self.status }, ..self }
    }

    /// The most probable class; of equals, the first.
    pub fn class(&self) -> usize {
        (0..self.probabilities.len())
            .min_by(|&a, &b| self.probabilities[b].total_cmp(&self.probabilities[a]))
            .unwrap_or(0)
    }
}

/// Every sample's prediction.
pub struct Predictions {
    /// The classes' names.
    pub classes: Vec<String>,
    /// The samples, in the matrix's order.
    pub rows: Vec<Prediction>,
}

/// How predictions compare with the observed classes.
#[derive(serde::Serialize)]
pub struct Scores {
    samples: usize,
    accuracy: f64,
    /// The mean of each class's accuracy.
    balanced_accuracy: f64,
    /// The accuracy of always naming the commonest class.
    baseline_accuracy: f64,
    /// The mean of -ln P(observed class).
    log_loss: f64,
}

impl Predictions {
    /// Each labelled sample by its fold's classifier, and the others by that of all the labelled.
    pub fn cross_validated(matrix: &Matrix, labels: &Labels, trained: &Trained) -> Self {
        let predict = |(sample, id): (usize, &String)| {
            let index = labels.samples.binary_search(&sample).ok();
            let fold = index.map(|index| labels.folds.codes[index]);
            let classifier = fold.map_or(trained.whole(), |fold| &trained.classifiers[fold]);
            let row = Prediction {
                observed: index.map(|index| labels.classes.levels[labels.classes.codes[index]].clone()),
                fold: fold.map(|fold| labels.folds.levels[fold].clone()),
                ..Prediction::new(id, classifier, trained.values.of(sample), &labels.levels_of(sample))
            };
            row.marked_if_unlike(classifier, trained.values.of(sample), trained.usual_misfit)
        };
        Self {
            classes: labels.classes.levels.clone(),
            rows: matrix.samples().par_iter().enumerate().map(predict).collect(),
        }
    }

    /// The scores of the samples whose observed class the classifier knows, if there are any.
    pub fn scores(&self) -> Option<Scores> {
        let (mut totals, mut right, mut loss) = (vec![0.0; self.classes.len()], vec![0.0; self.classes.len()], 0.0);
        for row in &self.rows {
            if let Some(class) = self.classes.iter().position(|class| Some(class) == row.observed.as_ref()) {
                totals[class] += 1.0;
                right[class] += f64::from(row.class() == class);
                loss -= row.probabilities[class].max(1e-15).ln();
            }
        }
        let samples: f64 = totals.iter().sum();
        let recalls: Vec<f64> =
            right.iter().zip(&totals).filter(|(_, total)| **total > 0.0).map(|(a, b)| a / b).collect();
        (samples > 0.0).then(|| Scores {
            samples: samples as usize,
            accuracy: right.iter().sum::<f64>() / samples,
            balanced_accuracy: bunhill_stats::summary::mean(&recalls),
            baseline_accuracy: totals.iter().copied().fold(0.0, f64::max) / samples,
            log_loss: loss / samples,
        })
    }

    /// Logs the scores, and the samples to doubt.
    pub fn log(&self, scores: Option<&Scores>, how: &str) {
        match scores {
            Some(Scores { samples, accuracy, baseline_accuracy, log_loss, .. }) => tracing::info!(
                "{how}accuracy {accuracy:.3} on {samples} samples (the commonest class gives {baseline_accuracy:.3}), log-loss {log_loss:.3}"
            ),
            None => tracing::info!("classified {} samples", self.rows.len()),
        }
        let mut doubtful = BTreeMap::<&str, Vec<&String>>::new();
        for row in self.rows.iter().filter(|row| row.status != "ok") {
            doubtful.entry(row.status).or_default().push(&row.sample);
        }
        for (status, samples) in doubtful {
            let (count, total) = (samples.len(), self.rows.len());
            tracing::warn!(
                "{count} of {total} samples have the status '{status}', a reason to doubt {}",
                list(&samples)
            );
        }
    }

    /// The table.
    pub fn frame(&self) -> Frame {
        let (mut frame, rows) = (Frame::default(), || self.rows.iter());
        frame
            .put_text("sample", rows().map(|row| &row.sample))
            .put_optional_text("observed", rows().map(|row| row.observed.as_ref()))
            .put_text("predicted", rows().map(|row| &self.classes[row.class()]))
            .put_optional_text("fold", rows().map(|row| row.fold.as_ref()));
        for (class, name) in self.classes.iter().enumerate() {
            frame.put_numbers(&format!("prob_{name}"), rows().map(|row| row.probabilities[class]));
        }
        frame
            .put_integers("features_observed", rows().map(|row| row.features_observed as i64))
            .put_text("status", rows().map(|row| row.status));
        frame
    }
}
