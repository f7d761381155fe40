//! What `evo-distance` records.
