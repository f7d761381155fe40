//! Matrices and tables, and their storage as Parquet. Users' other formats are in `bunhill-formats`.
//!
//! [`Matrix`] streams a features-by-samples matrix in bounded memory. [`Table`] reads any other
//! table into a [`Frame`]. Writers return a [`Finished`] file, which appears under its name only
//! when it is committed. A missing number is null on disk and NaN in memory.

mod contain;
mod error;
mod frame;
pub mod limits;
mod matrix;
mod model;
mod output;
mod parquet;
pub mod sample_names;
mod scratch;
mod table;
pub mod text;

pub use arrow_array::{Array, ArrayRef, StringArray};
pub use bunhill_contracts::{FORMAT_VERSION, Kind, Metadata, Scale, Step};
pub use contain::{contain, is_contained};
pub use error::{Error, Result, nearest, suggestion};
pub use frame::{Frame, number_array};
pub use matrix::{Block, BlockStore, ColumnStore, Matrix, MatrixWriter, is_layer_column};
pub use model::Model;
pub use output::{Finished, Partial, commit, remove_partial_files};
pub use parquet::{Dataset, GridWriter, TableWriter, is_parquet, starts_with, write_table};
pub use scratch::Scratch;
pub use table::{Group, Table};
