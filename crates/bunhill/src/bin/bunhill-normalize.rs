//! `bunhill normalize` as a program.

include!("../launcher.rs");
