//! What `qtl-scan` records.
