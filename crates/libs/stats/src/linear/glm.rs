//! Negative binomial models of counts, with quasi-likelihood dispersions (Lund, Nettleton, McCarthy and Smyth 2012).
//!
//! A count has mean mu = library size x 2^(x'beta) and variance sigma^2 (mu + phi mu^2). The dispersion phi follows
//! the abundance, and each feature has its own quasi-dispersion sigma^2: its deviance over its degrees of freedom,
//! both adjusted for small counts (Chen et al. 2025), and raised towards Pearson's statistic where that is larger.
//! A test is the drop in deviance over sigma^2.
//!
//! The counts are recovered from log counts per million. At the fit, the model is a weighted least-squares problem in
//! the working values, so blocks, sample weights and hidden factors act as they do on any values. The cost is about
//! ten such problems for each feature, and four more for each contrast.

mod dispersion;
mod moments;
mod newton;

pub use dispersion::NegativeBinomial;
pub(super) use newton::CountFitter;
