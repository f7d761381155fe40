//! What a format must say of itself to be read.

use std::path::{Path, PathBuf};

use bunhill_tables::{Frame, Result};

use super::header::Header;
use super::layout::Layout;
use super::long::Pivot;
use super::options::ReadOptions;
use super::per_sample::SampleFormat;
use super::source::Source;
use crate::delimited::Delimited;

pub(super) struct Format {
    /// Its name, for the log and the history.
    pub(super) name: &'static str,
    pub(super) reader: Reader,
}

/// Reads several files as one matrix.
type ReadSeveral = fn(&[PathBuf], &ReadOptions) -> Result<Source>;

/// Reads what a file says of its samples.
pub(super) type ReadSheet = fn(Delimited) -> Result<Option<Frame>>;

/// How a format is known, and then read.
pub(super) enum Reader {
    /// A binary file or a folder, which a library reads.
    Binary {
        recognizes: fn(&Path) -> bool,
        read: fn(&Path, &ReadOptions) -> Result<Source>,
        sheet: fn(&Path) -> Result<Frame>,
    },
    /// Text that is known by its first cell, and describes its samples above its values.
    Preamble {
        recognizes: fn(&str) -> bool,
        read: fn(Delimited, &ReadOptions) -> Result<Source>,
        sheet: ReadSheet,
        /// The ending of its files, and their reader, if a study has several.
        several: Option<(&'static str, ReadSeveral)>,
    },
    /// A file for each sample.
    PerSample(SampleFormat),
    /// A row for each feature and sample, known by its header.
    Long(fn(&Header) -> Option<Pivot>),
    /// A row for each feature and a column for each sample, known by its header.
    Wide(fn(&Header) -> Option<Layout>),
    /// Text that is no matrix, known by how its first cell starts.
    OtherText { starts: &'static [&'static str], remedy: &'static str },
    /// A program's table that holds no matrix, known by these columns.
    OtherTable { columns: &'static [&'static str], remedy: &'static str },
}
