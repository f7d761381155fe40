//! What `enrich` records, and the columns of its table that no other has.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Record;

/// The set's name.
pub const SET: &str = "set";
/// The file that the set came from, without its folder and extensions.
pub const COLLECTION: &str = "collection";
/// The number of its members that were tested.
pub const SIZE: &str = "size";
/// The mean effect of its members, in the matrix's units.
pub const MEAN_EFFECT: &str = "mean_effect";
/// The members that moved most in the set's direction, parted by semicolons.
pub const LEADING_FEATURES: &str = "leading_features";
/// For a called set, the stronger one that it mostly repeats.
pub const REPEATS: &str = "repeats";

/// A test of sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The members' mean t against the others', allowing for both the subjects and the features that respond.
    #[default]
    Score,
    /// Wu and Smyth's competitive test.
    Camera,
    /// The limit of Wu and others' self-contained rotation test.
    Fry,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::write_name(self, formatter)
    }
}

/// How sets were tested, and what a report draws of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Enriched {
    /// The test.
    pub method: Method,
    /// The false discovery rate at which sets are called.
    pub fdr: f64,
    /// The fewest and the most members of a tested set.
    pub sizes: [usize; 2],
    /// The correlation between a set's members, if it was assumed and not estimated.
    pub assumed_correlation: Option<f64>,
    /// The column of statistics, if a table of results was tested in place of a matrix.
    pub statistic: Option<String>,
    /// Why no set was tested, if a comparison is confounded with batch.
    pub confounded: Option<String>,
    /// How each collection matched the features.
    pub collections: Vec<MatchedCollection>,
    /// The contrasts, in the table's order.
    pub contrasts: Vec<EnrichedContrast>,
}

/// How a collection matched the features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MatchedCollection {
    /// Its name in the table.
    pub name: String,
    /// `feature`, or the annotation that its members are values of.
    pub column: String,
    /// The number of distinct ids in its sets.
    pub members: usize,
    /// The number of those that name a feature.
    pub matched: usize,
    /// The number of its sets.
    pub sets: usize,
    /// The number of those whose size can be tested.
    pub testable: usize,
}

/// The sets of one contrast.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EnrichedContrast {
    /// Its name.
    pub contrast: String,
    /// The number of sets that were tested.
    pub tested: usize,
    /// The number that were called.
    pub called: usize,
    /// The number of those that repeat no other.
    pub themes: usize,
    /// The number of features that were ranked.
    pub features: usize,
    /// The sheet's column that the contrast compares, if there is one.
    pub variable: Option<String>,
    /// The samples whose scores are kept, each with its value of `variable`.
    pub samples: Vec<[String; 2]>,
    /// The strongest themes or, if none is called, the strongest sets.
    pub top: Vec<TopSet>,
}

/// One of a contrast's strongest sets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TopSet {
    /// Its name.
    pub set: String,
    /// Its score, and the ends of the 95% interval.
    pub estimate: [f64; 3],
    /// Its q-value.
    pub q_value: f64,
    /// Its members' places among the features, from 0 for the highest t.
    pub ranks: Vec<u32>,
    /// Its score in each of the contrast's `samples`.
    pub scores: Vec<Option<f32>>,
}

impl Record for Enriched {
    const STAGE: &'static str = "enrich";
}
