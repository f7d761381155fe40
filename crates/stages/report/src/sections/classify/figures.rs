//! The confusion matrix, the ROC curves and the calibration of some diagnoses.

use bunhill_stats::summary::{mean, order};

use crate::plot::{Axis, BLUE, GREY, HeatMap, Ink, Plot, Point, Shading};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number, percent};

const MOST_CURVES: usize = 8;

/// One sample, with its classes as positions in the list of them.
pub(super) struct Diagnosis {
    pub(super) sample: String,
    pub(super) observed: Option<usize>,
    pub(super) predicted: usize,
    pub(super) probabilities: Vec<f64>,
}

pub(super) fn confusion(classes: &[String], known: &[Diagnosis], section: &mut Section) {
    let mut counts = vec![vec![0; classes.len()]; classes.len()];
    known.iter().for_each(|one| counts[one.observed.unwrap_or(0)][one.predicted] += 1);
    if classes.len() <= MOST_CURVES {
        let mut grid = Grid::new(
            ["Observed".to_owned()].into_iter().chain(classes.iter().map(|class| format!("Predicted {class}"))),
        );
        for (class, row) in classes.iter().zip(&counts) {
            grid.row([class.clone()].into_iter().chain(row.iter().map(|&samples| count(samples))));
        }
        return section.table(
            "Confusion matrix",
            "Samples of each observed class, by the class that was predicted.",
            grid,
        );
    }
    let shares = |row: &Vec<usize>| {
        row.iter().map(|&samples| samples as f64 / row.iter().sum::<usize>() as f64).collect::<Vec<_>>()
    };
    let map = HeatMap {
        rows: ("Observed", classes),
        columns: ("Predicted", classes),
        values: &counts.iter().flat_map(shares).collect::<Vec<_>>(),
        unit: "Share of the observed class",
        shading: Shading::Between(0.0, 1.0),
        strips: &[],
        is_wide: true,
    };
    section.figure("Confusion matrix", "Correct predictions lie on the diagonal.", map.draw());
}

/// The false and true positive rates at every threshold. Tied scores make one step.
fn roc_curve(scores: &[f64], is_positive: impl Fn(usize) -> bool) -> Vec<Point> {
    let (ranked, mut found) = (order(scores), vec![(0.0, 0.0)]);
    for tied in ranked.chunk_by(|&a, &b| scores[a] == scores[b]).rev() {
        let (hits, (wrong, right)) =
            (tied.iter().filter(|&&sample| is_positive(sample)).count(), found[found.len() - 1]);
        found.push((wrong + (tied.len() - hits) as f64, right + hits as f64));
    }
    let (negatives, positives) = found[found.len() - 1];
    found.into_iter().map(|(wrong, right)| (wrong / negatives, right / positives)).collect()
}

fn area(curve: &[Point]) -> f64 {
    curve.windows(2).map(|ends| 0.5 * (ends[1].0 - ends[0].0) * (ends[0].1 + ends[1].1)).sum()
}

fn unit_square(x: &str, y: &str) -> Plot {
    let mut plot = Plot::new(Axis::new(x).range(-0.02, 1.02), Axis::new(y).range(-0.02, 1.02));
    plot.line([(0.0, 0.0), (1.0, 1.0)], GREY.dashed());
    plot
}

pub(super) fn roc(classes: &[String], known: &[Diagnosis], section: &mut Section) {
    let mut plot = unit_square("False positive rate (1 − specificity)", "True positive rate (sensitivity)");
    // Two classes have mirror images of one curve.
    for class in (usize::from(classes.len() == 2)..classes.len()).take(MOST_CURVES) {
        let scores: Vec<f64> = known.iter().map(|one| one.probabilities[class]).collect();
        let curve = roc_curve(&scores, |sample| known[sample].observed == Some(class));
        let area = area(&curve);
        if area.is_finite() {
            let called = |is_own: bool| {
                let side = known.iter().filter(|one| (one.observed == Some(class)) == is_own);
                mean(&side.map(|one| f64::from(one.predicted == class)).collect::<Vec<_>>())
            };
            let (sensitivity, specificity) = (percent(called(true)), percent(1.0 - called(false)));
            let name = format!("{}: sensitivity {sensitivity}, specificity {specificity}", classes[class]);
            plot.named_points([((called(false), called(true)), name)], Ink::nth(class).size(8.0));
            plot.line(curve, Ink::nth(class).named(format!("{}, area {}", classes[class], number(area))));
        }
    }
    section.figure(
        "ROC",
        "Each class against the rest, for at most eight. An area of 1 is perfect; the diagonal is chance. A dot marks the predictions as they were made.",
        plot.draw(),
    );
}

pub(super) fn calibration(known: &[Diagnosis], section: &mut Section) {
    const BINS: usize = 5;
    let mut bins = vec![(Vec::new(), Vec::new()); BINS];
    for (one, (class, &probability)) in
        known.iter().flat_map(|one| one.probabilities.iter().enumerate().map(move |each| (one, each)))
    {
        let (stated, came_true) = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
        stated.push(probability);
        came_true.push(f64::from(one.observed == Some(class)));
    }
    let mut plot = unit_square("Stated probability", "Share that came true");
    for (stated, came_true) in bins.iter().filter(|(stated, _)| !stated.is_empty()) {
        let (x, share, size) = (mean(stated), mean(came_true), stated.len() as f64);
        let wilson = |z: f64| {
            (size * share + z * z / 2.0 + z * (size * share * (1.0 - share) + z * z / 4.0).sqrt()) / (size + z * z)
        };
        plot.segments([((x, wilson(-1.96)), (x, wilson(1.96)))], GREY);
        plot.named_points([((x, share), counted(stated.len(), "prediction"))], BLUE);
    }
    let caption = "Every class's probabilities in five bins, with 95% intervals. If they can be believed, the bars cross the diagonal.";
    section.figure("Calibration", caption, plot.draw());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_area_is_the_chance_of_ranking_a_pair_rightly() {
        let curve = roc_curve(&[0.1, 0.5, 0.5, 0.9], |sample| sample >= 2);
        assert_eq!(area(&curve), 3.5 / 4.0);
    }
}
