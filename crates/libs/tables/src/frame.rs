//! A table in memory, as named columns.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray, UInt64Array, downcast_integer_array,
    downcast_temporal_array,
};
use arrow_schema::DataType;
use bunhill_contracts::columns;

use crate::{Error, Result, suggestion, text};

/// Named columns of equal length. Cloning and slicing copy no values.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    origin: PathBuf,
    columns: Vec<(String, ArrayRef)>,
}

/// Numbers as a column, with NaN as null.
pub fn number_array(values: Vec<f64>) -> ArrayRef {
    let has_missing = values.iter().fold(false, |found, value| found | value.is_nan());
    let nulls = has_missing.then(|| values.iter().map(|value| !value.is_nan()).collect());
    Arc::new(Float64Array::new(values.into(), nulls))
}

impl Frame {
    /// A frame with no columns, whose errors name the file `origin`.
    pub fn from_file(origin: &Path) -> Self {
        Self { origin: origin.to_owned(), columns: Vec::new() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[(String, ArrayRef)] {
        &self.columns
    }

    /// The columns' names, in order.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Whether there is a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|(known, _)| known == name)
    }

    /// A column as it is stored.
    pub fn column(&self, name: &str) -> Result<&ArrayRef> {
        let found = self.columns.iter().find(|(known, _)| known == name).map(|(_, column)| column);
        found.ok_or_else(|| self.error(format!("there is no column '{name}'; {}", suggestion(name, &self.names()))))
    }

    /// A column as numbers, with NaN where one is missing. Text is parsed.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let column = self.column(name)?.as_ref();
        let mut values: Vec<f64> = downcast_integer_array!(
            column => column.values().iter().map(|&value| value as f64).collect(),
            DataType::Float64 => column.as_primitive::<Float64Type>().values().to_vec(),
            DataType::Float32 => column.as_primitive::<Float32Type>().values().iter().map(|&value| value.into()).collect(),
            _ => {
                let parse = |(row, cell): (usize, Option<&str>)| {
                    let cell = cell.unwrap_or_default();
                    let refusal = || self.error(format!("column '{name}', row {}: '{cell}' is not a number", row + 1));
                    text::number(cell).ok_or_else(refusal)
                };
                return self.text(name)?.iter().enumerate().map(parse).collect();
            }
        );
        for (value, present) in values.iter_mut().zip(column.nulls().into_iter().flatten()) {
            *value = if present { *value } else { f64::NAN };
        }
        Ok(values)
    }

    /// As [`numbers`](Self::numbers), and all missing if there is no such column.
    pub fn numbers_or_missing(&self, name: &str) -> Result<Vec<f64>> {
        if self.has(name) { self.numbers(name) } else { Ok(vec![f64::NAN; self.rows()]) }
    }

    /// A column as text. Numbers are written in their shortest exact form.
    pub fn text(&self, name: &str) -> Result<StringArray> {
        let column = self.column(name)?;
        as_text(column).ok_or_else(|| {
            self.error(format!("column '{name}' has type {}; store it as text or numbers", column.data_type()))
        })
    }

    /// A column of true and false; missing is false.
    pub fn flags(&self, name: &str) -> Result<Vec<bool>> {
        let column = self.column(name)?.as_boolean_opt();
        let column = column.ok_or_else(|| self.error(format!("column '{name}' must hold true or false")))?;
        Ok(column.iter().map(|flag| flag == Some(true)).collect())
    }

    /// Adds a column at the end, or replaces the one of this name.
    pub fn put(&mut self, name: &str, column: ArrayRef) -> &mut Self {
        assert!(self.columns.is_empty() || column.len() == self.rows(), "column '{name}' has the wrong length");
        match self.columns.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = column,
            None => self.columns.push((name.to_owned(), column)),
        }
        self
    }

    /// [`put`](Self::put) for numbers; NaN becomes null.
    pub fn put_numbers(&mut self, name: &str, values: impl IntoIterator<Item = f64>) -> &mut Self {
        self.put(name, number_array(values.into_iter().collect()))
    }

    /// [`put`](Self::put) for whole numbers.
    pub fn put_integers<T: Into<Option<i64>>>(&mut self, name: &str, values: impl IntoIterator<Item = T>) -> &mut Self {
        self.put(name, Arc::new(values.into_iter().map(Into::into).collect::<Int64Array>()))
    }

    /// [`put`](Self::put) for text that is never missing.
    pub fn put_text<S: AsRef<str>>(&mut self, name: &str, values: impl IntoIterator<Item = S>) -> &mut Self {
        self.put_optional_text(name, values.into_iter().map(Some))
    }

    /// [`put`](Self::put) for text that may be missing.
    pub fn put_optional_text<S: AsRef<str>>(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = Option<S>>,
    ) -> &mut Self {
        self.put(name, Arc::new(values.into_iter().collect::<StringArray>()))
    }

    /// [`put`](Self::put) for true and false.
    pub fn put_flags(&mut self, name: &str, values: impl IntoIterator<Item = bool>) -> &mut Self {
        self.put(name, Arc::new(BooleanArray::from(values.into_iter().collect::<Vec<_>>())))
    }

    /// Removes a column, if there is one of this name.
    pub fn remove(&mut self, name: &str) -> Option<ArrayRef> {
        let index = self.columns.iter().position(|(known, _)| known == name)?;
        Some(self.columns.remove(index).1)
    }

    /// Adds the annotation columns of `features`, which has the same rows: all but `feature`.
    /// One whose name a result has, or will have in a later stage, gets the prefix `annotation_`.
    pub fn annotate(&mut self, features: &Frame) -> &mut Self {
        for (name, column) in features.columns.iter().filter(|(name, _)| name != "feature") {
            let mut name = name.clone();
            while self.has(&name) || columns::ADDED_LATER.contains(&name.as_str()) {
                name.insert_str(0, "annotation_");
            }
            self.put(&name, column.clone());
        }
        self
    }

    /// A run of rows.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        self.map(|column| column.slice(rows.start, rows.len()))
    }

    /// These rows, in this order.
    pub fn take(&self, rows: &[usize]) -> Self {
        let rows = UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
        self.map(|column| arrow_select::take::take(column, &rows, None).expect("the rows exist"))
    }

    /// The rows of several frames that have the same columns, one frame after another.
    pub fn concat(frames: &[Self]) -> Result<Self> {
        let Some(first) = frames.first() else { return Ok(Self::default()) };
        let mut whole = Self::from_file(&first.origin);
        for (name, _) in &first.columns {
            let parts = frames.iter().map(|frame| Ok(frame.column(name)?.as_ref())).collect::<Result<Vec<_>>>()?;
            let column = arrow_select::concat::concat(&parts);
            whole.put(name, column.map_err(|error| first.error(format!("column '{name}': {error}")))?);
        }
        Ok(whole)
    }

    fn map(&self, change: impl Fn(&ArrayRef) -> ArrayRef) -> Self {
        let columns = self.columns.iter().map(|(name, column)| (name.clone(), change(column))).collect();
        Self { origin: self.origin.clone(), columns }
    }

    fn error(&self, message: String) -> Error {
        Error::input(&self.origin, message)
    }
}

fn as_text(column: &dyn Array) -> Option<StringArray> {
    fn shown<T: ToString>(values: impl Iterator<Item = Option<T>>) -> StringArray {
        values.map(|value| value.map(|value| value.to_string())).collect()
    }
    Some(downcast_integer_array!(
        column => shown(column.iter()),
        DataType::Utf8 => column.as_string::<i32>().clone(),
        DataType::Boolean => shown(column.as_boolean().iter()),
        DataType::Float64 => shown(column.as_primitive::<Float64Type>().iter().map(|x| x.filter(|x| !x.is_nan()))),
        DataType::Float32 => shown(column.as_primitive::<Float32Type>().iter().map(|x| x.filter(|x| !x.is_nan()))),
        DataType::Binary => StringArray::try_from_binary(column.as_binary::<i32>().clone()).ok()?,
        DataType::Decimal128(..) => {
            let decimals = column.as_primitive::<Decimal128Type>();
            shown((0..decimals.len()).map(|row| decimals.is_valid(row).then(|| decimals.value_as_string(row))))
        }
        DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) | DataType::Time32(_) | DataType::Time64(_) => {
            return times_as_text(column);
        }
        DataType::Null => StringArray::new_null(column.len()),
        _ => return None,
    ))
}

/// Dates and times in ISO 8601, in UTC if they have a zone. Midnight is left off, as pandas stores dates so.
fn times_as_text(column: &dyn Array) -> Option<StringArray> {
    downcast_temporal_array!(
        column => {
            let shown = |row| match column.value_as_datetime(row) {
                Some(time) => Some(time.to_string().trim_end_matches(" 00:00:00").to_owned()),
                None => column.value_as_time(row).map(|time| time.to_string()),
            };
            Some((0..column.len()).map(|row| column.is_valid(row).then(|| shown(row)).flatten()).collect())
        }
        _ => None,
    )
}
