//! `bunhill genomic-select` as a program.

include!("../launcher.rs");
