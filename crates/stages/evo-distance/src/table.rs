//! The table of distances.

use std::f64::consts::LN_10;

use bunhill_contracts::columns::{CREDIBLE_HIGH, CREDIBLE_LOW, LOG10_BAYES_FACTOR, STATUS};
use bunhill_contracts::records::evo_distance::{ADJUSTED_BAYES_FACTOR, MISMATCHES, PAM_MAP, QUERY, SITES, TARGET};
use bunhill_tables::Frame;

use crate::distance::{Distance, Status};
use crate::posterior::Posterior;

/// One row for each of `pairs`.
pub fn frame(ids: &[&str], pairs: &[(usize, usize)], distances: &[Distance]) -> Frame {
    fn each(distances: &[Distance], part: impl Fn(&Posterior) -> f64) -> impl Iterator<Item = f64> {
        distances.iter().map(move |distance| part(&distance.posterior))
    }
    let status = |distance: &Distance| match distance.status() {
        Status::Ok => "ok",
        Status::Saturated => "saturated",
        Status::ByComposition => "by_composition",
        Status::NoSharedSites => "no_shared_sites",
    };
    let mut frame = Frame::default();
    frame
        .put_text(QUERY, pairs.iter().map(|pair| ids[pair.0]))
        .put_text(TARGET, pairs.iter().map(|pair| ids[pair.1]))
        .put_integers(SITES, distances.iter().map(|distance| distance.sites as i64))
        .put_integers(MISMATCHES, distances.iter().map(|distance| distance.mismatches as i64))
        .put_numbers(PAM_MAP, each(distances, |posterior| posterior.mode))
        .put_numbers("pam_mean", each(distances, |posterior| posterior.mean))
        .put_numbers(CREDIBLE_LOW, each(distances, |posterior| posterior.interval.0))
        .put_numbers(CREDIBLE_HIGH, each(distances, |posterior| posterior.interval.1))
        .put_numbers(LOG10_BAYES_FACTOR, each(distances, |posterior| posterior.ln_bayes_factor / LN_10))
        .put_numbers(ADJUSTED_BAYES_FACTOR, each(distances, |posterior| posterior.ln_adjusted_factor / LN_10))
        .put_text(STATUS, distances.iter().map(status));
    frame
}
