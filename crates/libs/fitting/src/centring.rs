//! Moves each contrast's and test's zero to the peak of features that do not respond.
//!
//! Each question is centred on its own, so its answer depends neither on the reference level nor on what else is
//! asked. The shift is an offset for each sample that lies in the design: it moves estimates, and no residual.

use std::ops::Range;

use bunhill_contracts::is_small_panel;
use bunhill_stats::centre::{Peak, peak_off_zero};
use bunhill_stats::linalg::Basis;
use bunhill_stats::linear::{Fits, Weighting};
use bunhill_stats::simd::dot;
use bunhill_stats::summary::{median, observed};
use bunhill_stats::variance_prior::{Shape, VariancePrior};
use bunhill_tables::{Block, Matrix};
use rayon::prelude::*;

use crate::directions;
use crate::experiment::Experiment;
use crate::options::{Centre, Options};
use crate::shared::{Shared, Shift};

/// Whether most features of this matrix may be taken not to respond.
pub(crate) fn applies_to(matrix: &Matrix, options: &Options) -> bool {
    let normalization = matrix.metadata.normalization.as_ref();
    options.centre == Centre::Auto
        && !is_small_panel(matrix.rows())
        && normalization.is_none_or(|known| known.assumes_most_unchanged())
}

/// The contrasts that [`shifts`] needs: the experiment's own, then those of each test.
pub(crate) fn contrasts(experiment: &Experiment) -> Vec<Vec<f64>> {
    let analysis = &experiment.analysis;
    let of_tests = analysis.tests.iter().flat_map(|test| test.contrasts(&analysis.columns));
    analysis.contrasts.iter().map(|contrast| contrast.weights.clone()).chain(of_tests).collect()
}

/// Some features' estimates, with their moderated variances.
struct Moderated<'a> {
    fits: &'a Fits,
    variances: Vec<f64>,
    df: f64,
}

impl<'a> Moderated<'a> {
    fn new(fits: &'a Fits, shape: Shape) -> Option<Self> {
        let prior = VariancePrior::fit(&fits.variances(), &fits.df, &fits.mean, shape, false)?;
        let posterior = |row: usize| match fits.constant[row] {
            true => (f64::NAN, f64::NAN),
            false => prior.posterior(row, fits.variance(row), fits.df[row]),
        };
        let (variances, df): (Vec<f64>, Vec<f64>) = (0..fits.df.len()).map(posterior).unzip();
        Some(Self { fits, variances, df: median(&mut observed(&df)) })
    }

    /// The joint peak of these contrasts, which are orthonormal if there are several.
    fn peak(&self, contrasts: Range<usize>) -> Option<Peak> {
        let unscaled = &self.fits.unscaled_variance[contrasts.clone()];
        let mean_unscaled = |row: usize| unscaled.iter().map(|along| along[row]).sum::<f64>() / unscaled.len() as f64;
        let variances: Vec<f64> =
            self.variances.iter().enumerate().map(|(row, own)| own * mean_unscaled(row)).collect();
        peak_off_zero(&self.fits.estimate[contrasts], &variances, self.df)
    }
}

/// These features with the joint peak of all the questions moved to zero, if it is off zero. Hidden factors are sought
/// in them, since a shift that all features share would pass for error that the factors miss.
pub(crate) fn centred(features: &Block, experiment: &Experiment) -> Option<Block> {
    let columns = &experiment.analysis.columns;
    let span = Basis::spanning(directions::estimators(&experiment.analysis, &contrasts(experiment))?);
    let contrast = |unit: &Vec<f64>| columns.iter().map(|column| dot(unit, column)).collect();
    let contrasts: Vec<Vec<f64>> = span.vectors().iter().map(contrast).collect();
    let fits = experiment.model(columns, &contrasts, &Shared::default()).fit(&features.values, &Weighting::default());
    let peak = Moderated::new(&fits, Shape::Trend)?.peak(0..contrasts.len())?;
    let mut centred = features.clone();
    for (values, offset) in
        centred.values.chunks_mut(features.rows).zip(directions::combine(span.vectors(), &peak.place))
    {
        values.iter_mut().for_each(|value| *value -= offset);
    }
    Some(centred)
}

/// The shift of each contrast and then of each test, from some features' fits to [`contrasts`].
pub(crate) fn shifts(experiment: &Experiment, fits: &Fits, shape: Shape) -> Vec<Option<Shift>> {
    let Some(moderated) = Moderated::new(fits, shape) else { return Vec::new() };
    let (analysis, peak) = (&experiment.analysis, |first, count| moderated.peak(first..first + count));
    let of_contrast = |Peak { place, unresponsive }| Shift { shift: place[0], offsets: Vec::new(), unresponsive };
    let mut first = analysis.contrasts.len();
    let mut shifts: Vec<_> = (0..first).into_par_iter().map(|contrast| peak(contrast, 1).map(of_contrast)).collect();
    for test in &analysis.tests {
        let count = analysis.columns.len() - test.reduced.len();
        shifts.push(peak(first, count).map(|Peak { place, unresponsive }| {
            let offsets = directions::combine(&directions::of_test(analysis, test), &place);
            Shift { shift: directions::range(&offsets), offsets, unresponsive }
        }));
        first += count;
    }
    shifts
}
