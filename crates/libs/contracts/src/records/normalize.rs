//! What `normalize` records.
