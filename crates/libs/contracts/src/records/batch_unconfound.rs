//! What `batch-unconfound` records.
