//! The names of the columns that one stage writes and another reads.

// Every table of features

/// The feature's id.
pub const FEATURE: &str = "feature";
/// The name of the contrast or tested term.
pub const CONTRAST: &str = "contrast";
/// The level of the config's `by` that the row belongs to.
pub const STRATUM: &str = "stratum";
/// `ok`, or why the row has no ordinary result.
pub const STATUS: &str = "status";

// Effects

/// The effect, in the matrix's units.
pub const ESTIMATE: &str = "estimate";
/// For a feature that is absent from one group, the effect that its true one exceeds in size.
pub const ESTIMATE_BOUND: &str = "estimate_bound";
/// The feature's mean value.
pub const ABUNDANCE: &str = "abundance";
/// The number of values in the reference group.
pub const N_REFERENCE: &str = "n_reference";
/// The number of values in the target group.
pub const N_TARGET: &str = "n_target";
/// The F statistic of a tested term.
pub const F: &str = "f";
/// The numerator's degrees of freedom of F.
pub const DF_NUMERATOR: &str = "df_numerator";
/// The mean square of a tested term.
pub const MEAN_SQUARE: &str = "mean_square";

// Tests

/// The prior's residual standard deviation.
pub const SIGMA_PRIOR: &str = "sigma_prior";
/// The prior's degrees of freedom.
pub const DF_PRIOR: &str = "df_prior";
/// The moderated residual standard deviation.
pub const SIGMA_SHRUNK: &str = "sigma_shrunk";
/// The estimate's standard error.
pub const SE: &str = "se";
/// The test's degrees of freedom.
pub const DF: &str = "df";
/// The moderated t statistic.
pub const T: &str = "t";
/// The two-sided p-value.
pub const P_VALUE: &str = "p_value";
/// The Benjamini-Hochberg adjusted p-value.
pub const Q_VALUE: &str = "q_value";
/// The lower end of the confidence interval.
pub const CI_LOW: &str = "ci_low";
/// The upper end of the confidence interval.
pub const CI_HIGH: &str = "ci_high";
/// The log odds that the feature responds: limma's B.
pub const LOG_ODDS: &str = "log_odds";

// Calls

/// The effect's posterior median.
pub const POSTERIOR_MEDIAN: &str = "posterior_median";
/// The effect's posterior mean.
pub const POSTERIOR_MEAN: &str = "posterior_mean";
/// The effect's posterior standard deviation.
pub const POSTERIOR_SD: &str = "posterior_sd";
/// The lower end of the credible interval.
pub const CREDIBLE_LOW: &str = "credible_low";
/// The upper end of the credible interval.
pub const CREDIBLE_HIGH: &str = "credible_high";
/// The posterior probability of an effect.
pub const PROB_NONZERO: &str = "prob_nonzero";
/// The local false sign rate.
pub const LFSR: &str = "lfsr";
/// The Bayes factor of an effect against none, as a logarithm to base 10.
pub const LOG10_BAYES_FACTOR: &str = "log10_bayes_factor";
/// Whether the row is called.
pub const CALLED: &str = "called";
/// 1 for up and -1 for down; null for an F test.
pub const DIRECTION: &str = "direction";

/// The columns that a later stage may add to effects, and whose names an annotation therefore cannot keep.
pub const ADDED_LATER: &[&str] = &[
    F,
    DF_NUMERATOR,
    MEAN_SQUARE,
    SIGMA_PRIOR,
    DF_PRIOR,
    SIGMA_SHRUNK,
    SE,
    DF,
    T,
    P_VALUE,
    Q_VALUE,
    CI_LOW,
    CI_HIGH,
    LOG_ODDS,
    POSTERIOR_MEDIAN,
    POSTERIOR_MEAN,
    POSTERIOR_SD,
    CREDIBLE_LOW,
    CREDIBLE_HIGH,
    PROB_NONZERO,
    LFSR,
    LOG10_BAYES_FACTOR,
    CALLED,
    DIRECTION,
];
