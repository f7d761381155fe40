//! The table of distances.

use std::f64::consts::LN_10;

use bunhill_tables::Frame;

use crate::distance::Distance;
use crate::grid::Summary;

/// One row for each of `pairs`.
pub fn frame(ids: &[&str], pairs: &[(usize, usize)], distances: &[Distance]) -> Frame {
    let summary =
        |part: fn(Summary) -> f64| distances.iter().map(move |distance| distance.posterior.map_or(f64::NAN, part));
    let status = |distance: &Distance| match distance.sites {
        0 => "no_shared_sites",
        _ if distance.is_by_composition() => "by_composition",
        _ if distance.is_saturated() => "saturated",
        _ => "ok",
    };
    let mut frame = Frame::default();
    frame
        .put_text("query", pairs.iter().map(|pair| ids[pair.0]))
        .put_text("target", pairs.iter().map(|pair| ids[pair.1]))
        .put_integers("sites", distances.iter().map(|distance| distance.sites as i64))
        .put_integers("mismatches", distances.iter().map(|distance| distance.mismatches as i64))
        .put_numbers("pam_map", summary(|posterior| posterior.mode))
        .put_numbers("pam_mean", summary(|posterior| posterior.mean))
        .put_numbers("credible_low", summary(|posterior| posterior.interval.0))
        .put_numbers("credible_high", summary(|posterior| posterior.interval.1))
        .put_numbers("log10_bayes_factor", summary(|posterior| posterior.ln_evidence / LN_10))
        .put_numbers(
            "log10_bayes_factor_adjusted",
            distances.iter().map(|distance| distance.ln_adjusted_factor / LN_10),
        )
        .put_text("status", distances.iter().map(status));
    frame
}
