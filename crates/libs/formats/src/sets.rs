//! Collections of gene sets.
