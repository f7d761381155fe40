//! What each stage fitted, as it records it in a table's history.

pub mod associate;
pub mod batch_unconfound;
pub mod block_align;
pub mod classify;
pub mod contrast;
pub mod enrich;
pub mod evo_distance;
pub mod gather;
pub mod genomic_select;
pub mod import;
pub mod normalize;
pub mod qtl_scan;
pub mod shrink_variance;
pub mod summarize;
pub mod threshold;
