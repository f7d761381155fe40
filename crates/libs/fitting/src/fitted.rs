//! A model whose shared parameters are known, so that each feature can be fitted alone.

use std::ops::Range;

use bunhill_contracts::records::contrast::Model;
use bunhill_stage::Result;
use bunhill_stats::linear::{Fits, LinearModel, Weighting};
use bunhill_stats::summary::mean;
use bunhill_tables::{Block, Matrix};
use rayon::prelude::*;

use crate::experiment::Experiment;
use crate::guards;
use crate::options::Options;
use crate::shared::Shared;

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
}

/// Some of an experiment's contrasts and tests, by their positions.
#[derive(Clone, Debug)]
pub struct Questions {
    /// Among [`Analysis::contrasts`](bunhill_design::Analysis::contrasts).
    pub contrasts: Range<usize>,
    /// Among [`Analysis::tests`](bunhill_design::Analysis::tests).
    pub tests: Range<usize>,
}

impl<'a> FittedModel<'a> {
    pub(crate) fn new(matrix: Matrix, experiment: &'a Experiment, options: &'a Options, shared: Shared) -> Self {
        experiment.log(&shared);
        Self { matrix, experiment, shared, options }
    }

    /// Every contrast and test.
    pub fn questions(&self) -> Questions {
        let analysis = &self.experiment.analysis;
        Questions { contrasts: 0..analysis.contrasts.len(), tests: 0..analysis.tests.len() }
    }

    /// Visits consecutive blocks of features with their fits, which are centred and allow for any hidden factors.
    pub fn stream(&self, questions: &Questions, mut visit: impl FnMut(&Block, Fits) -> Result<()>) -> Result<()> {
        let (model, nested) = self.models(questions);
        self.stream_with(
            questions,
            |values| (model.fit_with_nested(values, &self.shared.weighting, &nested), ()),
            |block, fits, ()| visit(block, fits),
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
            |block, fits, values| {
                let columns = values.len() / block.rows.max(1);
                visit(block, fits, Block { start: block.start, rows: block.rows, columns, values })
            },
        )
    }

    fn stream_with<More: Send>(
        &self,
        questions: &Questions,
        fit: impl Fn(&[f64]) -> (Fits, More) + Sync,
        mut visit: impl FnMut(&Block, Fits, More) -> Result<()>,
    ) -> Result<()> {
        let check = |block: &Block| match block.start {
            0 => guards::check_unadjusted(self.options, &self.matrix, &self.experiment.analysis, block),
            _ => Ok(()),
        };
        self.matrix.stream_blocks(|block| {
            let (checked, (mut fits, more)) = rayon::join(|| check(block), || self.fit_units(block, &fit));
            checked?;
            self.adjust(questions, &mut fits);
            visit(block, fits, more)
        })
    }

    /// The linear model with these contrasts, and the smaller model of each of these tests.
    pub fn models(&self, questions: &Questions) -> (LinearModel, Vec<LinearModel>) {
        let analysis = &self.experiment.analysis;
        let contrasts = &analysis.contrasts[questions.contrasts.clone()];
        let weights: Vec<Vec<f64>> = contrasts.iter().map(|contrast| contrast.weights.clone()).collect();
        let tests = analysis.tests[questions.tests.clone()].iter();
        let nested = tests.map(|test| self.experiment.model(&test.reduced, &[], &self.shared)).collect();
        (self.experiment.model(&analysis.columns, &weights, &self.shared), nested)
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
    pub fn adjust(&self, questions: &Questions, fits: &mut Fits) {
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

    /// This model, as a record describes it.
    pub fn describe(&self) -> Model<Shared> {
        let design = &self.experiment.analysis.design;
        Model {
            formula: design.formula.to_string(),
            contrasts: self.experiment.names().map(String::from).collect(),
            samples: self.matrix.samples().to_vec(),
            coefficients: design.names.clone(),
            comparisons: self.experiment.comparisons.clone(),
            pair_by: self.options.pair_by.clone(),
            centred: Vec::new(),
            shared: self.shared.clone(),
        }
    }
}
