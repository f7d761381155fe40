//! A classifier as a file, and its use on new samples.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bunhill_design::{Factor, Sheet, list};
use bunhill_stage::{Context, Result, refuse};
use bunhill_stats::random::hash_id;
use bunhill_tables::{Finished, Frame, Kind, Matrix, Metadata, Model, write_table};
use serde::{Deserialize, Serialize};

use crate::bayes::{Classifier, NaiveBayes, Weighing};
use crate::footprint::{Footprint, Range};
use crate::labels::Labels;
use crate::misfit::{Misfit, is_unrelated};
use crate::predictions::{Prediction, Predictions, UNLIKE};
use crate::screen::Feature;
use crate::train::{Gathered, Trained};

/// The parameters that are not per feature.
#[derive(Serialize, Deserialize)]
struct Fitted {
    variable: String,
    classes: Vec<String>,
    ln_prior: Vec<f64>,
    covariates: Vec<SavedCovariate>,
    weighings: Vec<Weighing>,
    range: Range,
    usual_misfit: Option<f64>,
    /// A hash of the training matrix's ids, in order.
    layout: String,
}

#[derive(Serialize, Deserialize)]
struct SavedCovariate {
    name: String,
    levels: Vec<String>,
    ln_likelihoods: Vec<Vec<f64>>,
}

fn layout(matrix: &Matrix) -> String {
    format!("{:016x}", matrix.ids().fold(0, |hash, id| hash_id(id, hash)))
}

/// Each id's row, or `None` if it has several.
fn rows_by_id(matrix: &Matrix) -> HashMap<&str, Option<usize>> {
    let mut rows = HashMap::with_capacity(matrix.rows());
    for (row, id) in matrix.ids().enumerate() {
        rows.entry(id).and_modify(|only| *only = None).or_insert(Some(row));
    }
    rows
}

/// Writes the classifier fitted to all the labelled samples.
pub fn write(path: &Path, matrix: &Matrix, labels: &Labels, trained: &Trained, context: &Context) -> Result<Finished> {
    let Classifier { bayes: NaiveBayes { ln_prior, features, covariates }, weighings } = trained.whole().clone();
    let footprints: Vec<_> =
        labels.samples.iter().map(|&sample| Footprint::new(&features, trained.values.of(sample))).collect();
    let covariates = labels.covariates.iter().zip(covariates).map(|(covariate, ln_likelihoods)| SavedCovariate {
        name: covariate.name.clone(),
        levels: covariate.levels.clone(),
        ln_likelihoods,
    });
    let (Factor { name: variable, levels: classes, .. }, range) =
        (labels.classes.clone(), Range::new(&footprints, &features));
    let fitted = Fitted {
        variable,
        classes,
        ln_prior,
        covariates: covariates.collect(),
        weighings,
        range,
        usual_misfit: Some(trained.usual_misfit),
        layout: layout(matrix),
    };

    let (ids, rows, mut frame) = (matrix.ids().collect::<Vec<_>>(), rows_by_id(matrix), Frame::default());
    frame
        .put_text("feature", features.iter().map(|feature| ids[feature.row]))
        .put_integers("row", features.iter().map(|feature| feature.row as i64 + 1))
        .put_flags("repeated", features.iter().map(|feature| rows[ids[feature.row]].is_none()))
        .put_numbers("score", features.iter().map(|feature| feature.score))
        .put_numbers("variance", features.iter().map(|feature| feature.variance));
    for (class, name) in fitted.classes.iter().enumerate() {
        frame.put_numbers(&format!("mean_{name}"), features.iter().map(|feature| feature.means[class]));
        frame.put_numbers(&format!("n_{name}"), features.iter().map(|feature| feature.counts[class]));
    }
    Ok(write_table(path, &frame, &matrix.metadata.then(Kind::Model, context.step(fitted)))?)
}

/// A classifier that was read from a file.
pub struct Saved {
    path: PathBuf,
    model: Model<Fitted>,
}

impl Saved {
    /// Reads one.
    pub fn open(path: &Path) -> Result<Self> {
        let model: Model<Fitted> = Model::open(path, "classify")?;
        let Fitted { classes, ln_prior, covariates, weighings, .. } = &model.fitted;
        let mismatched = covariates
            .iter()
            .flat_map(|covariate| &covariate.ln_likelihoods)
            .chain([ln_prior])
            .any(|values| values.len() != classes.len());
        if classes.is_empty() || weighings.is_empty() || mismatched {
            refuse!(at = path, "the model is damaged", "make it again with --save-model");
        }
        Ok(Self { path: path.to_owned(), model })
    }

    /// Predicts the samples of `matrix`, if it is like enough to the training data.
    pub fn predict(
        &self,
        matrix: &Matrix,
        sheet: Option<&Sheet>,
        variable: Option<&str>,
        min_overlap: f64,
        trust_ids: bool,
    ) -> Result<Predictions> {
        let (fitted, samples) = (&self.model.fitted, 0..matrix.samples().len());
        let classifier = self.classifier(matrix)?;
        let features = &classifier.bayes.features;
        let values =
            Gathered::new(matrix, features.iter().map(|feature| feature.row).filter(|&row| row < matrix.rows()))?;
        self.check_overlap(
            matrix,
            &classifier,
            |row| samples.clone().any(|sample| !values.of(sample)(row).is_nan()),
            min_overlap,
        )?;
        let footprints: Vec<Footprint> =
            samples.clone().map(|sample| Footprint::new(features, values.of(sample))).collect();
        self.check_scale(matrix, Footprint::median(&footprints))?;

        let covariates =
            fitted.covariates.iter().map(|covariate| self.levels(covariate, sheet)).collect::<Result<Vec<_>>>()?;
        let variable = variable.or_else(|| sheet?.name(&fitted.variable).ok());
        let observed = sheet.zip(variable).map(|(sheet, variable)| sheet.cells(variable)).transpose()?;
        let trained_on = features.iter().map(|feature| feature.counts.iter().sum()).fold(1.0, f64::max);
        let usual = fitted.usual_misfit.unwrap_or_else(|| Misfit::usual(&[], &[], trained_on));
        let predict = |sample: usize| {
            let levels: Vec<Option<usize>> = covariates.iter().map(|levels| levels[sample]).collect();
            let mut row = Prediction::new(&matrix.samples()[sample], &classifier, values.of(sample), &levels);
            row.observed = observed.and_then(|cells| cells[sample].clone());
            if row.status == "ok" && fitted.range.objection(footprints[sample]).is_some() {
                row.status = "out_of_range";
            }
            row.marked_if_unlike(&classifier, values.of(sample), usual)
        };
        let rows: Vec<Prediction> = samples.clone().map(predict).collect();
        let foreign = samples
            .filter(|&sample| rows[sample].status == UNLIKE && is_unrelated(features, values.of(sample)))
            .count();
        if 2 * foreign > rows.len() && !trust_ids {
            refuse!(
                at = matrix.path(),
                format!(
                    "in {foreign} of its {} samples the features' values bear no relation to their means in {}",
                    rows.len(),
                    self.path.display()
                ),
                "check that its ids name the same features as in training, and give --trust-ids if they do"
            );
        }
        Ok(Predictions { classes: fitted.classes.clone(), rows })
    }

    /// The classifier with its features at their rows in `matrix`, or past its end. An id that repeats in
    /// either matrix is ambiguous, and is matched only if both have the same ids in the same order.
    fn classifier(&self, matrix: &Matrix) -> Result<Classifier> {
        let Model { frame, fitted, .. } = &self.model;
        let by_class = |prefix: &str| {
            fitted
                .classes
                .iter()
                .map(|class| frame.numbers(&format!("{prefix}_{class}")))
                .collect::<bunhill_tables::Result<Vec<_>>>()
        };
        let (means, counts, ids, repeated) =
            (by_class("mean")?, by_class("n")?, frame.text("feature")?, frame.flags("repeated")?);
        let (scores, variances, old_rows) =
            (frame.numbers("score")?, frame.numbers("variance")?, frame.numbers("row")?);
        let rows = (layout(matrix) != fitted.layout).then(|| rows_by_id(matrix));
        let row_of = |index: usize| match &rows {
            None => (old_rows[index] as usize).checked_sub(1),
            Some(rows) => rows.get(ids.value(index)).copied().flatten().filter(|_| !repeated[index]),
        };
        let feature = |index: usize| Feature {
            row: row_of(index).unwrap_or(usize::MAX),
            score: scores[index],
            variance: variances[index],
            means: means.iter().map(|means| means[index]).collect(),
            counts: counts.iter().map(|counts| counts[index]).collect(),
        };
        let covariates = fitted.covariates.iter().map(|covariate| covariate.ln_likelihoods.clone()).collect();
        let bayes = NaiveBayes {
            ln_prior: fitted.ln_prior.clone(),
            features: (0..frame.rows()).map(feature).collect(),
            covariates,
        };
        Ok(Classifier { bayes, weighings: fitted.weighings.clone() })
    }

    fn check_overlap(
        &self,
        matrix: &Matrix,
        classifier: &Classifier,
        has_values: impl Fn(usize) -> bool,
        least: f64,
    ) -> Result<()> {
        let (ids, total) = (self.model.frame.text("feature")?, classifier.bayes.features.len());
        let (mut absent, mut lost, mut evidence) = (Vec::new(), 0.0, 0.0);
        for (index, (feature, inclusion)) in classifier.inclusions().enumerate() {
            evidence += inclusion * feature.score;
            if !has_values(feature.row) {
                absent.push(ids.value(index));
                lost += inclusion * feature.score;
            }
        }
        let message = format!(
            "{}: {} of the {total} features of {}, with {:.0}% of its evidence, are absent or ambiguous: {}",
            matrix.path().display(),
            absent.len(),
            self.path.display(),
            100.0 * lost / evidence,
            list(&absent)
        );
        if 1.0 - (lost / evidence).max(absent.len() as f64 / total as f64) < least {
            refuse!(
                "{message}. The overlap is too small",
                "use the same feature ids, or lower --min-overlap from {least}"
            );
        }
        if !absent.is_empty() {
            tracing::warn!("{message}");
        }
        Ok(())
    }

    fn check_scale(&self, matrix: &Matrix, typical: Footprint) -> Result<()> {
        let (file, model) = (matrix.path().display(), self.path.display());
        let method = |metadata: &Metadata| Some(metadata.step("normalize")?.setting("method")?.to_owned());
        if let (Some(new), Some(old)) = (method(&matrix.metadata), method(&self.model.metadata))
            && new != old
        {
            refuse!(
                "{file}: its scale is from --method {new}, but that of {model} from {old}",
                "normalise it with {old}"
            );
        }
        match self.model.fitted.range.objection(typical) {
            None => Ok(()),
            Some(how) => refuse!(
                "{file}: it is on a different scale from {model}: its values are {how} the training samples'",
                "normalise it as they were, with `bunhill normalize --model`"
            ),
        }
    }

    /// Each sample's level of a covariate.
    fn levels(
        &self,
        SavedCovariate { name, levels, .. }: &SavedCovariate,
        sheet: Option<&Sheet>,
    ) -> Result<Vec<Option<usize>>> {
        let Some(sheet) = sheet else {
            refuse!(at = self.path, "the model uses the covariate '{name}'", "give a sheet that has it with --samples")
        };
        let known = Factor { name: name.clone(), levels: levels.clone(), codes: Vec::new() };
        let level = |cell: &Option<String>| match cell.as_deref().map(|cell| known.level(cell)).transpose() {
            Ok(level) => Ok(level),
            Err(error) => refuse!(at = sheet.file(), "in the model, {error}", "correct the cell, or leave it empty"),
        };
        sheet.cells(name)?.iter().map(level).collect()
    }
}
