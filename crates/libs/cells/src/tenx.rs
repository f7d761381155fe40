//! Cell Ranger's feature-barcode matrices, which STARsolo and GEO's supplements copy: a folder of three files, or HDF5.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bunhill_tables::{Error, Frame, Result, StringArray, limits, suggestion};
use hdf5_pure::Dataset;

use crate::hdf5::Hdf5;
use crate::market::{BANNER, Market, open_text, unreadable};
use crate::values::{Major, Values};
use crate::{Cells, Library};

/// The type of feature that is read by default. Antibodies and guides share its matrix, but not its library.
const GENES: &str = "Gene Expression";

/// What a matrix's file name has before `matrix.mtx`. GEO puts the sample's accession there.
fn prefix(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.trim_end_matches(".gz").strip_suffix("matrix.mtx").filter(|_| !name.starts_with('.'))
}

pub(crate) fn matrices_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut matrices: Vec<PathBuf> = files.filter(|path| prefix(path).is_some()).collect();
    matrices.sort();
    matrices.dedup_by(|one, other| prefix(one) == prefix(other));
    matrices
}

pub(crate) fn is_market(path: &Path) -> bool {
    let mut start = [0; BANNER.len()];
    let has_banner = path.is_file() && open_text(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok());
    has_banner && start == BANNER.as_bytes() || !matrices_in(path).is_empty()
}

/// The rows of the file beside a matrix that has one of these names.
fn companion(matrix: &Path, names: &[&str], expected: usize) -> Result<Vec<Vec<String>>> {
    let prefix = prefix(matrix).unwrap_or_default();
    let spellings = names.iter().flat_map(|name| ["", ".gz"].map(|suffix| format!("{prefix}{name}{suffix}")));
    let Some(path) = spellings.map(|name| matrix.with_file_name(name)).find(|path| path.is_file()) else {
        return Err(Error::input(matrix, format!("there is no {prefix}{} beside it", names[0]))
            .remedy("keep a matrix with its features and barcodes"));
    };
    let text = io::read_to_string(open_text(&path)?.take(limits::TEXT_BYTES as u64));
    let text = text.map_err(|error| unreadable(&path, error))?;
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let cells = |line: &str| line.split('\t').map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
    let rows: Vec<Vec<String>> = lines.map(cells).collect();
    if rows.len() != expected {
        return Err(Error::input(&path, format!("it has {} lines, where the matrix needs {expected}", rows.len()))
            .remedy("it has no header, and the matrix has a row for each feature and a column for each barcode"));
    }
    Ok(rows)
}

pub(crate) fn open_market(path: &Path, layer: Option<&str>) -> Result<Cells> {
    let market = Market::open(path)?;
    let features = companion(path, &["features.tsv", "genes.tsv"], market.features)?;
    let barcodes = companion(path, &["barcodes.tsv"], market.cells)?;
    let column = |column: usize| features.iter().map(|row| row.get(column).cloned()).collect::<Option<Vec<_>>>();
    let features = Features { ids: column(0).unwrap_or_default(), symbols: column(1), types: column(2) };
    let barcodes = barcodes.iter().map(|row| Some(&row[0])).collect();
    features.into_cells("10x Matrix Market", path, layer, barcodes, Values::market(market))
}

pub(crate) fn is_tenx(file: &Hdf5) -> bool {
    file.is_array("matrix/barcodes")
}

pub(crate) fn open_hdf5(file: &Hdf5, layer: Option<&str>) -> Result<Cells> {
    let strings = |name: &str| file.array(&format!("matrix/{name}"))?.read(Dataset::read_string);
    let (barcodes, ids) = (strings("barcodes")?, strings("features/id")?);
    let (symbols, types) = (strings("features/name")?, strings("features/feature_type")?);
    if symbols.len() != ids.len() || types.len() != ids.len() {
        return Err(file.damaged("its features' ids, names and types differ in number"));
    }
    let values = Values::sparse(file, "matrix", Major::Cells, barcodes.len(), ids.len())?;
    let features = Features { ids, symbols: Some(symbols), types: Some(types) };
    features.into_cells("10x HDF5", &file.path, layer, StringArray::from(barcodes), values)
}

struct Features {
    ids: Vec<String>,
    symbols: Option<Vec<String>>,
    types: Option<Vec<String>>,
}

impl Features {
    fn into_cells(
        self,
        format: &'static str,
        path: &Path,
        layer: Option<&str>,
        ids: StringArray,
        values: Values,
    ) -> Result<Cells> {
        let types = self.types.unwrap_or_else(|| vec![GENES.to_owned(); self.ids.len()]);
        let mut distinct: Vec<&str> = types.iter().map(String::as_str).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let wanted = layer.unwrap_or(if let [only] = distinct[..] { only } else { GENES });
        if !distinct.contains(&wanted) {
            return Err(Error::input(path, format!("it has no features of the type '{wanted}'"))
                .remedy(format!("choose a type with --layer; {}", suggestion(wanted, &distinct))));
        }
        let kept: Vec<usize> = (0..types.len()).filter(|&feature| types[feature] == wanted).collect();
        if kept.len() < types.len() {
            let others = types.len() - kept.len();
            tracing::info!("left out {others} features whose type is not '{wanted}'; --layer chooses another");
        }
        let mut features = Frame::from_file(path);
        features.put_text("feature", self.ids);
        if let Some(symbols) = self.symbols {
            features.put_text("symbol", symbols);
        }
        let (path, features) = (path.to_owned(), features.take(&kept));
        let libraries = vec![Library { name: None, observations: None, values }];
        Ok(Cells {
            format,
            path,
            features,
            kept,
            ids,
            libraries,
            annotation_names: Vec::new(),
            other_layers: Vec::new(),
        })
    }
}
