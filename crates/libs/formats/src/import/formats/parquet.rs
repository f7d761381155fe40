//! Parquet as a matrix, whoever wrote it.

use arrow_schema::{DataType, FieldRef};
use bunhill_tables::{Array, ColumnStore, Dataset, Error, Kind, Matrix, Metadata, Result, StringArray, limits};
use rayon::prelude::*;

use crate::delimited::Row;
use crate::import::columns::{Columns, Known};
use crate::import::content::Content;
use crate::import::ids::Ids;
use crate::import::layout::{Layout, suits};
use crate::import::left_out::{self, TOTALS, Tally};
use crate::import::options::ReadOptions;
use crate::import::pandas::{self, is_unnamed_index};
use crate::import::source::{Loaded, Source};
use crate::import::sums::Sums;
use crate::text;

pub(in crate::import) fn read(dataset: Dataset, options: &ReadOptions) -> Result<Source> {
    let is_ours = dataset.metadata()?.is_some();
    let matrix = read_matrix(dataset, Known::default(), options)?;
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

/// A search engine's wide table that was saved as Parquet, with the result that its text gives.
pub(in crate::import) fn read_program(dataset: Dataset, layout: Layout, options: &ReadOptions) -> Result<Source> {
    let mut reasons = vec![None; dataset.rows()];
    for rule in layout.exclusions.iter().filter(|_| !options.keep_rows) {
        let cells = dataset.read(&[rule.column], 0..dataset.rows())?.text(dataset.fields()[rule.column].name())?;
        let marked = reasons.iter_mut().zip(&cells).filter(|(_, cell)| cell.is_some_and(rule.applies));
        marked.for_each(|(reason, _)| *reason = reason.or(Some(rule.reason)));
    }
    let proteins = layout.proteins.map(|column| dataset.fields()[column].name().clone());
    let matrix = read_matrix(dataset, layout.known, options)?;
    let codes: Vec<f64> = layout.missing.iter().filter_map(|word| text::number(word)).collect();
    let mut first_sample = matrix.column(0)?;
    first_sample.retain(|value| !codes.contains(value));
    let mut metadata = matrix.metadata.clone();
    metadata.scale = layout.scales.iter().copied().find(|&scale| suits(scale, first_sample.iter().copied()));
    metadata.units.peptides_of = proteins.filter(|name| matrix.features().has(name));
    let source = Source::deferred(metadata, matrix.samples().to_vec(), move || cleaned(&matrix, &reasons, &codes));
    match layout.finish {
        Some(finish) => source.then(finish).loaded(),
        None => Ok(source),
    }
}

/// The rows that have no reason to be left out, with the `codes` made missing.
fn cleaned(matrix: &Matrix, reasons: &[Option<&str>], codes: &[f64]) -> Result<Loaded> {
    let (path, mut left_out) = (matrix.path(), Tally::default());
    reasons.iter().flatten().for_each(|reason| left_out.add(reason, 1));
    let kept: Vec<usize> = (0..matrix.rows()).filter(|&row| reasons[row].is_none()).collect();
    let store = ColumnStore::new(kept.len(), matrix.samples().len())?;
    (0..matrix.samples().len()).into_par_iter().try_for_each(|sample| {
        let values = matrix.column(sample)?;
        let value = |&row: &usize| if codes.contains(&values[row]) { f64::NAN } else { values[row] };
        store.put(sample, &kept.iter().map(value).collect::<Vec<_>>())
    })?;
    let (features, samples) = (matrix.features().take(&kept), matrix.samples().to_vec());
    let matrix = Matrix::from_blocks(path, matrix.metadata.clone(), features, samples, store.into())?;
    Ok(Loaded { matrix, sheet: None, left_out: left_out.logged(path) })
}

/// The first rows as text, from which a long table's columns are settled as they are in a text file.
pub(in crate::import) fn first_rows(dataset: &Dataset) -> Result<Vec<Row>> {
    const CELLS: usize = 30_000;
    let rows = (CELLS / dataset.fields().len()).max(2).min(dataset.rows());
    let text_of = |(position, field): (usize, &FieldRef)| {
        if field.data_type().is_nested() {
            return Ok(StringArray::new_null(rows));
        }
        dataset.read(&[position], 0..rows)?.text(field.name())
    };
    let columns = dataset.fields().iter().enumerate().map(text_of).collect::<Result<Vec<_>>>()?;
    let cell =
        |column: &StringArray, row| if column.is_null(row) { String::new() } else { column.value(row).to_owned() };
    Ok((0..rows).map(|row| Row::new(row + 1, columns.iter().map(|column| cell(column, row)).collect())).collect())
}

fn read_matrix(dataset: Dataset, mut known: Known, options: &ReadOptions) -> Result<Matrix> {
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
    if let (Ids::Unknown, Some(index)) = (&known.ids, pandas::index(&dataset)) {
        known.ids = Ids::Column(index);
    }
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
