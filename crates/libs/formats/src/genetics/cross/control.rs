//! R/qtl2's control file, in YAML or JSON, which names the files of a cross.

use std::path::{Path, PathBuf};

use crate::genetics::{beside, has_extension};
use crate::yaml::Node;

pub(super) const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The files that a control file names. There are none if `path` is not one.
pub(in crate::genetics) fn companions(path: &Path) -> Vec<PathBuf> {
    let control = has_extension(path, &EXTENSIONS).then(|| Node::read(path).ok()).flatten();
    let Some(control) = control else { return Vec::new() };
    let tables = ["geno", "gmap", "pheno", "covar"].map(|key| control.get(key));
    let columns = ["sex", "cross_info"].map(|key| control.get(key).map(|entry| entry.get("file").unwrap_or(entry)));
    let names = tables.into_iter().chain(columns).flatten().filter_map(Node::texts).flatten();
    names.map(|name| locate(path, name)).collect()
}

fn locate(control: &Path, name: &str) -> PathBuf {
    beside(control, |control| control.with_file_name(name))
}
