//! Matching a matrix's features to those of a saved model or a list.
