//! Finds a matrix's features in a saved model, or in a list that the user gave.

mod listed;
mod matching;

pub use listed::read_controls;
pub use matching::{Matching, Pair, layout};
