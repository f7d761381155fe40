//! What `associate` records.
