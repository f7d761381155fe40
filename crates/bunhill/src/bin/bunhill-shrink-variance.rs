//! `bunhill shrink-variance` as a program.

include!("../launcher.rs");
