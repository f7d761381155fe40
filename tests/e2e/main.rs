//! End-to-end tests: they run the programs that `cargo build` made, as a user would.

mod batch;
mod calibration;
mod classify;
mod contrast;
mod design;
mod docs;
mod enrich;
mod export;
mod format_versions;
mod front_door;
mod genetics;
mod guards;
mod import;
mod invariance;
mod limma;
mod normalize;
mod output;
mod report;
mod sequence;
mod summarize;
mod support;
mod threshold;
