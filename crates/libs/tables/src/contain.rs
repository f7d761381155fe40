//! The Parquet and workbook libraries panic on some damaged files. Such a panic is the file's fault, not a bug.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static CONTAINED: Cell<bool> = const { Cell::new(false) });

/// Runs a decoder on this thread; `None` if it panicked.
pub fn contain<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let outer = CONTAINED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    CONTAINED.set(outer);
    result.ok()
}

/// Whether a panic on this thread would become an error, so that a program's panic hook need not print it.
pub fn is_contained() -> bool {
    CONTAINED.get()
}
