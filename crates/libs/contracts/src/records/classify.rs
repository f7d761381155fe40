//! What `classify` records, and the columns of its predictions.

use serde::{Deserialize, Serialize};

use crate::Record;

/// The sample's id.
pub const SAMPLE: &str = "sample";
/// Its class in the sheet.
pub const OBSERVED: &str = "observed";
/// Its most probable class.
pub const PREDICTED: &str = "predicted";
/// The fold that held it out.
pub const FOLD: &str = "fold";

/// The column of a class's probabilities.
pub fn probability_column(class: &str) -> String {
    format!("prob_{class}")
}

/// How samples were classified, and how well.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Classification {
    /// The sheet's column of classes.
    pub variable: Option<String>,
    /// The classes.
    pub classes: Vec<String>,
    /// The number of folds; `None` if a saved classifier was applied.
    pub folds: Option<usize>,
    /// The sheet's columns whose groups, such as subjects or batches, were held out whole.
    pub held_out_whole: Vec<String>,
    /// The batch or subject columns that the user chose to leave out.
    pub ignored: Vec<String>,
    /// The sheet's columns that were evidence too.
    pub covariates: Vec<String>,
    /// Whether each feature was standardised within the cohort.
    pub standardized: bool,
    /// How the predictions compare with the observed classes, if there are any.
    pub scores: Option<Scores>,
    /// The tuned parts of the classifier of all the labelled samples.
    pub weighings: Vec<Weighing>,
    /// Its prior of the variances.
    pub variance_prior: Option<VariancePrior>,
    /// Each class's strongest features.
    pub drivers: Vec<Driver>,
}

/// How predictions compare with the observed classes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scores {
    /// The number of samples that were scored.
    pub samples: usize,
    /// The share that were classified rightly.
    pub accuracy: f64,
    /// The mean of each class's accuracy.
    pub balanced_accuracy: f64,
    /// The accuracy of always naming the commonest class.
    pub baseline_accuracy: f64,
    /// The mean of -ln P(observed class).
    pub log_loss: f64,
    /// Each class against the rest, where both were observed.
    #[serde(default)]
    pub by_class: Vec<ClassScores>,
}

/// How well one class is told from the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassScores {
    /// The class.
    pub class: String,
    /// The area under the ROC curve.
    pub auc: Share,
    /// The share of its samples that were predicted to be of it.
    pub sensitivity: Share,
    /// The share of the other samples that were not.
    pub specificity: Share,
}

/// A number from 0 to 1, with its 95% confidence interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Share {
    /// The estimate.
    pub estimate: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// One way to weigh the evidence. A classifier averages several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weighing {
    /// How many of the best features it uses.
    pub features: usize,
    /// The power of the features' likelihood: the reciprocal of the temperature.
    pub power: f64,
    /// The power of the covariates' likelihood.
    pub covariate_power: f64,
    /// The share of each class's departure from the centre that new samples show.
    #[serde(default = "whole")]
    pub reliability: f64,
    /// The share of samples whose features follow a class at random. `None` is plain naive Bayes, in which `power`
    /// applies to the prior too.
    #[serde(default)]
    pub atypical_share: Option<f64>,
    /// Its share in the average.
    pub weight: f64,
}

fn whole() -> f64 {
    1.0
}

/// The prior of the features' variances.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct VariancePrior {
    /// Its degrees of freedom.
    pub df: f64,
    /// Its variance.
    pub variance: f64,
}

/// A feature, under the class that it sets apart most.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Driver {
    /// The class.
    pub class: String,
    /// The feature's id.
    pub feature: String,
    /// The class's mean less that of the other samples.
    pub estimate: f64,
    /// Its moderated t.
    pub t: f64,
}

impl Record for Classification {
    const STAGE: &'static str = "classify";
}
