//! A saved classifier on new samples, if they are like enough to its training data.

use bunhill_contracts::records::classify::Classification;
use bunhill_design::{Factor, Sheet};
use bunhill_stage::{Result, Warnings, join_and_warn, refuse};
use bunhill_tables::Matrix;

use crate::compatibility::{check_ids, check_overlap, check_scale};
use crate::footprint::Footprint;
use crate::gathered::Gathered;
use crate::labels::{labelled, refuse_leaked};
use crate::misfit::Misfit;
use crate::predictions::{Prediction, Predictions, Status};
use crate::saved::{Saved, SavedCovariate};
use crate::standardize::{LEAST_SAMPLES, standardize};
use crate::{scores, units};

/// The least share of a classifier's features that a matrix must have, unless another is asked for.
pub const MIN_OVERLAP: f64 = 0.5;

/// How to apply a classifier.
#[derive(Clone, Debug)]
pub struct Checks {
    /// The sheet's column of observed classes, if it is not the one that the classifier was fitted to.
    pub variable: Option<String>,
    /// Columns of subjects that the scores' intervals are not to allow for.
    pub ignored: Vec<String>,
    /// The least share of the classifier's features that the matrix must have.
    pub min_overlap: f64,
    /// Whether to predict even if the values bear no relation to those in training.
    pub trust_ids: bool,
    /// Whether to standardise each feature within the cohort, even if the classifier does not ask for it.
    pub standardize: bool,
}

impl Default for Checks {
    fn default() -> Self {
        Self { variable: None, ignored: Vec::new(), min_overlap: MIN_OVERLAP, trust_ids: false, standardize: false }
    }
}

/// What [`apply`] finds.
pub struct Applied {
    /// Each sample's prediction.
    pub predictions: Predictions,
    /// The scores, if the sheet has the classes.
    pub record: Classification,
    /// What it warned of.
    pub warnings: Vec<String>,
}

/// Predicts the samples of a `matrix` of log2 values. A `sheet` gives their covariates, and any classes to score.
pub fn apply(saved: &Saved, matrix: &Matrix, sheet: Option<&Sheet>, checks: &Checks) -> Result<Applied> {
    let (applied, warnings) = Warnings::of(|| match sheet {
        Some(sheet) => {
            let join = join_and_warn(sheet, matrix.samples())?;
            apply_joined(saved, &matrix.with_samples(&join.columns), Some(&join.sheet), checks)
        }
        None => apply_joined(saved, matrix, None, checks),
    });
    Ok(Applied { warnings, ..applied? })
}

fn apply_joined(saved: &Saved, matrix: &Matrix, sheet: Option<&Sheet>, checks: &Checks) -> Result<Applied> {
    let parameters = &saved.parameters;
    let standardized = parameters.standardize || checks.standardize;
    let mut predictions = predict(saved, matrix, sheet, checks, standardized)?;
    let variable = checks.variable.as_deref().or_else(|| sheet?.name(&parameters.variable).ok());
    if let Some((sheet, variable)) = sheet.zip(variable) {
        let (samples, labelled) = labelled(sheet, variable)?;
        let classes = labelled.factor(variable)?;
        refuse_leaked(matrix, &labelled, &classes)?;
        let subjects = units::subjects(samples.len(), &units::groupings(&labelled, &classes, &[], &checks.ignored)?);
        for (index, sample) in samples.into_iter().enumerate() {
            predictions.rows[sample].observed = Some(classes.levels[classes.codes[index]].clone());
            predictions.rows[sample].subject = Some(subjects[index]);
        }
    }
    let scores = scores::score(&predictions);
    match &scores {
        Some(scores) => scores::log(scores, ""),
        None => tracing::info!("classified {} samples", predictions.rows.len()),
    }
    predictions.warn_of_doubts();
    let record = Classification {
        variable: Some(parameters.variable.clone()),
        classes: parameters.classes.clone(),
        covariates: parameters.covariates.iter().map(|covariate| covariate.name.clone()).collect(),
        standardized,
        scores,
        ..Classification::default()
    };
    Ok(Applied { predictions, record, warnings: Vec::new() })
}

fn predict(
    saved: &Saved,
    matrix: &Matrix,
    sheet: Option<&Sheet>,
    checks: &Checks,
    standardized: bool,
) -> Result<Predictions> {
    let (parameters, count) = (&saved.parameters, matrix.samples().len());
    let classifier = saved.classifier(matrix)?;
    let features = &classifier.bayes.features;
    let mut values =
        Gathered::new(matrix, features.iter().map(|feature| feature.row).filter(|&row| row < matrix.rows()))?;
    if standardized {
        if count < LEAST_SAMPLES {
            refuse!(
                at = matrix.path(),
                "it has {count} samples, and standardising within a cohort needs {LEAST_SAMPLES}",
                "give the rest of their cohort too, or use a model that was fitted without --standardize"
            );
        }
        tracing::info!("each feature is standardised within these {count} samples");
        standardize(&mut values, &classifier);
    }
    check_overlap(saved, matrix, &classifier, &values, checks.min_overlap)?;
    let footprints: Vec<Footprint> = (0..count).map(|sample| Footprint::new(features, values.of(sample))).collect();
    if !standardized {
        check_scale(saved, matrix, Footprint::median(&footprints))?;
    }

    let covariates = parameters.covariates.iter().map(|covariate| read_covariate(saved, covariate, sheet));
    let covariates = covariates.collect::<Result<Vec<_>>>()?;
    let trained_on = features.iter().map(|feature| feature.counts.iter().sum()).fold(1.0, f64::max);
    let usual = parameters.usual_misfit.unwrap_or_else(|| Misfit::usual(&[], &[], trained_on));
    let predict = |(sample, id): (usize, &String)| {
        let covariates: Vec<f64> = covariates.iter().map(|values| values[sample]).collect();
        let mut row = Prediction::new(id, &classifier, values.of(sample), &covariates);
        if row.status == Status::Ok && parameters.range.objection(footprints[sample]).is_some() {
            row.status = Status::OutOfRange;
        }
        row.marked_if_unlike(&classifier, values.of(sample), usual)
    };
    let rows: Vec<Prediction> = matrix.samples().iter().enumerate().map(predict).collect();
    if !checks.trust_ids {
        check_ids(saved, matrix, features, &values, &rows)?;
    }
    Ok(Predictions { classes: parameters.classes.clone(), rows })
}

/// Each sample's measurement, or the position of its level.
fn read_covariate(saved: &Saved, covariate: &SavedCovariate, sheet: Option<&Sheet>) -> Result<Vec<f64>> {
    let (model, name) = (&saved.name, &covariate.name);
    let Some(sheet) = sheet else {
        refuse!("{model} uses the covariate '{name}'", "give a sheet that has it with --samples")
    };
    let Some(levels) = covariate.levels.clone() else { return Ok(sheet.numbers(name)?) };
    let known = Factor { name: name.clone(), levels, codes: Vec::new() };
    let level = |cell: &Option<String>| match cell.as_deref().map(|cell| known.level(cell)).transpose() {
        Ok(level) => Ok(level.map_or(f64::NAN, |level| level as f64)),
        Err(error) => refuse!(at = sheet.file(), "in the model, {error}", "correct the cell, or leave it empty"),
    };
    sheet.cells(name)?.iter().map(level).collect()
}
