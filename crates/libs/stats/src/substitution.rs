//! How residues replace one another: alphabets, rate models, tables of odds, and the trees that distances imply.
//!
//! The odds of residues a and b are P(a, b | related) / (p_a p_b), with p the background frequencies.

mod alphabet;
mod composition;
mod odds;
mod published;
mod rates;
mod spectrum;
mod tree;

pub use alphabet::Alphabet;
pub use composition::estimate_composition;
pub use odds::Odds;
pub use published::{ProteinRates, ProteinScores};
pub use rates::RateModel;
pub use spectrum::Spectrum;
pub use tree::{Branch, Tree, Triangle};
