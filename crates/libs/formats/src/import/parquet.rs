//! Parquet as a matrix, whoever wrote it.

use std::path::Path;

use arrow_schema::DataType;
use bunhill_tables::{Dataset, Error, Frame, Kind, Matrix, Metadata, Result, limits};
use rayon::prelude::*;
use serde_json::Value;

use super::ReadOptions;
use super::columns::{Columns, Content, Known};

pub(super) fn read_matrix(path: &Path, options: &ReadOptions) -> Result<Matrix> {
    if options.decimal.is_some() || !options.missing.is_empty() {
        return Err(
            Error::input(path, "this is Parquet, and --decimal and --missing are for text").remedy("leave them out")
        );
    }
    let dataset = Dataset::open(path)?;
    let (ours, fields) = (dataset.metadata()?, dataset.fields());
    if let Some(kind) = ours.as_ref().map(|metadata| metadata.kind).filter(|&kind| kind != Kind::Matrix) {
        return Err(Error::input(path, format!("this is a table of {kind}, and a matrix is needed")));
    }
    let mut names: Vec<String> = fields.iter().map(|field| field.name().clone()).collect();
    let content = |kind: &DataType| match kind {
        DataType::Null => Content::Nothing,
        _ if kind.is_integer() => Content::Whole,
        _ if kind.is_numeric() => Content::Fractions,
        _ => Content::Text,
    };
    let mut contents: Vec<Content> = fields.iter().map(|field| content(field.data_type())).collect();
    let mut known = Known { id: pandas_index(&dataset), ..Known::default() };
    if ours.is_some() {
        let samples = (1..names.len()).filter(|&field| contents[field] != Content::Text).collect();
        known = Known { id: Some(0), samples: Some(samples), annotations: None };
    }
    // A column with neither name nor content is left out.
    for ((name, content), field) in names.iter_mut().zip(&mut contents).zip(fields) {
        if field.data_type().is_nested() {
            tracing::warn!("{}: left out the column '{name}', which holds lists or records", path.display());
        }
        if field.data_type().is_nested() || is_unnamed_index(name) {
            (*name, *content) = (String::new(), Content::Nothing);
        }
    }
    let columns = Columns::choose(&names, &contents, known, options).map_err(|message| Error::input(path, message))?;
    if let Some(&field) = columns.samples.iter().find(|&&field| contents[field] == Content::Text) {
        let (name, kind) = (&names[field], fields[field].data_type());
        return Err(Error::input(path, format!("the sample '{name}' has type {kind}")).remedy("store it as numbers"));
    }
    if columns.annotations.len() > limits::TEXT_COLUMNS {
        return Err(Error::input(path, format!("it has over {} columns of text, the limit", limits::TEXT_COLUMNS)));
    }
    let text = |field: usize| dataset.read(&[field], 0..dataset.rows())?.text(fields[field].name());
    let texts = columns.texts().into_par_iter().map(text).collect::<Result<_>>()?;
    let mut features = columns.features(path, &names, 0..dataset.rows(), texts)?;
    match columns.id.is_none().then(|| pandas_range(&dataset)).flatten() {
        Some(ids) => _ = features.put_text("feature", ids),
        None => columns.check(path, &features)?,
    }
    Matrix::from_parquet(dataset, ours.unwrap_or(Metadata::new(Kind::Matrix)), features, &columns.samples)
}

fn is_unnamed_index(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__"
}

/// The field that pandas used as its index, unless that only numbers the rows that a filter kept.
fn pandas_index(dataset: &Dataset) -> Option<usize> {
    let description: Value =
        dataset.footer_value("pandas").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    // A program that rewrites the file drops the description, and keeps the column.
    let (index, field) =
        dataset.fields().find(description["index_columns"][0].as_str().unwrap_or("__index_level_0__"))?;
    let has_ids = || {
        let has_text = dataset.fields().iter().any(|field| field.data_type() == &DataType::Utf8);
        has_text || super::names::names_ids(dataset.fields()[0].name())
    };
    (!(is_unnamed_index(field.name()) && field.data_type().is_integer() && has_ids())).then_some(index)
}

/// Evenly spaced whole-number ids, which pandas describes and does not store. From 0, they only number the rows.
fn pandas_range(dataset: &Dataset) -> Option<Vec<String>> {
    let description: Value = serde_json::from_str(dataset.footer_value("pandas")?).ok()?;
    let index = &description["index_columns"][0];
    let (start, step) = (i128::from(index["start"].as_i64()?), i128::from(index["step"].as_i64()?));
    (start != 0).then(|| (0..dataset.rows()).map(|row| (start + step * row as i128).to_string()).collect())
}

/// A table with pandas's index, which it stores last, moved to the front. An unnamed one is called `unnamed`.
pub(crate) fn pandas_table(dataset: &Dataset, unnamed: &str) -> Result<Option<Frame>> {
    let (index, fields) = (pandas_index(dataset), dataset.fields());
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
