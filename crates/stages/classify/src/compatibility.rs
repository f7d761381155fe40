//! Whether a new matrix has a classifier's features, on its scale, under the right ids.

use bunhill_contracts::columns::FEATURE;
use bunhill_design::list;
use bunhill_stage::{Result, refuse};
use bunhill_tables::Matrix;

use crate::bayes::Classifier;
use crate::footprint::Footprint;
use crate::gathered::Gathered;
use crate::misfit::is_unrelated;
use crate::predictions::{Prediction, Status};
use crate::saved::Saved;
use crate::screen::Feature;

const STANDARDIZE: &str = "if it is a whole cohort from another platform or laboratory, give --standardize";

/// Refuses a matrix that has less than the share `least` of the features, by number or by their evidence.
pub fn check_overlap(
    saved: &Saved,
    matrix: &Matrix,
    classifier: &Classifier,
    values: &Gathered,
    least: f64,
) -> Result<()> {
    let (ids, total) = (saved.features.text(FEATURE)?, classifier.bayes.features.len());
    let (mut absent, mut lost, mut evidence) = (Vec::new(), 0.0, 0.0);
    for (index, (feature, inclusion)) in classifier.inclusions().enumerate() {
        evidence += inclusion * feature.score;
        if (0..values.samples()).all(|sample| values.of(sample)(feature.row).is_nan()) {
            absent.push(ids.value(index));
            lost += inclusion * feature.score;
        }
    }
    let (model, count, percent) = (&saved.name, absent.len(), 100.0 * lost / evidence);
    let problem = format!(
        "{count} of the {total} features of {model}, with {percent:.0}% of its evidence, are absent or ambiguous: {}",
        list(&absent)
    );
    if 1.0 - (lost / evidence).max(count as f64 / total as f64) < least {
        refuse!(
            at = matrix.path(),
            "{problem}. The overlap is too small",
            "use the same feature ids, or lower --min-overlap from {least}"
        );
    }
    if count > 0 {
        tracing::warn!("{}: {problem}", matrix.path().display());
    }
    Ok(())
}

/// Refuses a matrix that was normalised by another method, or whose `typical` sample is outside the training range.
pub fn check_scale(saved: &Saved, matrix: &Matrix, typical: Footprint) -> Result<()> {
    let model = &saved.name;
    if let (Some(new), Some(old)) = (&matrix.metadata.normalization, &saved.metadata.normalization)
        && new.method != old.method
    {
        let [new, old] = [new, old].map(|one| format!("{:?}", one.method).to_lowercase());
        refuse!(
            at = matrix.path(),
            "its scale is from --method {new}, but that of {model} from {old}",
            "normalise it with {old}, or {STANDARDIZE}"
        );
    }
    match saved.parameters.range.objection(typical) {
        None => Ok(()),
        Some(how) => refuse!(
            at = matrix.path(),
            "it is on a different scale from {model}: its values are {how} the training samples'",
            "normalise it as they were, with `bunhill normalize --model`, or {STANDARDIZE}"
        ),
    }
}

/// Refuses a matrix most of whose samples follow no class's means.
pub fn check_ids(
    saved: &Saved,
    matrix: &Matrix,
    features: &[Feature],
    values: &Gathered,
    rows: &[Prediction],
) -> Result<()> {
    let is_foreign =
        |&sample: &usize| rows[sample].status == Status::UnlikeAnyClass && is_unrelated(features, values.of(sample));
    let (foreign, total, model) = ((0..rows.len()).filter(is_foreign).count(), rows.len(), &saved.name);
    if 2 * foreign > total {
        refuse!(
            at = matrix.path(),
            "in {foreign} of its {total} samples the features' values bear no relation to their means in {model}",
            "check that its ids name the same features as in training. If they do, give --trust-ids, or {STANDARDIZE}"
        );
    }
    Ok(())
}
