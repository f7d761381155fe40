//! AnnData's `.h5ad`: a matrix `X` of cells by features, others in `layers` and `raw`, and the tables `obs` and `var`.

mod dataframe;
mod records;

use bunhill_tables::{Array, Error, Frame, Result, StringArray, suggestion};
pub(crate) use dataframe::Dataframe;
use hdf5_pure::AttrValue;

use crate::hdf5::Hdf5;
use crate::values::{Major, Values};
use crate::{Cells, Library};

/// One of a file's matrices.
struct Layer {
    /// What `--layer` calls it.
    name: String,
    matrix: String,
    features: &'static str,
}

fn layers(file: &Hdf5) -> Result<Vec<Layer>> {
    let layer = |name: &str, matrix: &str, features| Layer { name: name.into(), matrix: matrix.into(), features };
    let mut layers = vec![layer("X", "X", "var")];
    if file.is_group("layers") {
        layers.extend(file.members("layers")?.iter().map(|name| layer(name, &format!("layers/{name}"), "var")));
    }
    // Before version 0.7, AnnData wrote a dot where it now makes a group.
    layers.extend([layer("raw", "raw/X", "raw/var"), layer("raw", "raw.X", "raw.var")]);
    layers.retain(|layer| file.is_group(&layer.matrix) || file.is_array(&layer.matrix));
    Ok(layers)
}

fn values(file: &Hdf5, name: &str) -> Result<Values> {
    if file.is_array(name) {
        return Values::dense(file.array(name)?);
    }
    let attributes = file.attributes(name)?;
    let either = |new: &str, old: &str| attributes.get(new).or_else(|| attributes.get(old));
    let major = match either("encoding-type", "h5sparse_format").and_then(AttrValue::as_str) {
        Some("csr_matrix" | "csr") => Major::Cells,
        Some("csc_matrix" | "csc") => Major::Features,
        _ => return Err(file.damaged(format!("{name} is neither a dense, a CSR nor a CSC matrix"))),
    };
    match either("shape", "h5sparse_shape").and_then(AttrValue::to_u64s).as_deref() {
        Some(&[cells, features]) => Values::sparse(file, name, major, cells as usize, features as usize),
        _ => Err(file.damaged(format!("{name} has no shape"))),
    }
}

/// The ids, and the columns of text. Those of numbers and flags are statistics of the cells, not annotations.
fn features(file: &Hdf5, table: &Dataframe) -> Result<Frame> {
    let mut features = Frame::from_file(&file.path);
    features.put_text("feature", table.index().iter().map(Option::unwrap_or_default));
    for name in table.names().iter().filter(|name| *name != "feature") {
        let column = table.column(name)?;
        if column.as_any().is::<StringArray>() {
            features.put(name, column);
        }
    }
    Ok(features)
}

pub(crate) fn open(file: &Hdf5, wanted: Option<&str>) -> Result<Cells> {
    let mut layers = layers(file)?;
    if layers.is_empty() {
        return Err(Error::input(
            &file.path,
            "this HDF5 file has no matrix of AnnData's or Cell Ranger's, or is damaged",
        )
        .remedy("save it as .h5ad"));
    }
    let wanted = wanted.unwrap_or("X");
    let is_wanted = |layer: &Layer| layer.name == wanted || layer.matrix == wanted.replace("raw.X", "raw/X");
    let Some(position) = layers.iter().position(is_wanted) else {
        let names: Vec<&str> = layers.iter().map(|layer| layer.name.as_str()).collect();
        return Err(Error::input(&file.path, format!("it has no layer '{wanted}'"))
            .remedy(format!("choose one with --layer; {}", suggestion(wanted, &names))));
    };
    let layer = layers.remove(position);
    let (observations, variables) = (Dataframe::open(file, "obs")?, Dataframe::open(file, layer.features)?);
    let (ids, features, chosen) =
        (observations.index().clone(), features(file, &variables)?, values(file, &layer.matrix)?);
    if (chosen.cells, chosen.features) != (ids.len(), features.rows()) {
        let (stored, named) = ((chosen.cells, chosen.features), (ids.len(), features.rows()));
        return Err(file.damaged(format!("{} has the shape {stored:?}, and its tables {named:?}", layer.matrix)));
    }
    let other_layers = layers.into_iter().filter_map(|other| Some((other.name, values(file, &other.matrix).ok()?)));
    Ok(Cells {
        format: "AnnData",
        path: file.path.clone(),
        kept: (0..features.rows()).collect(),
        features,
        ids,
        annotation_names: observations.names().to_vec(),
        libraries: vec![Library { name: None, observations: Some(observations), values: chosen }],
        other_layers: other_layers.collect(),
    })
}
