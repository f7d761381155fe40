//! `batch-unconfound`: how differences were split between treatment and batch, and how far to trust the split.

use bunhill_stage::Result;
use bunhill_stats::chains::RHAT_LIMIT;
use bunhill_stats::distributions::StudentT;
use bunhill_stats::summary::{observed, quantile};
use bunhill_tables::{Kind, Step};
use serde::Deserialize;
use serde_json::Value;

use crate::charts::{self, pairs, scores_under};
use crate::comparison::{Comparison, MOST_DRAWN, recorded};
use crate::excerpt::Excerpt;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, BLUE, Ink, Plot};
use crate::references::{BENJAMINI, JOHNSON};
use crate::samples::Samples;
use crate::section::{Grid, Section};
use crate::words::{count, listed, number};

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(step) = inputs.step("batch-unconfound") else { return Ok(()) };
    let fits = step.fitted["contrasts"].as_array().map_or(&[][..], Vec::as_slice);
    method(step, section);
    worry(fits, section);
    section.attempt("principal components", |section| components(inputs, section));
    // Calls that a later stage made from the adjusted matrix do not have the split.
    let comparisons: Vec<_> = Comparison::drawn(inputs).into_iter().filter(|one| one.has("batch_effect")).collect();
    if inputs.adjusted.is_none() {
        section.want("The adjusted matrix (-i) would show the samples with their batch effects taken out.");
    }
    if inputs.matrix.is_none() && inputs.adjusted.is_some() {
        section.want("The log₂ matrix before adjusting (-i) would show what adjusting changed.");
    }
    if !fits.is_empty() && inputs.table(Kind::Calls).is_none() {
        section.want("The calls of batch-unconfound (-i) would split each difference into treatment and batch.");
    }
    for fit in fits.iter().take(MOST_DRAWN) {
        let name = fit["contrast"].as_str().unwrap_or_default();
        section.choice(name, |section| {
            if let Some(comparison) = comparisons.iter().find(|comparison| comparison.name == name) {
                section.attempt("the split", |section| split(comparison, section));
                section.attempt("the null", |section| null(comparison, fit, section));
                section.attempt("the smallest effect", |section| smallest(comparison, fit, section));
            }
            chains(fit, section);
            Ok(())
        });
    }
    Ok(())
}

fn method(step: &Step, section: &mut Section) {
    let batch = step.setting("batch").map(|column| format!(" ({column})")).unwrap_or_default();
    if step.setting("model").is_some() {
        section.method(format!("Batch effects{batch} were removed with a model saved from earlier samples."), &[]);
    } else if step.fitted["method"] == "combat" {
        let text =
            format!("Batch effects{batch} were removed by ComBat, with parametric priors (Johnson et al. 2007).");
        section.method(text, &[JOHNSON]);
    } else {
        let setting = |flag: &str| number(step.settings.get(flag).map_or(f64::NAN, recorded));
        let text = format!(
            "Treatment effects were told from batch effects{batch} by a Bayesian mixture over features, in which most \
             do not respond (after Bahr, talk, 2009), sampled with {} chains. A feature was called if its posterior \
             probability of an effect exceeded a half and its q-value (Benjamini and Hochberg 1995) was at most {}.",
            setting("chains"),
            setting("fdr")
        );
        section.method(text, &[BENJAMINI]);
    }
}

fn worry(fits: &[Value], section: &mut Section) {
    let those = |layout: &str| -> Vec<&str> {
        fits.iter().filter(|fit| fit["layout"] == layout).filter_map(|fit| fit["contrast"].as_str()).collect()
    };
    for (layout, problem) in [
        (
            "confounded",
            "Treatment and batch coincide in {}. The calls assume that most features do not respond, and a \
            large batch effect on a few features would pass for treatment. Confirm them in samples run together.",
        ),
        (
            "nested",
            "No batch holds both sides of {}. Anything that the batches of one side have in common would pass \
            for treatment.",
        ),
        ("bridged", "Only part of {} lies within batches. The rest assumes that most features do not respond."),
    ] {
        if !those(layout).is_empty() {
            section.worry(problem.replace("{}", &listed(&those(layout))));
        }
    }
    if let [fit] = fits {
        fit["layout_description"].as_str().into_iter().for_each(|text| section.say(format!("The layout is {text}.")));
        if let Some(least) = fit["smallest_callable_effect"].as_f64() {
            let (least, fold) = (number(least), number(least.exp2()));
            section.worry(format!(
                "In a typical feature, an effect smaller than {least} log₂ units ({fold}-fold) would probably be missed."
            ));
        }
    }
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
        let drawing = found.and_then(|found| charts::components(&found, &samples, samples.batch.as_ref(), &[]));
        let caption = format!("Near samples are alike in the most variable features. {reading}");
        section.figure(format!("Principal components, {when} adjusting"), caption, drawing);
    }
    Ok(())
}

fn split(comparison: &Comparison<'_>, section: &mut Section) -> Result<()> {
    let calls = comparison.calls()?;
    let batch = comparison.numbers("batch_effect")?;
    let treatment: Vec<f64> =
        pairs(&comparison.numbers("raw_difference")?, &batch).map(|(raw, batch)| raw - batch).collect();
    let mut plot = Plot::new(Axis::new("Put down to batch (log₂)"), Axis::new("Left for treatment (log₂)"));
    calls.scatter(&mut plot, &batch, &treatment);
    let caption = "A feature's raw difference between the groups is the sum of its two coordinates. Features along the \
        level line differ only by batch, and a plain test would have called many of them.";
    section.figure("Treatment and batch", caption, plot.horizontal(0.0, BLACK.dashed()).draw());
    Ok(())
}

fn null(comparison: &Comparison<'_>, fit: &Value, section: &mut Section) -> Result<()> {
    let (student, share) = (StudentT::new(recorded(&fit["null"]["df"])), 1.0 - recorded(&fit["responding_share"]));
    let density = |t: f64| share * student.ln_density(t).exp();
    let plot = scores_under(
        "Estimate ÷ its standard error",
        &comparison.numbers("t")?,
        &[(&density, BLUE.named("Batch and noise alone"))],
    );
    let caption = "The curve is what batch effects and noise alone would give. It should follow the centre of the bars; \
        what rises above it in the tails is the evidence for treatment.";
    section.figure("The fitted null", caption, plot.draw());
    Ok(())
}

fn smallest(comparison: &Comparison<'_>, fit: &Value, section: &mut Section) -> Result<()> {
    let typical = recorded(&fit["smallest_callable_effect"]);
    let (mut errors, multiple) = (observed(&comparison.numbers("se")?), typical / recorded(&fit["null"]["se"]));
    errors = errors.iter().copied().step_by(1 + errors.len() / 20_000).collect();
    let curve = (0..100).map(f64::from).map(|share| (multiple * quantile(&mut errors, share / 100.0), share));
    let reach = Axis::new("Features in which it could be called (%)").range(0.0, 100.0);
    let mut plot = Plot::new(Axis::new("Size of an effect (log₂)").including(0.0), reach);
    plot.line(curve, BLUE.size(2.2))
        .vertical(typical, BLACK.dashed().named(format!("Median feature: {}", number(typical))));
    let caption = "An effect must stand out from a feature's usual batch effects and noise. The curve scales the median \
        feature's limit by each standard error. An effect just at the limit is called about half of the time.";
    section.figure("The smallest effect that could be called", caption, plot.draw());
    Ok(())
}

fn chains(fit: &Value, section: &mut Section) {
    let parameters = fit["parameters"].as_array().map_or(&[][..], Vec::as_slice);
    let name = |parameter: &Value| parameter["name"].as_str().unwrap_or_default().replace('_', " ");
    let names: Vec<String> = parameters.iter().map(name).collect();
    let iterations = recorded(&fit["iterations"]);
    let axes = (Axis::new("Iteration after burn-in").whole().range(0.0, iterations), Axis::categories("", &names));
    let mut plot = Plot::new(axes.0, axes.1).wide();
    let mut table = Grid::new(["Parameter", "Mean", "R-hat", "Effective draws"]);
    for (lane, parameter) in parameters.iter().enumerate() {
        let traces = Vec::<Vec<f64>>::deserialize(&parameter["traces"]).unwrap_or_default();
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

        let (rhat, draws) =
            (format!("{:.3}", recorded(&parameter["rhat"])), count(recorded(&parameter["ess"]) as usize));
        table.row([name(parameter), number(recorded(&parameter["mean"])), rhat, draws]);
    }
    let caption =
        "Each parameter's draws, on its own scale. Chains that have settled overlap like noise, without drift.";

    let verdict = if fit["converged"] == true { "All are." } else { "Not all are: run more iterations." };
    section.table(
        "Convergence",
        format!("R-hat is 1 when the chains agree, and should be below {RHAT_LIMIT}. {verdict}"),
        table,
    );
    section.figure("Traces of the chains", caption, plot.draw());
}
