//! `bunhill contrast` as a program.

include!("../launcher.rs");
