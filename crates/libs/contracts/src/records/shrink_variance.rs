//! What `shrink-variance` records.
