//! `contrast`: the design, and what the features share.

use bunhill_stage::Result;
use bunhill_stats::linear::Weighting;
use bunhill_stats::summary::mean;
use bunhill_stats::voom::Voom;
use serde::Deserialize;

use crate::charts::{ABUNDANCE, pairs, running_median};
use crate::comparison::{Comparison, MOST_DRAWN, recorded};
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, BLUE, GREY, Plot, RED};
use crate::references::{LAW, RITCHIE, SMYTH_MICHAUD, WANG};
use crate::samples::Samples;
use crate::section::{Grid, Section};
use crate::words::{count, counted, level_names, listed, number};

#[derive(Deserialize)]
struct Model {
    formula: String,
    contrasts: Vec<String>,
    samples: Vec<String>,
    coefficients: Vec<String>,
    weighting: Weighting,
    latent: Option<bunhill_stats::latent::Factors>,
}

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let step = inputs.step("contrast");
    if let Some(sheet) = inputs.sheet.as_ref().filter(|_| step.or(inputs.step("batch-unconfound")).is_some()) {
        layout(&Samples::of_sheet(inputs, sheet), section);
    }
    let Some(step) = step else { return Ok(()) };
    let (models, comparisons) =
        (Vec::<Model>::deserialize(&step.fitted["models"]).unwrap_or_default(), Comparison::all(inputs));
    let columns = if models.len() > 1 { 4 } else { 3 };
    let mut table = Grid::new(["Formula", "Samples", "Coefficients", "Comparisons"].into_iter().take(columns));
    for Model { formula, samples, coefficients, contrasts, .. } in &models {
        let cells = [formula.clone(), count(samples.len()), count(coefficients.len()), listed(contrasts)];
        table.row(cells.into_iter().take(columns));
    }
    section.table("Model", "Every feature is fitted by least squares, to the samples in which it was measured.", table);
    let mut formulas: Vec<&str> = models.iter().map(|model| model.formula.as_str()).collect();
    formulas.dedup();
    section.method(format!("A linear model ({}) was fitted to each feature.", formulas.join("; ")), &[]);
    if let Some(column) = step.setting("pair-by") {
        section.method(format!("Samples were compared within each {column}."), &[]);
    }
    models.iter().for_each(|model| methods(model, section));
    for model in models.iter().take(MOST_DRAWN) {
        let name = model.contrasts.first().map_or("", String::as_str);
        let comparison = comparisons.iter().find(|comparison| comparison.name == name);
        let draw = |section: &mut Section| {
            model.weighting.voom.iter().try_for_each(|voom| trend(voom, comparison, section))?;
            model.weighting.samples.iter().for_each(|weights| sample_weights(&model.samples, weights, section));
            Ok(())
        };
        if models.len() > 1 { section.choice(name, draw) } else { section.attempt("weights", draw) }
    }
    let pooled = ["between_chip_variance", "within_chip_variance"].map(|key| recorded(&step.fitted[key]));
    if pooled[0].is_finite() {
        section.method(
            "Replicate spots were averaged within each chip, the unit of replication (Walls, Barber, Gilthorpe and \
             Kent, talk, 2006).",
            &[],
        );
        comparisons.first().map(|comparison| spots(comparison, pooled, section)).transpose()?;
    }
    Ok(())
}

fn layout(samples: &Samples, section: &mut Section) {
    let Some(group) = &samples.group else { return };
    let Some(batch) = &samples.batch else {
        let mut table = Grid::new([group.name.as_str(), "Samples"]);
        group
            .levels
            .iter()
            .zip(group.members())
            .for_each(|(level, members)| table.row([level.clone(), count(members.len())]));
        return section.table("Groups", "The samples of the sheet, which names no batches.", table);
    };
    let (across, down) = if group.levels.len() <= batch.levels.len() { (group, batch) } else { (batch, group) };
    let mut table = Grid::new([down.name.clone()].into_iter().chain(level_names(across)));
    for (level, members) in down.levels.iter().zip(down.members()) {
        let cell = |code| match members.iter().filter(|&&sample| across.codes[sample] == code).count() {
            0 => "–".to_owned(),
            samples => count(samples),
        };
        table.row([level.clone()].into_iter().chain((0..across.levels.len()).map(cell)));
    }
    let caption = "Samples in each group and batch. Only a batch that holds both sides of a comparison shows it free of batch effects.";
    section.table(format!("Samples by {} and {}", group.name, batch.name), caption, table);
}

fn methods(model: &Model, section: &mut Section) {
    if model.weighting.voom.is_some() {
        section.method("Values were weighted by the trend of variance against count (voom; Law et al. 2014).", &[LAW]);
    }
    if model.weighting.samples.is_some() {
        section.method("Each sample was weighted by its estimated precision (Ritchie et al. 2006).", &[RITCHIE]);
    }
    if model.weighting.correlation != 0.0 {
        let correlation = number(model.weighting.correlation);
        let text =
            format!("Samples of one block shared a correlation, estimated as {correlation} (Smyth et al. 2005).");
        section.method(text, &[SMYTH_MICHAUD]);
    }
    if let Some(latent) = &model.latent {
        let factors = counted(latent.scores.len(), "hidden factor");
        section.method(
            format!("The model allowed for {factors}, found from the residuals (after Wang et al. 2017)."),
            &[WANG],
        );
    }
}

fn trend(voom: &Voom, comparison: Option<&Comparison<'_>>, section: &mut Section) -> Result<()> {
    let mut plot = Plot::new(Axis::new("Fitted count").log(), Axis::new("SD (log₂)").log());
    let curve = pairs(&voom.trend.x, &voom.trend.y).map(|(log_count, root)| (log_count.exp2(), root * root));
    // The fit's residual SDs are weighted, so the trend's own SD at each feature puts them back on its scale.
    if let Some(comparison) = comparison {
        let (means, sigmas, shift) =
            (comparison.numbers("abundance")?, comparison.numbers("sigma")?, mean(&voom.offsets));
        let point = |(mean, sigma): (f64, f64)| ((mean + shift).exp2(), sigma * voom.trend.at(mean + shift).powi(2));
        plot.cloud(pairs(&means, &sigmas).filter(|(mean, _)| mean.is_finite()).map(point), GREY.named("Features"));
    }
    let caption = "Low counts are noisier. Each value is weighted by the inverse square of the trend at its fitted count. \
        A trend that turns down at the far left calls for a stricter filter.";
    section.figure("The voom trend", caption, plot.line(curve, RED.size(2.2).named("Trend")).draw());
    Ok(())
}

fn sample_weights(names: &[String], weights: &[f64], section: &mut Section) {
    const LOW: f64 = 0.5;
    let bars = |is_low: bool| {
        let these = weights.iter().zip(0..).filter(move |(weight, _)| (**weight < LOW) == is_low);
        these.map(|(&weight, place)| (f64::from(place) - 0.42, f64::from(place) + 0.42, weight))
    };
    // Pairs are weighted as one, and then the weights do not go with the samples' names.
    let numbers: Vec<String> = (1..=weights.len()).map(count).collect();
    let (title, names) = if names.len() == weights.len() { ("Sample", names) } else { ("Pair", &numbers[..]) };
    let mut plot = Plot::new(Axis::categories(title, names), Axis::new("Weight (relative)"));
    plot.bars(bars(false), BLUE).bars(bars(true), RED).horizontal(1.0, BLACK.dashed().named("Typical"));
    let low: Vec<&String> =
        names.iter().zip(weights).filter(|(_, weight)| **weight < LOW).map(|(name, _)| name).collect();
    let named = if low.is_empty() { String::new() } else { format!(" Below a half: {}.", listed(&low)) };
    section.figure(
        "Sample weights",
        format!("A noisy sample gets a low weight, and counts for less.{named}"),
        plot.draw(),
    );
}

fn spots(comparison: &Comparison<'_>, pooled: [f64; 2], section: &mut Section) -> Result<()> {
    let abundance = comparison.numbers("abundance")?;
    let mut plot = Plot::new(Axis::new(ABUNDANCE), Axis::new("Variance (squared log₂)").including(0.0));
    let parts =
        [("between_chip_variance", "Between chips", RED), ("within_chip_variance", "Between a chip's spots", BLUE)];
    for ((column, name, ink), pooled) in parts.into_iter().zip(pooled) {
        plot.line(running_median(pairs(&abundance, &comparison.numbers(column)?), 20), ink.clone().named(name));
        plot.horizontal(pooled, ink.dashed());
    }
    let caption = format!(
        "Solid lines follow the median gene; dashed ones pool all genes ({} between chips, {} between spots). \
         More spots reduce only the second part; more chips reduce both.",
        number(pooled[0]),
        number(pooled[1])
    );
    section.figure("Chip and spot variance", caption, plot.draw());
    Ok(())
}
