//! The charts of what the features share.

use bunhill_contracts::columns;
use bunhill_contracts::records::contrast::SIGMA;
use bunhill_stage::Result;
use bunhill_stats::linear::glm::NegativeBinomial;
use bunhill_stats::summary::mean;
use bunhill_stats::voom::Voom;

use crate::charts::{pairs, running_median};
use crate::comparison::Comparison;
use crate::plot::{Axis, BLACK, BLUE, GREY, Plot, RED};
use crate::section::Section;
use crate::words::{count, listed, number};

pub(super) fn dispersions(
    glm: &NegativeBinomial,
    comparison: Option<&Comparison<'_>>,
    section: &mut Section,
) -> Result<()> {
    let mut plot = Plot::new(Axis::new("Mean count").log(), Axis::new("Coefficient of variation").log());
    let variation = |log_count: f64| ((-log_count).exp2() + glm.dispersion.at(log_count)).sqrt();
    if let Some(comparison) = comparison {
        let (means, sigmas) = (comparison.numbers(columns::ABUNDANCE)?, comparison.numbers(SIGMA)?);
        let shift = glm.mean_offset();
        let point = |(mean, sigma): (f64, f64)| ((mean + shift).exp2(), sigma * variation(mean + shift));
        plot.cloud(pairs(&means, &sigmas).filter(|(mean, _)| mean.is_finite()).map(point), GREY.named("Features"));
    }
    let curve =
        |height: &dyn Fn(f64) -> f64| glm.dispersion.x.iter().map(|&x| (x.exp2(), height(x))).collect::<Vec<_>>();
    plot.line(curve(&variation), RED.size(2.2).named("Trend"));
    plot.line(curve(&|log_count| (-0.5 * log_count).exp2()), BLUE.dashed().named("Counting alone"));
    let caption = "Replicates differ by the chance of counting, which fades as counts grow, and by biology, which is the \
        gap between the lines.";
    section.figure("Variation between replicates", caption, plot.draw());
    Ok(())
}

pub(super) fn voom_trend(voom: &Voom, comparison: Option<&Comparison<'_>>, section: &mut Section) -> Result<()> {
    let mut plot = Plot::new(Axis::new("Fitted count").log(), Axis::new("SD (log₂)").log());
    let curve = pairs(&voom.trend.x, &voom.trend.y).map(|(log_count, root)| (log_count.exp2(), root * root));
    // The fit's residual SDs are weighted, so the trend's own SD at each feature puts them back on its scale.
    if let Some(comparison) = comparison {
        let (means, sigmas, shift) =
            (comparison.numbers(columns::ABUNDANCE)?, comparison.numbers(SIGMA)?, mean(&voom.offsets));
        let point = |(mean, sigma): (f64, f64)| ((mean + shift).exp2(), sigma * voom.trend.at(mean + shift).powi(2));
        plot.cloud(pairs(&means, &sigmas).filter(|(mean, _)| mean.is_finite()).map(point), GREY.named("Features"));
    }
    let caption = "Low counts are noisier. Each value is weighted by the inverse square of the trend at its fitted count. \
        A trend that turns down at the far left calls for a stricter filter.";
    section.figure("The voom trend", caption, plot.line(curve, RED.size(2.2).named("Trend")).draw());
    Ok(())
}

pub(super) fn sample_weights(names: &[String], weights: &[f64], section: &mut Section) {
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

pub(super) fn spots(comparison: &Comparison<'_>, axis: String, pooled: [f64; 2], section: &mut Section) -> Result<()> {
    let means = comparison.numbers(columns::ABUNDANCE)?;
    let mut plot = Plot::new(Axis::new(axis), Axis::new("Variance (squared log₂)").including(0.0));
    let parts =
        [("between_chip_variance", "Between chips", RED), ("within_chip_variance", "Between a chip's spots", BLUE)];
    for ((column, name, ink), pooled) in parts.into_iter().zip(pooled) {
        plot.line(running_median(pairs(&means, &comparison.numbers(column)?), 20), ink.clone().named(name));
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
