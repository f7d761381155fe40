//! `bunhill qtl-scan` as a program.

include!("../launcher.rs");
