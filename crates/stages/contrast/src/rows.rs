//! The rows of one contrast or test.

use std::f64::consts::LN_10;
use std::ops::Range;

use bunhill_contracts::columns;
use bunhill_contracts::records::contrast::{
    ABSENCE_P_VALUE, COUNT_MODEL, DF_RESIDUAL, N_OBS, SIGMA, STDEV_UNSCALED, status,
};
use bunhill_fitting::{Answers, FittedModel, Presence, Questions};
use bunhill_stage::Result;
use bunhill_stats::detection::Detection;
use bunhill_tables::Frame;

/// The columns that only some tables have.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    with_tests: bool,
    with_absence: bool,
}

impl Layout {
    pub(crate) fn of<'a>(models: impl Iterator<Item = &'a FittedModel<'a>>) -> Self {
        models.fold(Self::default(), |layout, fitted| Self {
            with_tests: layout.with_tests || !fitted.experiment.analysis.tests.is_empty(),
            with_absence: layout.with_absence || fitted.shared.detection.iter().any(Option::is_some),
        })
    }
}

/// A question's position among the contrasts, or the tests, of some [`Answers`].
#[derive(Clone, Copy)]
enum Question {
    Contrast(usize),
    Test(usize),
}

/// Makes one question's rows, and counts them for the log.
pub(crate) struct Rows<'a> {
    name: &'a str,
    question: Question,
    detection: Option<&'a Detection>,
    count_model: Option<&'static str>,
    layout: Layout,
    made: usize,
    absent: usize,
    untested: usize,
}

impl<'a> Rows<'a> {
    pub(crate) fn of(fitted: &'a FittedModel, questions: &Questions, layout: Layout) -> Vec<Self> {
        let (analysis, weighting) = (&fitted.experiment.analysis, &fitted.shared.weighting);
        let count_model = weighting.count_offsets().map(|_| if weighting.glm.is_some() { "glm" } else { "voom" });
        let new = |name, question, detection| Self {
            name,
            question,
            detection,
            count_model,
            layout,
            made: 0,
            absent: 0,
            untested: 0,
        };
        let contrasts = questions.contrasts.clone().enumerate().map(|(index, contrast)| {
            let detection = fitted.shared.detection.get(contrast).and_then(Option::as_ref);
            new(&analysis.contrasts[contrast].name, Question::Contrast(index), detection)
        });
        let tests = analysis.tests[questions.tests.clone()].iter().enumerate();
        contrasts.chain(tests.map(|(index, test)| new(&test.name, Question::Test(index), None))).collect()
    }

    /// The rows of a run of these features.
    pub(crate) fn frame(&mut self, features: &Frame, answers: &Answers, run: Range<usize>) -> Result<Frame> {
        let (fits, features, nothing) = (&answers.fits, features.slice(run.clone()), vec![f64::NAN; run.len()]);
        let of_run = |values: Option<&'_ Vec<f64>>| values.map_or(&nothing[..], |values| &values[run.clone()]).to_vec();
        let (contrast, test, presence) = match self.question {
            Question::Contrast(index) => (Some(index), None, answers.presence.get(index).and_then(Option::as_ref)),
            Question::Test(index) => (None, fits.nested.get(index), None),
        };
        let estimate = of_run(contrast.and_then(|index| fits.estimate.get(index)));
        let unscaled = of_run(contrast.and_then(|index| fits.unscaled_variance.get(index)));
        let [squares, added] = [0, 1].map(|part| of_run(test.map(|test| &test[part])));
        let variances: Vec<f64> = run.clone().map(|row| fits.variance(row)).collect();
        let (df, observed) = (&fits.df[run.clone()], &fits.observed[run.clone()]);

        let status = |(place, row): (usize, usize)| match () {
            _ if fits.mean[row].is_nan() => status::ALL_MISSING,
            _ if fits.constant[row] => status::CONSTANT,
            _ if !estimate[place].is_nan() || added[place] > 0.0 => status::OK,
            _ if presence.is_some_and(|presence| presence.silent.binary_search(&row).is_ok()) => status::CONSTANT,
            _ => status::NOT_ESTIMABLE,
        };
        let mut statuses: Vec<&str> = run.clone().enumerate().map(status).collect();
        let [bounds, p_values] = self.test_absence(presence, &run, &mut statuses);
        let is_ok: Vec<bool> = statuses.iter().map(|&status| status == status::OK).collect();
        let if_ok = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            is_ok.iter().enumerate().map(|(place, &is_ok)| if is_ok { value(place) } else { f64::NAN }).collect()
        };
        self.made += run.len();
        self.untested += is_ok.iter().zip(&p_values).filter(|(is_ok, p_value)| !**is_ok && p_value.is_nan()).count();

        let in_group =
            |group: usize| run.clone().map(move |row| presence.map(|presence| i64::from(presence.counts[group][row])));
        let mut frame = Frame::default();
        frame
            .put(columns::FEATURE, features.column(columns::FEATURE)?.clone())
            .put_text(columns::CONTRAST, std::iter::repeat_n(self.name, run.len()))
            .put_numbers(columns::ESTIMATE, if_ok(&|place| estimate[place]))
            .put_numbers(STDEV_UNSCALED, if_ok(&|place| unscaled[place].sqrt()))
            .put_numbers(SIGMA, variances.iter().map(|variance| variance.sqrt()))
            .put_numbers(DF_RESIDUAL, df.iter().copied())
            .put_numbers(columns::ABUNDANCE, fits.mean[run.clone()].iter().copied())
            .put_integers(N_OBS, observed.iter().map(|&count| count as i64))
            .put_integers(columns::N_REFERENCE, in_group(0))
            .put_integers(columns::N_TARGET, in_group(1))
            .put_text(columns::STATUS, &statuses);
        if self.layout.with_absence {
            frame.put_numbers(columns::ESTIMATE_BOUND, bounds).put_numbers(ABSENCE_P_VALUE, p_values);
        }
        if let Some(model) = self.count_model {
            frame.put_text(COUNT_MODEL, std::iter::repeat_n(model, run.len()));
        }
        if self.layout.with_tests {
            let mean_square = if_ok(&|place| squares[place] / added[place]);
            let f = if_ok(&|place| mean_square[place] / variances[place]);
            let bayes_factor = if_ok(&|place| log10_bayes_factor(f[place], added[place], df[place], observed[place]));
            frame
                .put_numbers(columns::F, f)
                .put_numbers(columns::DF_NUMERATOR, if_ok(&|place| added[place]))
                .put_numbers(columns::MEAN_SQUARE, mean_square)
                .put_numbers(columns::LOG10_BAYES_FACTOR, bayes_factor);
        }
        frame.annotate(&features);
        Ok(frame)
    }

    /// Marks the features that one group lacks, and gives their bounds and p-values.
    fn test_absence(
        &mut self,
        presence: Option<&Presence>,
        run: &Range<usize>,
        statuses: &mut [&str],
    ) -> [Vec<f64>; 2] {
        let [mut bounds, mut p_values] = [(); 2].map(|()| vec![f64::NAN; run.len()]);
        let (Some(presence), Some(detection)) = (presence, self.detection) else { return [bounds, p_values] };
        let limits = [0, 1].map(|group| detection.limit(group));
        let from_start = &presence.absent[presence.absent.partition_point(|absent| absent.row < run.start)..];
        for absent in from_start.iter().take_while(|absent| absent.row < run.end) {
            let (place, height) = (absent.row - run.start, (absent.other.mean - limits[absent.group]).max(0.0));
            (statuses[place], bounds[place]) = match absent.group {
                0 => (status::ABSENT_IN_REFERENCE, height),
                _ => (status::ABSENT_IN_TARGET, -height),
            };
            p_values[place] = detection.p_value(absent.group, absent.missed, absent.other);
            self.absent += 1;
        }
        [bounds, p_values]
    }

    pub(crate) fn log(&self) {
        let Self { name, made, absent, untested, .. } = self;
        if *absent > 0 {
            tracing::info!("{name}: {absent} features are seen in one group alone, and are tested for that");
        }
        if *untested > 0 {
            tracing::info!("{name}: {untested} of {made} features have no estimate; `status` says why");
        }
    }
}

/// Schwarz's approximation: half the fall in the Bayesian information criterion.
fn log10_bayes_factor(f: f64, df_numerator: f64, df_residual: f64, observed: f64) -> f64 {
    0.5 * (observed * (f * df_numerator / df_residual).ln_1p() - df_numerator * observed.ln()) / LN_10
}
