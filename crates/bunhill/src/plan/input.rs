//! What the planner learns from the config's input before it adds a step.

use std::path::PathBuf;

use bunhill_contracts::Metadata;
use bunhill_design::Sheet;
use bunhill_formats::ReadOptions;
use bunhill_formats::import::{self, Source};
use bunhill_stage::declaration::{Data, Outlook, Position};
use bunhill_stage::{ReadFlags, Result, Stage, scale};
use clap::{ArgMatches, FromArgMatches};

use super::planner::{Branch, Planner, SheetSource};
use super::preparation::joins_columns;
use super::step::Step;
use crate::config::Reads;
use crate::stages;

/// The branch of the whole study, at its input.
pub(super) fn first_branch(planner: &Planner, data: Data) -> Result<Branch> {
    let config = planner.config;
    let sheet = config.paths("samples").pop();
    let files = planner.inputs.clone();
    if files.is_empty() {
        return Err(config.error("'input' is missing").remedy("name the file of measurements"));
    }
    files.iter().chain(&sheet).try_for_each(|path| super::checks::exists(config, path))?;
    let mut branch = Branch {
        stratum: None,
        folder: planner.folder.to_owned(),
        files,
        data,
        reads: Reads::TheInput,
        sheet: if joins_columns(config) { SheetSource::NotYetMade } else { SheetSource::Config },
        outlook: Outlook::default(),
        pending: stages::at(Position::Before).filter(|_| data == Data::Matrix).collect(),
        shown: Vec::new(),
        results: Vec::new(),
    };
    if data == Data::Matrix {
        branch.outlook = outlook(planner, &branch, sheet.filter(|_| branch.sheet == SheetSource::Config))?;
    }
    Ok(branch)
}

fn outlook(planner: &Planner, branch: &Branch, sheet_path: Option<PathBuf>) -> Result<Outlook> {
    let draft = planner.draft(crate::entry(crate::import::Args::NAME)?, branch)?.output("output", super::RESULTS);
    let reading = ReadFlags::from_arg_matches(&draft.build()?.1)?;
    let needs_flags = ReadFlags::NAMES.iter().any(|&flag| flag != "scale" && draft.setting(flag).is_some());
    let frame = sheet_path.as_deref().map(import::read_sheet).transpose()?;
    let named = sheet_path.as_deref().zip(frame.as_ref());
    let sheet = named.map(|(path, frame)| Sheet::new(&path.to_string_lossy(), frame)).transpose()?;
    let options = ReadOptions { sheet: frame, ..reading.options() };
    let Metadata { scale, units, .. } = Source::metadata_of(&branch.files, &options)?;
    let open = || reading.source_for(&branch.files, sheet_path.as_deref());
    // A search engine's long report may be Parquet too, and is slow to open.
    let may_be_imported = !needs_flags && units.peptides_of.is_none() && import::is_parquet(&branch.files[0]);
    let opened = may_be_imported.then(open).transpose()?;
    let is_imported = opened.as_ref().is_some_and(Source::is_plain_parquet);
    let mut outlook = Outlook { is_imported, scale: scale.or(reading.scale), units, sheet, too_few_cells: None };

    // Only the values can tell an unrecorded scale, and reading them is spared where the plan is the same on any.
    let config = planner.config;
    let summarises = config.has(bunhill_summarize::Args::NAME) || outlook.units.peptides_of.is_some();
    let depends_on_scale = summarises || !config.has(bunhill_normalize::Args::NAME);
    if outlook.scale.is_none() && depends_on_scale && !outlook.units.cells {
        let mut matrix = opened.map_or_else(open, Ok)?.into_matrix()?;
        if let Some(sheet) = &outlook.sheet {
            matrix = matrix.with_samples(&sheet.join(matrix.samples())?.columns);
        }
        outlook.scale = Some(scale::of(&matrix)?);
    }
    Ok(outlook)
}

/// The files that a step reads though no flag names them, so that an engine notices when they change.
pub(super) fn companions(step: &Step, flags: &ArgMatches) -> Result<Vec<PathBuf>> {
    let file_column = flags.try_get_one::<String>("file_column").ok().flatten();
    let mut companions = Vec::new();
    for file in step.inputs.iter().filter(|file| file.flag == "input" && file.path.exists()) {
        companions.extend(match file_column {
            Some(column) => bunhill_formats::files_of_sheet(&file.path, Some(column))?,
            None => bunhill_formats::companions(&file.path),
        });
    }
    Ok(companions)
}
