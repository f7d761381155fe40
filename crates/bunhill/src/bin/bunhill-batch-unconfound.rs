//! `bunhill batch-unconfound` as a program.

include!("../launcher.rs");
