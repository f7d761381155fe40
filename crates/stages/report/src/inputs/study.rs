//! All that was given: one analysis, or one for each stratum of a run with `by`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bunhill_contracts::columns::STRATUM;
use bunhill_contracts::records::gather::{Gathered, Skipped};
use bunhill_design::Sheet;
use bunhill_stage::{Context, ReadFlags, Result, refuse};
use bunhill_tables::{Matrix, Step, Table};

use super::Inputs;
use super::files::Files;
use crate::words::distinct;

#[derive(Default)]
pub(crate) struct Study {
    /// Never empty.
    pub(crate) analyses: Vec<Inputs>,
    /// The sheet's column of strata.
    pub(crate) by: Option<String>,
    pub(crate) skipped: Vec<Skipped>,
    /// The steps that joined the strata's tables.
    pub(crate) gathering: Vec<Step>,
}

impl Study {
    pub(crate) fn open(paths: &[PathBuf], sheet: Option<&Path>, flags: &ReadFlags, context: &Context) -> Result<Self> {
        let Files { tables: given, matrices, sheet } = Files::open(paths, sheet, flags, context)?;
        let (mut study, mut tables) = (Self::default(), Vec::new());
        for table in given {
            tables.extend(study.split(table)?);
        }
        let stratum_of = |table: &Table| table.metadata.as_ref()?.stratum.clone();
        let mut names = distinct(tables.iter().filter_map(stratum_of));
        if names.is_empty() {
            names = distinct(matrices.iter().filter_map(|matrix| matrix.metadata.stratum.clone()));
        }
        if names.is_empty() {
            study.analyses.push(Inputs::new(None, tables, matrices, sheet)?);
            return Ok(study);
        }
        if let Some(table) = tables.iter().find(|table| stratum_of(table).is_none()) {
            refuse!(
                at = table.path(),
                "it has no strata, and other inputs have",
                "a report shows one analysis, so leave it out"
            );
        }
        for name in names {
            let own = tables.extract_if(.., |table| stratum_of(table).as_ref() == Some(&name)).collect();
            let analysis = study.stratum(name, own, &matrices, sheet.as_ref())?;
            study.analyses.push(analysis);
        }
        Ok(study)
    }

    /// A gathered table as each stratum's own; any other as it is.
    fn split(&mut self, table: Table) -> Result<Vec<Table>> {
        let Some(metadata) = &table.metadata else { return Ok(vec![table]) };
        let Some(Gathered { by, strata, skipped }) = metadata.record()? else { return Ok(vec![table]) };
        self.by = Some(by);
        self.gathering.extend(metadata.history.last().cloned());
        let is_new = |one: &Skipped| self.skipped.iter().all(|known| known.name != one.name);
        let skipped: Vec<Skipped> = skipped.into_iter().filter(is_new).collect();
        self.skipped.extend(skipped);
        let groups = table.groups(STRATUM)?;
        let mut tables = Vec::new();
        for own in strata {
            let rows = match groups
                .iter()
                .find(|group| Some(&group.name) == own.stratum.as_ref())
                .map(|group| &group.rows[..])
            {
                None => 0..0,
                Some([rows]) => rows.clone(),
                Some(_) => {
                    refuse!(at = table.path(), "its strata's rows are mixed", "give the table as it was written")
                }
            };
            let mut window = Table::open(table.path())?.window(rows);
            window.metadata = Some(own);
            tables.push(window);
        }
        Ok(tables)
    }

    /// One stratum's tables, with its own matrices, its samples of the others, and its rows of the sheet.
    fn stratum(&self, name: String, tables: Vec<Table>, matrices: &[Matrix], sheet: Option<&Sheet>) -> Result<Inputs> {
        let is_own = |matrix: &&Matrix| matrix.metadata.stratum.as_ref() == Some(&name);
        let samples = matrices.iter().find(is_own).map(Matrix::samples);
        let sheet = sheet.and_then(|sheet| self.rows_of(sheet, &name, samples));
        let is_shared = |matrix: &&Matrix| matrix.metadata.stratum.is_none() && sheet.is_some();
        let matrices = matrices.iter().filter(|matrix| is_own(matrix) || is_shared(matrix));
        let matrices = matrices.map(|matrix| matrix.with_rows(0..matrix.rows())).collect();
        Inputs::new(Some(name), tables, matrices, sheet)
    }

    /// A stratum's rows of the sheet: those of its matrix's samples, or else those that name it.
    fn rows_of(&self, sheet: &Sheet, stratum: &str, samples: Option<&[String]>) -> Option<Sheet> {
        let those = |is_wanted: &dyn Fn(usize) -> bool| {
            (0..sheet.samples().len()).filter(|&row| is_wanted(row)).collect::<Vec<_>>()
        };
        let samples: HashSet<&String> = samples.into_iter().flatten().collect();
        let mut rows = those(&|row| samples.contains(&sheet.samples()[row]));
        if rows.len() < samples.len().max(1) {
            let levels = sheet.cells(self.by.as_ref()?).ok()?;
            rows = those(&|row| levels[row].as_deref() == Some(stratum));
        }
        (!rows.is_empty()).then(|| sheet.subset(&rows))
    }
}
