//! An HDF5 file, whose every fault is a refusal that names the file and the object.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunhill_tables::{Error, Result, contain, limits};
use hdf5_pure::{AttrValue, Dataset, File, FormatError, Source};

const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";

pub(crate) fn is_hdf5(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    let read = |file: fs::File| file.read_exact_at(&mut start, 0);
    path.is_file() && fs::File::open(path).and_then(read).is_ok() && start == *SIGNATURE
}

/// Reads by position, so that threads need not take turns.
struct Positioned {
    file: fs::File,
    length: u64,
}

impl Source for Positioned {
    fn len(&self) -> u64 {
        self.length
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::result::Result<(), FormatError> {
        self.file.read_exact_at(buffer, offset).map_err(|error| FormatError::Source(error.to_string()))
    }
}

#[derive(Clone)]
pub(crate) struct Hdf5 {
    pub(crate) path: PathBuf,
    file: Arc<File>,
    length: u64,
}

/// A dataset whose size is within what its file could hold.
pub(crate) struct Array {
    file: Hdf5,
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
    dataset: Dataset,
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::input(path, format!("it is damaged or cut short ({cause})")).remedy("download or save it again")
}

/// Runs the library, which may panic on a damaged file.
fn attempt<T>(path: &Path, object: &str, read: impl FnOnce() -> std::result::Result<T, hdf5_pure::Error>) -> Result<T> {
    match contain(read) {
        Some(Err(hdf5_pure::Error::Format(FormatError::UnsupportedFilter(filter)))) => {
            Err(Error::input(path, format!("{object} is compressed with HDF5's plug-in filter {filter}"))
                .remedy("save it with gzip, lzf or no compression"))
        }
        Some(result) => result.map_err(|error| damaged(path, format!("{object}: {error}"))),
        None => Err(damaged(path, format!("{object} cannot be decoded"))),
    }
}

impl Hdf5 {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::input(path, format!("cannot be read: {error}"));
        let file = fs::File::open(path).map_err(unreadable)?;
        let length = file.metadata().map_err(unreadable)?.len();
        let file = attempt(path, "its header", || File::from_source(Positioned { file, length }))?;
        let opened = Self { path: path.to_owned(), file: Arc::new(file), length };
        opened.members("/")?;
        Ok(opened)
    }

    pub(crate) fn damaged(&self, cause: impl Display) -> Error {
        damaged(&self.path, cause)
    }

    pub(crate) fn is_group(&self, name: &str) -> bool {
        attempt(&self.path, name, || self.file.group(name)).is_ok()
    }

    pub(crate) fn is_array(&self, name: &str) -> bool {
        attempt(&self.path, name, || self.file.dataset(name)).is_ok()
    }

    /// The names of a group's groups and datasets.
    pub(crate) fn members(&self, name: &str) -> Result<Vec<String>> {
        attempt(&self.path, name, || {
            let group = if name == "/" { self.file.root() } else { self.file.group(name)? };
            Ok([group.groups()?, group.datasets()?].concat())
        })
    }

    /// A group's attributes.
    pub(crate) fn attributes(&self, name: &str) -> Result<HashMap<String, AttrValue>> {
        attempt(&self.path, name, || self.file.group(name)?.attrs())
    }

    pub(crate) fn array(&self, name: &str) -> Result<Array> {
        let dataset = attempt(&self.path, name, || self.file.dataset(name))?;
        let (shape, width) = attempt(&self.path, name, || Ok((dataset.shape()?, dataset.element_size()?)))?;
        let chunk = attempt(&self.path, name, || dataset.chunk_shape())?.unwrap_or_default();
        let bytes = |shape: &[u64]| shape.iter().fold(width, |bytes, &extent| bytes.saturating_mul(extent.max(1)));
        if bytes(&shape).max(bytes(&chunk)) > limits::unpacked(self.length) {
            return Err(self.damaged(format!("{name} claims over 500 times the file's size, the limit")));
        }
        let shape = shape.into_iter().map(|extent| extent as usize).collect();
        Ok(Array { file: self.clone(), name: name.to_owned(), shape, dataset })
    }
}

impl Array {
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Dataset) -> std::result::Result<T, hdf5_pure::Error>) -> Result<T> {
        attempt(&self.file.path, &self.name, || read(&self.dataset))
    }

    pub(crate) fn damaged(&self, cause: impl Display) -> Error {
        self.file.damaged(format!("{} {cause}", self.name))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.file.path
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The extent of a chunk along each axis, or 1 if it has no chunks.
    pub(crate) fn chunk(&self) -> Result<Vec<usize>> {
        let chunk = self.read(Dataset::chunk_shape)?.unwrap_or_default();
        Ok((0..self.shape.len()).map(|axis| chunk.get(axis).map_or(1, |&extent| extent.max(1) as usize)).collect())
    }
}
