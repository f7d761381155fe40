//! A model whose shared parameters are known, so that each feature can be fitted alone.

mod description;
mod learning;

use bunhill_stage::Result;
use bunhill_stats::linear::{Fits, LinearModel, Weighting};
use bunhill_stats::summary::mean;
use bunhill_stats::variance_prior::Shape;
use bunhill_tables::{Block, Matrix};
use rayon::prelude::*;

use crate::answers::{Answers, Questions};
use crate::experiment::Experiment;
use crate::guards;
use crate::options::Options;
use crate::presence::Groups;
use crate::shared::{Shared, Shift};

/// An experiment, its matrix, and what its features share.
#[derive(Debug)]
pub struct FittedModel<'a> {
    /// The samples and features that the model is fitted to. The features can be fewer than the study's.
    pub matrix: Matrix,
    /// The design.
    pub experiment: &'a Experiment,
    /// What the features share.
    pub shared: Shared,
    options: &'a Options,
    /// Each contrast's two groups, if it has two.
    groups: Vec<Option<Groups>>,
}

impl<'a> FittedModel<'a> {
    pub(crate) fn new(matrix: Matrix, experiment: &'a Experiment, options: &'a Options, shared: Shared) -> Self {
        let analysis = &experiment.analysis;
        let groups = |contrast: &bunhill_design::Contrast| {
            let compared = contrast.compares.as_ref()?;
            Some(Groups::new(analysis, options, &compared.variable, compared.samples.clone()?))
        };
        Self { matrix, experiment, shared, options, groups: analysis.contrasts.iter().map(groups).collect() }
    }

    /// The prior that suits its residual variances. voom has taken their trend out already.
    pub fn prior_shape(&self) -> Shape {
        if self.shared.weighting.voom.is_some() { Shape::Constant } else { Shape::Trend }
    }

    /// Every contrast and test.
    pub fn questions(&self) -> Questions {
        let analysis = &self.experiment.analysis;
        Questions { contrasts: 0..analysis.contrasts.len(), tests: 0..analysis.tests.len() }
    }

    /// Visits consecutive blocks of features with their answers.
    pub fn stream(&self, questions: &Questions, mut visit: impl FnMut(&Block, Answers) -> Result<()>) -> Result<()> {
        let (model, nested) = self.models(questions);
        self.stream_with(
            questions,
            |values| (model.fit_with_nested(values, &self.shared.weighting, &nested), ()),
            |block, answers, ()| visit(block, answers),
        )
    }

    /// As [`stream`](Self::stream) for every contrast, and with the features' whitened residuals: a block whose
    /// columns all features share, and in which a row's sum of squares is its `rss`. A missing value's is zero.
    pub fn stream_with_residuals(&self, mut visit: impl FnMut(&Block, Fits, Block) -> Result<()>) -> Result<()> {
        let questions = Questions { tests: 0..0, ..self.questions() };
        let (model, _) = self.models(&questions);
        self.stream_with(
            &questions,
            |values| model.fit_with_residuals(values, &self.shared.weighting),
            |block, answers, values| {
                let columns = values.len() / block.rows.max(1);
                visit(block, answers.fits, Block { start: block.start, rows: block.rows, columns, values })
            },
        )
    }

    fn stream_with<More: Send>(
        &self,
        questions: &Questions,
        fit: impl Fn(&[f64]) -> (Fits, More) + Sync,
        mut visit: impl FnMut(&Block, Answers, More) -> Result<()>,
    ) -> Result<()> {
        let check = |block: &Block| match block.start {
            0 if self.experiment.absorbed.is_none() => {
                guards::check_unadjusted(self.options, &self.matrix, &self.experiment.analysis, block)
            }
            _ => Ok(()),
        };
        self.matrix.stream_blocks(|block| {
            let (checked, (mut fits, more)) = rayon::join(|| check(block), || self.fit_units(block, &fit));
            checked?;
            self.inflate(questions, &mut fits);
            visit(block, self.with_presence(questions, block, fits), more)
        })
    }

    fn with_presence(&self, questions: &Questions, block: &Block, mut fits: Fits) -> Answers {
        let samples_per_unit = if self.experiment.analysis.pairs.is_some() { 2.0 } else { 1.0 };
        let is_complete = fits.observed.iter().all(|units| units * samples_per_unit == block.columns as f64);
        let offsets = self.shared.weighting.count_offsets();
        let presence = |groups: &Option<Groups>| Some(groups.as_ref()?.presence(block, is_complete, offsets));
        let presence: Vec<_> = self.groups[questions.contrasts.clone()].iter().map(presence).collect();
        for (estimates, presence) in fits.estimate.iter_mut().zip(&presence) {
            presence.iter().flat_map(|presence| &presence.silent).for_each(|&row| estimates[row] = f64::NAN);
        }
        Answers { fits, presence }
    }

    fn shift(&self, question: usize) -> Option<&Shift> {
        self.shared.shifts.get(question)?.as_ref()
    }

    /// What is subtracted from each of these contrasts.
    pub(crate) fn shifts(&self, questions: &Questions) -> Vec<f64> {
        questions.contrasts.clone().map(|contrast| self.shift(contrast).map_or(0.0, |centre| centre.shift)).collect()
    }

    /// The linear model with these contrasts, and the smaller model of each of these tests; all are centred.
    pub fn models(&self, questions: &Questions) -> (LinearModel, Vec<LinearModel>) {
        let analysis = &self.experiment.analysis;
        let contrasts = &analysis.contrasts[questions.contrasts.clone()];
        let weights: Vec<Vec<f64>> = contrasts.iter().map(|contrast| contrast.weights.clone()).collect();
        let model = self.experiment.model(&analysis.columns, &weights, &self.shared);
        let nested = |test: usize| {
            let offsets = self.shift(analysis.contrasts.len() + test).map(|centre| centre.offsets.clone());
            self.experiment
                .model(&analysis.tests[test].reduced, &[], &self.shared)
                .with_offsets(offsets.unwrap_or_default())
        };
        (model.with_shifts(self.shifts(questions)), questions.tests.clone().map(nested).collect())
    }

    fn fit_units<More>(&self, block: &Block, fit: impl Fn(&[f64]) -> (Fits, More)) -> (Fits, More) {
        let Some(pairs) = &self.experiment.analysis.pairs else { return fit(&block.values) };
        let mut differences = vec![0.0; block.rows * pairs.len()];
        differences.par_chunks_mut(block.rows.max(1)).zip(pairs).for_each(|(differences, &[first, second])| {
            let values = block.column(first).iter().zip(block.column(second));
            differences.iter_mut().zip(values).for_each(|(difference, (first, second))| *difference = second - first);
        });
        let Fits { mean, constant, .. } =
            LinearModel::with_samples(block.columns, &[], &[], None).fit(&block.values, &Weighting::default());
        let (fits, more) = fit(&differences);
        (Fits { mean, constant, ..fits }, more)
    }

    /// Widens the errors of fits to [`models`](Self::models) by what the hidden factors miss.
    fn inflate(&self, questions: &Questions, fits: &mut Fits) {
        let Some(factors) = &self.shared.latent else { return };
        let analysis = &self.experiment.analysis;
        let (of_contrasts, mut of_tests) = factors.inflation.split_at(analysis.contrasts.len());
        for (variances, inflation) in fits.unscaled_variance.iter_mut().zip(&of_contrasts[questions.contrasts.clone()])
        {
            variances.iter_mut().for_each(|variance| *variance *= inflation * inflation);
        }
        let tests = analysis.tests.iter();
        let inflations = tests.map(|test| of_tests.split_off(..analysis.columns.len() - test.reduced.len()));
        for ([squares, _], inflations) in fits.nested.iter_mut().zip(inflations.skip(questions.tests.start)) {
            let inflation = inflations.map_or(1.0, mean);
            squares.iter_mut().for_each(|squares| *squares /= inflation * inflation);
        }
    }
}
