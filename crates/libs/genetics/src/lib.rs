//! The inputs of the genetics stages: the flags that read genotypes, and phenotypes joined to them.

mod flags;
mod join;
mod phenotypes;

pub use flags::{GenotypeFlags, protect_companions};
pub use join::{Joined, genotyped_rows};
pub use phenotypes::{Phenotypes, Request, Trait, numbers};
