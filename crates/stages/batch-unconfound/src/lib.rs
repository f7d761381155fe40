//! Separates treatment from batch, in any layout, and writes calls or an adjusted matrix.
//!
//! [`unconfound`] is the sampler as a function. `run` turns flags into calls of the methods, and writes their files;
//! `gibbs` and `combat` are mathematics, free of both.

mod adjustment;
mod batches;
mod calls;
mod checks;
mod combat;
mod controls;
mod counts;
mod declaration;
mod flags;
mod forecast;
mod gibbs;
mod options;
mod rows;
mod run;
mod study;
mod summary;
mod training;

pub use flags::Args;
pub use options::Options;
pub use study::{Unconfounded, unconfound};
