//! One of several equal runs of a matrix's features.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The `number`th of `count` runs, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// K of `K/N`.
    pub number: usize,
    /// N of `K/N`.
    pub count: usize,
}

impl Shard {
    /// The limit on N.
    pub const MOST: usize = 10_000;

    /// Its rows, of a matrix with this many.
    pub fn rows(&self, total: usize) -> Range<usize> {
        total * (self.number - 1) / self.count..total * self.number / self.count
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text
            .split_once('/')
            .and_then(|(number, count)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? }));
        let valid = |shard: &Self| (1..=shard.count).contains(&shard.number) && shard.count <= Self::MOST;
        shard
            .filter(valid)
            .ok_or(format!("expected K/N, such as 1/10, with K from 1 to N and N at most {}", Self::MOST))
    }
}
