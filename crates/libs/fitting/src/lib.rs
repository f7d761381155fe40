//! Fitting a design to every feature of a matrix.
