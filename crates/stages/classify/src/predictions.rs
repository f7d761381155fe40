//! The table of predictions.

use std::collections::BTreeMap;

use bunhill_contracts::columns::STATUS;
use bunhill_contracts::records::classify::{FOLD, OBSERVED, PREDICTED, SAMPLE, probability_column};
use bunhill_design::list;
use bunhill_tables::Frame;

use crate::bayes::Classifier;
use crate::misfit::Misfit;

/// A sample has few of a classifier's features if it has under one in this many.
const FEW: usize = 10;

/// Whether there is a reason to doubt a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// There is none.
    Ok,
    /// The sample lacks nearly all of the classifier's features.
    FewFeatures,
    /// Its level or spread is outside that of the training samples.
    OutOfRange,
    /// It is far from every class.
    UnlikeAnyClass,
}

impl Status {
    /// Its name in the table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::FewFeatures => "few_features",
            Self::OutOfRange => "out_of_range",
            Self::UnlikeAnyClass => "unlike_any_class",
        }
    }
}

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
    /// Any reason to doubt it.
    pub status: Status,
    /// If it has a class, a number that it shares with the other samples of its subject.
    pub(crate) subject: Option<usize>,
}

impl Prediction {
    /// Predicts a sample from its `value` in each row and its covariates.
    pub(crate) fn new(sample: &str, classifier: &Classifier, value: impl Fn(usize) -> f64, covariates: &[f64]) -> Self {
        let features = &classifier.bayes.features;
        let features_observed = features.iter().filter(|feature| !value(feature.row).is_nan()).count();
        let status = if FEW * features_observed < features.len() { Status::FewFeatures } else { Status::Ok };
        let probabilities = classifier.probabilities(value, covariates);
        Self {
            sample: sample.to_owned(),
            observed: None,
            fold: None,
            probabilities,
            features_observed,
            status,
            subject: None,
        }
    }

    /// The prediction, marked if the sample is far beyond the `usual` misfit.
    pub(crate) fn marked_if_unlike(self, classifier: &Classifier, value: impl Fn(usize) -> f64, usual: f64) -> Self {
        let is_unlike = Misfit::new(&classifier.bayes.features, value).is_beyond(usual);
        Self { status: if is_unlike { Status::UnlikeAnyClass } else { self.status }, ..self }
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

impl Predictions {
    pub(crate) fn warn_of_doubts(&self) {
        let mut doubtful = BTreeMap::<Status, Vec<&String>>::new();
        for row in self.rows.iter().filter(|row| row.status != Status::Ok) {
            doubtful.entry(row.status).or_default().push(&row.sample);
        }
        for (status, samples) in doubtful {
            let (status, count, total) = (status.name(), samples.len(), self.rows.len());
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
            .put_text(SAMPLE, rows().map(|row| &row.sample))
            .put_optional_text(OBSERVED, rows().map(|row| row.observed.as_ref()))
            .put_text(PREDICTED, rows().map(|row| &self.classes[row.class()]))
            .put_optional_text(FOLD, rows().map(|row| row.fold.as_ref()));
        for (class, name) in self.classes.iter().enumerate() {
            frame.put_numbers(&probability_column(name), rows().map(|row| row.probabilities[class]));
        }
        frame
            .put_integers("features_observed", rows().map(|row| row.features_observed as i64))
            .put_text(STATUS, rows().map(|row| row.status.name()));
        frame
    }
}
