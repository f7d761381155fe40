//! Fitting a design to every feature of a matrix, for the stages that test contrasts.
//!
//! [`ModelFlags`] resolve to plain [`Options`]. A [`Study`] joins a matrix to its sheet, and holds an [`Experiment`]
//! for each model that passes the guards. Fitting what its features share gives a [`FittedModel`], from which each
//! feature's estimates and residuals stream in bounded memory.

mod answers;
mod centring;
mod count_model;
mod directions;
mod errors;
mod experiment;
mod fitted;
mod flags;
mod guards;
mod identity;
mod options;
mod pairs;
mod presence;
mod shared;
mod study;
mod subsample;

pub use answers::{Answers, Questions};
pub use experiment::Experiment;
pub use fitted::FittedModel;
pub use flags::ModelFlags;
pub use guards::{check_design, check_samples};
pub use options::{Absence, Centre, CountModel, Options};
pub use presence::{Absent, Presence};
pub use shared::{Shared, Shift};
pub use study::Study;
