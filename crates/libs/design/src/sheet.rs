//! The sample sheet, and its join to a matrix by id.

use std::collections::HashMap;

use bunhill_tables::sample_names::short_name;
use bunhill_tables::{Frame, nearest, suggestion, text};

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

/// A sheet matched to the samples of a matrix.
#[derive(Debug)]
pub struct Join {
    /// The sheet in the matrix's order, with the matrix's spelling of the ids.
    pub sheet: Sheet,
    /// Each row's column in the matrix.
    pub columns: Vec<usize>,
    /// The matrix's samples that the sheet lacks.
    pub left_out: Vec<String>,
    /// Ids that matched only as R would rewrite them, in another letter case, or without a file's folder and
    /// extension: the sheet's, then the matrix's.
    pub respelled: Vec<(String, String)>,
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
                invalid!(format!("{file}: row {} has no sample id", row + 1), "give it one, or remove it")
            };
            rows.push(*first_rows.entry(id).or_insert_with(|| {
                samples.push(id.to_owned());
                samples.len() - 1
            }));
        }
        if samples.is_empty() {
            invalid!("{file}: the sheet has no samples", "it needs a header and then a row for each");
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
                format!("{}: there is no column '{name}'", self.file),
                suggestion(name, &self.names)
            ))
        })
    }

    /// A column's cells; `None` where one is missing.
    pub fn cells(&self, name: &str) -> Result<&[Option<String>]> {
        let column = &self.columns[self.position(name)?];
        if let Some(sample) = &column.disputed {
            invalid!(
                format!("{}: the rows of sample '{sample}' differ in column '{name}'", self.file),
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
                format!("{}: sample '{sample}' has no value in column '{name}'", self.file),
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
                        format!("{}: sample '{sample}', column '{name}': '{cell}' is not a number", self.file),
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
                    format!("{}: column '{name}' has both '{one}' and '{other}'", self.file),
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

    /// Matches every row to one of the data's samples, by id and never by position.
    pub fn join(&self, samples: &[String]) -> Result<Join> {
        let exact: HashMap<&str, usize> = samples.iter().map(String::as_str).zip(0..).collect();
        let keys: [fn(&str) -> String; 2] =
            [|id| r_name(id).to_lowercase(), |id| r_name(short_name(id)).to_lowercase()];
        let loose = keys.map(|key| {
            let mut loose = HashMap::<String, (Vec<usize>, usize)>::new();
            samples.iter().zip(0..).for_each(|(id, column)| loose.entry(key(id)).or_default().0.push(column));
            self.samples.iter().for_each(|id| loose.entry(key(id)).or_default().1 += 1);
            loose
        });

        let (mut row_of, mut respelled) = (vec![None; samples.len()], Vec::new());
        for (row, id) in self.samples.iter().enumerate() {
            let [respelt, shortened] = [0, 1].map(|kind| &loose[kind][&keys[kind](id)]);
            let (alike, claimants) = if respelt.0.is_empty() { shortened } else { respelt };
            let column = match (exact.get(id.as_str()), &alike[..]) {
                (Some(&column), _) => column,
                (None, &[column]) if *claimants == 1 && !differ_by_a_sign(id, &samples[column]) => {
                    respelled.push((id.clone(), samples[column].clone()));
                    column
                }
                _ => {
                    let fits = |column: &Column| {
                        column.cells.iter().all(|cell| cell.as_deref().is_some_and(|cell| exact.contains_key(cell)))
                    };
                    let way_out = match self.columns.iter().position(fits) {
                        Some(column) => format!(
                            "if the ids are in column '{}', make that the one named 'sample'",
                            self.names[column]
                        ),
                        None => "correct the id, or remove its row".to_owned(),
                    };
                    let nearest = nearest(id, samples.iter().map(String::as_str)).unwrap_or_default();
                    invalid!(
                        format!("{}: sample '{id}' is not in the data, where the nearest is '{nearest}'", self.file),
                        way_out
                    )
                }
            };
            row_of[column] = Some(row);
        }
        let (columns, left_out): (Vec<usize>, Vec<usize>) =
            (0..samples.len()).partition(|&column| row_of[column].is_some());
        let ids = |columns: &[usize]| columns.iter().map(|&column| samples[column].clone()).collect();
        let sheet = Self { samples: ids(&columns), ..self.subset(&row_of.into_iter().flatten().collect::<Vec<_>>()) };
        Ok(Join { sheet, left_out: ids(&left_out), columns, respelled })
    }
}

/// R writes both signs as a dot, which may match either. But `CD4+` and `CD4-` are different samples.
fn differ_by_a_sign(one: &str, other: &str) -> bool {
    let sign = |letter: char| match letter {
        '+' | '\u{207a}' | '\u{ff0b}' => Some(1),
        '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{207b}' => Some(-1),
        _ => None,
    };
    let mut letters = short_name(one).chars().rev().zip(short_name(other).chars().rev());
    letters.any(|(one, other)| sign(one).zip(sign(other)).is_some_and(|(one, other)| one != other))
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

    fn ids(ids: &str) -> Vec<String> {
        ids.split(' ').map(String::from).collect()
    }

    #[test]
    fn joins_by_id_and_accepts_a_unique_respelling() {
        let join = sheet(&[("sample", "1O A-1 b"), ("group", "x y z")]).join(&ids("b extra A.1 X1O")).unwrap();
        assert_eq!(join.sheet.complete("Group").unwrap(), ["z", "y", "x"]);
        assert_eq!((join.columns, join.left_out, join.respelled.len()), (vec![0, 2, 3], ids("extra"), 2));
    }

    #[test]
    fn a_sample_may_be_named_without_its_folder_and_extension() {
        let join = sheet(&[("sample", "b /x/c.bam")]).join(&ids("/x/a.bam X.x.c.bam /x/b.bam")).unwrap();
        assert_eq!(join.sheet.samples(), ["X.x.c.bam", "/x/b.bam"]);
        assert!(sheet(&[("sample", "a")]).join(&ids("/x/a.bam /y/a.bam")).is_err());
    }

    #[test]
    fn refuses_an_ambiguous_or_absent_sample() {
        assert!(sheet(&[("sample", "A-1 A+1")]).join(&ids("A.1 A.1.1")).is_err());
        let error = sheet(&[("sample", "liver_3")]).join(&ids("brain1 liver3")).unwrap_err().to_string();
        assert!(error.contains("'liver_3'") && error.contains("nearest is 'liver3'"), "{error}");
    }

    #[test]
    fn ids_that_differ_by_a_sign_never_match() {
        let positive = sheet(&[("sample", "P1_CD4+")]);
        assert!(["P1_CD4-", "p1_cd4-.bam", "P1_CD4\u{2212}"].iter().all(|id| positive.join(&ids(id)).is_err()));
        assert!(["P1_CD4.", "/x/P1_CD4+.bam"].iter().all(|id| positive.join(&ids(id)).is_ok()));
    }

    #[test]
    fn repeated_rows_must_agree_only_where_they_are_used() {
        let lanes = sheet(&[("sample", "a a b"), ("lane", "1 2 1"), ("group", "x x y")]);
        assert_eq!(lanes.complete("group").unwrap(), ["x", "y"]);
        assert!(lanes.factor("lane").unwrap_err().to_string().contains("sample 'a'"));
    }
}
