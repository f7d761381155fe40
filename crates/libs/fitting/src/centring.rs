//! Moves each contrast's and test's zero to the peak of features that do not respond.
//!
//! Each question is centred on its own, so its answer depends neither on the reference level nor on what else is
//! asked. The shift is an offset for each sample that lies in the design: it moves estimates, and no residual.

use bunhill_contracts::is_small_panel;
use bunhill_stats::centre::{Peak, peak_off_zero};
use bunhill_stats::linear::Fits;
use bunhill_stats::summary::{median, observed};
use bunhill_stats::variance_prior::{Shape, VariancePrior};
use bunhill_tables::Matrix;
use rayon::prelude::*;

use crate::directions;
use crate::experiment::Experiment;
use crate::shared::Shift;

/// Whether most features of this matrix may be taken not to respond.
pub(crate) fn applies_to(matrix: &Matrix) -> bool {
    let normalization = matrix.metadata.normalization.as_ref();
    !is_small_panel(matrix.rows()) && normalization.is_none_or(|known| known.assumes_most_unchanged())
}

/// The contrasts that [`shifts`] needs: the experiment's own, then those of each test.
pub(crate) fn contrasts(experiment: &Experiment) -> Vec<Vec<f64>> {
    let analysis = &experiment.analysis;
    let of_tests = analysis.tests.iter().flat_map(|test| test.contrasts(&analysis.columns));
    analysis.contrasts.iter().map(|contrast| contrast.weights.clone()).chain(of_tests).collect()
}

/// The shift of each contrast and then of each test, from some features' fits to [`contrasts`].
pub(crate) fn shifts(experiment: &Experiment, fits: &Fits, shape: Shape) -> Vec<Option<Shift>> {
    let (analysis, variances) = (&experiment.analysis, fits.variances());
    let Some(prior) = VariancePrior::fit(&variances, &fits.df, &fits.mean, shape, false) else { return Vec::new() };
    let posterior = |row: usize| match fits.constant[row] {
        true => (f64::NAN, f64::NAN),
        false => prior.posterior(row, variances[row], fits.df[row]),
    };
    let (shrunk, df): (Vec<f64>, Vec<f64>) = (0..variances.len()).map(posterior).unzip();
    let df = median(&mut observed(&df));
    let peak = |first: usize, count: usize| {
        let unscaled = &fits.unscaled_variance[first..first + count];
        let variance = |row: usize| shrunk[row] * unscaled.iter().map(|along| along[row]).sum::<f64>() / count as f64;
        let variances: Vec<f64> = (0..shrunk.len()).map(variance).collect();
        peak_off_zero(&fits.estimate[first..first + count], &variances, df)
    };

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
