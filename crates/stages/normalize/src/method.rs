//! Which method suits a matrix, and which options suit each method.

use bunhill_contracts::records::normalize::Normalized;
use bunhill_contracts::{NormalizationMethod as Method, is_small_panel};
use bunhill_stage::scale::{self, Examined, Profile};
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Matrix, Scale, Step};

use crate::options::{Filtering, Options};

/// One transcript per million is about the least that is measured well.
const TPM_PSEUDOCOUNT: f64 = 1.0;

/// The method and settings for one matrix.
pub(crate) struct Choice {
    /// With nothing fitted yet.
    pub(crate) record: Normalized,
    pub(crate) profile: Profile,
}

impl Choice {
    pub(crate) fn of(matrix: &Matrix, options: &Options) -> Result<Self> {
        check_not_normalised(matrix)?;
        if let Some(model) = &options.model {
            return Self::of_model(matrix, &model.fitted, options);
        }
        let asked = options.method.or(options.strata.as_ref().map(|_| Method::Vsn));
        // With a pseudocount, zeros are kept on either unlogged scale.
        let fits_options =
            |scale| options.pseudocount.is_none() || matches!(scale, Scale::Intensity | Scale::Proportion);
        let Examined { scale, profile } =
            scale::examine(matrix, |scale| asked.is_none_or(|method| suits(method, scale)) && fits_options(scale))?;
        let anchors =
            options.controls.as_ref().map(|controls| controls.iter().filter(|&&is_control| is_control).count());
        let method = asked.unwrap_or_else(|| default_method(scale, &profile, matrix.rows(), anchors));
        check_suited(matrix, method, scale, &profile)?;
        check_options(options, method, scale)?;

        let mut record = Normalized::new(method, scale, matrix.samples().to_vec());
        record.controls = anchors;
        record.small_panel = asked.is_none() && method == Method::Log2;
        let usual_pseudocount = if scale == Scale::Tpm { TPM_PSEUDOCOUNT } else { 0.0 };
        record.pseudocount = options.pseudocount.unwrap_or(usual_pseudocount);
        if record.small_panel {
            tracing::info!(
                "{} features are too few to assume that most do not respond, so the samples are not shifted; \
                 --controls names features to normalise by, and --method ratio uses them all",
                matrix.rows()
            );
        }
        Ok(Self { record, profile })
    }

    fn of_model(matrix: &Matrix, saved: &Normalized, options: &Options) -> Result<Self> {
        if options.method.is_some_and(|method| method != saved.method) {
            refuse!("the model has another method", "leave out --method");
        }
        // Format version 1 called TPM an intensity, and gave it a pseudocount.
        let is_models = |scale| scale == saved.input_scale || scale == Scale::Tpm && saved.pseudocount > 0.0;
        // A few new samples may not show what their zeros mean, and the model knows.
        let mut declared = matrix.with_rows(0..matrix.rows());
        if let (None, None, _) | (None, Some(Scale::Intensity), Scale::Tpm) =
            (matrix.metadata.scale, scale::guess(matrix)?, saved.input_scale)
        {
            declared.metadata.scale = Some(saved.input_scale);
        }
        let Examined { scale, profile } = scale::examine(&declared, is_models)?;
        if !is_models(scale) {
            let (found, needed) = (scale::evidence(matrix, scale), saved.input_scale);
            refuse!(at = matrix.path(), "{found}, but the model was fitted to {needed} values");
        }
        check_options(options, saved.method, scale)?;
        let Normalized { pseudocount, controls, small_panel, floor, percent, .. } = *saved;
        let record = Normalized::new(saved.method, scale, matrix.samples().to_vec());
        Ok(Self { record: Normalized { pseudocount, controls, small_panel, floor, percent, ..record }, profile })
    }
}

/// `anchors` is the number of controls, if there are any.
fn default_method(scale: Scale, profile: &Profile, features: usize, anchors: Option<usize>) -> Method {
    let has_many = !is_small_panel(anchors.unwrap_or(features));
    match scale {
        Scale::Counts => Method::Tmm,
        Scale::Proportion => Method::Logit,
        // Negative values show that a background was subtracted, and its noise is what vsn models.
        Scale::Intensity if profile.least < 0.0 && has_many => Method::Vsn,
        _ if has_many || anchors.is_some() => Method::Ratio,
        _ => Method::Log2,
    }
}

fn suits(method: Method, scale: Scale) -> bool {
    match method {
        Method::Tmm => scale == Scale::Counts,
        Method::Logit => scale == Scale::Proportion,
        Method::Vsn => scale == Scale::Intensity,
        Method::Log2 => matches!(scale, Scale::Intensity | Scale::Tpm),
        Method::Ratio | Method::Quantile | Method::Median => {
            matches!(scale, Scale::Intensity | Scale::Tpm | Scale::Log2)
        }
    }
}

fn check_not_normalised(matrix: &Matrix) -> Result<()> {
    let metadata = &matrix.metadata;
    let method = metadata.normalization.as_ref().map(|done| done.method).filter(|&method| method != Method::Log2);
    let done = match (&metadata.adjustment, method) {
        (Some(_), _) => "batch-unconfound".to_owned(),
        (None, Some(method)) => format!("normalize ({method})"),
        (None, None) => return Ok(()),
    };
    let raw = metadata.history.first().and_then(Step::input).map(|path| format!(", {path}")).unwrap_or_default();
    refuse!(
        at = matrix.path(),
        "it has been through {done}, so it is normalised already",
        "use it as it is, or start again from the raw values{raw}"
    )
}

fn check_suited(matrix: &Matrix, method: Method, scale: Scale, profile: &Profile) -> Result<()> {
    let (is_guess, evidence) = (matrix.metadata.scale.is_none(), scale::evidence(matrix, scale));
    if method == Method::Log2 && scale == Scale::Log2 {
        refuse!(
            at = matrix.path(),
            "{evidence} already",
            "give them to the next stage as they are, or shift the samples with --controls or --method ratio"
        );
    }
    if !suits(method, scale) {
        let better = default_method(scale, profile, usize::MAX, None);
        let otherwise = if is_guess { ", or give --scale if they are not" } else { "" };
        refuse!(
            at = matrix.path(),
            "{evidence}, which the method {method} does not suit",
            "use --method {better}{otherwise}"
        );
    }
    if method == Method::Vsn && is_guess && profile.are_at_one_level() {
        refuse!(
            at = matrix.path(),
            "the features are all at one level, as ratios and scaled abundances are, and vsn would distort their fold \
             changes",
            "use --method ratio or --method median or, if they are raw signals, add --scale intensity"
        );
    }
    Ok(())
}

fn check_options(options: &Options, method: Method, scale: Scale) -> Result<()> {
    let filter_flag = if options.filtering == Filtering::Off { "no-filter" } else { "min-count or --min-samples" };
    let takes_logs = !matches!(method, Method::Vsn | Method::Tmm) && scale != Scale::Log2;
    let given_and_used = [
        ("strata", options.strata.is_some(), method == Method::Vsn),
        (filter_flag, options.filtering != Filtering::Usual, method == Method::Tmm),
        ("controls", options.controls.is_some(), matches!(method, Method::Ratio | Method::Tmm | Method::Vsn)),
        ("save-model", options.keep_model, !matches!(method, Method::Median | Method::Tmm)),
        ("pseudocount", options.pseudocount.is_some(), takes_logs),
    ];
    match given_and_used.into_iter().find(|&(_, is_given, is_used)| is_given && !is_used) {
        Some((flag, ..)) => refuse!("--{flag} has no effect with --method {method} on {scale} values", "leave it out"),
        None => Ok(()),
    }
}
