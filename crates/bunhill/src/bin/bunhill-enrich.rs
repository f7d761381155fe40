//! `bunhill enrich` as a program.

include!("../launcher.rs");
