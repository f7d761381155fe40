//! Saved models: a table of kind `model`, with the small parameters in its last step's `fitted`.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Error, Frame, Kind, Metadata, Result, Table};

/// A model as `--save-model` wrote it, with [`write_table`](crate::write_table).
#[derive(Debug)]
pub struct Model<T> {
    /// The parameters that are not per row.
    pub fitted: T,
    /// The parameters per feature, marker or sample.
    pub frame: Frame,
    /// The training data's scale and history.
    pub metadata: Metadata,
}

impl<T: DeserializeOwned> Model<T> {
    /// Opens a model, which `stage` must have saved.
    pub fn open(path: &Path, stage: &str) -> Result<Self> {
        let way_out = format!("make one with `bunhill {stage} --save-model FILE`");
        if path.is_file() && !crate::is_parquet(path) {
            return Err(Error::input(path, "this is not a saved model").remedy(&way_out));
        }
        let table = Table::open(path)?;
        let metadata = table.metadata.clone().filter(|metadata| metadata.kind == Kind::Model);
        let metadata = metadata.ok_or_else(|| Error::input(path, "this is not a saved model").remedy(&way_out))?;
        let step = metadata.history.last().filter(|step| step.stage == stage);
        let step = step.ok_or_else(|| Error::input(path, "this is another stage's model").remedy(&way_out))?;
        let fitted = T::deserialize(&step.fitted);
        let fitted =
            fitted.map_err(|error| Error::input(path, format!("the model is damaged ({error})")).remedy(&way_out))?;
        Ok(Self { fitted, frame: table.read_all()?, metadata })
    }
}
