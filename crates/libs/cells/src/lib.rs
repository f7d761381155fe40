//! Single-cell matrices, read as a stream: AnnData's `.h5ad`, and 10x Genomics' folders and `.h5`.
//!
//! Opening a file reads its features and its cells' ids. The values stay on disk until [`Cells::sum`] adds them up
//! by sample, so memory grows with the samples and not with the stored values.

mod anndata;
mod hdf5;
mod libraries;
mod market;
mod sum;
mod tenx;
mod values;

use std::path::{Path, PathBuf};

use bunhill_tables::{Array, ArrayRef, Error, Frame, Kind, Matrix, Metadata, Result, Scale, StringArray, limits};

use crate::anndata::Dataframe;
use crate::hdf5::Hdf5;
use crate::values::Values;

/// The most values of a matrix that has a column for every cell: 8 GB of scratch space.
const MOST_DENSE_VALUES: usize = 1_000_000_000;

/// An open file of cells.
pub struct Cells {
    /// The format's name, for the log.
    pub format: &'static str,
    path: PathBuf,
    /// The column `feature`, then the annotations, for the features that are kept.
    features: Frame,
    /// Which of the stored features those are, in increasing order.
    kept: Vec<usize>,
    ids: StringArray,
    /// The files that the cells come from, in their order.
    libraries: Vec<Library>,
    annotation_names: Vec<String>,
    /// The file's other matrices, by the name that `--layer` takes.
    other_layers: Vec<(String, Values)>,
}

/// One file's cells.
struct Library {
    /// Its name among several.
    name: Option<String>,
    /// What the file says of each cell.
    observations: Option<Dataframe>,
    values: Values,
}

impl Cells {
    /// Whether a path is HDF5, a Matrix Market file, or a folder that holds 10x's matrix.
    pub fn recognizes(path: &Path) -> bool {
        hdf5::is_hdf5(path) || tenx::is_market(path)
    }

    /// Opens a file or folder. `layer` names a matrix of an `.h5ad` file, or a type of 10x's features.
    pub fn open(path: &Path, layer: Option<&str>) -> Result<Self> {
        Self::open_all(&[path.to_owned()], layer)
    }

    fn open_one(path: &Path, layer: Option<&str>) -> Result<Self> {
        let cells = if hdf5::is_hdf5(path) {
            let file = Hdf5::open(path)?;
            if tenx::is_tenx(&file) { tenx::open_hdf5(&file, layer)? } else { anndata::open(&file, layer)? }
        } else {
            tenx::open_market(path, layer)?
        };
        if cells.ids.is_empty() || cells.kept.is_empty() {
            return Err(Error::input(path, "it has no cells, or no features").remedy("check how it was filtered"));
        }
        Ok(cells)
    }

    /// The cells' ids, which need not be distinct.
    pub fn ids(&self) -> Vec<String> {
        self.ids.iter().map(|id| id.unwrap_or_default().to_owned()).collect()
    }

    /// The metadata of a matrix of these cells.
    pub fn metadata(&self) -> Metadata {
        let mut metadata = Metadata::new(Kind::Matrix);
        metadata.units.cells = true;
        metadata
    }

    /// The names of what the file says of each cell: the columns of AnnData's `obs`, and among several
    /// files its `library`.
    pub fn annotation_names(&self) -> &[String] {
        &self.annotation_names
    }

    /// One of those columns, as text or numbers. Each is read when it is asked for, since an atlas has dozens.
    pub fn annotation(&self, name: &str) -> Result<ArrayRef> {
        match &self.libraries[..] {
            [only] => only.annotation(name),
            several => libraries::annotation(several, name),
        }
    }

    /// A row for each cell: its id as `sample`, then its annotations as text. An annotation that is itself named
    /// `sample` becomes `source_sample`.
    pub fn sheet(&self) -> Result<Frame> {
        let mut sheet = Frame::from_file(&self.path);
        sheet.put_text("sample", self.ids());
        for name in self.annotation_names() {
            let cells = Frame::from_file(&self.path).put(name, self.annotation(name)?).text(name)?;
            sheet.put_optional_text(if name == "sample" { "source_sample" } else { name }, &cells);
        }
        Ok(sheet)
    }

    /// The matrix with a column for every cell. Unless another scale is `declared`, it must hold counts.
    pub fn into_matrix(self, declared: Option<Scale>) -> Result<Matrix> {
        let (cells, features) = (self.ids.len(), self.kept.len());
        if cells > limits::COLUMNS || cells * features > MOST_DENSE_VALUES {
            let problem = format!("{cells} cells by {features} features are too many for a column for each cell");
            return Err(Error::input(&self.path, problem)
                .remedy("sum the cells into samples with `bunhill summarize --columns`, which has no such limit"));
        }
        let own_column: Vec<_> = (0..cells as u32).map(Some).collect();
        let mut matrix = self.sum(&own_column, self.ids(), declared)?;
        matrix.metadata.units.cells = true;
        Ok(matrix)
    }
}
