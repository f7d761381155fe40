//! The numbers in a run of effects that the tests rest on.

use bunhill_contracts::columns::{ABUNDANCE, DF_NUMERATOR, ESTIMATE, ESTIMATE_BOUND, FEATURE, MEAN_SQUARE};
use bunhill_contracts::records::contrast::{ABSENCE_P_VALUE, DF_RESIDUAL, SIGMA, STDEV_UNSCALED};
use bunhill_stage::Result;
use bunhill_tables::Frame;

/// A list for each column, with NaN where a row has no such number.
pub(crate) struct Estimates {
    pub(crate) variance: Vec<f64>,
    pub(crate) df_residual: Vec<f64>,
    pub(crate) abundance: Vec<f64>,
    pub(crate) value: Vec<f64>,
    pub(crate) unscaled_sd: Vec<f64>,
    /// Of F tests.
    pub(crate) mean_square: Vec<f64>,
    pub(crate) df_numerator: Vec<f64>,
    /// Of features that are absent from one group.
    pub(crate) absence_p_value: Vec<f64>,
    pub(crate) bound: Vec<f64>,
}

impl Estimates {
    pub(crate) const COLUMNS: &[&str] = &[
        SIGMA,
        DF_RESIDUAL,
        ABUNDANCE,
        ESTIMATE,
        STDEV_UNSCALED,
        MEAN_SQUARE,
        DF_NUMERATOR,
        ABSENCE_P_VALUE,
        ESTIMATE_BOUND,
    ];

    /// The columns that choosing a sample of the features needs.
    pub(crate) fn columns_with_ids() -> Vec<&'static str> {
        [Self::COLUMNS, &[FEATURE]].concat()
    }

    pub(crate) fn of(frame: &Frame) -> Result<Self> {
        Ok(Self {
            variance: frame.numbers(SIGMA)?.iter().map(|sigma| sigma * sigma).collect(),
            df_residual: frame.numbers(DF_RESIDUAL)?,
            abundance: frame.numbers(ABUNDANCE)?,
            value: frame.numbers(ESTIMATE)?,
            unscaled_sd: frame.numbers(STDEV_UNSCALED)?,
            mean_square: frame.numbers_or_missing(MEAN_SQUARE)?,
            df_numerator: frame.numbers_or_missing(DF_NUMERATOR)?,
            absence_p_value: frame.numbers_or_missing(ABSENCE_P_VALUE)?,
            bound: frame.numbers_or_missing(ESTIMATE_BOUND)?,
        })
    }

    /// Whether both would give the same prior, as the contrasts of one model do.
    pub(crate) fn have_the_variances_of(&self, other: &Self) -> bool {
        let same = |own: &[f64], other: &[f64]| own.iter().map(|x| x.to_bits()).eq(other.iter().map(|x| x.to_bits()));
        same(&self.variance, &other.variance)
            && same(&self.df_residual, &other.df_residual)
            && same(&self.abundance, &other.abundance)
    }
}
