//! The files of a Parquet table that is stored as a folder, which may be partitioned as `key=value/part.parquet`.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Far more keys than any table is partitioned by; it also ends a loop of links.
const MOST_KEYS: usize = 16;
/// Tables whose folders also hold old versions of their rows, by the entry that marks each.
const VERSIONED: [(&str, &str); 3] =
    [("_delta_log", "a Delta Lake"), (".hoodie", "an Apache Hudi"), ("metadata", "an Apache Iceberg")];

/// One file, with the values that its folders give to all its rows.
pub(super) struct File {
    pub(super) path: PathBuf,
    pub(super) partition: Vec<(String, Option<String>)>,
}

/// A file itself, or those of a folder, in order.
pub(super) fn files(path: &Path) -> Result<Vec<File>> {
    if let Some((_, kind)) = VERSIONED.iter().find(|(entry, _)| path.join(entry).is_dir()) {
        return Err(Error::input(path, format!("this is {kind} table, whose files include rows that were replaced"))
            .remedy("write its current version as plain Parquet"));
    }
    let mut files = Vec::new();
    collect(File { path: path.to_owned(), partition: Vec::new() }, &mut files)?;
    Ok(files)
}

fn collect(entry: File, files: &mut Vec<File>) -> Result<()> {
    if !entry.path.is_dir() {
        files.push(entry);
        return Ok(());
    }
    let listed = entry.path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| Error::input(&entry.path, error))?;
    // Shorter names first puts `part.2` before `part.10`.
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut partition = entry.partition.clone();
        match name.split_once('=') {
            Some((key, value)) if path.is_dir() && partition.len() < MOST_KEYS => {
                partition.push((unescaped(key), (value != "__HIVE_DEFAULT_PARTITION__").then(|| unescaped(value))));
            }
            // Spark's markers and checksums start with these.
            _ if name.starts_with(['_', '.']) => continue,
            _ if path.is_dir() => {
                return Err(Error::input(
                    &entry.path,
                    format!("its folder '{name}' is no partition of a Parquet table"),
                )
                .remedy("name a file"));
            }
            _ => {}
        }
        collect(File { path, partition }, files)?;
    }
    Ok(())
}

fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
