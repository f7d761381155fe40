//! What stages agree on, so that a rename is a compile error.
//!
//! A table has a [`Kind`] and [`columns`]. Its [`Metadata`] says what it is, and holds a history of [`Step`]s, each
//! with its stage's typed [`records`].

mod adjustment;
pub mod columns;
mod history;
mod kind;
mod libraries;
mod metadata;
mod normalization;
pub mod records;
mod refusal;
mod scale;
mod units;
mod version_1;

pub use adjustment::*;
pub use history::{DamagedRecord, Record, Step};
pub use kind::Kind;
pub use libraries::*;
pub use metadata::{FORMAT_VERSION, Metadata};
pub use normalization::*;
pub use refusal::{Place, Refusal};
pub use scale::Scale;
pub use units::*;

/// Writes a value's name as a file's metadata spells it.
fn write_name(value: impl serde::Serialize, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
    formatter.pad(serde_json::json!(value).as_str().unwrap_or_default())
}
