//! What `classify` records.
