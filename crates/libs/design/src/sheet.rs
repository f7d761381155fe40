//! The sample sheet.

mod join;

use std::collections::HashMap;

use bunhill_tables::{Frame, suggestion, text};
pub use join::Join;

use crate::factor::plain_spelling;
use crate::{Error, Factor, Result, find_name, invalid, r_name};

/// One row per sample. Columns are found by name, in any letter case.
#[derive(Clone, Debug)]
pub struct Sheet {
    file: String,
    samples: Vec<String>,
    names: Vec<String>,
    columns: Vec<Column>,
}

#[derive(Clone, Debug)]
struct Column {
    cells: Vec<Option<String>>,
    /// A sample whose repeated rows disagree here. That matters only if the column is used.
    disputed: Option<String>,
}

impl Sheet {
    /// The sheet of a frame whose first column has the ids. Rows that repeat an id are merged.
    pub fn new(file: &str, frame: &Frame) -> Result<Self> {
        let names: Vec<String> = frame.names().into_iter().map(String::from).collect();
        let cells = names.iter().map(|name| frame.text(name)).collect::<bunhill_tables::Result<Vec<_>>>();
        let cells = cells.map_err(|error| Error::Invalid(bunhill_contracts::Refusal::new(error)))?;
        let (mut samples, mut first_rows, mut rows) = (Vec::new(), HashMap::new(), Vec::new());
        for (row, id) in cells.iter().take(1).flatten().enumerate() {
            let Some(id) = id else {
                invalid!(at = file, format!("row {} has no sample id", row + 1), "give it one, or remove it")
            };
            rows.push(*first_rows.entry(id).or_insert_with(|| {
                samples.push(id.to_owned());
                samples.len() - 1
            }));
        }
        if samples.is_empty() {
            invalid!(at = file, "the sheet has no samples", "it needs a header and then a row for each");
        }
        let merge = |cells: &bunhill_tables::StringArray| {
            let mut column = Column { cells: Vec::new(), disputed: None };
            for (cell, &sample) in cells.iter().zip(&rows) {
                match column.cells.get(sample) {
                    None => column.cells.push(cell.map(String::from)),
                    Some(first) if first.as_deref() != cell => column.disputed = Some(samples[sample].clone()),
                    Some(_) => {}
                }
            }
            column
        };
        let columns = cells.iter().map(merge).collect();
        Ok(Self { file: file.to_owned(), samples, names, columns })
    }

    /// The file's name, for messages.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The samples' ids.
    pub fn samples(&self) -> &[String] {
        &self.samples
    }

    /// The columns' names, `sample` first.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The sheet's own spelling of a column's name.
    pub fn name(&self, name: &str) -> Result<&str> {
        Ok(&self.names[self.position(name)?])
    }

    fn position(&self, name: &str) -> Result<usize> {
        let found = find_name(name, &self.names).or_else(|| self.names.iter().position(|known| r_name(known) == name));
        found.ok_or_else(|| {
            Error::Invalid(bunhill_contracts::refusal!(
                at = self.file,
                "there is no column '{name}'",
                suggestion(name, &self.names)
            ))
        })
    }

    /// A column's cells; `None` where one is missing.
    pub fn cells(&self, name: &str) -> Result<&[Option<String>]> {
        let column = &self.columns[self.position(name)?];
        if let Some(sample) = &column.disputed {
            invalid!(
                at = self.file,
                "the rows of sample '{sample}' differ in column '{name}'",
                "the matrix has one column for the sample, so make its rows agree, or keep '{name}' out of the design"
            );
        }
        Ok(&column.cells)
    }

    /// A column's cells in each sample's first row, even where its later rows differ.
    pub fn first_cells(&self, name: &str) -> Result<&[Option<String>]> {
        Ok(&self.columns[self.position(name)?].cells)
    }

    /// A column's cells, none of which may be missing.
    pub fn complete(&self, name: &str) -> Result<Vec<&str>> {
        let absent = |sample| {
            let way_out = "NA and NULL count as none. Fill it in, or remove the row to leave the sample out";
            Error::Invalid(bunhill_contracts::refusal!(
                at = self.file,
                "sample '{sample}' has no value in column '{name}'",
                way_out
            ))
        };
        let cells = self.cells(name)?.iter().zip(&self.samples);
        cells.map(|(cell, sample)| cell.as_deref().ok_or_else(|| absent(sample))).collect()
    }

    /// A column as numbers, with NaN where one is missing.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let parse = |(cell, sample): (&Option<String>, &String)| {
            let cell = cell.as_deref().unwrap_or_default();
            match text::number(cell) {
                Some(number) if !number.is_infinite() => Ok(number),
                _ => {
                    invalid!(
                        at = self.file,
                        "sample '{sample}', column '{name}': '{cell}' is not a number",
                        "correct it"
                    )
                }
            }
        };
        self.cells(name)?.iter().zip(&self.samples).map(parse).collect()
    }

    /// A complete column as a factor.
    pub fn factor(&self, name: &str) -> Result<Factor> {
        let factor = Factor::new(self.name(name)?, &self.complete(name)?);
        // A doubled letter may be a genotype, such as Aa and aa.
        let is_genotype = |level: &str| matches!(level.to_lowercase().as_bytes(), [one, other] if one == other);
        let mut spellings = HashMap::new();
        for other in factor.levels.iter().filter(|level| !is_genotype(level)) {
            if let Some(one) = spellings.insert(plain_spelling(other), other) {
                invalid!(
                    at = self.file,
                    "column '{name}' has both '{one}' and '{other}'",
                    "spell them alike if they are one level, \
                     or by more than letter case, spaces and stops if they are two"
                );
            }
        }
        Ok(factor)
    }

    /// These rows, in this order.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let take = |column: &Column| Column {
            cells: rows.iter().map(|&row| column.cells[row].clone()).collect(),
            disputed: column.disputed.clone(),
        };
        let samples = rows.iter().map(|&row| self.samples[row].clone()).collect();
        Self {
            file: self.file.clone(),
            samples,
            names: self.names.clone(),
            columns: self.columns.iter().map(take).collect(),
        }
    }

    /// Gives these rows a label in each column, but the ids', where `replaces` says so of its name and cell.
    pub(crate) fn relabel(&mut self, rows: &[usize], label: &str, replaces: impl Fn(&str, Option<&str>) -> bool) {
        for (name, column) in self.names.iter().zip(&mut self.columns).skip(1) {
            for &row in rows {
                if replaces(name, column.cells[row].as_deref()) {
                    column.cells[row] = Some(label.to_owned());
                }
            }
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A sheet of space-separated columns, with ids s0, s1 and so on unless they are given.
    pub(crate) fn sheet(columns: &[(&str, &str)]) -> Sheet {
        let mut frame = Frame::default();
        frame.put_text("sample", (0..columns[0].1.split(' ').count()).map(|row| format!("s{row}")));
        for (name, cells) in columns {
            frame.put_text(name, cells.split(' '));
        }
        Sheet::new("sheet.tsv", &frame).unwrap()
    }

    #[test]
    fn repeated_rows_must_agree_only_where_they_are_used() {
        let lanes = sheet(&[("sample", "a a b"), ("lane", "1 2 1"), ("group", "x x y")]);
        assert_eq!(lanes.complete("group").unwrap(), ["x", "y"]);
        assert!(lanes.factor("lane").unwrap_err().to_string().contains("sample 'a'"));
    }
}
