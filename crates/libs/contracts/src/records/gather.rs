//! What `gather` records.

use serde::{Deserialize, Serialize};

use crate::{Metadata, Record};

/// The strata of a table that has a [`STRATUM`](crate::columns::STRATUM) column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gathered {
    /// The sheet's column whose levels they are.
    pub by: String,
    /// The metadata of each stratum's own table, in the order of the rows. Each names its stratum.
    pub strata: Vec<Metadata>,
    /// The levels that were not analysed.
    pub skipped: Vec<Skipped>,
}

/// A stratum that was not analysed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    /// Its level.
    pub name: String,
    /// Why, as a phrase.
    pub reason: String,
}

impl Record for Gathered {
    const STAGE: &'static str = "gather";
}
