//! The mixed model of genetics: kinship from markers, and its variances by restricted maximum likelihood (REML).
//!
//! A [`Panel`] holds centred genotypes, and [`kinship`] multiplies them. A trait's records are reduced to [`Lines`],
//! and then to a [`Training`] set with uncorrelated noise. [`reml`] estimates the variances, and [`Blup`] predicts.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
mod blup;
mod by_markers;
mod by_samples;
mod factor;
mod lines;
mod panel;
mod products;
pub mod reml;
#[doc(hidden)]
pub mod testing;
mod training;

pub use blup::{Blup, Solution};
pub use by_samples::BySamples;
pub use factor::{Factor, Whitener};
pub use lines::{Lines, Record};
pub use panel::Panel;
pub use products::{add_kinship, kinship, mirror};
pub use training::{PureError, Training, least_squares};

/// The arithmetic of a fit broke down, for the reason given.
#[derive(Debug)]
pub struct Breakdown(pub String);
