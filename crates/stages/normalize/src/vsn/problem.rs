//! The layout of the values that vsn is fitted to.

/// A saved model's mean of h for each row, and its variance.
#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub(super) means: &'a [f64],
    pub(super) variance: f64,
}

pub(super) struct Problem<'a> {
    pub(super) samples: usize,
    /// Each row's stratum.
    pub(super) strata: &'a [usize],
    pub(super) stratum_count: usize,
    pub(super) reference: Option<Reference<'a>>,
}
