//! Principal components of the samples, and the columns of the sheet that they follow.

use bunhill_design::Factor;
use bunhill_stats::distributions::f::FisherF;
use bunhill_stats::summary::{correlation, gather, mean, variance};
use serde_json::{Value, json};

use crate::plot::{Axis, Drawing, Plot};
use crate::samples::{Covariate, Samples, UNKNOWN};
use crate::words::percent;

/// The samples on the first principal components, of which there are at least two.
pub(crate) struct Components {
    /// By component, then by sample.
    pub(crate) scores: Vec<Vec<f64>>,
    /// Each component's share of the variance.
    pub(crate) shares: Vec<f64>,
    pub(crate) features: usize,
}

/// How closely a component follows a column.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    /// R², adjusted for the column's degrees of freedom, and at least 0.
    pub(crate) share: f64,
    /// That of the F test.
    pub(crate) p_value: f64,
}

impl Components {
    fn title(&self, component: usize) -> String {
        format!("PC{}, {} of variance", component + 1, percent(self.shares[component]))
    }

    /// The first two, coloured by a factor. `notable` samples are named, or all if they are few.
    pub(crate) fn draw(&self, samples: &Samples, by: Option<&Factor>, notable: &[usize]) -> Option<Drawing> {
        const MOST_NAMED: usize = 12;
        let mut plot = Plot::new(Axis::new(self.title(0)), Axis::new(self.title(1)));
        let named = |&sample: &usize| ((self.scores[0][sample], self.scores[1][sample]), samples.names[sample].clone());
        for (members, ink) in samples.inked(by) {
            plot.named_points(members.iter().map(named), ink.opacity(0.9));
        }
        let all: Vec<usize> = (0..samples.names.len()).collect();
        plot.labels(if all.len() <= MOST_NAMED { &all[..] } else { notable }.iter().map(named)).draw()
    }

    /// What the page's script needs to draw them by any column.
    pub(crate) fn for_script(&self, samples: &Samples, columns: &[Covariate]) -> Value {
        /// The bytes of levels and codes that the columns may take before compression.
        const ROOM: usize = 4_000_000;
        let rounded = |scores: &Vec<f64>| {
            let unit = 10f64.powf(3.0 - variance(scores).sqrt().max(1e-9).log10().ceil());
            scores.iter().map(|score| (score * unit).round() / unit).collect::<Vec<_>>()
        };
        let mut room = ROOM;
        let fits = |column: &&Covariate| {
            let size = 2
                * (column.factor.codes.len() + column.factor.levels.iter().map(|level| level.len() + 8).sum::<usize>());
            room.checked_sub(size).inspect(|left| room = *left).is_some()
        };
        json!({
            "samples": samples.names,
            "shown": samples.group.as_ref().map(|group| &group.name),
            "titles": (0..self.scores.len()).map(|component| self.title(component)).collect::<Vec<_>>(),
            "scores": self.scores.iter().map(rounded).collect::<Vec<_>>(),
            "columns": columns.iter().filter(fits).map(|column| samples.factor_for_script(&column.factor)).collect::<Vec<_>>(),
        })
    }

    /// Each component's regression on a column, over the samples that have a value in it. `None` if the column
    /// would explain anything, as one of ids does.
    pub(crate) fn fits(&self, Covariate { factor, numbers }: &Covariate) -> Option<Vec<Fit>> {
        let known = factor.members().into_iter().zip(&factor.levels).filter(|(_, level)| *level != UNKNOWN);
        let levels: Vec<Vec<usize>> = known.map(|(members, _)| members).collect();
        let samples = levels.concat();
        let df = if numbers.is_some() { 1.0 } else { levels.len() as f64 - 1.0 };
        let residual_df = samples.len() as f64 - df - 1.0;
        let fit = |scores: &Vec<f64>| {
            let known = gather(scores, &samples);
            let explained = match numbers {
                Some(numbers) => correlation(&gather(numbers, &samples), &known).powi(2),
                None => {
                    let centre = mean(&known);
                    let between =
                        |members: &Vec<usize>| members.len() as f64 * (mean(&gather(scores, members)) - centre).powi(2);
                    levels.iter().map(between).sum::<f64>() / (variance(&known) * (df + residual_df))
                }
            };
            let unexplained = (1.0 - explained).max(f64::EPSILON);
            let f = (explained / df) / (unexplained / residual_df);
            Fit {
                share: (1.0 - unexplained * (df + residual_df) / residual_df).max(0.0),
                p_value: if f.is_finite() { FisherF::new(df, residual_df).ln_upper_tail(f).exp() } else { 1.0 },
            }
        };
        (df >= 1.0 && residual_df >= 2.0).then(|| self.scores.iter().map(fit).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_is_that_of_a_one_way_analysis_of_variance() {
        // In R, summary(lm(c(1, 2, 3, 5, 6, 9) ~ gl(2, 3))).
        let components =
            Components { scores: vec![vec![1.0, 2.0, 3.0, 5.0, 6.0, 9.0]], shares: vec![1.0], features: 9 };
        let column = |cells: &[&str]| Covariate { factor: Factor::new("x", cells), numbers: None };
        let fit = components.fits(&column(&["a", "a", "a", "b", "b", "b"])).unwrap()[0];
        assert!((fit.share - 0.692_307_7).abs() < 1e-6 && (fit.p_value - 0.024_896_2).abs() < 1e-6);
        assert!(components.fits(&column(&["a", "b", "c", "d", "e", "f"])).is_none());
    }
}
