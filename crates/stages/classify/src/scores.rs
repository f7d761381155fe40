//! How predictions compare with the observed classes.
//!
//! Shares have Wilson's intervals. The area under the ROC curve has the same kind, with the variance of Hanley and
//! McNeil as Newcombe (2006, Stat Med 25:559) modified it, which holds at an area of 1. Samples of one subject are not
//! independent, so an interval counts each subject once.

use std::collections::HashSet;

use bunhill_contracts::records::classify::{ClassScores, Scores, Share};
use bunhill_stats::optimize::root;
use bunhill_stats::summary::{mean, ranks};

use crate::predictions::{Prediction, Predictions};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;
/// A probability counts as at least this in the log-loss.
const LEAST_PROBABILITY: f64 = 1e-15;

/// A prediction whose class is known.
struct Scored<'a> {
    row: &'a Prediction,
    observed: usize,
    predicted: usize,
}

/// The scores of the samples whose observed class the classifier knows, if there are any.
pub fn score(Predictions { classes, rows }: &Predictions) -> Option<Scores> {
    let class_of = |row: &Prediction| classes.iter().position(|class| Some(class) == row.observed.as_ref());
    let known: Vec<Scored> =
        rows.iter().filter_map(|row| Some(Scored { row, observed: class_of(row)?, predicted: row.class() })).collect();
    let (mut totals, mut right) = (vec![0.0; classes.len()], vec![0.0; classes.len()]);
    for one in &known {
        totals[one.observed] += 1.0;
        right[one.observed] += f64::from(one.predicted == one.observed);
    }
    let samples = known.len() as f64;
    let recalls: Vec<f64> = right.iter().zip(&totals).filter(|(_, total)| **total > 0.0).map(|(a, b)| a / b).collect();
    let loss = |one: &Scored| -one.row.probabilities[one.observed].max(LEAST_PROBABILITY).ln();
    (!known.is_empty()).then(|| Scores {
        samples: known.len(),
        accuracy: right.iter().sum::<f64>() / samples,
        balanced_accuracy: mean(&recalls),
        baseline_accuracy: totals.iter().copied().fold(0.0, f64::max) / samples,
        log_loss: known.iter().map(loss).sum::<f64>() / samples,
        by_class: classes
            .iter()
            .enumerate()
            .filter_map(|(class, name)| against_the_rest(&known, class, name))
            .collect(),
    })
}

fn against_the_rest(known: &[Scored], class: usize, name: &str) -> Option<ClassScores> {
    let (own, others): (Vec<&Scored>, Vec<&Scored>) = known.iter().partition(|one| one.observed == class);
    if own.is_empty() || others.is_empty() {
        return None;
    }
    let subjects = |side: &[&Scored]| side.iter().map(|one| one.row.subject).collect::<HashSet<_>>().len() as f64;
    let share = |side: &[&Scored], is_predicted: bool| {
        let count = side.iter().filter(|one| (one.predicted == class) == is_predicted).count();
        interval(count as f64 / side.len() as f64, subjects(side).recip(), |_| 1.0)
    };
    let probabilities: Vec<f64> = own.iter().chain(&others).map(|one| one.row.probabilities[class]).collect();
    let own_ranks = &ranks(&probabilities)[..own.len()];
    let area = (mean(own_ranks) - 0.5 * (own.len() + 1) as f64) / others.len() as f64;
    Some(ClassScores {
        class: name.to_owned(),
        auc: area_interval(area, subjects(&own), subjects(&others)),
        sensitivity: share(&own, true),
        specificity: share(&others, false),
    })
}

fn area_interval(area: f64, positives: f64, negatives: f64) -> Share {
    let size = 0.5 * (positives + negatives) - 1.0;
    let inflation = |area: f64| 1.0 + size * ((1.0 - area) / (2.0 - area) + area / (1.0 + area));
    interval(area, (positives * negatives).recip(), inflation)
}

/// The values t within Z SDs of the estimate, where the variance is `scale * t (1 - t) * inflation(t)`.
fn interval(estimate: f64, scale: f64, inflation: impl Fn(f64) -> f64) -> Share {
    const NEAR: f64 = 1e-9;
    let excess = |t: f64| (t - estimate).abs() - Z * (scale * t * (1.0 - t) * inflation(t)).sqrt();
    let low = if estimate > NEAR { root(excess, 0.0, estimate - NEAR, NEAR) } else { 0.0 };
    let high = if estimate < 1.0 - NEAR { root(excess, estimate + NEAR, 1.0, NEAR) } else { 1.0 };
    Share { estimate, low, high }
}

/// Logs the scores. `how` says how the predictions were made, as a word before "accuracy".
pub fn log(scores: &Scores, how: &str) {
    let Scores { samples, accuracy, baseline_accuracy, log_loss, by_class, .. } = scores;
    tracing::info!(
        "{how}accuracy {accuracy:.3} on {samples} samples (the commonest class gives {baseline_accuracy:.3}), log-loss {log_loss:.3}"
    );
    if let [_, ClassScores { class, auc, sensitivity, specificity }] = &by_class[..] {
        let [auc, sensitivity, specificity] = [auc, sensitivity, specificity]
            .map(|Share { estimate, low, high }| format!("{estimate:.3} ({low:.3} to {high:.3})"));
        tracing::info!("for '{class}': AUC {auc}, sensitivity {sensitivity}, specificity {specificity}");
    }
}

#[cfg(test)]
mod tests {
    use bunhill_stats::random::{normal, stream};

    use super::*;

    #[test]
    fn shares_have_wilsons_intervals() {
        // From R's prop.test, without the continuity correction.
        for (right, total, low, high) in [(8.0, 10.0, 0.490_162, 0.943_318), (10.0, 10.0, 0.722_467, 1.0)] {
            let found = interval(right / total, 1.0 / total, |_| 1.0);
            assert!((found.low - low).abs() < 1e-6 && (found.high - high).abs() < 1e-6, "{found:?}");
        }
    }

    #[test]
    fn the_interval_of_the_area_covers_the_truth() {
        let mut random = stream(1, 0);
        // A shift of 1.19 SDs gives an area of 0.8.
        let covers = |_| {
            let scores: Vec<f64> = (0..48).map(|sample| normal(&mut random) + 1.19 * f64::from(sample < 8)).collect();
            let found = area_interval((mean(&ranks(&scores)[..8]) - 4.5) / 40.0, 8.0, 40.0);
            f64::from((found.low..found.high).contains(&0.8))
        };
        let coverage = mean(&(0..2000).map(covers).collect::<Vec<_>>());
        assert!((0.93..0.975).contains(&coverage), "{coverage}");
    }
}
