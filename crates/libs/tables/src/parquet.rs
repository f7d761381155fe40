//! Reading and writing Parquet.

mod dataset;
mod folder;
mod grid;
mod numbers;
mod positioned;
mod writer;

pub use dataset::{Dataset, is_parquet, starts_with};
pub use grid::GridWriter;
pub use writer::{TableWriter, write_table};

/// The key of our [`Metadata`](crate::Metadata) in a file's footer.
const METADATA_KEY: &str = "bunhill";
