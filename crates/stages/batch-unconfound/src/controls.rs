//! Whether the features that are known not to respond can speak for the rest.

use bunhill_stage::{Result, refuse};
use bunhill_stats::adjustment::few_too_alike;
use bunhill_stats::linalg::{Mat, MatRef};

use crate::batches::Batches;
use crate::gibbs::Feature;

/// The least share of the other features that must lie within the controls' range.
const LEAST_COVERED: f64 = 0.7;

/// Refuses controls that are unlike the other features in what the treatment hardly changes.
pub fn check_typical(features: &[Feature]) -> Result<()> {
    let (controls, others): (Vec<&Feature>, Vec<&Feature>) = features.iter().partition(|feature| feature.control);
    let check = |name: &str, of: fn(&Feature) -> f64| {
        let values = controls.iter().map(|control| of(control));
        let range = values.clone().fold(f64::NAN, f64::min)..=values.fold(f64::NAN, f64::max);
        let beyond = others.iter().map(|other| of(other)).filter(|value| !value.is_nan() && !range.contains(value));
        let share = beyond.count() as f64 / others.len() as f64;
        if share > 1.0 - LEAST_COVERED {
            refuse!(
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
pub fn check_unselected(values: MatRef<'_, f64>, rows: &[usize], design: &[Vec<f64>], batches: &Batches) -> Result<()> {
    let controls = Mat::from_fn(rows.len(), values.ncols(), |row, sample| values[(rows[row], sample)]);
    if few_too_alike(controls.as_ref(), design, &batches.indicators().collect::<Vec<_>>()).is_some() {
        refuse!(
            "the controls differ between batches by less than chance, as if chosen for that, so batch effects would pass for \
             treatment",
            "choose them without looking at these samples, or leave out --controls"
        );
    }
    Ok(())
}
