//! Matches a sheet's rows to the samples of a matrix, by id.

use std::collections::{HashMap, HashSet};

use bunhill_tables::sample_names::short_name;
use bunhill_tables::{nearest, text};

use super::{Column, Sheet};
use crate::{Result, invalid, r_name};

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
    /// The column that gave the ids, if none in the first is in the data.
    pub id_column: Option<String>,
}

impl Sheet {
    /// Matches every row to one of the data's samples, by id and never by position.
    pub fn join(&self, samples: &[String]) -> Result<Join> {
        self.join_on_ids(samples).or_else(|error| self.join_on_another_column(samples).ok_or(error))
    }

    /// GEO's sheets have accessions for ids, while their counts go by `title`. Another column is taken only if no id
    /// matches, and every column that could be taken pairs the rows with the samples in the same way.
    fn join_on_another_column(&self, samples: &[String]) -> Option<Join> {
        let known: HashSet<String> = samples.iter().map(|id| r_name(short_name(id)).to_lowercase()).collect();
        if self.samples.iter().any(|id| known.contains(&r_name(short_name(id)).to_lowercase())) {
            return None;
        }
        let join_on = |name: &String| {
            let ids: Vec<String> = self.complete(name).ok()?.into_iter().map(String::from).collect();
            // A column of numbers may count the rows, and match by chance.
            let are_names = ids.iter().any(|id| text::number(id).is_none());
            let are_distinct = ids.iter().collect::<HashSet<_>>().len() == ids.len();
            let renamed = (are_names && are_distinct).then(|| Self { samples: ids, ..self.clone() })?;
            Some(Join { id_column: Some(name.clone()), ..renamed.join_on_ids(samples).ok()? })
        };
        let mut joins = self.names.iter().skip(1).filter_map(join_on);
        let first = joins.next()?;
        let agrees = |other: Join| {
            other.columns == first.columns && other.sheet.columns[0].cells == first.sheet.columns[0].cells
        };
        joins.all(agrees).then_some(first)
    }

    fn join_on_ids(&self, samples: &[String]) -> Result<Join> {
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
                        at = self.file,
                        "sample '{id}' is not in the data, where the nearest is '{nearest}'",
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
        Ok(Join { sheet, left_out: ids(&left_out), columns, respelled, id_column: None })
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
mod tests {
    use crate::sheet::tests::sheet;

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
    fn another_column_gives_the_ids_if_it_alone_can() {
        let columns = [("sample", "GSM1 GSM2"), ("group", "x y"), ("title", "b a"), ("partner", "a b")];
        let join = sheet(&columns[..3]).join(&ids("a b")).unwrap();
        assert_eq!(join.sheet.complete("group").unwrap(), ["y", "x"]);
        assert!(sheet(&columns).join(&ids("a b")).is_err() && sheet(&columns[..3]).join(&ids("a b GSM1")).is_err());
    }
}
