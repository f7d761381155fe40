//! `classify`: how often the diagnoses are right, and whether their probabilities can be believed.

mod figures;

use bunhill_contracts::columns::STATUS;
use bunhill_contracts::records::classify::{
    ClassScores, Classification, FOLD, OBSERVED, PREDICTED, SAMPLE, Scores, Share, probability_column,
};
use bunhill_stage::Result;
use bunhill_tables::{Frame, Kind};
use figures::Diagnosis;

use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::section::{Grid, Section};
use crate::words::{counted, listed, number, percent};

const MOST_ROWS: usize = 30;
const DRIVERS_PER_CLASS: usize = 5;
/// The normal quantile of a one-sided test at 5%.
const CLEAR_GAIN: f64 = 1.645;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let (Some(record), Some(table)) = (inputs.record::<Classification>()?, inputs.table(Kind::Predictions)) else {
        return Ok(());
    };
    let classes = &record.classes;
    let diagnoses = diagnoses(&table.read_all()?, classes)?;
    let (known, unknown): (Vec<_>, Vec<_>) = diagnoses.into_iter().partition(|one| one.observed.is_some());
    if let Some(scores) = &record.scores {
        summarize(scores, record.folds.is_some(), section);
        figures::confusion(classes, &known, section);
        figures::roc(classes, &known, section);
        figures::calibration(&known, section);
    }
    if !unknown.is_empty() {
        section.answer(format!("A class was predicted for {} without one.", counted(unknown.len(), "sample")));
    }
    describe(&record, section);
    section.list(layout(&record));
    let wrong = known.iter().filter(|one| one.observed != Some(one.predicted));
    section.table(
        "Misclassified samples",
        "A confident mistake may be a mislabelled sample. At most 30 are shown.",
        listing(classes, wrong),
    );
    section.table(
        "Samples of unknown class",
        "At most 30 are shown; the predictions table has them all.",
        listing(classes, unknown.iter()),
    );
    drivers(&record, inputs.unit(), section);
    Ok(())
}

fn diagnoses(frame: &Frame, classes: &[String]) -> Result<Vec<Diagnosis>> {
    let columns = classes.iter().map(|class| frame.numbers(&probability_column(class)));
    let columns: Vec<Vec<f64>> = columns.collect::<bunhill_tables::Result<_>>()?;
    let (samples, observed, predicted) = (frame.text(SAMPLE)?, frame.text(OBSERVED)?, frame.text(PREDICTED)?);
    let class = |name: Option<&str>| classes.iter().position(|class| Some(class.as_str()) == name);
    let diagnosis = |(row, (observed, predicted))| {
        Some(Diagnosis {
            sample: samples.value(row).into(),
            observed: class(observed),
            predicted: class(predicted)?,
            probabilities: columns.iter().map(|column| column[row]).collect(),
        })
    };
    Ok(observed.iter().zip(&predicted).enumerate().filter_map(diagnosis).collect())
}

fn layout(record: &Classification) -> Layout {
    let probabilities =
        record.classes.iter().map(|class| (probability_column(class), format!("Probability of {class}")));
    Layout::new(Kind::Predictions, "Diagnoses")
        .names([(SAMPLE, "Sample")])
        .columns(record.scores.as_ref().map(|_| (OBSERVED, "Observed class")))
        .columns([(PREDICTED, "Predicted class")])
        .columns(probabilities)
        .columns(record.folds.map(|_| (FOLD, "Fold")))
        .columns([(STATUS, "Status")])
}

fn summarize(scores: &Scores, is_cross_validated: bool, section: &mut Section) {
    let Scores { samples, accuracy, baseline_accuracy: baseline, .. } = *scores;
    section.answer(format!(
        "{} of {} were classified correctly {}; always naming the commonest class would give {}.",
        percent(accuracy),
        counted(samples, "sample"),
        if is_cross_validated { "in cross-validation" } else { "by a saved model" },
        percent(baseline)
    ));
    let (balanced, log_loss) = (percent(scores.balanced_accuracy), number(scores.log_loss));
    section.introduce(format!("The balanced accuracy is {balanced}, and the log-loss {log_loss}."));
    if is_cross_validated && accuracy - baseline < CLEAR_GAIN * (baseline * (1.0 - baseline) / samples as f64).sqrt() {
        section.warn("The accuracy is not clearly above that of always naming the commonest class.");
    }
    let mut grid =
        Grid::new(["Class", "AUC (95% interval)", "Sensitivity (95% interval)", "Specificity (95% interval)"]);
    for ClassScores { class, auc, sensitivity, specificity } in scores.by_class.iter().take(MOST_ROWS) {
        let cell = |Share { estimate, low, high }: &Share, format: fn(f64) -> String| {
            format!("{} ({} to {})", format(*estimate), format(*low), format(*high))
        };
        grid.row([class.clone(), cell(auc, number), cell(sensitivity, percent), cell(specificity, percent)]);
    }
    section.table(
        "Each class against the rest",
        "AUC is the area under the ROC curve. Sensitivity is the share of the class that was found, and specificity \
         the share of the other samples that were not mistaken for it.",
        grid,
    );
}

fn describe(record: &Classification, section: &mut Section) {
    let mut text = "Samples were classified by Gaussian naive Bayes with shrunken pooled variances".to_owned();
    if !record.covariates.is_empty() {
        text += &format!(", using {} as evidence too", listed(&record.covariates));
    }
    text += &match record.folds {
        Some(folds) => format!(
            ". Accuracy was estimated by {folds}-fold cross-validation, with feature selection and any tuning inside the folds."
        ),
        None => ". The classifier had been fitted to other samples.".to_owned(),
    };
    section.method(text, &[]);
    let whole = format!("Samples with the same {} were held out together.", listed(&record.held_out_whole));
    let ignored = format!("The folds took no account of {}, as was asked.", listed(&record.ignored));
    let standardized = "Each feature was standardised within this cohort.".to_owned();
    let facts = [
        (!record.held_out_whole.is_empty(), whole),
        (!record.ignored.is_empty(), ignored),
        (record.standardized, standardized),
    ];
    for (_, fact) in facts.into_iter().filter(|(holds, _)| *holds) {
        section.note(fact.clone());
        section.method(fact, &[]);
    }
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

fn drivers(record: &Classification, unit: &str, section: &mut Section) {
    let mut grid = Grid::new(["Class", "Feature", &format!("Difference ({unit})"), "Moderated t"]);
    let classes = record.drivers.chunk_by(|a, b| a.class == b.class);
    for driver in classes.flat_map(|drivers| drivers.iter().take(DRIVERS_PER_CLASS)).take(2 * MOST_ROWS) {
        grid.row([driver.class.clone(), driver.feature.clone(), number(driver.estimate), number(driver.t)]);
    }
    section.table(
        "Features that drive each class",
        "The strongest five, with the class's mean less that of the other samples.",
        grid,
    );
}
