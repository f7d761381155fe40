//! `normalize`: the samples before and after, how they group, and which stand apart.

use bunhill_stage::Result;
use bunhill_stats::summary::{median, observed, quantile, ranks, robust_sd};
use bunhill_tables::{Matrix, Scale, Step};

use crate::charts::{self, running_median};
use crate::excerpt::Excerpt;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, GREY, HeatMap, Plot, RED, Shading};
use crate::references::{BOLSTAD, HUBER, ROBINSON};
use crate::samples::Samples;
use crate::section::Section;
use crate::words::{count, listed, number, percent};

/// Correlations cost the square of this.
const MOST_CORRELATED: usize = 1000;

struct Stage<'a> {
    /// What follows a figure's title.
    when: &'a str,
    matrix: &'a Matrix,
    excerpt: Excerpt,
    samples: Samples,
}

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let step = inputs.step("normalize");
    step.into_iter().for_each(|step| method(step, section));
    want(inputs, section);
    let (before, after) = if step.is_some() { (", before normalising", ", after normalising") } else { ("", "") };
    let last = match (&inputs.matrix, &inputs.adjusted) {
        (None, Some(adjusted)) => Some((", after adjusting", adjusted)),
        (matrix, _) => matrix.as_ref().map(|matrix| (after, matrix)),
    };
    let mut stages = Vec::new();
    for (when, matrix) in inputs.raw.as_ref().map(|raw| (before, raw)).into_iter().chain(last) {
        stages.push(Stage {
            when,
            matrix,
            excerpt: Excerpt::of(matrix)?,
            samples: Samples::of(inputs, matrix.samples())?,
        });
    }
    let Some(last) = stages.last() else { return Ok(()) };
    describe(last, section);
    stages.iter().for_each(|stage| section.draw("distributions", |section| distributions(stage, section)));
    let sds = |stage: &Stage<'_>| stage.excerpt.moments.iter().map(|moments| moments.1).collect::<Vec<_>>();
    let top = stages.iter().map(|stage| 1.15 * charts::quantile(&sds(stage), 0.999)).fold(0.0, f64::max);
    stages.iter().for_each(|stage| section.draw("SD against the mean", |section| spread(stage, top, section)));
    section
        .draw("likeness of the samples", |section| likeness(last, inputs.step("batch-unconfound").is_none(), section));
    Ok(())
}

fn want(inputs: &Inputs, section: &mut Section) {
    let has_matrix = inputs.raw.is_some() || inputs.matrix.is_some() || inputs.adjusted.is_some();
    let is_normalised = inputs.step("normalize").is_some();
    if inputs.matrix.is_none() && inputs.adjusted.is_none() && (is_normalised || inputs.effects().is_some()) {
        section.want(
            "The log₂ matrix that was analysed (-i) would add the samples' principal components and correlations, \
             and each feature's values.",
        );
    }
    if inputs.raw.is_none() && is_normalised {
        section.want("The matrix before normalising (-i) would show what normalising changed.");
    }
    if inputs.sheet.is_none() && (has_matrix || inputs.effects().is_some()) {
        section.want("The sample sheet (-s) would show the samples by group and batch.");
    }
}

fn method(step: &Step, section: &mut Section) {
    let (text, references): (_, &[_]) = match step.fitted["method"].as_str().unwrap_or_default() {
        "vsn" => ("Intensities were calibrated and their variance stabilised by vsn (Huber et al. 2002).", &[HUBER]),
        "quantile" => ("Log₂ values were quantile normalised (Bolstad et al. 2003).", &[BOLSTAD]),
        "median" => ("Log₂ values were shifted to give every sample the same median.", &[]),
        "tmm" => (
            "Counts were converted to log₂ counts per million, with library sizes scaled by the trimmed mean of \
             M values (Robinson and Oshlack 2010).",
            &[ROBINSON],
        ),
        _ => ("Intensities were converted to log₂ values.", &[]),
    };
    section.method(text, references);
    if let Some(removed @ 1..) = step.fitted["features_removed"].as_u64() {
        section.method(format!("Features with few reads ({}) were removed.", count(removed as usize)), &[]);
    }
    if step.setting("model").is_some() {
        section.method("The scale was that of a model saved from earlier samples.", &[]);
    }
}

fn describe(Stage { matrix, excerpt, .. }: &Stage<'_>, section: &mut Section) {
    let values = &excerpt.block.values;
    let missing = values.iter().filter(|value| value.is_nan()).count() as f64 / values.len() as f64;
    let missing =
        if missing > 0.0 { format!(", with {} of the log₂ values missing", percent(missing)) } else { String::new() };
    section.say(format!("{} samples and {} features{missing}.", count(matrix.samples().len()), count(matrix.rows())));
    if excerpt.block.rows < matrix.rows() {
        section.say(format!("This section describes a random {} of the features.", count(excerpt.block.rows)));
    }
}

fn distributions(Stage { when, matrix, excerpt, samples }: &Stage<'_>, section: &mut Section) {
    let (order, is_crowded) = (samples.order(), samples.names.len() > 80);
    let samples = samples.take(&order);
    let levels = |&sample: &usize| {
        let mut values = observed(excerpt.block.column(sample));
        [0.05, 0.25, 0.5, 0.75, 0.95].map(|share| quantile(&mut values, share))
    };
    let levels: Vec<[f64; 5]> = order.iter().map(levels).collect();
    let (unit, note) = match matrix.metadata.scale {
        Some(Scale::Counts) => ("log₂ (count + ½)", ""),
        Some(Scale::Intensity) => ("log₂ intensity", " Values of zero or less are left out."),
        _ => ("Value (log₂)", ""),
    };
    let mut plot = Plot::new(Axis::categories("Sample", &samples.names), Axis::new(unit));
    let span = |place: usize, half: f64, [low, high]: [usize; 2]| {
        ((place as f64 - half, levels[place][low]), (place as f64 + half, levels[place][high]))
    };
    let (whisker, body) = if is_crowded { (0.5, 0.5) } else { ((0.002 * order.len() as f64).max(0.015), 0.38) };
    for (members, ink) in samples.inked(samples.group.as_ref()) {
        let faint = ink.clone().unnamed().opacity(if is_crowded { 0.3 } else { 0.8 });
        plot.boxes(members.iter().map(|&place| span(place, whisker, [0, 4])), faint);
        plot.boxes(members.iter().map(|&place| span(place, body, [1, 3])), ink);
    }
    plot.segments((0..order.len()).map(|place| span(place, 0.85 * body, [2, 2])), BLACK.size(1.5));
    // Unseen, they give each sample's name under the pointer where the axis has no room for it.
    let medians = levels.iter().zip(0..).map(|(levels, place)| (f64::from(place), levels[2]));
    plot.named_points(medians.zip(samples.names.iter().cloned()), BLACK.opacity(0.0));
    let has_gaps = 20 * excerpt.block.values.iter().filter(|value| value.is_nan()).count() > excerpt.block.values.len();
    let gaps = if has_gaps { ", though one that misses more faint values sits higher" } else { "" };
    let caption = format!(
        "Each box holds the middle half of a sample's values, with the median in black and whiskers from 5% to 95%. \
         Comparable samples line up{gaps}.{note}"
    );
    section.figure(format!("Distributions{when}"), caption, plot.draw());
}

fn spread(Stage { when, matrix, excerpt, .. }: &Stage<'_>, top: f64, section: &mut Section) {
    let (means, sds): (Vec<f64>, Vec<f64>) = excerpt.moments.iter().copied().unzip();
    let places: Vec<f64> = ranks(&means).iter().map(|rank| 100.0 * rank / means.len() as f64).collect();

    let mut plot =
        Plot::new(Axis::new("Rank of the mean (%)").range(0.0, 100.0), Axis::new("SD (log₂)").range(0.0, top));
    plot.cloud(charts::pairs(&places, &sds), GREY.named("Features"));
    plot.line(running_median(charts::pairs(&places, &sds), 25), RED.size(2.2).named("Running median"));
    let reading = match matrix.metadata.step("normalize").and_then(|step| step.setting("method")) {
        Some("tmm") => "Low counts stay noisier, which the voom weights allow for.",
        _ => "A level line means that faint and abundant features are equally noisy.",
    };
    let caption = format!("Each feature's SD over all samples, from the faintest to the most abundant. {reading}");
    section.figure(format!("SD against the mean{when}"), caption, plot.draw());
}

fn likeness(Stage { excerpt, samples, .. }: &Stage<'_>, shows_batch: bool, section: &mut Section) {
    let all = samples.order();
    let order: Vec<usize> = all.iter().copied().step_by(all.len().div_ceil(MOST_CORRELATED)).collect();
    let (mut correlations, size) = (excerpt.correlations(&order), order.len());
    (0..size).for_each(|place| correlations[place * size + place] = f64::NAN);
    let outliers: Vec<usize> = outliers(&correlations, size).into_iter().map(|place| order[place]).collect();
    let names: Vec<&String> = outliers.iter().map(|&sample| &samples.names[sample]).collect();
    let verdict =
        if names.is_empty() { "No sample stands apart.".into() } else { format!("Outliers: {}.", listed(&names)) };
    if !names.is_empty() {
        section.worry(format!(
            "Much less like any other sample than is usual here: {}. Check the quality and the label of each.",
            listed(&names)
        ));
    }
    if let Some(found) = excerpt.components() {
        let batch = samples.batch.as_ref().filter(|_| shows_batch);
        let about = format!("Near samples are alike in the {} most variable features.", count(found.features));
        for by in [samples.group.as_ref()].into_iter().chain(batch.map(Some)) {
            let (title, reading) = match by {
                Some(factor) if batch.is_some_and(|batch| batch.name == factor.name) => {
                    (format!("Principal components, by {}", factor.name), " Colours that separate show a batch effect.")
                }
                Some(factor) => (
                    format!("Principal components, by {}", factor.name),
                    " A sample among those of another colour may be mislabelled, or the groups may differ little.",
                ),
                None => ("Principal components".to_owned(), ""),
            };
            section.figure(title, format!("{about}{reading}"), charts::components(&found, samples, by, &outliers));
        }
    }
    let (shown, [low, high]) = (samples.take(&order), [0.01, 1.0].map(|share| charts::quantile(&correlations, share)));
    let (low, high) = ((low * 100.0).floor() / 100.0, (high * 100.0).ceil() / 100.0);
    (0..size).for_each(|place| correlations[place * size + place] = 1.0);
    let map = HeatMap {
        rows: ("", &shown.names),
        columns: ("", &shown.names),
        values: &correlations,
        unit: "Pearson correlation",
        shading: Shading::Between(low.min(high - 0.01), high),
        strips: &shown.factors().cloned().collect::<Vec<_>>(),
        is_wide: false,
    };
    let part = if size < all.len() {
        format!(" Only {} samples are shown and checked.", number(size as f64))
    } else {
        String::new()
    };
    let caption = format!("Darker pairs are more alike, so a pale stripe is a sample unlike the rest. {verdict}{part}");
    section.figure("Correlations between samples", caption, map.draw().filter(|_| size > 1));
}

/// The samples whose 1 - r to their nearest neighbour is twice the median's, and four robust SDs above it.
/// A small group that is unlike the others still has its own replicates near it.
fn outliers(correlations: &[f64], size: usize) -> Vec<usize> {
    let distance = |row: &[f64]| 1.0 - row.iter().copied().fold(f64::NAN, f64::max);
    let distances: Vec<f64> = correlations.chunks(size).map(distance).collect();
    let mut known = observed(&distances);
    if known.len() < 4 {
        return Vec::new();
    }
    let usual = median(&mut known);
    let limit = usual + usual.max(4.0 * robust_sd(&known)).max(1e-6);
    (0..size).filter(|&sample| distances[sample] > limit).collect()
}
