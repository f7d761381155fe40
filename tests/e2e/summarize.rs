//! Rows into genes and proteins, and columns into samples.
