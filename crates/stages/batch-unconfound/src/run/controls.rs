//! The list of features that are known not to respond, and whether they can speak for the rest.

use std::collections::HashSet;
use std::path::Path;

use bunhill_formats::import;
use bunhill_stage::{Result, refuse};
use bunhill_stats::adjustment::few_too_alike;
use bunhill_stats::linalg::{Mat, MatRef};
use bunhill_tables::Matrix;

use crate::batches::Batches;
use crate::gibbs::Feature;

/// The least share of the other features that must lie within the controls' range.
const LEAST_COVERED: f64 = 0.7;

/// Whether each feature of `matrix` is named in the file, which has an id on each line and perhaps a header.
pub fn read(path: &Path, matrix: &Matrix) -> Result<Vec<bool>> {
    let (lines, ids) = (import::read_ids(path)?, matrix.ids().collect::<HashSet<&str>>());
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    let (known, unknown): (Vec<&str>, Vec<&str>) = lines.iter().partition(|line| ids.contains(*line));
    if known.is_empty() {
        refuse!(
            at = path,
            format!(
                "no line is a feature of {} (the last is '{:.80}')",
                matrix.path().display(),
                lines.last().unwrap_or(&"")
            ),
            "give one id on each line, or in the first column"
        );
    }
    let header = usize::from(!ids.contains(lines[0]));
    if let [example, ..] = unknown[header..] {
        tracing::warn!("{} controls are not in the matrix, such as '{example:.80}'", unknown.len() - header);
    }
    let known: HashSet<&str> = known.into_iter().collect();
    Ok(matrix.ids().map(|id| known.contains(id)).collect())
}

/// Refuses controls that are unlike the other features in what the treatment hardly changes.
pub fn check_typical(path: &Path, features: &[Feature]) -> Result<()> {
    let (controls, others): (Vec<&Feature>, Vec<&Feature>) = features.iter().partition(|feature| feature.control);
    let check = |name: &str, of: fn(&Feature) -> f64| {
        let values = controls.iter().map(|control| of(control));
        let range = values.clone().fold(f64::NAN, f64::min)..=values.fold(f64::NAN, f64::max);
        let beyond = others.iter().map(|other| of(other)).filter(|value| !value.is_nan() && !range.contains(value));
        let share = beyond.count() as f64 / others.len() as f64;
        if share > 1.0 - LEAST_COVERED {
            refuse!(
                at = path,
                format!(
                    "{:.0}% of the features are beyond the controls' range of {name}, where the controls say nothing of batch \
                 effects",
                    100.0 * share
                ),
                "list controls from the whole range, or leave out --controls"
            );
        }
        Ok(())
    };
    check("abundance", |feature| feature.abundance)?;
    check("variance", |feature| feature.scatter[0].sum / feature.scatter[0].df)
}

/// Refuses controls, at these rows of `values`, whose batches are more alike than chance allows.
pub fn check_unselected(
    path: &Path,
    values: MatRef<'_, f64>,
    rows: &[usize],
    design: &[Vec<f64>],
    batches: &Batches,
) -> Result<()> {
    let controls = Mat::from_fn(rows.len(), values.ncols(), |row, sample| values[(rows[row], sample)]);
    if few_too_alike(controls.as_ref(), design, &batches.indicators().collect::<Vec<_>>()).is_some() {
        refuse!(
            at = path,
            "the controls differ between batches by less than chance, as if chosen for that, so batch effects would pass for \
             treatment",
            "choose them without looking at these samples, or leave out --controls"
        );
    }
    Ok(())
}
