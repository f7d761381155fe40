//! `batch-unconfound`: how differences were split between treatment and batch, and how far to trust the split.

use bunhill_contracts::AdjustmentMethod;
use bunhill_contracts::columns::{SE, T};
use bunhill_contracts::records::batch_unconfound::{
    BATCH_EFFECT, Bridging, ContrastFit, LayoutKind, Parameter, RAW_DIFFERENCE, Unconfounding,
};
use bunhill_stage::Result;
use bunhill_stats::chains::RHAT_LIMIT;
use bunhill_stats::distributions::StudentT;
use bunhill_stats::summary::{observed, quantile};
use bunhill_tables::Kind;

use crate::charts::{self, pairs, scores_under};
use crate::comparison::{Comparison, MOST_DRAWN};
use crate::excerpt::Excerpt;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, BLUE, Ink, Plot};
use crate::references::{BENJAMINI, JOHNSON};
use crate::samples::Samples;
use crate::section::{Grid, Section};
use crate::words::{count, listed, number};

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(record) = inputs.record::<Unconfounding>()? else { return Ok(()) };
    let (fits, unit) = (&record.contrasts, inputs.unit());
    method(&record, section);
    assumptions(fits, section);
    reach(fits, unit, section);
    section.attempt("principal components", |section| components(inputs, section));
    // Calls that a later stage made from the adjusted matrix do not have the split.
    let comparisons: Vec<_> = Comparison::drawn(inputs).into_iter().filter(|one| one.has(BATCH_EFFECT)).collect();
    if inputs.adjusted.is_none() {
        section.suggest("The adjusted matrix (-i) would show the samples with their batch effects taken out.");
    }
    if inputs.matrix.is_none() && inputs.adjusted.is_some() {
        section.suggest("The log₂ matrix before adjusting (-i) would show what adjusting changed.");
    }
    if !fits.is_empty() && inputs.table(Kind::Calls).is_none() {
        section.suggest("The calls of batch-unconfound (-i) would split each difference into treatment and batch.");
    }
    for fit in fits.iter().take(MOST_DRAWN) {
        section.choice(&fit.contrast, |section| {
            if let Some(comparison) = comparisons.iter().find(|comparison| comparison.name == fit.contrast) {
                section.attempt("the split", |section| split(comparison, unit, section));
                section.attempt("the null", |section| null(comparison, fit, section));
                section.attempt("the smallest effect", |section| smallest(comparison, fit, unit, section));
            }
            bridging(fit, unit, section);
            chains(fit, section);
            Ok(())
        });
    }
    Ok(())
}

fn method(record: &Unconfounding, section: &mut Section) {
    let batch = &record.batch;
    if record.unseen_batches.is_some() {
        section.method(format!("Batch effects ({batch}) were removed with a model saved from earlier samples."), &[]);
    } else if record.method == AdjustmentMethod::Combat {
        let text =
            format!("Batch effects ({batch}) were removed by ComBat, with parametric priors (Johnson et al. 2007).");
        section.method(text, &[JOHNSON]);
    } else {
        let chains = record.chains.map(|chains| format!(", sampled with {chains} chains")).unwrap_or_default();
        let rate = record.fdr.map_or("the chosen false discovery rate".to_owned(), number);
        let text = format!(
            "Treatment effects were told from batch effects ({batch}) by a Bayesian mixture over features, in which \
             most do not respond (after Bahr, talk, 2009){chains}. A feature was called if its posterior probability \
             of an effect exceeded a half and its q-value (Benjamini and Hochberg 1995) was at most {rate}."
        );
        section.method(text, &[BENJAMINI]);
    }
    if !record.ignored.is_empty() {
        let columns: Vec<&str> = record.ignored.iter().map(String::as_str).collect();
        section.note(format!("The model leaves out {} on purpose.", listed(&columns)));
    }
}

fn assumptions(fits: &[ContrastFit], section: &mut Section) {
    for (layout, problem) in [
        (
            LayoutKind::Confounded,
            "Treatment and batch coincide in {}. The calls assume that most features do not respond, and a \
            large batch effect on a few features would pass for treatment. Confirm them in samples run together.",
        ),
        (
            LayoutKind::Nested,
            "No batch holds both sides of {}. Anything that the batches of one side have in common would pass \
            for treatment.",
        ),
        (
            LayoutKind::Bridged,
            "Only part of {} lies within batches. The rest assumes that most features do not respond.",
        ),
    ] {
        let those: Vec<&str> =
            fits.iter().filter(|fit| fit.layout == layout).map(|fit| fit.contrast.as_str()).collect();
        if !those.is_empty() {
            section.warn(problem.replace("{}", &listed(&those)));
        }
    }
    if let [fit] = fits {
        section.introduce(format!("The layout is {}.", fit.layout_description));
    }
}

/// What could have been called, and what a few more runs would change.
fn reach(fits: &[ContrastFit], unit: &str, section: &mut Section) {
    for fit in fits.iter().take(MOST_DRAWN) {
        let name = &fit.contrast;
        let mut text = match fit.callable_effect() {
            Some(_) if fits.len() > 1 => String::new(),
            Some(least) => format!(
                "In a typical feature, an effect smaller than {} {unit} units ({}-fold) would probably be missed. ",
                number(least),
                number(least.exp2())
            ),
            None => format!("In a typical feature, no effect of any plausible size could be called in {name}. "),
        };
        if let (false, Some(Bridging { samples, smallest_callable_effect })) = (text.is_empty(), fit.bridging.get(1)) {
            text += &format!(
                "With {samples} samples of one group run again in the other's batch, effects from about {} {unit} units \
                 could be called.",
                number(*smallest_callable_effect)
            );
        }
        if !text.is_empty() {
            section.warn(text.trim_end());
        }
        if let Some(shift) = fit.shift {
            section.note(format!(
                "In {name}, the features that do not respond lay at {} within batches, so effects are measured from there.",
                number(shift)
            ));
        }
    }
}

fn bridging(fit: &ContrastFit, unit: &str, section: &mut Section) {
    if fit.bridging.is_empty() {
        return;
    }
    let mut table = Grid::new(["Samples run again".to_owned(), format!("Smallest effect ({unit})"), "Fold".to_owned()]);
    let forecasts = fit.bridging.iter().map(|own| (own.samples, Some(own.smallest_callable_effect)));
    for (samples, effect) in [(0, fit.callable_effect())].into_iter().chain(forecasts) {
        let shown = |effect: Option<f64>| effect.map_or("none could be called".to_owned(), number);
        table.row([count(samples), shown(effect), shown(effect.map(f64::exp2))]);
    }
    let caption = "The smallest effect that could be called in a typical feature, if so many samples of one group were \
        run again in a batch of the other. It is forecast from the scatter within these batches.";
    section.table("What bridging the batches would give", caption, table);
}

fn components(inputs: &Inputs, section: &mut Section) -> Result<()> {
    for (when, reading, matrix) in [
        (
            "before",
            "Colours that separate show a batch effect, or a treatment that goes with the batch.",
            &inputs.matrix,
        ),
        (
            "after",
            "Batches should now mingle, except as far as their groups differ. Compare the axes' scales.",
            &inputs.adjusted,
        ),
    ] {
        let Some(matrix) = matrix else { continue };
        let samples = Samples::of(inputs, matrix.samples())?;
        let found = Excerpt::of(matrix)?.components();
        let drawing = found.and_then(|found| found.draw(&samples, samples.batch.as_ref(), &[]));
        let caption = format!("Near samples are alike in the most variable features. {reading}");
        section.figure(format!("Principal components, {when} adjusting"), caption, drawing);
    }
    Ok(())
}

fn split(comparison: &Comparison<'_>, unit: &str, section: &mut Section) -> Result<()> {
    let calls = comparison.calls()?;
    let batch = comparison.numbers(BATCH_EFFECT)?;
    let treatment: Vec<f64> =
        pairs(&comparison.numbers(RAW_DIFFERENCE)?, &batch).map(|(raw, batch)| raw - batch).collect();
    let mut plot =
        Plot::new(Axis::new(format!("Put down to batch ({unit})")), Axis::new(format!("Left for treatment ({unit})")));
    calls.scatter(&mut plot, &batch, &treatment);
    let caption = "A feature's raw difference between the groups is the sum of its two coordinates. Features along the \
        level line differ only by batch, and a plain test would have called many of them.";
    section.figure("Treatment and batch", caption, plot.horizontal(0.0, BLACK.dashed()).draw());
    Ok(())
}

fn null(comparison: &Comparison<'_>, fit: &ContrastFit, section: &mut Section) -> Result<()> {
    let (student, share) = (StudentT::new(fit.null.df), 1.0 - fit.responding_share);
    let density = |t: f64| share * student.ln_density(t).exp();
    let plot = scores_under(
        "Estimate ÷ its standard error",
        &comparison.numbers(T)?,
        &[(&density, BLUE.named("Batch and noise alone"))],
    );
    let caption = "The curve is what batch effects and noise alone would give. It should follow the centre of the bars; \
        what rises above it in the tails is the evidence for treatment.";
    section.figure("The fitted null", caption, plot.draw());
    Ok(())
}

fn smallest(comparison: &Comparison<'_>, fit: &ContrastFit, unit: &str, section: &mut Section) -> Result<()> {
    let Some(typical) = fit.callable_effect() else { return Ok(()) };
    let (mut errors, multiple) = (observed(&comparison.numbers(SE)?), typical / fit.null.se);
    errors = errors.iter().copied().step_by(1 + errors.len() / 20_000).collect();
    let curve = (0..100).map(f64::from).map(|share| (multiple * quantile(&mut errors, share / 100.0), share));
    let reach = Axis::new("Features in which it could be called (%)").range(0.0, 100.0);
    let mut plot = Plot::new(Axis::new(format!("Size of an effect ({unit})")).including(0.0), reach);
    plot.line(curve, BLUE.size(2.2))
        .vertical(typical, BLACK.dashed().named(format!("Median feature: {}", number(typical))));
    let caption = "An effect must stand out from a feature's usual batch effects and noise. The curve scales the median \
        feature's limit by each standard error. An effect just at the limit is called about half of the time.";
    section.figure("The smallest effect that could be called", caption, plot.draw());
    Ok(())
}

fn chains(fit: &ContrastFit, section: &mut Section) {
    let parameters = &fit.parameters;
    let name = |parameter: &Parameter| parameter.name.replace('_', " ");
    let names: Vec<String> = parameters.iter().map(name).collect();
    let iterations = fit.iterations as f64;
    let axes = (Axis::new("Iteration after burn-in").whole().range(0.0, iterations), Axis::categories("", &names));
    let mut plot = Plot::new(axes.0, axes.1).wide();
    let mut table = Grid::new(["Parameter", "Mean", "R-hat", "Effective draws"]);
    for (lane, parameter) in parameters.iter().enumerate() {
        let widen = |trace: &Vec<f32>| trace.iter().copied().map(f64::from).collect();
        let traces: Vec<Vec<f64>> = parameter.traces.iter().map(widen).collect();
        let [low, high] = [0.0, 1.0].map(|share| charts::quantile(&traces.concat(), share));
        for (chain, trace) in traces.iter().enumerate() {
            let height = |value: f64| lane as f64 + 0.42 - 0.84 * (value - low) / (high - low).max(f64::MIN_POSITIVE);
            let point =
                |(draw, &value): (usize, &f64)| ((draw + 1) as f64 * iterations / trace.len() as f64, height(value));
            plot.line(
                trace.iter().enumerate().map(point),
                Ink::nth(chain).size(0.7).named(format!("Chain {}", chain + 1)),
            );
        }

        let (rhat, draws) = (format!("{:.3}", parameter.rhat), count(parameter.ess as usize));
        table.row([name(parameter), number(parameter.mean), rhat, draws]);
    }
    let caption =
        "Each parameter's draws, on its own scale. Chains that have settled overlap like noise, without drift.";

    let verdict = if fit.converged { "All are." } else { "Not all are: run more iterations." };
    section.table(
        "Convergence",
        format!("R-hat is 1 when the chains agree, and should be below {RHAT_LIMIT}. {verdict}"),
        table,
    );
    section.figure("Traces of the chains", caption, plot.draw());
}
