//! What `enrich` records.
