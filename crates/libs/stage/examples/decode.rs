//! Decodes a matrix and does nothing else: the floor for the benchmarks.

use std::path::PathBuf;

use bunhill_stage::{ReadFlags, Result};

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).unwrap_or_default());
    ReadFlags::default().open(&path)?.stream_blocks(|block| {
        std::hint::black_box(block);
        Ok(())
    })
}
