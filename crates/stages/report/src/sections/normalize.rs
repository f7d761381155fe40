//! `normalize`: the samples before and after, how they group, and which stand apart.

mod likeness;

use bunhill_contracts::NormalizationMethod as Method;
use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_contracts::records::normalize::Normalized;
use bunhill_stage::Result;
use bunhill_stats::summary::{observed, quantile, ranks};
use bunhill_tables::{Matrix, Scale};
use rayon::prelude::*;

use crate::charts::{self, running_median};
use crate::excerpt::Excerpt;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLACK, GREY, Plot, RED};
use crate::references::{BOLSTAD, HUBER, ROBINSON};
use crate::samples::Samples;
use crate::section::Section;
use crate::words::{count, counted, percent};

/// More boxes than this would be thinner than a pixel.
const MOST_BOXES: usize = 400;
/// With more samples than this, their boxes touch.
const MOST_APART: usize = 80;
/// The summary says so if vsn keeps less than this share of a fold change.
const NOTABLE_KEPT_SHARE: f64 = 0.95;

struct Stage<'a> {
    /// What follows a figure's title.
    when: &'a str,
    matrix: &'a Matrix,
    excerpt: Excerpt,
    samples: Samples,
}

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let record = inputs.record::<Normalized>()?;
    record.iter().for_each(|record| method(record, section));
    suggest(inputs, record.is_some(), section);
    let (before, after) = if record.is_some() { (", before normalising", ", after normalising") } else { ("", "") };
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
    // An adjustment's own section shows the batches.
    let shows_batch = inputs.record::<Unconfounding>()?.is_none();
    section.attempt("likeness of the samples", |section| likeness::draw(inputs, last, shows_batch, section));
    Ok(())
}

fn suggest(inputs: &Inputs, is_normalised: bool, section: &mut Section) {
    let has_matrix = inputs.raw.is_some() || inputs.matrix.is_some() || inputs.adjusted.is_some();
    if inputs.matrix.is_none() && inputs.adjusted.is_none() && (is_normalised || inputs.effects().is_some()) {
        section.suggest(
            "The log₂ matrix that was analysed (-i) would add the samples' principal components and correlations, \
             and each feature's values.",
        );
    }
    if inputs.raw.is_none() && is_normalised {
        section.suggest("The matrix before normalising (-i) would show what normalising changed.");
    }
    if inputs.sheet.is_none() && (has_matrix || inputs.effects().is_some()) {
        section.suggest("The sample sheet (-s) would show the samples by group and batch.");
    }
}

fn method(record: &Normalized, section: &mut Section) {
    let (text, references): (_, &[_]) = match record.method {
        Method::Ratio => ("Each sample's log₂ values were shifted by their median ratio to the features' means.", &[]),
        Method::Vsn => {
            ("Intensities were calibrated and their variance stabilised by vsn (Huber et al. 2002).", &[HUBER])
        }
        Method::Quantile => ("Log₂ values were quantile normalised (Bolstad et al. 2003).", &[BOLSTAD]),
        Method::Median => ("Log₂ values were shifted to give every sample the same median.", &[]),
        Method::Tmm => (
            "Counts were converted to log₂ counts per million, with library sizes scaled by the trimmed mean of \
             M values (Robinson and Oshlack 2010).",
            &[ROBINSON],
        ),
        Method::Log2 => ("Values were converted to log₂, and not otherwise normalised.", &[]),
        Method::Logit => ("Proportions were converted to log₂ odds.", &[]),
    };
    section.method(text, references);
    if let Some(controls) = record.controls {
        section.method(format!("The normalisation rested on {}.", counted(controls, "control feature")), &[]);
    }
    if record.length_scaled {
        section.method("Counts were corrected for each sample's effective transcript lengths.", &[]);
    }
    if record.features_removed > 0 {
        section.method(format!("Features with few reads ({}) were removed.", count(record.features_removed)), &[]);
    }
    if record.model.is_some() {
        section.method("The scale was that of a model saved from earlier samples.", &[]);
    }
    if record.small_panel {
        section.note(
            "The values were only logged, because there are too few features to tell a sample's loading from a real \
             change. Control features (normalize --controls) would allow for loading.",
        );
    }
    if let Some(share) = record.kept_share.filter(|&share| share < NOTABLE_KEPT_SHARE) {
        section.note(format!(
            "vsn shrinks the changes of faint features: at the median feature, an estimate is about {} of the log₂ \
             fold change of the intensities.",
            percent(share)
        ));
    }
}

/// The unit of a matrix's [`Excerpt`].
fn unit(matrix: &Matrix) -> &'static str {
    match (matrix.metadata.scale, &matrix.metadata.normalization) {
        (Some(Scale::Proportion), _) => "proportion",
        (_, Some(done)) if done.is_logit() => "log₂ odds",
        _ => "log₂",
    }
}

fn describe(Stage { matrix, excerpt, .. }: &Stage<'_>, section: &mut Section) {
    let values = &excerpt.block.values;
    let missing = values.iter().filter(|value| value.is_nan()).count() as f64 / values.len() as f64;
    let missing =
        if missing > 0.0 { format!(", with {} of the values missing", percent(missing)) } else { String::new() };
    section.introduce(format!(
        "{} samples and {} features{missing}.",
        count(matrix.samples().len()),
        count(matrix.rows())
    ));
    if excerpt.block.rows < matrix.rows() {
        section.introduce(format!("This section describes a random {} of the features.", count(excerpt.block.rows)));
    }
}

fn distributions(Stage { when, matrix, excerpt, samples }: &Stage<'_>, section: &mut Section) {
    let stride = samples.names.len().div_ceil(MOST_BOXES);
    let order: Vec<usize> = samples.order().into_iter().step_by(stride).collect();
    let is_crowded = order.len() > MOST_APART;
    let samples = samples.take(&order);
    let levels = |&sample: &usize| {
        let mut values = observed(excerpt.block.column(sample));
        [0.05, 0.25, 0.5, 0.75, 0.95].map(|share| quantile(&mut values, share))
    };
    let levels: Vec<[f64; 5]> = order.par_iter().map(levels).collect();
    let title = match matrix.metadata.scale {
        Some(Scale::Counts) => "log₂ (count + ½)".to_owned(),
        Some(Scale::Tpm) => "log₂ (value + ½)".to_owned(),
        Some(Scale::Intensity) => "log₂ intensity".to_owned(),
        Some(Scale::Proportion) => "Proportion".to_owned(),
        Some(Scale::Log2) | None => format!("Value ({})", unit(matrix)),
    };
    let note =
        if matrix.metadata.scale == Some(Scale::Intensity) { " Values of zero or less are left out." } else { "" };
    let part = if stride > 1 { format!(" One sample in {stride} is drawn.") } else { String::new() };
    let mut plot = Plot::new(Axis::categories("Sample", &samples.names), Axis::new(title));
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
         Comparable samples line up{gaps}.{note}{part}"
    );
    section.figure(format!("Distributions{when}"), caption, plot.draw());
}

fn spread(Stage { when, matrix, excerpt, .. }: &Stage<'_>, top: f64, section: &mut Section) {
    let (means, sds): (Vec<f64>, Vec<f64>) = excerpt.moments.iter().copied().unzip();
    let places: Vec<f64> = ranks(&means).iter().map(|rank| 100.0 * rank / means.len() as f64).collect();

    let mut plot = Plot::new(
        Axis::new("Rank of the mean (%)").range(0.0, 100.0),
        Axis::new(format!("SD ({})", unit(matrix))).range(0.0, top),
    );
    plot.cloud(charts::pairs(&places, &sds), GREY.named("Features"));
    plot.line(running_median(charts::pairs(&places, &sds), 25), RED.size(2.2).named("Running median"));
    let reading = match matrix.metadata.normalization.as_ref().map(|done| done.method) {
        Some(Method::Tmm) => "Low counts stay noisier, which the model allows for.",
        Some(Method::Ratio) => "Faint features are often noisier, which the prior on the variances allows for.",
        _ => "A level line means that faint and abundant features are equally noisy.",
    };
    let caption = format!("Each feature's SD over all samples, from the faintest to the most abundant. {reading}");
    section.figure(format!("SD against the mean{when}"), caption, plot.draw());
}
