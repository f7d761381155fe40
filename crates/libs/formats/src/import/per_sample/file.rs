//! One sample's file: its rows, in the order of the first file's.

use std::collections::HashMap;
use std::path::PathBuf;

use arrow_array::builder::StringBuilder;
use bunhill_tables::{Error, Frame, Result, Scale, StringArray};

use super::columns::{Opened, Quantities};
use crate::delimited::{Delimited, Fields, Origin};
use crate::import::left_out::is_summary;
use crate::import::options::ReadOptions;
use crate::import::sums::is_million;
use crate::text::{self, Decimal, Notation, excerpt};

const SAME_REFERENCE: &str = "quantify every sample against the same reference, and check that each file is whole";

/// Reads the numbers of a row, and refuses those that are no counts.
struct Numbers<'a> {
    origin: Origin,
    columns: &'a Quantities,
    wanted: Vec<usize>,
    notation: Notation,
    missing: &'a [String],
    codes: Vec<f64>,
}

impl<'a> Numbers<'a> {
    fn new(file: &Delimited, columns: &'a Quantities, options: &'a ReadOptions) -> Self {
        let usual = if file.origin.separator == b';' { Decimal::Comma } else { Decimal::Point };
        let notation = Notation { decimal: options.decimal.unwrap_or(usual), grouped: options.decimal.is_some() };
        let codes = text::missing_codes(&options.missing, notation);
        Self {
            origin: file.origin.clone(),
            columns,
            wanted: columns.numbers(),
            notation,
            missing: &options.missing,
            codes,
        }
    }

    #[inline]
    fn read(&self, row: &Fields, layer: usize) -> Result<f64> {
        let is_usual =
            |value: &f64| (0.0..f64::INFINITY).contains(value) && self.codes.is_empty() && !self.columns.are_whole;
        row.number(self.wanted[layer], self.notation).filter(is_usual).map_or_else(|| self.read_checked(row, layer), Ok)
    }

    fn read_checked(&self, row: &Fields, layer: usize) -> Result<f64> {
        let column = self.wanted[layer];
        let is_count = layer < self.columns.values.len() && self.columns.scale == Some(Scale::Counts);
        let problem = match row.number(column, self.notation) {
            Some(value) if self.codes.contains(&value) => return Ok(f64::NAN),
            Some(value) if is_count && value < 0.0 => "and no count is negative",
            Some(value) if is_count && !value.is_finite() => "where a count is expected",
            Some(value) if is_count && self.columns.are_whole && value.fract() != 0.0 => {
                "and this program's counts are whole, so it was normalised"
            }
            Some(value) => return Ok(value),
            None if self.missing.iter().any(|word| *word == row.text(column)) => return Ok(f64::NAN),
            None => "which is not a number",
        };
        let problem = format!("column {} holds '{}', {problem}", column + 1, excerpt(&row.text(column)));
        Err(self.origin.error_at(row.line, problem).remedy("give the file as the quantifier wrote it"))
    }

    /// Refuses counts that are the file's own abundances.
    fn check(&self, layers: &[Vec<f64>]) -> Result<()> {
        if self.columns.abundances.is_some() && layers.first() == layers.last() && is_million(layers[0].iter().sum()) {
            return Err(self
                .origin
                .error("its counts are already normalised to TPM")
                .remedy("give the file as the quantifier wrote it"));
        }
        Ok(())
    }
}

/// The features of the first file, which every other must have.
pub(super) struct Features {
    pub(super) frame: Frame,
    /// The number of rows that were left out as summaries.
    pub(super) summaries: usize,
    ids: StringArray,
    path: PathBuf,
}

impl Features {
    pub(super) fn rows(&self) -> usize {
        self.frame.rows()
    }

    /// The first file's features, and its columns of numbers.
    pub(super) fn read(Opened { file, columns }: Opened, options: &ReadOptions) -> Result<(Self, Vec<Vec<f64>>)> {
        let (numbers, path) = (Numbers::new(&file, &columns, options), file.origin.path.clone());
        let described = std::iter::once(columns.id).chain(columns.annotations.iter().copied());
        let mut texts: Vec<(usize, StringBuilder)> = described.map(|column| (column, StringBuilder::new())).collect();
        let (mut layers, mut summaries) = (vec![Vec::new(); numbers.wanted.len()], 0);
        file.for_each_row(columns.names.len(), |row| {
            if !options.keep_rows && is_summary(&row.text(columns.id)) {
                summaries += 1;
                return Ok(());
            }
            texts.iter_mut().for_each(|(column, cells)| cells.append_value(row.text(*column)));
            layers
                .iter_mut()
                .enumerate()
                .try_for_each(|(layer, values)| numbers.read(row, layer).map(|value| values.push(value)))
        })?;
        numbers.check(&layers)?;
        let mut frame = Frame::from_file(&path);
        for (position, (column, mut cells)) in texts.into_iter().enumerate() {
            frame.put_optional_text(if position == 0 { "feature" } else { &columns.names[column] }, &cells.finish());
        }
        if frame.rows() == 0 {
            return Err(Error::input(&path, "it lists no features").remedy("quantify the sample again"));
        }
        Ok((Self { ids: frame.text("feature")?, frame, summaries, path }, layers))
    }

    /// Fills `layers` from another file, which must list the same features, in any order.
    pub(super) fn read_like(
        &self,
        Opened { file, columns }: Opened,
        options: &ReadOptions,
        layers: &mut [Vec<f64>],
    ) -> Result<()> {
        let (numbers, first) = (Numbers::new(&file, &columns, options), self.path.display());
        let (mut is_read, mut next, mut positions) = (vec![false; self.rows()], 0, None);
        file.for_each_row(columns.names.len(), |row| {
            // Quantifiers keep the reference's order, so the id is nearly always the next.
            if next >= self.rows() || self.ids.value(next).as_bytes() != row.bytes(columns.id) {
                let id = row.text(columns.id);
                if !options.keep_rows && is_summary(&id) {
                    return Ok(());
                }
                let positions =
                    positions.get_or_insert_with(|| self.ids.iter().flatten().zip(0..).collect::<HashMap<_, _>>());
                next = *positions.get(&*id).ok_or_else(|| {
                    let problem = format!("it lists the feature '{}', which {first} does not", excerpt(&id));
                    numbers.origin.error_at(row.line, problem).remedy(SAME_REFERENCE)
                })?;
            }
            if std::mem::replace(&mut is_read[next], true) {
                let problem = format!("it lists the feature '{}' again", self.ids.value(next));
                return Err(numbers.origin.error_at(row.line, problem).remedy(SAME_REFERENCE));
            }
            for (layer, values) in layers.iter_mut().enumerate() {
                values[next] = numbers.read(row, layer)?;
            }
            next += 1;
            Ok(())
        })?;
        if let Some(row) = is_read.iter().position(|is_read| !is_read) {
            let (lacking, example) = (is_read.iter().filter(|&is_read| !is_read).count(), self.ids.value(row));
            let problem = format!("it lacks {lacking} of the features that {first} lists, such as '{example}'");
            return Err(numbers.origin.error(problem).remedy(SAME_REFERENCE));
        }
        numbers.check(layers)
    }
}
