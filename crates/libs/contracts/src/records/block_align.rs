//! What `block-align` records.
