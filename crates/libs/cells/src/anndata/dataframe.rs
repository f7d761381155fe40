//! AnnData's tables, in each encoding that it has had.
//!
//! | Version | A table | A categorical column's labels |
//! |---|---|---|
//! | 0.8 and later | a group of columns | `COLUMN/categories`, beside `COLUMN/codes` |
//! | 0.7 | a group of columns | `__categories/COLUMN` |
//! | earlier | one array of records | `uns/COLUMN_categories` |

use std::sync::Arc;

use arrow_array::{BooleanArray, Float32Array, Int64Array, UInt32Array};
use bunhill_tables::{Array, ArrayRef, Frame, Result, StringArray, number_array};
use hdf5_pure::{AttrValue, DType, Dataset};

use super::records;
use crate::hdf5::Hdf5;

pub(crate) struct Dataframe {
    file: Hdf5,
    name: String,
    /// All the columns of a table of records, which cannot be read apart.
    records: Option<Frame>,
    names: Vec<String>,
    index: StringArray,
}

impl Dataframe {
    pub(crate) fn open(file: &Hdf5, name: &str) -> Result<Self> {
        let records = file.is_array(name).then(|| records::read(&file.array(name)?)).transpose()?;
        let mut names: Vec<String> = match &records {
            Some(records) => records.names().into_iter().map(String::from).collect(),
            None => {
                let attributes = file.attributes(name)?;
                let strings = |key: &str| attributes.get(key).and_then(AttrValue::as_strings).unwrap_or_default();
                strings("_index").first().into_iter().chain(strings("column-order")).cloned().collect()
            }
        };
        if names.is_empty() {
            return Err(file.damaged(format!("{name} has no index")));
        }
        let index = names.remove(0);
        // Half-precision and complex numbers are measurements, which describe no sample.
        let dtype = |column: &String| file.array(&format!("{name}/{column}"))?.read(Dataset::dtype);
        names.retain(|column| !matches!(dtype(column), Ok(DType::Other(_) | DType::Compound(_))));
        let mut table =
            Self { file: file.clone(), name: name.to_owned(), records, names, index: StringArray::new_null(0) };
        table.index = table.as_text(table.decoded(&index)?)?;
        Ok(table)
    }

    /// The columns' names, without the index.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn index(&self) -> &StringArray {
        &self.index
    }

    /// A column of text, numbers or flags.
    pub(crate) fn column(&self, name: &str) -> Result<ArrayRef> {
        let column = self.decoded(name)?;
        if column.len() != self.index.len() {
            return Err(self.file.damaged(format!("{}/{name} is not as long as its index", self.name)));
        }
        Ok(column)
    }

    fn decoded(&self, name: &str) -> Result<ArrayRef> {
        let (stored, labels) = match &self.records {
            Some(records) => (records.column(name)?.clone(), format!("uns/{name}_categories")),
            None => (self.element(&format!("{}/{name}", self.name))?, format!("{}/__categories/{name}", self.name)),
        };
        let is_coded = stored.data_type().is_integer() && self.file.is_array(&labels);
        if is_coded { self.labelled(stored, &labels) } else { Ok(stored) }
    }

    fn element(&self, path: &str) -> Result<ArrayRef> {
        let part = |part: &str| format!("{path}/{part}");
        if self.file.is_array(&part("codes")) {
            self.labelled(self.plain(&part("codes"))?, &part("categories"))
        } else {
            self.nullable(path)
        }
    }

    /// An array, or a group of `values` and a `mask` of the missing ones.
    fn nullable(&self, path: &str) -> Result<ArrayRef> {
        if !self.file.is_group(path) {
            return self.plain(path);
        }
        let mask = self.file.array(&format!("{path}/mask"))?.read(Dataset::read_i8)?;
        let mask = BooleanArray::from_iter(mask.into_iter().map(|missing| Some(missing != 0)));
        let masked = arrow_select::nullif::nullif(&self.plain(&format!("{path}/values"))?, &mask);
        masked.map_err(|_| self.file.damaged(format!("{path} is not as long as its mask")))
    }

    fn plain(&self, path: &str) -> Result<ArrayRef> {
        self.file.array(path)?.read(|dataset| {
            Ok(match dataset.dtype()? {
                DType::String | DType::VariableLengthString => {
                    Arc::new(StringArray::from(dataset.read_string()?)) as ArrayRef
                }
                DType::F32 => Arc::new(Float32Array::from(dataset.read_f32()?)),
                DType::F64 => number_array(dataset.read_f64()?),
                // h5py stores true and false as an enumeration.
                DType::Enum(_) => {
                    Arc::new(BooleanArray::from_iter(dataset.read_i8()?.into_iter().map(|flag| Some(flag != 0))))
                }
                _ => Arc::new(Int64Array::from(dataset.read_i64()?)),
            })
        })
    }

    /// The label of each code. A negative code is missing.
    fn labelled(&self, codes: ArrayRef, labels: &str) -> Result<ArrayRef> {
        let damaged = || self.file.damaged(format!("{labels} does not fit its codes"));
        let labels = self.as_text(self.nullable(labels)?)?;
        let codes = codes.as_any().downcast_ref::<Int64Array>().ok_or_else(damaged)?.values();
        if codes.iter().any(|&code| code >= labels.len() as i64) {
            return Err(damaged());
        }
        let positions: UInt32Array = codes.iter().map(|&code| u32::try_from(code).ok()).collect();
        arrow_select::take::take(&labels, &positions, None).map_err(|_| damaged())
    }

    fn as_text(&self, column: ArrayRef) -> Result<StringArray> {
        Frame::from_file(&self.file.path).put(&self.name, column).text(&self.name)
    }
}
