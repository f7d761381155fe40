//! Keeps two runs from writing to one folder at once.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bunhill_stage::{Result, refusal, refuse};

/// The lock's file, for the handler of signals.
static HELD: Mutex<Option<PathBuf>> = Mutex::new(None);

/// An advisory lock on a hidden file, which also holds between the nodes of a cluster. The system releases it when
/// the process ends, so a file that a kill leaves behind stops nobody.
pub(crate) struct FolderLock {
    _file: File,
}

impl FolderLock {
    /// Locks a folder, making it if need be.
    pub(crate) fn take(folder: &Path) -> Result<Self> {
        let path = folder.join(".bunhill.lock");
        let unwritable = |error| refusal!(at = folder, "cannot be written: {error}", "choose another folder with -o");
        fs::create_dir_all(folder).map_err(unwritable)?;
        loop {
            let file = File::options().append(true).create(true).open(&path).map_err(unwritable)?;
            // Any other failure is a file system that has no locks, which is no reason to stop.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                refuse!(at = folder, "another run is writing here", "wait for it, or choose another folder with -o");
            }
            // The last holder may have deleted the file between our opening and our locking it.
            let locked = file.metadata().map_err(unwritable)?.ino();
            if path.metadata().is_ok_and(|named| named.ino() == locked) {
                *HELD.lock().unwrap_or_else(PoisonError::into_inner) = Some(path);
                return Ok(Self { _file: file });
            }
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        remove_file();
    }
}

pub(super) fn remove_file() {
    if let Some(path) = HELD.lock().unwrap_or_else(PoisonError::into_inner).take() {
        let _ = fs::remove_file(path);
    }
}
