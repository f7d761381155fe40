//! A matrix joined to its sheet, with the models that can be fitted to it.

use bunhill_design::Sheet;
use bunhill_stage::{Context, Result, join_and_warn, refuse, scale};
use bunhill_tables::Matrix;

use crate::answers::Answers;
use crate::errors::{Errors, MANY};
use crate::experiment::Experiment;
use crate::fitted::FittedModel;
use crate::options::{Absence, Centre, CountModel, Options};
use crate::presence::Presence;
use crate::shared::Shared;
use crate::subsample::{Budget, Subsample, within};
use crate::{guards, identity};

/// For the centres, which are then known to a twentieth of a standard error, and the chances of detection.
const FOR_CENTRES: Budget = Budget { rows: 6000, values: 500_000 };

/// A matrix on the log2 scale, and its checked designs.
#[derive(Debug)]
pub struct Study<'a> {
    /// The matrix, with the samples of the sheet.
    pub matrix: Matrix,
    /// The models, in the order of the requests.
    pub experiments: Vec<Experiment>,
    /// What was asked for.
    pub options: &'a Options,
    has_counts: bool,
    seed: u64,
}

impl<'a> Study<'a> {
    /// Joins the sheet, and refuses a scale or a design whose answer would be wrong.
    pub fn new(matrix: &Matrix, sheet: &Sheet, options: &'a Options, context: &Context) -> Result<Self> {
        let join = join_and_warn(sheet, matrix.samples())?;
        let mut matrix = matrix.with_samples(&join.columns);
        scale::require_log2(&mut matrix, context)?;
        let has_counts = scale::library_sizes(&matrix)?.is_some();
        if !has_counts && options.counts != CountModel::Auto {
            refuse!(
                at = matrix.path(),
                "--counts is for counts that `normalize` has scaled, and these are not",
                "leave it out"
            );
        }
        let mut experiments = guards::checked_experiments(options, &join.sheet, &matrix, has_counts, context)?;
        experiments.iter_mut().for_each(Experiment::spread_pairs);
        Ok(Self { matrix, experiments, options, has_counts, seed: context.seed })
    }

    /// Whether the matrix holds log counts per million.
    pub fn has_counts(&self) -> bool {
        self.has_counts
    }

    /// Whether the features share weights, a correlation or hidden factors, which take long to fit.
    pub fn shares_weights(&self) -> bool {
        let has_blocks = self.experiments.iter().any(Experiment::has_blocks);
        let has_bridge = self.experiments.iter().any(|experiment| experiment.analysis.bridge.is_some());
        self.has_counts() || has_blocks || has_bridge || self.options.sample_weights || self.options.latent.is_some()
    }

    /// A digest that tells this study from another, for a saved model.
    pub fn digest(&self) -> Result<String> {
        identity::digest(&self.matrix, &self.experiments, self.options)
    }

    /// Fits what the features share under one of the [`experiments`](Self::experiments), and logs it.
    pub fn fit<'b>(&'b self, experiment: &'b Experiment) -> Result<FittedModel<'b>> {
        let (matrix, options, seed) = (self.matrix_of(experiment)?, self.options, self.seed);
        let mut fitted = FittedModel::new(matrix, experiment, options, Shared::default());
        let may_test_absence = !self.has_counts && fitted.may_test_absence();
        if !(self.shares_weights() || may_test_absence || fitted.may_centre()) {
            fitted.log();
            return Ok(fitted);
        }
        // One pass serves all that follows.
        let (matrix, mut has_absent) = (&fitted.matrix, vec![false; experiment.analysis.contrasts.len()]);
        let is_streamed = self.shares_weights() && !matrix.is_resident();
        let read = Subsample::read(matrix, if is_streamed { MANY } else { FOR_CENTRES }, seed, |block| {
            if may_test_absence {
                fitted.note_absent(block, &mut has_absent);
            }
        })?;
        if self.shares_weights() {
            let (library_sizes, read) = (scale::library_sizes(matrix)?, is_streamed.then_some(&read));
            let library_sizes = library_sizes.as_deref();
            fitted.shared = Errors { matrix, read, experiment, options, library_sizes, seed }.fit()?;
        }
        let features = if is_streamed { within(Some(&read), &fitted.matrix, FOR_CENTRES, seed)? } else { read.block };
        fitted.learn_from(&features, &has_absent);
        fitted.log();
        Ok(fitted)
    }

    /// As [`fit`](Self::fit), and also the answers to all the contrasts if one pass over the matrix gives both. It
    /// does without weights or tests, since centring then only subtracts from the estimates.
    pub fn fit_and_answer<'b>(&'b self, experiment: &'b Experiment) -> Result<(FittedModel<'b>, Option<Answers>)> {
        if self.shares_weights() || !experiment.analysis.tests.is_empty() {
            return Ok((self.fit(experiment)?, None));
        }
        let mut fitted = FittedModel::new(self.matrix_of(experiment)?, experiment, self.options, Shared::default());
        let mut subsample = Subsample::unread(&fitted.matrix, FOR_CENTRES, self.seed);
        let (questions, mut answers) = (fitted.questions(), Answers::default());
        fitted.stream(&questions, |block, more| {
            subsample.copy_from(block);
            answers.append(more);
            Ok(())
        })?;
        let has_absent = |presence: &Option<Presence>| presence.as_ref().is_some_and(|own| !own.absent.is_empty());
        fitted.learn_from(&subsample.block, &answers.presence.iter().map(has_absent).collect::<Vec<_>>());
        fitted.log();
        answers.fits.shift(&fitted.shifts(&questions));
        Ok((fitted, Some(answers)))
    }

    /// As [`fit`](Self::fit), with what a saved model says that the features share.
    pub fn apply<'b>(&'b self, experiment: &'b Experiment, mut shared: Shared) -> Result<FittedModel<'b>> {
        let other_model = if shared.weighting.glm.is_some() { CountModel::Voom } else { CountModel::Glm };
        if self.has_counts() && self.options.counts == other_model {
            refuse!("--counts differs from the saved model's", "leave it out, or save the model again with it");
        }
        if self.options.centre == Centre::None {
            shared.shifts.clear();
        }
        if self.options.absence == Absence::None {
            shared.detection.clear();
        }
        let fitted = FittedModel::new(self.matrix_of(experiment)?, experiment, self.options, shared);
        fitted.log();
        Ok(fitted)
    }

    /// The experiment's samples. Counts are filtered and scaled as if the sheet had no others.
    fn matrix_of(&self, experiment: &Experiment) -> Result<Matrix> {
        scale::renormalized(&self.matrix.with_samples(&experiment.analysis.samples))
    }
}
