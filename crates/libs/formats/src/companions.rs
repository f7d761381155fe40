//! The files that are read with an input although no flag names them.

use std::path::{Path, PathBuf};

use crate::{genetics, import};

/// Every other file that reading `path` reads: those of a folder, those that a sheet names, a table of lengths
/// beside the counts, or PLINK's .bim and .fam. A workflow must stage them, and no output may replace one.
pub fn companions(path: &Path) -> Vec<PathBuf> {
    let mut files = import::files_read_with(path);
    files.extend(genetics::companions(path));
    files
}
