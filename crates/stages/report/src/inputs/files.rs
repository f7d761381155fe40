//! Opens the files that were given.

use std::path::{Path, PathBuf};

use bunhill_contracts::records::gather::Gathered;
use bunhill_design::Sheet;
use bunhill_formats::import::is_parquet;
use bunhill_stage::{Context, ReadFlags, Result, read_sheet, refuse};
use bunhill_tables::{Kind, Matrix, Step, Table};

use crate::provenance::is_first_input;

pub(super) struct Files {
    /// Bunhill's own tables, other than matrices and sheets.
    pub(super) tables: Vec<Table>,
    pub(super) matrices: Vec<Matrix>,
    pub(super) sheet: Option<Sheet>,
}

impl Files {
    pub(super) fn open(
        paths: &[PathBuf],
        sheet_path: Option<&Path>,
        flags: &ReadFlags,
        context: &Context,
    ) -> Result<Self> {
        let sheet = sheet_path.map(read_sheet).transpose()?;
        let mut files = Self { tables: Vec::new(), matrices: Vec::new(), sheet };
        let mut foreign = Vec::new();
        for path in paths {
            let table = is_parquet(path).then(|| bunhill_formats::open_table(path)).transpose()?;
            match table.and_then(|table| Some((table.metadata.as_ref()?.kind, table))) {
                None => foreign.push(path),
                Some((Kind::Matrix, _)) => files.matrices.push(ReadFlags::default().open(path)?),
                Some((Kind::Sheet, _)) if files.sheet.is_none() => files.sheet = Some(read_sheet(path)?),
                Some((_, table)) => files.tables.push(table),
            }
        }
        if foreign.is_empty() {
            context.reject(&ReadFlags::NAMES, "unless an input is another program's matrix")?;
        }
        let is_declared = ReadFlags::NAMES.iter().any(|flag| context.given(flag));
        let first_steps = files.first_steps()?;
        for path in foreign {
            let reader = first_steps.iter().find(|step| is_first_input(std::slice::from_ref(step), path));
            files.matrices.push(match reader {
                _ if is_declared => flags.open_for(path, sheet_path)?,
                Some(step) => ReadFlags::of_step(step)?.open_for(path, sheet_path)?,
                None => unless_results(flags.open_for(path, sheet_path)?)?,
            });
        }
        Ok(files)
    }

    /// The step with which each history begins, which read a user's own file.
    fn first_steps(&self) -> Result<Vec<Step>> {
        let tables = self.tables.iter().filter_map(|table| table.metadata.as_ref());
        let mut steps = Vec::new();
        for metadata in tables.chain(self.matrices.iter().map(|matrix| &matrix.metadata)) {
            let strata = metadata.record::<Gathered>()?.unwrap_or_default().strata;
            steps.extend(strata.iter().chain([metadata]).filter_map(|one| one.history.first().cloned()));
        }
        Ok(steps)
    }
}

/// Results as text would otherwise be drawn as a matrix, with their statistics for samples.
fn unless_results(matrix: Matrix) -> Result<Matrix> {
    let has = |name: &&str| matrix.features().has(name) || matrix.samples().iter().any(|sample| sample == name);
    if ["estimate", "logFC", "log2FoldChange"].iter().any(has)
        && ["p_value", "P.Value", "pvalue", "sigma"].iter().any(has)
    {
        refuse!(
            at = matrix.path(),
            "these are results without their history",
            "give the Parquet table that a stage wrote"
        );
    }
    Ok(matrix)
}
