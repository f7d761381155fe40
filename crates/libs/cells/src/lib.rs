//! Single-cell matrices, read as a stream.
