//! `bunhill classify` as a program.

include!("../launcher.rs");
