//! Tail areas and quantiles, in logarithms wherever they could underflow.

mod beta;
pub mod f;
pub mod gamma;
pub mod normal;
mod student;

pub use student::StudentT;
