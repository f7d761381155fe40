//! What `genomic-select` records.
