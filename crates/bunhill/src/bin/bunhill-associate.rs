//! `bunhill associate` as a program.

include!("../launcher.rs");
