//! Genotypes, crosses and their phenotypes.

pub mod cross;
pub mod genotypes;

use std::path::{Path, PathBuf};

use bunhill_tables::Result;

use crate::delimited::{Delimited, Row};

/// The files that are read with this one though no flag names them: a .bed's .bim and .fam, or those that an R/qtl2
/// control file lists. Any other file has none.
pub fn companions(path: &Path) -> Vec<PathBuf> {
    if has_extension(path, &["bed"]) { genotypes::plink::companions(path).into() } else { cross::companions(path) }
}

/// Consumes the rows up to the next that is neither blank nor a note, and returns that one.
fn next_data_row(file: &mut Delimited) -> Result<Option<Row>> {
    std::iter::from_fn(|| file.next_row().transpose()).find(|row| !matches!(row, Ok(row) if !row.is_data())).transpose()
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The file that `locate` places beside `path`. A workflow engine may link `path` alone, and it is then beside the
/// link's target.
fn beside(path: &Path, locate: impl Fn(&Path) -> PathBuf) -> PathBuf {
    let near = locate(path);
    let target = path.canonicalize().ok().filter(|_| path.is_symlink() && !near.exists());
    target.map_or(near, |target| locate(&target))
}
