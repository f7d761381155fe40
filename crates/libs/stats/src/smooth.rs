//! Smoothers of one variable against another.

mod curve;
mod lowess;
mod spline;

pub use curve::Curve;
pub use lowess::Lowess;
pub use spline::natural_spline_basis;
