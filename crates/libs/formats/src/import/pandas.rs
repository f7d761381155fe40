//! What pandas says of a Parquet file's columns, in its footer.

use arrow_schema::DataType;
use bunhill_tables::{Dataset, Frame, Result};
use serde_json::Value;

use super::names::names_ids;

fn description(dataset: &Dataset) -> Value {
    dataset.footer_value("pandas").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// The fields that are labels, even if they hold numbers: every level of the index, and categories.
pub(super) fn labels(dataset: &Dataset) -> Vec<usize> {
    let description = description(dataset);
    let listed = |key: &str| description[key].as_array().into_iter().flatten();
    let categories = listed("columns").filter(|column| column["pandas_type"] == "categorical");
    let names = listed("index_columns").chain(categories.map(|column| &column["field_name"]));
    names.filter_map(|name| Some(dataset.fields().find(name.as_str()?)?.0)).collect()
}

pub(super) fn is_unnamed_index(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__"
}

/// The field that pandas used as its index, unless that only numbers the rows that a filter kept.
pub(super) fn index(dataset: &Dataset) -> Option<usize> {
    let description = description(dataset);
    // A program that rewrites the file drops the description, and keeps the column.
    let (index, field) =
        dataset.fields().find(description["index_columns"][0].as_str().unwrap_or("__index_level_0__"))?;
    let has_ids = || {
        let has_text = dataset.fields().iter().any(|field| field.data_type() == &DataType::Utf8);
        has_text || names_ids(dataset.fields()[0].name())
    };
    (!(is_unnamed_index(field.name()) && field.data_type().is_integer() && has_ids())).then_some(index)
}

/// Evenly spaced whole-number ids, which pandas describes and does not store. From 0, they only number the rows.
pub(super) fn range(dataset: &Dataset) -> Option<Vec<String>> {
    let description = description(dataset);
    let index = &description["index_columns"][0];
    let (start, step) = (i128::from(index["start"].as_i64()?), i128::from(index["step"].as_i64()?));
    (start != 0).then(|| (0..dataset.rows()).map(|row| (start + step * row as i128).to_string()).collect())
}

/// A table with pandas's index, which it stores last, moved to the front. An unnamed one is called `unnamed`.
pub(super) fn table(dataset: &Dataset, unnamed: &str) -> Result<Option<Frame>> {
    let (index, fields) = (index(dataset), dataset.fields());
    if index.is_none() && !fields.iter().any(|field| is_unnamed_index(field.name())) {
        return Ok(None);
    }
    let others = (0..fields.len()).filter(|&field| Some(field) != index && !is_unnamed_index(fields[field].name()));
    let stored = dataset.read(&index.into_iter().chain(others).collect::<Vec<_>>(), 0..dataset.rows())?;
    let mut frame = Frame::from_file(dataset.path());
    for (name, column) in stored.columns() {
        frame.put(if is_unnamed_index(name) { unnamed } else { name }, column.clone());
    }
    Ok(Some(frame))
}
