//! Formulas, and what the sheet says.
