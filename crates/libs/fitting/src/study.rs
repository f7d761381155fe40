//! A matrix joined to its sheet, with the models that can be fitted to it.

use bunhill_design::Sheet;
use bunhill_stage::{Context, Result, join_and_warn, scale};
use bunhill_tables::Matrix;

use crate::experiment::Experiment;
use crate::fitted::FittedModel;
use crate::options::Options;
use crate::shared::Shared;
use crate::{guards, identity};

/// A matrix on the log2 scale, and its checked designs.
#[derive(Debug)]
pub struct Study<'a> {
    /// The matrix, with the samples of the sheet.
    pub matrix: Matrix,
    /// The models, in the order of the requests.
    pub experiments: Vec<Experiment>,
    /// What was asked for.
    pub options: &'a Options,
    library_sizes: Option<Vec<f64>>,
    seed: u64,
}

impl<'a> Study<'a> {
    /// Joins the sheet, and refuses a scale or a design whose answer would be wrong.
    pub fn new(matrix: &Matrix, sheet: &Sheet, options: &'a Options, context: &Context) -> Result<Self> {
        let join = join_and_warn(sheet, matrix.samples())?;
        let mut matrix = matrix.with_samples(&join.columns);
        scale::require_log2(&mut matrix, context)?;
        let library_sizes = scale::library_sizes(&matrix)?;
        let experiments = guards::checked_experiments(options, &join.sheet, &matrix, library_sizes.is_some(), context)?;
        Ok(Self { matrix, experiments, options, library_sizes, seed: context.seed })
    }

    /// Whether the matrix holds log counts per million.
    pub fn has_counts(&self) -> bool {
        self.library_sizes.is_some()
    }

    /// Whether the features share weights, a correlation or hidden factors, which take long to fit.
    pub fn shares_weights(&self) -> bool {
        let has_blocks = self.experiments.iter().any(Experiment::has_blocks);
        self.has_counts() || has_blocks || self.options.sample_weights || self.options.latent.is_some()
    }

    /// A digest that tells this study from another, for a saved model.
    pub fn digest(&self) -> Result<String> {
        identity::digest(&self.matrix, &self.experiments, self.options)
    }

    /// Fits what the features share under one of the [`experiments`](Self::experiments), and logs it.
    pub fn fit<'b>(&'b self, experiment: &'b Experiment) -> Result<FittedModel<'b>> {
        let samples = &experiment.analysis.samples;
        let matrix = self.matrix.with_samples(samples);
        let sizes = self.library_sizes.as_ref().map(|sizes| samples.iter().map(|&sample| sizes[sample]).collect());
        let shared = Shared::fit(&matrix, experiment, sizes, self.options, self.seed)?;
        Ok(FittedModel::new(matrix, experiment, self.options, shared))
    }

    /// As [`fit`](Self::fit), with what a saved model says that the features share.
    pub fn apply<'b>(&'b self, experiment: &'b Experiment, shared: Shared) -> Result<FittedModel<'b>> {
        let matrix = self.matrix.with_samples(&experiment.analysis.samples);
        Ok(FittedModel::new(matrix, experiment, self.options, shared))
    }
}
