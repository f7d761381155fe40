//! The methods, which of them suits a matrix, and which flags suit each.

use bunhill_stage::scale::{self, Unlogged};
use bunhill_stage::{Context, ReadFlags, Result, refuse};
use bunhill_tables::{Matrix, Scale};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::tmm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    /// Calibrate intensities and stabilise their variance; negative values are fine
    Vsn,
    /// Give every sample the same distribution
    Quantile,
    /// Give every sample the same median
    Median,
    /// Only take logarithms
    Log2,
    /// Log counts per million, with library sizes scaled by the trimmed mean of M values
    Tmm,
}

impl Method {
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// For intensities, the method and pseudocount that replace vsn where its model of noise does not hold.
pub(crate) fn instead_of_vsn(matrix: &Matrix, context: &Context) -> Result<Option<(Method, f64)>> {
    if matrix.metadata.scale.is_some() && context.given("method") {
        return Ok(None);
    }
    let (path, is_asked_for) = (matrix.path().display(), context.given("method") || context.given("strata"));
    Ok(match (scale::unlogged(matrix)?, is_asked_for) {
        (Unlogged::Ratios, true) => refuse!(
            "{path}: the features are all at one level, as ratios and scaled abundances are, and vsn would distort their \
             fold changes",
            "use --method median or, if they are raw signals, add --scale intensity"
        ),
        (Unlogged::Ratios, false) => {
            tracing::info!(
                "the features are all at one level, as ratios and scaled abundances are, so vsn does not apply"
            );
            Some((Method::Median, 0.0))
        }
        (Unlogged::PerMillion, false) if matrix.metadata.scale.is_none() => {
            tracing::info!(
                "the values look like TPM, FPKM or CPM, in which zero is a measurement, so they get a pseudocount"
            );
            Some((Method::Quantile, 1.0))
        }
        _ => None,
    })
}

/// The input's scale, if the method suits it and its history.
pub(crate) fn checked_scale(matrix: &Matrix, method: Method, context: &Context) -> Result<Scale> {
    let done = |stage| matrix.metadata.step(stage).filter(|step| step.setting("method") != Some("log2"));
    if let Some(step) = done("batch-unconfound").or(done("normalize")) {
        let raw = matrix.metadata.history.first().and_then(|first| first.setting("input")).unwrap_or("RAW");
        refuse!(
            at = matrix.path(),
            format!(
                "it has been through {} ({}), so it is normalised already",
                step.stage,
                step.setting("method").unwrap_or_default()
            ),
            format!(
                "use it as it is, or start again from the raw values:\n  {}",
                context.instead("normalize", &["method", "output"], &["--input", raw])
            )
        );
    }
    let (found, is_guess) = (scale::checked(matrix)?, matrix.metadata.scale.is_none());
    let (needed, better) = match (method, found) {
        (Method::Tmm, Scale::Counts) | (Method::Quantile | Method::Median, Scale::Log2) => return Ok(found),
        (Method::Tmm, Scale::Intensity) => (Scale::Counts, "vsn"),
        (_, Scale::Intensity) => return Ok(found),
        (_, Scale::Tpm | Scale::Proportion) => return Ok(found),
        (_, Scale::Counts) => (Scale::Intensity, "tmm"),
        (Method::Tmm, Scale::Log2) => (Scale::Counts, "median"),
        (_, Scale::Log2) => (Scale::Intensity, "median"),
    };
    // Deep or estimated counts can pass for intensities, and asking for tmm says what they are.
    if is_guess && (method, found) == (Method::Tmm, Scale::Intensity) && tmm::could_be_counts(matrix)? {
        return Ok(Scale::Counts);
    }
    let command = context.instead(
        "normalize",
        &[&ReadFlags::NAMES[..], &["input", "samples", "output"]].concat(),
        &["--method", better],
    );
    let as_they_are = if found == Scale::Log2 { "Give them to the next stage as they are, or run" } else { "Run" };
    let otherwise = if is_guess {
        format!("\nIf their scale is {needed} after all, give --scale {needed}.")
    } else {
        String::new()
    };
    refuse!(format!(
        "{}, which the method {} does not suit. {as_they_are}:\n  {command}{otherwise}",
        scale::evidence(matrix, found),
        method.name()
    ))
}

pub(crate) fn reject_inapplicable(method: Method, scale: Scale, context: &Context) -> Result<()> {
    let applicable: [(&[&str], bool); 4] = [
        (&["strata"], method == Method::Vsn),
        (&["min-count", "min-samples", "no-filter"], method == Method::Tmm),
        (&["save-model"], matches!(method, Method::Vsn | Method::Quantile)),
        (&["pseudocount"], method != Method::Vsn && scale == Scale::Intensity),
    ];
    let when = format!("with --method {} on {scale} values", method.name());
    applicable.iter().filter(|(_, applies)| !applies).try_for_each(|(flags, _)| context.reject(flags, &when))
}
