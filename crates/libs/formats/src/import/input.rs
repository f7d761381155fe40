//! An input as a whole: its format's matrix, turned if need be, with its lengths and annotation.

use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Matrix, Metadata, Result, is_layer_column};

use super::options::ReadOptions;
use super::source::Source;
use super::{features, formats, lengths, open, transpose};

/// Opens a matrix in any known format.
pub fn open_matrix(path: &Path, options: &ReadOptions) -> Result<Matrix> {
    Source::open(&[path.to_owned()], options)?.into_matrix()
}

impl Source {
    /// Opens a matrix: one file or folder, or a file for each sample. Only the first rows are read, unless the
    /// samples are known from nothing less than all of them, as in a long table.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let mut source = open::by_format(paths, options)?;
        if source.samples.is_empty() {
            source = source.loaded()?;
        }
        if source.samples.iter().any(|name| is_layer_column(name)) {
            source = source.then(Matrix::with_layers_parted).loaded()?;
        }
        if options.transpose || [open::TABLE, open::PARQUET].contains(&source.format) {
            source = transpose::if_in_rows(source, options)?;
        }
        source = with_lengths(source, &paths[0], options)?;
        let Some(path) = options.features.clone() else { return Ok(source) };
        Ok(source.then(move |matrix| {
            let annotated = features::annotate(matrix.features(), &path)?;
            matrix.with_features(annotated)
        }))
    }

    /// Whether the matrix is Parquet that is read as it lies, so that importing it would gain nothing.
    pub fn is_plain_parquet(&self) -> bool {
        self.format == open::PARQUET
    }

    /// The scale, units and history of a matrix, from its first rows alone in every format.
    pub fn metadata_of(paths: &[PathBuf], options: &ReadOptions) -> Result<Metadata> {
        Ok(open::by_format(paths, options)?.metadata)
    }
}

fn with_lengths(source: Source, path: &Path, options: &ReadOptions) -> Result<Source> {
    if options.no_lengths {
        return Ok(source.then(|matrix| Ok(matrix.with_lengths(None).with_abundances(None))));
    }
    if options.lengths.is_some() && formats::is_length_scaled(path) {
        return Err(Error::input(path, "these counts are already corrected for length").remedy("leave out --lengths"));
    }
    let beside = || formats::lengths_beside(path).filter(|_| source.format == formats::NF_CORE);
    let Some(table) = options.lengths.clone().or_else(beside) else { return Ok(source) };
    Ok(source.then(move |matrix| {
        let lengths = open::by_format(std::slice::from_ref(&table), &ReadOptions::default())?.into_matrix()?;
        tracing::info!("{}: using these effective lengths", table.display());
        lengths::attach(matrix, &lengths)
    }))
}
