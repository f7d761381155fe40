//! Output that appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

static PARTIAL_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn partial_files() -> MutexGuard<'static, Vec<PathBuf>> {
    PARTIAL_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes every file that is not yet committed, for a process that is about to end on a signal.
/// No file can be started or committed afterwards.
pub fn remove_partial_files() {
    let files = partial_files();
    for path in files.iter() {
        let _ = fs::remove_file(path);
    }
    std::mem::forget(files);
}

/// A hidden file beside its destination. It is deleted if dropped.
#[derive(Debug)]
pub struct Partial {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Partial {
    /// Starts a file, making its folder if need be.
    pub fn create(destination: &Path) -> Result<Self> {
        if destination.file_name().is_none() || fs::metadata(destination).is_ok_and(|found| !found.is_file()) {
            return Err(Error::input(destination, "an output must be an ordinary file").remedy("name one"));
        }
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut files = partial_files();
        let mut builder = tempfile::Builder::new();
        // The umask then applies, as shared folders on clusters need.
        builder.prefix(".bunhill-").suffix(".partial").permissions(Permissions::from_mode(0o666));
        let file = fs::create_dir_all(folder).and_then(|()| builder.tempfile_in(folder));
        let file = file.map_err(|error| Error::input(destination, format!("cannot be written: {error}")))?;
        // A file that someone has made private stays so. Not every file system has permissions to set.
        if let Ok(earlier) = fs::metadata(destination) {
            let _ = file.as_file().set_permissions(earlier.permissions());
        }
        files.push(file.path().to_owned());
        Ok(Self { file, destination: destination.to_owned() })
    }

    /// A whole file from one function that writes it.
    pub fn write(destination: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<Finished> {
        let partial = Self::create(destination)?;
        let mut writer = BufWriter::with_capacity(1 << 18, partial.handle()?);
        write(&mut writer).and_then(|()| writer.flush()).map_err(|error| partial.failed(error))?;
        partial.finish()
    }

    /// A handle to write through.
    pub fn handle(&self) -> Result<File> {
        self.file.as_file().try_clone().map_err(|error| self.failed(error))
    }

    /// The error for a failure to write this file.
    pub fn failed(&self, error: impl std::fmt::Display) -> Error {
        Error::output(&self.destination, error)
    }

    /// Waits until the disk holds everything written.
    pub fn finish(self) -> Result<Finished> {
        self.file.as_file().sync_all().map_err(|error| self.failed(error))?;
        Ok(Finished(self))
    }
}

/// A complete file that does not yet have its name.
#[derive(Debug)]
#[must_use = "the file is deleted unless it is committed"]
pub struct Finished(Partial);

/// Gives finished files their names. A stage commits all its outputs together, as its last act.
pub fn commit(files: impl IntoIterator<Item = Finished>) -> Result<()> {
    let files: Vec<Finished> = files.into_iter().collect();
    let _no_signal_between_renames = partial_files();
    files.into_iter().try_for_each(|Finished(Partial { file, destination })| {
        file.persist(&destination).map(drop).map_err(|error| Error::output(&destination, error.error))
    })
}
