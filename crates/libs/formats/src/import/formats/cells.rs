//! Single cells: AnnData's .h5ad, and 10x's .h5 files and Matrix Market folders.

use std::path::{Path, PathBuf};

use bunhill_cells::Cells;
use bunhill_tables::Result;

use crate::import::format::{Format, Reader};
use crate::import::options::ReadOptions;
use crate::import::sample_files;
use crate::import::source::Source;

pub(super) const CELLS: Format = Format {
    name: "single cells",
    reader: Reader::Binary { recognizes: Cells::recognizes, read, sheet: |path| Cells::open(path, None)?.sheet() },
};

fn read(path: &Path, options: &ReadOptions) -> Result<Source> {
    let (cells, scale) = (Cells::open(path, options.layer.as_deref())?, options.scale);
    let (format, metadata, ids, sheet) = (cells.format, cells.metadata(), cells.ids(), cells.sheet()?);
    let source = Source::deferred(metadata, ids, move || Ok(cells.into_matrix(scale)?.into()));
    Ok(source.with_sheet(Some(sheet)).named(format))
}

/// The features and barcodes beside a `matrix.mtx`.
pub(in crate::import) fn beside_cells(path: &Path) -> Vec<PathBuf> {
    let Some(prefix) = sample_files::stem_before(path, "matrix.mtx") else { return Vec::new() };
    let names = ["features.tsv", "genes.tsv", "barcodes.tsv"].into_iter();
    let paths = names.flat_map(|name| ["", ".gz"].map(|packing| path.with_file_name([prefix, name, packing].concat())));
    paths.filter(|path| path.exists()).collect()
}
