//! What `threshold` records.
