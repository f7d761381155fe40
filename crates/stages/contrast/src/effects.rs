//! Fits every feature, and writes one run of rows for each contrast and test.

use std::f64::consts::LN_10;

use bunhill_stage::Result;
use bunhill_stats::linear::{Fits, LinearModel, Weighting};
use bunhill_stats::summary::mean;
use bunhill_tables::{Block, Frame, Matrix, TableWriter};
use rayon::prelude::*;

use crate::{Experiment, Shared};

/// The most estimates that are held at once. More contrasts take another pass over the matrix.
const MOST_ESTIMATES: usize = 12_000_000;

/// `check` judges the first block of values, beside its fit.
pub(crate) fn write(
    matrix: &Matrix,
    experiment: &Experiment,
    shared: &Shared,
    with_tests: bool,
    check: &(dyn Fn(&Block) -> Result<()> + Sync),
    writer: &mut TableWriter,
) -> Result<()> {
    let fit_all = |model: &LinearModel, nested: &[LinearModel]| -> Result<Fits> {
        let mut fits = Fits::default();
        matrix.stream_blocks(|block| -> Result<()> {
            let (checked, fitted) = rayon::join(
                || if block.start == 0 { check(block) } else { Ok(()) },
                || fit_block(block, experiment, &|values| model.fit_with_nested(values, &shared.weighting, nested)),
            );
            fits.append(fitted);
            checked
        })?;
        Ok(fits)
    };
    Effects { features: matrix.features(), experiment, shared, with_tests }.write(fit_all, writer)
}

fn fit_block(block: &Block, experiment: &Experiment, fit: &dyn Fn(&[f64]) -> Fits) -> Fits {
    let Some(pairs) = &experiment.analysis.pairs else { return fit(&block.values) };
    let mut differences = vec![0.0; block.rows * pairs.len()];
    differences.par_chunks_mut(block.rows.max(1)).zip(pairs).for_each(|(differences, &[first, second])| {
        let values = block.column(first).iter().zip(block.column(second));
        differences.iter_mut().zip(values).for_each(|(difference, (first, second))| *difference = second - first);
    });
    let Fits { mean, constant, .. } =
        LinearModel::with_samples(block.columns, &[], &[], None).fit(&block.values, &Weighting::default());
    Fits { mean, constant, ..fit(&differences) }
}

/// What is needed to turn fits into rows.
pub(crate) struct Effects<'a> {
    pub(crate) features: &'a Frame,
    pub(crate) experiment: &'a Experiment,
    pub(crate) shared: &'a Shared,
    /// Whether the table has the columns of F tests.
    pub(crate) with_tests: bool,
}

impl Effects<'_> {
    /// `fit` fits every feature to a model, and to the smaller ones of its tests.
    pub(crate) fn write(
        &self,
        fit: impl Fn(&LinearModel, &[LinearModel]) -> Result<Fits>,
        writer: &mut TableWriter,
    ) -> Result<()> {
        let (analysis, rows) = (&self.experiment.analysis, self.features.rows());
        let (contrasts, at_once) = (&analysis.contrasts, (MOST_ESTIMATES / rows.max(1)).max(1));
        let inflation = self.shared.latent.as_ref().map_or(&[][..], |factors| &factors.inflation);
        for first in (0..contrasts.len().max(1)).step_by(at_once) {
            let these = &contrasts[first..contrasts.len().min(first + at_once)];
            let tests = if first + at_once >= contrasts.len() { &analysis.tests[..] } else { &[] };
            let weights: Vec<Vec<f64>> = these.iter().map(|contrast| contrast.weights.clone()).collect();
            let nested: Vec<LinearModel> =
                tests.iter().map(|test| self.experiment.model(&test.reduced, &[], self.shared)).collect();
            let fits = fit(&self.experiment.model(&analysis.columns, &weights, self.shared), &nested)?;
            let nothing = vec![f64::NAN; rows];
            for (index, contrast) in these.iter().enumerate() {
                let scale = inflation.get(first + index).unwrap_or(&1.0);
                let unscaled: Vec<f64> = fits
                    .unscaled_variance
                    .get(index)
                    .into_iter()
                    .flatten()
                    .map(|variance| scale * variance.sqrt())
                    .collect();
                let estimate = fits.estimate.get(index).unwrap_or(&nothing);
                writer.write(&self.rows(&contrast.name, &fits, [estimate, &unscaled, &nothing, &nothing])?)?;
            }
            let mut rest = inflation.get(contrasts.len()..).unwrap_or_default();
            for (index, test) in tests.iter().enumerate() {
                let scale = rest.split_off(..analysis.columns.len() - test.reduced.len()).map_or(1.0, mean);
                let [squares, df] = fits.nested.get(index).map_or([&nothing; 2], <[_; 2]>::each_ref);
                let mean_square: Vec<f64> = squares
                    .iter()
                    .zip(df)
                    .map(|(squares, &df)| if df > 0.0 { squares / df / (scale * scale) } else { f64::NAN })
                    .collect();
                writer.write(&self.rows(&test.name, &fits, [&nothing, &nothing, &mean_square, df])?)?;
            }
        }
        Ok(())
    }

    fn rows(
        &self,
        name: &str,
        fits: &Fits,
        [estimate, unscaled, mean_square, df_numerator]: [&[f64]; 4],
    ) -> Result<Frame> {
        let status = |row: usize| match () {
            _ if fits.mean[row].is_nan() => "all_missing",
            _ if fits.constant[row] => "constant",
            _ if estimate[row].is_nan() && mean_square[row].is_nan() => "not_estimable",
            _ => "ok",
        };
        let (statuses, variances): (Vec<&str>, _) = ((0..self.features.rows()).map(status).collect(), fits.variances());
        let if_ok = |value: &dyn Fn(usize) -> f64| {
            (0..statuses.len()).map(|row| if statuses[row] == "ok" { value(row) } else { f64::NAN }).collect::<Vec<_>>()
        };
        let failures = statuses.iter().filter(|&&status| status != "ok").count();
        if failures > 0 {
            tracing::info!("{name}: {failures} of {} features have no estimate; `status` says why", statuses.len());
        }
        let mut frame = Frame::default();
        frame
            .put("feature", self.features.column("feature")?.clone())
            .put_text("contrast", std::iter::repeat_n(name, statuses.len()))
            .put_numbers("estimate", if_ok(&|row| estimate[row]))
            .put_numbers("stdev_unscaled", if_ok(&|row| unscaled[row]))
            .put_numbers("sigma", variances.iter().map(|variance| variance.sqrt()))
            .put_numbers("df_residual", fits.df.iter().copied())
            .put_numbers("abundance", fits.mean.iter().copied())
            .put_integers("n_obs", fits.observed.iter().map(|&count| count as i64))
            .put_text("status", &statuses);
        if self.with_tests {
            let f = if_ok(&|row| mean_square[row] / variances[row]);
            // Schwarz's approximation: half the fall in the Bayesian information criterion.
            let bayes_factor = |row: usize| {
                let (count, added) = (fits.observed[row], df_numerator[row]);
                0.5 * (count * (f[row] * added / fits.df[row]).ln_1p() - added * count.ln()) / LN_10
            };
            frame
                .put_numbers("f", f.iter().copied())
                .put_numbers("df_numerator", if_ok(&|row| df_numerator[row]))
                .put_numbers("mean_square", if_ok(&|row| mean_square[row]))
                .put_numbers("log10_bayes_factor", if_ok(&bayes_factor));
        }
        frame.annotate(self.features);
        Ok(frame)
    }
}
