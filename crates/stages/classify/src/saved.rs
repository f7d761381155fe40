//! A classifier apart from its training data, and its file.

use std::collections::HashMap;
use std::path::Path;

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::classify::Weighing;
use bunhill_stage::features::{Matching, layout};
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Finished, Frame, Kind, Matrix, Metadata, Model, Step, write_table};
use serde::{Deserialize, Serialize};

use crate::bayes::{Classifier, NaiveBayes};
use crate::covariates::Likelihood;
use crate::footprint::{Footprint, Range};
use crate::labels::Labels;
use crate::screen::Feature;
use crate::train::Trained;

/// A classifier that can be applied to other samples.
pub struct Saved {
    /// What messages call it.
    pub(crate) name: String,
    pub(crate) parameters: Parameters,
    /// A row for each feature.
    pub(crate) features: Frame,
    /// That of its training matrix.
    pub(crate) metadata: Metadata,
}

/// The parameters that are not per feature.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parameters {
    pub variable: String,
    pub classes: Vec<String>,
    ln_prior: Vec<f64>,
    pub covariates: Vec<SavedCovariate>,
    weighings: Vec<Weighing>,
    pub range: Range,
    pub usual_misfit: Option<f64>,
    /// A hash of the training matrix's ids, in order.
    layout: String,
    /// Whether each feature of a new cohort is standardised within that cohort.
    #[serde(default)]
    pub standardize: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedCovariate {
    pub name: String,
    /// `None` for a measurement.
    pub levels: Option<Vec<String>>,
    #[serde(flatten)]
    likelihood: Likelihood,
}

impl Saved {
    /// The classifier that was fitted to all the labelled samples.
    pub(crate) fn new(matrix: &Matrix, labels: &Labels, trained: &Trained, standardize: bool) -> Self {
        let Classifier { bayes: NaiveBayes { ln_prior, features, covariates }, weighings } = trained.whole();
        let footprints: Vec<_> =
            labels.samples.iter().map(|&sample| Footprint::new(features, trained.values.of(sample))).collect();
        let covariates = labels.covariates.iter().zip(covariates).map(|(covariate, likelihood)| SavedCovariate {
            name: covariate.name.clone(),
            levels: covariate.levels.clone(),
            likelihood: likelihood.clone(),
        });
        let parameters = Parameters {
            variable: labels.classes.name.clone(),
            classes: labels.classes.levels.clone(),
            ln_prior: ln_prior.clone(),
            covariates: covariates.collect(),
            weighings: weighings.clone(),
            range: Range::new(&footprints, features),
            usual_misfit: Some(trained.usual_misfit),
            layout: layout(matrix),
            standardize,
        };
        let features = table(features, matrix, &parameters.classes);
        Self { name: "the classifier".into(), parameters, features, metadata: matrix.metadata.clone() }
    }

    /// Reads a file that [`write`](Self::write) wrote.
    pub fn open(path: &Path) -> Result<Self> {
        let Model { fitted: parameters, frame, metadata } = Model::<Parameters>::open(path, "classify")?;
        let classes = parameters.classes.len();
        let fit_classes = parameters.ln_prior.len() == classes
            && parameters.covariates.iter().all(|covariate| covariate.likelihood.has_classes(classes));
        if classes == 0 || parameters.weighings.is_empty() || !fit_classes {
            refuse!(at = path, "the model is damaged", "make it again with --save-model");
        }
        Ok(Self { name: path.display().to_string(), parameters, features: frame, metadata })
    }

    /// Writes it, with this `step` as the last of its history.
    pub fn write(&self, path: &Path, step: Step) -> Result<Finished> {
        let step = Step { fitted: serde_json::json!(self.parameters), ..step };
        Ok(write_table(path, &self.features, &self.metadata.then(Kind::Model, step))?)
    }

    /// The classifier with its features at their rows in `matrix`, or past its end.
    pub(crate) fn classifier(&self, matrix: &Matrix) -> Result<Classifier> {
        let Self { features, parameters, .. } = self;
        let by_class = |prefix: &str| -> bunhill_tables::Result<Vec<_>> {
            parameters.classes.iter().map(|class| features.numbers(&format!("{prefix}_{class}"))).collect()
        };
        let (means, counts) = (by_class("mean")?, by_class("n")?);
        let (scores, variances) = (features.numbers("score")?, features.numbers("variance")?);
        let rows = Matching::of_chosen(matrix, features, &parameters.layout)?.rows_in_matrix();
        let feature = |index: usize| Feature {
            row: rows[index].unwrap_or(usize::MAX),
            score: scores[index],
            variance: variances[index],
            means: means.iter().map(|means| means[index]).collect(),
            counts: counts.iter().map(|counts| counts[index]).collect(),
        };
        let bayes = NaiveBayes {
            ln_prior: parameters.ln_prior.clone(),
            features: (0..features.rows()).map(feature).collect(),
            covariates: parameters.covariates.iter().map(|covariate| covariate.likelihood.clone()).collect(),
        };
        Ok(Classifier { bayes, weighings: parameters.weighings.clone() })
    }
}

fn table(features: &[Feature], matrix: &Matrix, classes: &[String]) -> Frame {
    let ids: Vec<&str> = matrix.ids().collect();
    let mut uses: HashMap<&str, usize> = features.iter().map(|feature| (ids[feature.row], 0)).collect();
    for id in &ids {
        uses.entry(id).and_modify(|count| *count += 1);
    }
    let mut frame = Frame::default();
    frame
        .put_text(FEATURE, features.iter().map(|feature| ids[feature.row]))
        .put_integers("row", features.iter().map(|feature| feature.row as i64 + 1))
        .put_flags("repeated", features.iter().map(|feature| uses[ids[feature.row]] > 1))
        .put_numbers("score", features.iter().map(|feature| feature.score))
        .put_numbers("variance", features.iter().map(|feature| feature.variance));
    for (class, name) in classes.iter().enumerate() {
        frame.put_numbers(&format!("mean_{name}"), features.iter().map(|feature| feature.means[class]));
        frame.put_numbers(&format!("n_{name}"), features.iter().map(|feature| feature.counts[class]));
    }
    frame
}
