//! `bunhill summarize` as a program.

include!("../launcher.rs");
