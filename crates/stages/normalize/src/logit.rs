//! Log odds to base 2, log2(p / (1 - p)): for methylation, the M value of Du et al. 2010.
//!
//! Samples are not shifted, since a proportion has no loading, and a change at most features can be real.

use std::f64::consts::LOG2_E;
use std::sync::{Mutex, PoisonError};

use bunhill_contracts::records::normalize::Normalized;
use bunhill_stage::scale::Sink;
use bunhill_stage::{Result, refuse};
use bunhill_stats::simd::ln;
use bunhill_stats::vectorized;
use bunhill_tables::Frame;

use crate::input::Input;

/// Proportions are held this far from 0 and 1, which have no logit. No assay resolves less.
const MARGIN: f64 = 0.001;

/// `greatest` is the greatest value that was surveyed. Returns the table of a model, which has no rows.
pub(crate) fn run(input: &Input, greatest: f64, record: &mut Normalized, sink: &mut dyn Sink) -> Result<Option<Frame>> {
    record.percent |= greatest > 1.0;
    let (whole, pseudocount) = (if record.percent { 100.0 } else { 1.0 }, record.pseudocount);
    let first_outside = Mutex::new(None::<(usize, usize)>);
    sink.append_changed(input.matrix, &|sample, start, values| {
        if let Some(place) = values.iter().position(|&value| value < 0.0 || value > whole) {
            let (mut first, found) =
                (first_outside.lock().unwrap_or_else(PoisonError::into_inner), (start + place, sample));
            *first = Some(first.map_or(found, |first| first.min(found)));
        }
        input.blank(start, values);
        vectorized!(for value in values.iter_mut() {
            let share = ((*value + pseudocount) / (whole + 2.0 * pseudocount)).clamp(MARGIN, 1.0 - MARGIN);
            *value = if value.is_nan() { f64::NAN } else { ln(share / (1.0 - share)) * LOG2_E };
        });
    })?;
    if let Some((row, sample)) = first_outside.into_inner().unwrap_or_else(PoisonError::into_inner) {
        let matrix = input.matrix;
        let (id, name) = (matrix.ids().nth(row).unwrap_or_default(), &matrix.samples()[sample]);
        let value = matrix.column(sample)?[row];
        refuse!(
            at = matrix.path(),
            "feature '{id}', sample '{name}': {value} is not a proportion from 0 to {whole}",
            "correct it, or give --missing {value} if it stands for a missing value"
        );
    }
    tracing::info!("the proportions, from 0 to {whole}, become logits, so effects will be log2 odds ratios");
    input.table_of(&[]).map(Some)
}
