//! Fits every feature, and gives one run of rows for each contrast and test.

use std::f64::consts::LN_10;

use bunhill_contracts::columns;
use bunhill_contracts::records::contrast::{DF_RESIDUAL, N_OBS, SIGMA, STDEV_UNSCALED, status};
use bunhill_fitting::{FittedModel, Questions};
use bunhill_stage::Result;
use bunhill_stats::linear::Fits;
use bunhill_tables::Frame;

/// The most estimates that are held at once. More contrasts take another pass over the matrix.
const MOST_ESTIMATES: usize = 12_000_000;

/// Where the rows go, in order.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Frame) -> Result<()>;

/// The columns that only some tables have.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) with_tests: bool,
}

pub(crate) fn write(fitted: &FittedModel, layout: Layout, sink: Sink) -> Result<()> {
    for questions in passes(fitted, fitted.matrix.rows()) {
        let mut fits = Fits::default();
        fitted.stream(&questions, |_, more| {
            fits.append(more);
            Ok(())
        })?;
        layout.write(fitted, &questions, fitted.matrix.features(), &fits, sink)?;
    }
    Ok(())
}

/// The questions of each pass over a matrix.
pub(crate) fn passes(fitted: &FittedModel, rows: usize) -> impl Iterator<Item = Questions> {
    let Questions { contrasts, tests } = fitted.questions();
    let (contrasts, all) = (contrasts.len(), contrasts.len() + tests.len());
    let at_once = (MOST_ESTIMATES / rows.max(1)).max(1);
    (0..all).step_by(at_once).map(move |first| {
        let end = all.min(first + at_once);
        Questions {
            contrasts: first.min(contrasts)..end.min(contrasts),
            tests: first.saturating_sub(contrasts)..end.saturating_sub(contrasts),
        }
    })
}

impl Layout {
    pub(crate) fn write(
        self,
        fitted: &FittedModel,
        questions: &Questions,
        features: &Frame,
        fits: &Fits,
        sink: Sink,
    ) -> Result<()> {
        let (analysis, nothing) = (&fitted.experiment.analysis, vec![f64::NAN; features.rows()]);
        for (index, contrast) in analysis.contrasts[questions.contrasts.clone()].iter().enumerate() {
            let variances = fits.unscaled_variance.get(index).into_iter().flatten();
            let unscaled: Vec<f64> = variances.map(|variance| variance.sqrt()).collect();
            let estimate = fits.estimate.get(index).unwrap_or(&nothing);
            sink(self.rows(&contrast.name, features, fits, [estimate, &unscaled, &nothing, &nothing])?)?;
        }
        for (index, test) in analysis.tests[questions.tests.clone()].iter().enumerate() {
            let [squares, df] = fits.nested.get(index).map_or([&nothing; 2], <[_; 2]>::each_ref);
            let mean_square: Vec<f64> =
                squares.iter().zip(df).map(|(squares, &df)| if df > 0.0 { squares / df } else { f64::NAN }).collect();
            sink(self.rows(&test.name, features, fits, [&nothing, &nothing, &mean_square, df])?)?;
        }
        Ok(())
    }

    fn rows(
        self,
        name: &str,
        features: &Frame,
        fits: &Fits,
        [estimate, unscaled, mean_square, df_numerator]: [&[f64]; 4],
    ) -> Result<Frame> {
        let status = |row: usize| match () {
            _ if fits.mean[row].is_nan() => status::ALL_MISSING,
            _ if fits.constant[row] => status::CONSTANT,
            _ if estimate[row].is_nan() && mean_square[row].is_nan() => status::NOT_ESTIMABLE,
            _ => status::OK,
        };
        let (statuses, variances): (Vec<&str>, _) = ((0..features.rows()).map(status).collect(), fits.variances());
        let if_ok = |value: &dyn Fn(usize) -> f64| {
            (0..statuses.len())
                .map(|row| if statuses[row] == status::OK { value(row) } else { f64::NAN })
                .collect::<Vec<_>>()
        };
        let failures = statuses.iter().filter(|&&status| status != status::OK).count();
        if failures > 0 {
            tracing::info!("{name}: {failures} of {} features have no estimate; `status` says why", statuses.len());
        }
        let mut frame = Frame::default();
        frame
            .put(columns::FEATURE, features.column(columns::FEATURE)?.clone())
            .put_text(columns::CONTRAST, std::iter::repeat_n(name, statuses.len()))
            .put_numbers(columns::ESTIMATE, if_ok(&|row| estimate[row]))
            .put_numbers(STDEV_UNSCALED, if_ok(&|row| unscaled[row]))
            .put_numbers(SIGMA, variances.iter().map(|variance| variance.sqrt()))
            .put_numbers(DF_RESIDUAL, fits.df.iter().copied())
            .put_numbers(columns::ABUNDANCE, fits.mean.iter().copied())
            .put_integers(N_OBS, fits.observed.iter().map(|&count| count as i64))
            .put_text(columns::STATUS, &statuses);
        if self.with_tests {
            let f = if_ok(&|row| mean_square[row] / variances[row]);
            // Schwarz's approximation: half the fall in the Bayesian information criterion.
            let bayes_factor = |row: usize| {
                let (count, added) = (fits.observed[row], df_numerator[row]);
                0.5 * (count * (f[row] * added / fits.df[row]).ln_1p() - added * count.ln()) / LN_10
            };
            frame
                .put_numbers(columns::F, f.iter().copied())
                .put_numbers(columns::DF_NUMERATOR, if_ok(&|row| df_numerator[row]))
                .put_numbers(columns::MEAN_SQUARE, if_ok(&|row| mean_square[row]))
                .put_numbers(columns::LOG10_BAYES_FACTOR, if_ok(&bayes_factor));
        }
        frame.annotate(features);
        Ok(frame)
    }
}
