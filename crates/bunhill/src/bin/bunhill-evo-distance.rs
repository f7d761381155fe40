//! `bunhill evo-distance` as a program.

include!("../launcher.rs");
