//! Room on disk for what does not fit in memory.

use std::fs::File;
use std::os::unix::fs::FileExt;

use bytemuck::Pod;

use crate::{Error, Result};

/// An array of plain values in a nameless file under `TMPDIR`, which vanishes with the process.
/// Threads may read and write different parts at once.
#[derive(Debug)]
pub struct Scratch(File);

fn failed(error: std::io::Error) -> Error {
    Error::output(&std::env::temp_dir(), format!("{error}; set TMPDIR to a folder with room for the matrix"))
}

impl Scratch {
    /// An empty array.
    pub fn new() -> Result<Self> {
        tempfile::tempfile().map(Self).map_err(failed)
    }

    /// Stores `values` from position `start`, counted in values.
    pub fn write<T: Pod>(&self, start: usize, values: &[T]) -> Result<()> {
        self.0.write_all_at(bytemuck::cast_slice(values), (start * size_of::<T>()) as u64).map_err(failed)
    }

    /// Fills `values` from position `start`.
    pub fn read<T: Pod>(&self, start: usize, values: &mut [T]) -> Result<()> {
        self.0.read_exact_at(bytemuck::cast_slice_mut(values), (start * size_of::<T>()) as u64).map_err(failed)
    }
}
