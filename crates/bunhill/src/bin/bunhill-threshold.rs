//! `bunhill threshold` as a program.

include!("../launcher.rs");
