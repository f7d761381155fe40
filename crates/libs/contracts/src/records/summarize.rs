//! What `summarize` records.
