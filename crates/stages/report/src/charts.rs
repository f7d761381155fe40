//! Figures and summaries that several sections share.

use bunhill_stats::summary::{self, observed};

use crate::inputs::Inputs;
use crate::plot::{Axis, GREY, Ink, Plot, Point, histogram};
use crate::words::count;

pub(crate) const ABUNDANCE: &str = "Mean abundance (log₂)";

/// The title of an axis of abundance.
pub(crate) fn abundance(inputs: &Inputs) -> String {
    if inputs.is_logit() { format!("Mean ({})", inputs.unit()) } else { ABUNDANCE.into() }
}

/// Of the values that are not missing.
pub(crate) fn quantile(values: &[f64], probability: f64) -> f64 {
    summary::quantile(&mut observed(values), probability)
}

pub(crate) fn pairs<'a>(x: &'a [f64], y: &'a [f64]) -> impl Iterator<Item = Point> + 'a {
    x.iter().copied().zip(y.iter().copied())
}

/// The medians of runs of points, from left to right.
pub(crate) fn running_median(points: impl Iterator<Item = Point>, runs: usize) -> Vec<Point> {
    let mut points: Vec<Point> = points.filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
    points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let centre =
        |run: &[Point]| (run[run.len() / 2].0, quantile(&run.iter().map(|point| point.1).collect::<Vec<_>>(), 0.5));
    points.chunks(points.len().div_ceil(runs).max(5)).map(centre).collect()
}

/// A histogram of scores, with a logarithmic axis to show its tails, under fitted densities.
pub(crate) fn scores_under(title: &str, scores: &[f64], densities: &[(&dyn Fn(f64) -> f64, Ink)]) -> Plot {
    const BINS: usize = 60;
    const FLOOR: f64 = 0.5;
    let sizes: Vec<f64> = observed(scores).iter().map(|score| score.abs()).collect();
    let reach = (1.05 * quantile(&sizes, 1.0)).clamp(5.0, 12.0).max(quantile(&sizes, 0.995)).min(40.0);
    let bins = histogram(scores, -reach, reach, BINS);
    let (tallest, area) =
        (bins.iter().map(|bin| bin.2).fold(1.0, f64::max), sizes.len() as f64 * 2.0 * reach / BINS as f64);
    let beyond = sizes.iter().filter(|&&size| size > reach).count();
    let title = if beyond > 0 { format!("{title}; {} lie beyond", count(beyond)) } else { title.to_owned() };
    let mut plot =
        Plot::new(Axis::new(title).range(-reach, reach), Axis::new("Features").log().range(FLOOR, 2.0 * tallest));
    plot.boxes(bins.iter().map(|&(left, right, height)| ((left, FLOOR), (right, height))), GREY.opacity(0.7));
    for (density, ink) in densities.iter().filter(|_| !sizes.is_empty()) {
        plot.line(
            (-150..=150).map(|step| reach * f64::from(step) / 150.0).map(|x| (x, area * density(x))),
            ink.clone(),
        );
    }
    plot
}
