//! A table's features: found in a saved model or in a user's list, or read a run at a time.

mod listed;
mod matching;
mod rows;

pub use listed::read_controls;
pub use matching::{Matching, Pair, layout};
pub use rows::Rows;
