//! How to test sets, as plain data.

use std::str::FromStr;

use bunhill_contracts::records::enrich::Method;

/// Which sets to test, and how.
#[derive(Clone, Debug)]
pub struct SetOptions {
    /// The test.
    pub method: Method,
    /// What [`Method::Camera`] takes the correlation between a set's members to be.
    pub correlation: Correlation,
    /// The annotation that the members are values of, or `None` for the one that matches best.
    pub set_ids: Option<String>,
    /// Whether members match in any letter case.
    pub ignore_case: bool,
    /// The fewest measured members of a tested set.
    pub min_size: usize,
    /// The most.
    pub max_size: usize,
    /// The false discovery rate at which sets are called.
    pub fdr: f64,
    /// Whether a comparison that is confounded with batch gives untested sets in place of a refusal.
    pub allow_confounded: bool,
}

impl Default for SetOptions {
    fn default() -> Self {
        Self {
            method: Method::Score,
            correlation: Correlation::default(),
            set_ids: None,
            ignore_case: false,
            min_size: 10,
            max_size: 500,
            fdr: 0.05,
            allow_confounded: false,
        }
    }
}

impl SetOptions {
    pub(crate) fn assumed_correlation(&self) -> Option<f64> {
        match (self.method, self.correlation) {
            (Method::Camera, Correlation::Assumed(correlation)) => Some(correlation),
            _ => None,
        }
    }
}

/// The mean correlation between the members of a set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Correlation {
    /// The same for every set.
    Assumed(f64),
    /// Each set's own, from the residuals.
    Estimated,
}

impl Default for Correlation {
    /// limma's.
    fn default() -> Self {
        Self::Assumed(0.01)
    }
}

impl FromStr for Correlation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(correlation) if (0.0..1.0).contains(&correlation) => Ok(Self::Assumed(correlation)),
            _ if text == "estimate" => Ok(Self::Estimated),
            _ => Err("expected a number from 0 to below 1, or `estimate`"),
        }
    }
}
