//! `bunhill report` as a program.

include!("../launcher.rs");
