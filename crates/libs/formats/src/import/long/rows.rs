//! The rows of a long table, from text or from Parquet.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use bunhill_tables::{Array, Dataset, Error, Result, StringArray};
use rayon::prelude::*;

use crate::delimited::{Delimited, Fields, Origin, Row};
use crate::import::layout;
use crate::import::options::ReadOptions;
use crate::text::{self, Notation};

/// The rows of Parquet that one thread decodes at a time, and the runs that are in flight.
const RUN_ROWS: usize = 1 << 17;
const WAVE_RUNS: usize = 8;

pub(crate) enum Rows {
    Text(Delimited),
    /// With its first rows as text.
    Parquet(Dataset, Vec<Row>),
}

/// One row.
pub(super) trait Cells {
    fn text(&self, column: usize) -> Cow<'_, str>;
    fn number(&self, column: usize, notation: Notation) -> Option<f64>;
    /// Its line, or in Parquet its row, counted from 1.
    fn place(&self) -> usize;
}

/// What a thread makes of a run of rows.
pub(super) trait Reducer {
    type Output: Send;

    fn add(&mut self, row: &impl Cells) -> Result<()>;
    fn finish(self) -> Self::Output;
}

/// Names the places of a file in messages.
#[derive(Clone)]
pub(super) enum Places {
    Lines(Origin),
    Rows(std::path::PathBuf),
}

impl Places {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Lines(origin) => &origin.path,
            Self::Rows(path) => path,
        }
    }

    /// Place 0 is Parquet's header, which has no line.
    pub(super) fn error_at(&self, place: usize, problem: impl Display) -> Error {
        match self {
            Self::Lines(origin) => origin.error_at(place, problem),
            Self::Rows(path) if place == 0 => Error::input(path, problem),
            Self::Rows(path) => Error::input(path, format!("row {place}: {problem}")),
        }
    }
}

impl Rows {
    pub(super) fn places(&self) -> Places {
        match self {
            Self::Text(file) => Places::Lines(file.origin.clone()),
            Self::Parquet(dataset, _) => Places::Rows(dataset.path().to_owned()),
        }
    }

    pub(super) fn error_at(&self, place: usize, problem: impl Display) -> Error {
        self.places().error_at(place, problem)
    }

    pub(super) fn first(&mut self) -> Result<Vec<Row>> {
        match self {
            Self::Text(file) => file.peek_data(),
            Self::Parquet(_, rows) => Ok(std::mem::take(rows)),
        }
    }

    pub(super) fn notation(&self, first_rows: &[Row], columns: &[usize], options: &ReadOptions) -> Result<Notation> {
        match self {
            Self::Text(file) => layout::notation(&file.origin, first_rows, columns, options),
            Self::Parquet(..) => Ok(Notation::default()),
        }
    }

    /// Reduces the next runs of rows in parallel, after the `done` runs of earlier calls. The results are in the
    /// file's order, and at its end there are none.
    pub(super) fn wave<R: Reducer>(
        &mut self,
        width: usize,
        done: usize,
        start: impl Fn() -> R + Sync,
    ) -> Vec<Result<R::Output>> {
        // In the first wave every id is new to every thread, so that wave is one run.
        let runs = if done == 0 { 1 } else { WAVE_RUNS };
        match self {
            Self::Text(file) => file.parse_wave(runs * RUN_ROWS, |records| {
                let mut reducer = start();
                records.for_each(width, |row| reducer.add(row))?;
                Ok(reducer.finish())
            }),
            Self::Parquet(dataset, _) => {
                let runs = done..(done + runs).min(dataset.rows().div_ceil(RUN_ROWS));
                let reduce = |run: usize| {
                    Run::new(dataset, run * RUN_ROWS..dataset.rows().min((run + 1) * RUN_ROWS)).reduce(start())
                };
                runs.into_par_iter().map(reduce).collect()
            }
        }
    }
}

impl Cells for Fields<'_> {
    fn text(&self, column: usize) -> Cow<'_, str> {
        Fields::text(self, column)
    }

    fn number(&self, column: usize, notation: Notation) -> Option<f64> {
        Fields::number(self, column, notation)
    }

    fn place(&self) -> usize {
        self.line
    }
}

/// A run of Parquet's rows. A column is decoded when it is first asked for, and annotations seldom are.
struct Run<'a> {
    dataset: &'a Dataset,
    rows: Range<usize>,
    texts: Vec<OnceCell<Option<StringArray>>>,
    numbers: Vec<OnceCell<Option<Vec<f64>>>>,
    failure: OnceCell<Error>,
}

impl<'a> Run<'a> {
    fn new(dataset: &'a Dataset, rows: Range<usize>) -> Self {
        let width = dataset.fields().len();
        Self {
            dataset,
            rows,
            texts: vec![OnceCell::new(); width],
            numbers: vec![OnceCell::new(); width],
            failure: OnceCell::new(),
        }
    }

    fn reduce<R: Reducer>(self, mut reducer: R) -> Result<R::Output> {
        let added = (0..self.rows.len()).try_for_each(|row| reducer.add(&(&self, row)));
        self.failure.into_inner().map_or(added, Err)?;
        Ok(reducer.finish())
    }

    fn decode<T>(&self, column: usize, convert: fn(&bunhill_tables::Frame, &str) -> Result<T>) -> Option<T> {
        let frame = self.dataset.read(&[column], self.rows.clone());
        let decoded = frame.and_then(|frame| convert(&frame, self.dataset.fields()[column].name()));
        decoded.map_err(|error| self.failure.set(error)).ok()
    }
}

impl Cells for (&Run<'_>, usize) {
    #[inline]
    fn text(&self, column: usize) -> Cow<'_, str> {
        let &(run, row) = self;
        let is_flat = || !run.dataset.fields()[column].data_type().is_nested();
        let cells = run.texts[column]
            .get_or_init(|| is_flat().then(|| run.decode(column, |frame, name| frame.text(name))).flatten());
        cells.as_ref().filter(|cells| cells.is_valid(row)).map_or("", |cells| cells.value(row)).into()
    }

    #[inline]
    fn number(&self, column: usize, _: Notation) -> Option<f64> {
        let &(run, row) = self;
        let is_numeric = || run.dataset.fields()[column].data_type().is_numeric();
        match run.numbers[column]
            .get_or_init(|| is_numeric().then(|| run.decode(column, |frame, name| frame.numbers(name))).flatten())
        {
            Some(values) => Some(values[row]),
            None => text::number(&self.text(column)),
        }
    }

    fn place(&self) -> usize {
        self.0.rows.start + self.1 + 1
    }
}
