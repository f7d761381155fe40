//! Mathematics on slices. This crate opens no file and knows no flag.
//!
//! A missing value is NaN. No result depends on the number of threads.

pub mod adjustment;
pub mod centre;
pub mod chains;
pub mod detection;
pub mod distributions;
pub mod fdr;
pub mod folds;
pub mod latent;
pub mod linalg;
pub mod linear;
pub mod optimize;
pub mod random;
pub mod score_map;
pub mod simd;
pub mod smooth;
pub mod substitution;
pub mod summary;
pub mod variance_prior;

pub use linear::voom;
