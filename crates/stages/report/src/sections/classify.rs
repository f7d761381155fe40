//! `classify`: how often the diagnoses are right, and whether their probabilities can be believed.

use bunhill_stage::Result;
use bunhill_stats::summary::{mean, order};
use bunhill_tables::{Kind, Step};

use crate::comparison::recorded;
use crate::inputs::Inputs;
use crate::plot::{Axis, BLUE, GREY, HeatMap, Ink, Plot, Point, Shading};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number, percent};

const MOST_CURVES: usize = 8;
const MOST_ROWS: usize = 30;

/// One sample, with its classes as positions in the list of them.
struct Diagnosis {
    sample: String,
    observed: Option<usize>,
    predicted: usize,
    probabilities: Vec<f64>,
}

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let (Some(step), Some(table)) = (inputs.step("classify"), inputs.table(Kind::Predictions)) else { return Ok(()) };
    let frame = table.read_all()?;
    let classes: Vec<String> =
        frame.names().iter().filter_map(|name| Some(name.strip_prefix("prob_")?.into())).collect();
    let columns = classes
        .iter()
        .map(|class| frame.numbers(&format!("prob_{class}")))
        .collect::<bunhill_tables::Result<Vec<_>>>()?;
    let (samples, observed, predicted) = (frame.text("sample")?, frame.text("observed")?, frame.text("predicted")?);
    let class = |name: Option<&str>| classes.iter().position(|class| Some(class.as_str()) == name);
    let diagnosis = |(row, (observed, predicted))| {
        let probabilities = columns.iter().map(|column: &Vec<f64>| column[row]).collect();
        Some(Diagnosis {
            sample: samples.value(row).into(),
            observed: class(observed),
            predicted: class(predicted)?,
            probabilities,
        })
    };
    let diagnoses = observed.iter().zip(&predicted).enumerate().filter_map(diagnosis);
    let (known, unknown): (Vec<_>, Vec<_>) = diagnoses.partition(|diagnosis| diagnosis.observed.is_some());

    describe(step, &known, unknown.len(), section);
    if !known.is_empty() {
        confusion(&classes, &known, section);
        roc(&classes, &known, section);
        calibration(&known, section);
    }
    let wrong = known.iter().filter(|one| one.observed != Some(one.predicted));
    section.table(
        "Misclassified samples",
        "A confident mistake may be a mislabelled sample. At most 30 are shown.",
        listing(&classes, wrong),
    );
    section.table(
        "Samples of unknown class",
        "At most 30 are shown; the predictions table has them all.",
        listing(&classes, unknown.iter()),
    );
    drivers(step, section);
    Ok(())
}

fn describe(step: &Step, known: &[Diagnosis], unknown: usize, section: &mut Section) {
    let is_saved = step.setting("model").is_some();
    let score = |name: &str| recorded(&step.fitted["scores"][name]);
    let (accuracy, baseline) = (score("accuracy"), score("baseline_accuracy"));
    if !known.is_empty() {
        section.answer(format!(
            "{} of {} were classified correctly {}; always naming the commonest class would give {}.",
            percent(accuracy),
            counted(known.len(), "sample"),
            if is_saved { "by a saved model" } else { "in cross-validation" },
            percent(baseline)
        ));
        section.say(format!(
            "The balanced accuracy is {}, and the log-loss {}.",
            percent(score("balanced_accuracy")),
            number(score("log_loss"))
        ));
    }
    if !is_saved && accuracy - baseline < 1.645 * (baseline * (1.0 - baseline) / known.len() as f64).sqrt() {
        section.worry("The accuracy is not clearly above that of always naming the commonest class.");
    }
    if unknown > 0 {
        section.answer(format!("A class was predicted for {} without one.", counted(unknown, "sample")));
    }
    let how = match step.fitted["folds"].as_u64() {
        Some(folds) => format!(
            "Accuracy was estimated by {folds}-fold cross-validation, with feature selection and any tuning inside the folds."
        ),
        None => "The classifier had been fitted to other samples.".to_owned(),
    };
    section
        .method(format!("Samples were classified by Gaussian naive Bayes with shrunken pooled variances. {how}"), &[]);
}

fn confusion(classes: &[String], known: &[Diagnosis], section: &mut Section) {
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

fn roc(classes: &[String], known: &[Diagnosis], section: &mut Section) {
    let mut plot = unit_square("False positive rate", "True positive rate");
    // Two classes have mirror images of one curve.
    for class in (usize::from(classes.len() == 2)..classes.len()).take(MOST_CURVES) {
        let scores: Vec<f64> = known.iter().map(|one| one.probabilities[class]).collect();
        let curve = roc_curve(&scores, |sample| known[sample].observed == Some(class));
        let area = area(&curve);
        if area.is_finite() {
            plot.line(curve, Ink::nth(class).named(format!("{}, area {area:.3}", classes[class])));
        }
    }
    section.figure(
        "ROC",
        "Each class against the rest, for at most eight. An area of 1 is perfect; the diagonal is chance.",
        plot.draw(),
    );
}

fn calibration(known: &[Diagnosis], section: &mut Section) {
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

fn listing<'a>(classes: &[String], diagnoses: impl Iterator<Item = &'a Diagnosis>) -> Grid {
    let mut grid = Grid::new(["Sample", "Observed", "Predicted", "Probability"]);
    for one in diagnoses.take(MOST_ROWS) {
        let observed = one.observed.map_or("–".to_owned(), |class| classes[class].clone());
        grid.row([
            one.sample.clone(),
            observed,
            classes[one.predicted].clone(),
            number(one.probabilities[one.predicted]),
        ]);
    }
    grid
}

fn drivers(step: &Step, section: &mut Section) {
    let (mut grid, all) = (Grid::new(["Class", "Feature", "log2 difference", "t"]), step.fitted["drivers"].as_array());
    let classes = all.into_iter().flat_map(|drivers| drivers.chunk_by(|a, b| a["class"] == b["class"]));
    for driver in classes.flat_map(|drivers| drivers.iter().take(5)).take(2 * MOST_ROWS) {
        let names = ["class", "feature"].map(|key| driver[key].as_str().unwrap_or_default().to_owned());
        grid.row(names.into_iter().chain(["estimate", "t"].map(|key| number(recorded(&driver[key])))));
    }
    section.table(
        "Features that drive each class",
        "The strongest five, with the class's mean less that of the other samples.",
        grid,
    );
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
