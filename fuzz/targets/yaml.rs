//! YAML, as configs and contrasts files are read.
#![no_main]

libfuzzer_sys::fuzz_target!(|source: &str| {
    let _ = bunhill_formats::yaml::Node::parse(source);
});
