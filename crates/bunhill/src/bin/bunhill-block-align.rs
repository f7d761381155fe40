//! `bunhill block-align` as a program.

include!("../launcher.rs");
