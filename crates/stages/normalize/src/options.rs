//! What a caller can choose.

use bunhill_contracts::records::normalize::Normalized;
use bunhill_contracts::{CountFilter, NormalizationMethod};
use bunhill_tables::Model;

/// How to normalise. The defaults suit any matrix, and an option that its method has no use for is refused.
#[derive(Debug, Default)]
pub struct Options {
    /// The method; by default, the one that suits the scale.
    pub method: Option<NormalizationMethod>,
    /// For each row, whether it is known not to respond. The fit then rests on those alone.
    pub controls: Option<Vec<bool>>,
    /// vsn: an annotation whose levels are each calibrated alone.
    pub strata: Option<String>,
    /// What is added before the logarithm; by default 1 for TPM, and otherwise 0.
    pub pseudocount: Option<f64>,
    /// tmm: which features are kept.
    pub filtering: Filtering,
    /// tmm: sets of samples that will be compared on their own. A feature that passes the filter in one is kept.
    pub subsets: Vec<Vec<usize>>,
    /// A saved scale, on which each sample is put alone.
    pub model: Option<Model<Normalized>>,
    /// Whether to make the table of a model.
    pub keep_model: bool,
    /// The seed of the rows that a large matrix is fitted on.
    pub seed: u64,
}

/// Which features of a matrix of counts are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Filtering {
    /// Those that pass the default filter.
    #[default]
    Usual,
    /// Those that pass this one.
    By(CountFilter),
    /// All.
    Off,
}

impl Filtering {
    pub(crate) fn filter(self) -> Option<CountFilter> {
        match self {
            Self::Usual => Some(CountFilter::default()),
            Self::By(filter) => Some(filter),
            Self::Off => None,
        }
    }
}
