//! Shrinks each feature's variance towards a prior fitted to all of them, and tests the effects.
//!
//! [`moderate`] takes a table in memory, and [`moderate_into`] streams [`Effects`] of any size. [`Args`] is the command.

mod command;
mod declaration;
mod effects;
mod fit;
mod log_odds;
mod moderate;
mod shards;

use std::path::Path;

use bunhill_contracts::columns::CONTRAST;
use bunhill_contracts::records::contrast::{COUNT_MODEL, Contrasted};
use bunhill_contracts::records::shrink_variance::{Moderated, PriorShape};
use bunhill_stage::features::Rows;
use bunhill_stage::{Result, Warnings, refuse};
use bunhill_stats::fdr::q_values;
use bunhill_tables::{Frame, Table};
pub use command::Args;
use effects::Estimates;
use fit::Fit;
use moderate::Posterior;
pub use shards::Effects;

/// The q-value whose count the log gives.
const LOGGED_Q: f64 = 0.05;

/// How to moderate and test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The prior's shape; by default a trend, which is robust for the count model, or constant after voom.
    pub prior: Option<PriorShape>,
    /// Whether to keep outlying variances out of the prior, and shrink them less.
    pub robust: bool,
    /// The least effect to test against.
    pub min_effect: f64,
}

/// What was fitted.
#[derive(Debug)]
pub struct Fitted {
    /// The prior of each contrast.
    pub record: Moderated,
    /// The warnings that were logged.
    pub warnings: Vec<String>,
}

/// Adds the columns of tests to a table of effects.
pub fn moderate(effects: Frame, options: &Options) -> Result<(Frame, Fitted)> {
    let (effects, mut runs) = (Effects::new(vec![Table::in_memory(Path::new("effects"), None, effects)])?, Vec::new());
    let fitted = moderate_into(&effects, options, &mut |run| {
        runs.push(run);
        Ok(())
    })?;
    Ok((Frame::concat(&runs)?, fitted))
}

/// As [`moderate`], but hands the rows to `sink` a run at a time.
pub fn moderate_into(
    effects: &Effects,
    options: &Options,
    sink: &mut dyn FnMut(Frame) -> Result<()>,
) -> Result<Fitted> {
    let (record, warnings) = Warnings::of(|| run(effects, options, sink));
    Ok(Fitted { record: record?, warnings })
}

fn run(effects: &Effects, options: &Options, sink: &mut dyn FnMut(Frame) -> Result<()>) -> Result<Moderated> {
    let (mut contrasts, mut last, mut has_estimates) = (Vec::new(), None, false);
    let mut first_prior = None;
    for name in effects.contrasts() {
        let rows = effects.rows(name)?;
        let (shape, is_robust) = match options.prior {
            Some(shape) => (shape, false),
            None => usual_prior(effects, name)?,
        };
        let robust = is_robust || options.robust;
        first_prior.get_or_insert((shape, robust));
        let Some(fit) = Fit::new(&rows, shape, robust, last.take())? else {
            refuse!(
                at = effects.path(),
                "no feature of '{name}' has a residual variance",
                "the design needs replicates that differ"
            );
        };
        let found = test(&rows, &fit, options.min_effect, sink)?;
        if fit.is_f_test() && options.min_effect > 0.0 {
            tracing::warn!("{name}: --min-effect does not apply to an F test, which asks whether there is any effect");
        }
        has_estimates |= !fit.is_f_test();
        let (sd, df) = (fit.typical_sd, fit.common_df());
        tracing::info!("{name}: prior SD {sd:.3} on {df:.1} degrees of freedom; {found} features have q <= {LOGGED_Q}");
        contrasts.push(fit.record(name));
        last = Some(fit);
    }
    if !has_estimates && options.min_effect > 0.0 {
        refuse!("--min-effect has no effect on F tests", "leave it out");
    }
    let (prior, robust) = first_prior.unwrap_or((PriorShape::Trend, false));
    Ok(Moderated { prior, robust, min_effect: options.min_effect, contrasts })
}

/// The default shape, and whether it is fitted robustly. A column says how counts were fitted, even if the metadata was
/// lost; format version 1 has only the record.
fn usual_prior(effects: &Effects, contrast: &str) -> Result<(PriorShape, bool)> {
    let first_row = effects.first_row(contrast, &[CONTRAST, COUNT_MODEL])?;
    let models = first_row.has(COUNT_MODEL).then(|| first_row.text(COUNT_MODEL)).transpose()?;
    let model = match &models {
        Some(models) => models.iter().flatten().next(),
        None => effects.metadata.record::<Contrasted>()?.filter(|record| record.voom).map(|_| "voom"),
    };
    Ok(match model {
        // Its weights have taken the trend out.
        Some("voom") => (PriorShape::Constant, false),
        // Low counts give some wild dispersions, which would widen the prior.
        Some("glm") => (PriorShape::Trend, true),
        _ => (PriorShape::Trend, false),
    })
}

/// Hands one contrast's tests to `sink`, and returns how many have a small q-value.
fn test(rows: &Rows<'_>, fit: &Fit, min_effect: f64, sink: &mut dyn FnMut(Frame) -> Result<()>) -> Result<usize> {
    let posterior = |frame: &Frame| -> Result<Posterior> {
        let estimates = Estimates::of(frame)?;
        Ok(Posterior::new(fit.prior_of(&estimates), estimates, min_effect))
    };
    // A q-value needs every p-value, so they take a pass of their own. The last run's posterior serves again.
    let (mut p_values, mut last) = (Vec::with_capacity(rows.count()), None);
    rows.for_each(Some(Estimates::COLUMNS), |place, frame| {
        let posterior = posterior(&frame)?;
        p_values.extend(posterior.p_values());
        last = Some(posterior).filter(|_| place.start == 0);
        Ok(())
    })?;
    let q_values = q_values(&p_values);
    rows.for_each(None, |place, mut frame| {
        let posterior = last.take().map_or_else(|| posterior(&frame), Ok)?;
        posterior.add_columns(&mut frame, &p_values[place.clone()], &q_values[place], fit.effect_variance);
        sink(frame)
    })?;
    Ok(q_values.iter().filter(|&&q| q <= LOGGED_Q).count())
}

#[cfg(test)]
mod tests {
    use bunhill_contracts::columns::{ABUNDANCE, ESTIMATE, ESTIMATE_BOUND, FEATURE, P_VALUE, Q_VALUE};
    use bunhill_contracts::records::contrast::{ABSENCE_P_VALUE, DF_RESIDUAL, SIGMA, STDEV_UNSCALED};

    use super::*;

    /// 100 effects, of which the first is absent from one group.
    fn effects() -> Frame {
        let mut frame = Frame::default();
        let column =
            |first: f64, of: fn(f64) -> f64| (0..100).map(move |row| if row == 0 { first } else { of(f64::from(row)) });
        frame
            .put_text(FEATURE, (0..100).map(|row| format!("g{row}")))
            .put_text(CONTRAST, ["b_vs_a"; 100])
            .put_numbers(ESTIMATE, column(f64::NAN, |row| 0.3 * row.sin()))
            .put_numbers(STDEV_UNSCALED, column(f64::NAN, |_| 0.8))
            .put_numbers(SIGMA, column(0.3, |row| 0.4 + 0.3 * (3.0 * row).cos()))
            .put_numbers(DF_RESIDUAL, column(2.0, |_| 4.0))
            .put_numbers(ABUNDANCE, column(5.0, |row| row / 10.0))
            .put_numbers(ESTIMATE_BOUND, column(-2.0, |_| f64::NAN))
            .put_numbers(ABSENCE_P_VALUE, column(1e-9, |_| f64::NAN));
        frame
    }

    #[test]
    fn an_absent_feature_joins_the_family_of_tests() {
        let first = |min_effect: f64, column: &str| {
            let (tests, _) = moderate(effects(), &Options { min_effect, ..Options::default() }).unwrap();
            tests.numbers(column).unwrap()[0]
        };
        assert!((first(0.0, Q_VALUE) / 1e-7 - 1.0).abs() < 1e-12);
        assert_eq!([first(1.0, P_VALUE), first(3.0, P_VALUE)], [1e-9, 1.0]);
    }

    #[test]
    fn a_column_tells_of_voom_without_any_metadata() {
        let shape = |frame: Frame| moderate(frame, &Options::default()).unwrap().1.record.prior;
        let mut after_voom = effects();
        after_voom.put_text(COUNT_MODEL, ["voom"; 100]);
        assert_eq!([shape(effects()), shape(after_voom)], [PriorShape::Trend, PriorShape::Constant]);
    }
}
