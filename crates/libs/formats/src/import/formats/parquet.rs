//! Parquet as a matrix, whoever wrote it.

use arrow_schema::{DataType, FieldRef};
use bunhill_tables::{Array, Dataset, Error, Kind, Matrix, Metadata, Result, StringArray, limits};
use rayon::prelude::*;

use crate::delimited::{Delimited, Row};
use crate::import::columns::{Columns, Known};
use crate::import::content::Content;
use crate::import::ids::Ids;
use crate::import::left_out::{self, TOTALS, Tally};
use crate::import::options::ReadOptions;
use crate::import::pandas::{self, is_unnamed_index};
use crate::import::source::{Loaded, Source};
use crate::import::sums::Sums;

pub(in crate::import) fn read(dataset: Dataset, options: &ReadOptions) -> Result<Source> {
    let is_ours = dataset.metadata()?.is_some();
    let matrix = read_matrix(dataset, options)?;
    if is_ours || options.keep_rows {
        return Ok(Source::of_loaded(matrix.into()));
    }
    Ok(Source::deferred(matrix.metadata.clone(), matrix.samples().to_vec(), || without_totals(matrix)))
}

fn without_totals(mut matrix: Matrix) -> Result<Loaded> {
    let rows = matrix.rows();
    let labelled: Vec<usize> =
        matrix.ids().zip(0..).filter(|(id, _)| left_out::is_summary(id)).map(|(_, row)| row).collect();
    if (1..rows).contains(&labelled.len()) {
        matrix = matrix.without_rows(&labelled);
    }
    if let Some(row) = Sums::default().find(&matrix)? {
        matrix = matrix.without_rows(&[row]);
    }
    let mut left_out = Tally::default();
    left_out.add(TOTALS, rows - matrix.rows());
    Ok(Loaded { left_out: left_out.logged(matrix.path()), sheet: None, matrix })
}

/// The header and the first `rows` as text, so that a program's table is read alike in either form.
pub(in crate::import) fn as_text(dataset: &Dataset, rows: usize) -> Result<(Row, Delimited)> {
    let rows = rows.min(dataset.rows());
    let text_of = |(position, field): (usize, &FieldRef)| {
        if field.data_type().is_nested() {
            return Ok(StringArray::new_null(rows));
        }
        dataset.read(&[position], 0..rows)?.text(field.name())
    };
    let columns = dataset.fields().iter().enumerate().map(text_of).collect::<Result<Vec<_>>>()?;
    let quoted = |cell: &str| format!("\"{}\"", cell.replace(['\t', '\r', '\n'], " ").replace('"', "\"\""));
    let line = |cells: Vec<&str>| cells.into_iter().map(quoted).collect::<Vec<_>>().join("\t") + "\n";
    let mut text = line(dataset.fields().iter().map(|field| field.name().as_str()).collect());
    for row in 0..rows {
        text += &line(columns.iter().map(|column| if column.is_null(row) { "" } else { column.value(row) }).collect());
        if text.len() > limits::TEXT_BYTES {
            return Err(Error::input(dataset.path(), "it holds over 1 GB of text, the limit").remedy("save it as text"));
        }
    }
    let mut file = Delimited::of_cells(dataset.path(), None, text);
    Ok((file.next_row()?.expect("the header was written"), file))
}

fn read_matrix(dataset: Dataset, options: &ReadOptions) -> Result<Matrix> {
    let path = dataset.path();
    if options.decimal.is_some() || !options.missing.is_empty() {
        return Err(
            Error::input(path, "this is Parquet, and --decimal and --missing are for text").remedy("leave them out")
        );
    }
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
    let mut known = Known { ids: pandas::index(&dataset).map_or(Ids::Unknown, Ids::Column), ..Known::default() };
    known.descriptions = pandas::labels(&dataset).into_iter().chain(dataset.partition_fields()).collect();
    if ours.is_some() {
        known = Known::of_samples(0, (1..names.len()).filter(|&field| contents[field] != Content::Text));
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
    let columns = Columns::choose(&names, &contents, known, options).map_err(|refusal| refusal.at(path))?;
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
    match (!columns.has_ids()).then(|| pandas::range(&dataset)).flatten() {
        Some(ids) => _ = features.put_text("feature", ids),
        None => columns.check(path, &features)?,
    }
    Matrix::from_parquet(dataset, ours.unwrap_or(Metadata::new(Kind::Matrix)), features, &columns.samples)
}
