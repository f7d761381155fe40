//! One of several equal runs of a matrix's features.

pub use bunhill_contracts::records::contrast::Shard;
