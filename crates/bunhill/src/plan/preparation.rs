//! The steps before any analysis: importing, summarising and normalising.

use bunhill_contracts::Scale;
use bunhill_stage::declaration::Data;
use bunhill_stage::{Result, Stage};

use super::planner::{Branch, Planner, SheetSource, planning};
use super::step::Draft;
use crate::config::{Config, Reads};
use crate::process::Entry;

const SUMMARIZE: &str = bunhill_summarize::Args::NAME;

/// Whether the matrix's columns are lanes or cells, which the config joins into samples with a sheet of their own.
pub(super) fn joins_columns(config: &Config) -> bool {
    config.section(SUMMARIZE).iter().any(|(key, _)| key.flag == "columns")
}

fn normalises(stage: &Entry) -> bool {
    stage.declared.is_some_and(|declared| declared.declaration.produces == Data::LogMatrix)
}

impl<'a> Planner<'a> {
    /// Adds the preparations that all strata share: those before normalising, and any that makes the samples.
    pub(super) fn prepare_samples(&mut self, branch: &mut Branch) -> Result<()> {
        // Transcripts and lanes are read by one step alone, so a table of them would be written for nothing.
        let summarize = crate::entry(SUMMARIZE)?;
        if self.config.has(SUMMARIZE) && self.consumed_by(summarize, branch)? == Data::Matrix {
            branch.outlook.is_imported = true;
        }
        while let Some(stage) = self.next_preparation(branch)? {
            let is_raw = !normalises(stage) && self.consumed_by(stage, branch)? != Data::LogMatrix;
            if !is_raw && branch.sheet != SheetSource::NotYetMade {
                break;
            }
            self.prepare(stage, branch)?;
        }
        if branch.outlook.units.cells {
            let problem = "the input's columns are single cells, which are not independent samples";
            let remedy = "sum them into samples, as in 'summarize: {columns: [donor, condition]}' with 'by: celltype'";
            return Err(self.config.error(problem).remedy(remedy));
        }
        Ok(())
    }

    /// Adds the other preparations, which end in a log matrix.
    pub(super) fn prepare_log_matrix(&mut self, branch: &mut Branch) -> Result<()> {
        while let Some(stage) = self.next_preparation(branch)? {
            self.prepare(stage, branch)?;
        }
        branch.shown.extend(branch.files.clone());
        branch.data = Data::LogMatrix;
        Ok(())
    }

    /// The first of the pending preparations that the config names or the matrix calls for.
    fn next_preparation(&self, branch: &Branch) -> Result<Option<&'static Entry>> {
        for &stage in &branch.pending {
            if self.is_due(stage, branch)? {
                return Ok(Some(stage));
            }
        }
        Ok(None)
    }

    fn is_due(&self, stage: &Entry, branch: &Branch) -> Result<bool> {
        let must_log = normalises(stage) && branch.outlook.scale != Some(Scale::Log2);
        Ok(self.config.has(stage.name) || must_log || (planning(stage)?.is_called_for)(&branch.outlook))
    }

    /// Adds a preparation, after the normalisation if it consumes logarithms.
    fn prepare(&mut self, stage: &'static Entry, branch: &mut Branch) -> Result<()> {
        if self.consumed_by(stage, branch)? == Data::LogMatrix
            && let Some(&normalisation) = branch.pending.iter().find(|pending| normalises(pending))
            && self.is_due(normalisation, branch)?
        {
            self.add_preparation(normalisation, branch)?;
        }
        self.add_preparation(stage, branch)
    }

    fn consumed_by(&self, stage: &'static Entry, branch: &Branch) -> Result<Data> {
        (planning(stage)?.consumes)(&self.draft_preparation(stage, branch)?.build()?.1, &branch.outlook)
    }

    fn add_preparation(&mut self, stage: &'static Entry, branch: &mut Branch) -> Result<()> {
        let makes_samples = stage.name == SUMMARIZE && branch.sheet == SheetSource::NotYetMade;
        let draft = self.draft_preparation(stage, branch)?;
        let (_, flags) = if makes_samples {
            // The new samples are foreseen from the input, since no step has made anything yet.
            let at_input = Branch { files: self.inputs.clone(), reads: Reads::TheInput, ..branch.clone() };
            self.draft_preparation(stage, &at_input)?.build()?
        } else {
            draft.build()?
        };
        (planning(stage)?.foresee)(&flags, &mut branch.outlook)?;
        let step = self.push(&draft)?;
        if normalises(stage) && branch.sheet != SheetSource::NotYetMade {
            branch.shown.extend(branch.files.clone());
        }
        if let Some(sheet) = step.output("samples-output").filter(|_| makes_samples) {
            branch.sheet = SheetSource::Made(sheet);
        }
        branch.files = Vec::from_iter(step.output("output"));
        branch.reads = Reads::WhatWasMade;
        branch.outlook.is_imported = true;
        branch.pending.retain(|pending| pending.name != stage.name);
        Ok(())
    }

    fn draft_preparation(&self, stage: &'static Entry, branch: &Branch) -> Result<Draft<'a>> {
        let draft = self.draft(stage, branch)?.output("output", planning(stage)?.declaration.file);
        Ok(match draft.setting("columns") {
            Some(columns) => self.joining_columns(columns.values.clone(), draft, branch),
            None if branch.sheet == SheetSource::NotYetMade => draft.without("samples"),
            None => draft,
        })
    }

    /// Completes the step that joins columns: it keeps the strata apart, joins any peptides too, and writes a sheet.
    fn joining_columns(&self, given: Vec<String>, mut draft: Draft<'a>, branch: &Branch) -> Draft<'a> {
        let mut columns: Vec<&str> = given.iter().flat_map(|value| value.split(',')).collect();
        let is_new = |by: &&str| !columns.iter().any(|column| column.eq_ignore_ascii_case(by));
        columns.extend(self.config.value("by").filter(is_new));
        if draft.setting("rows").is_none() {
            draft = draft.flag("rows", &branch.outlook.units.peptides_of);
        }
        draft.flag("columns", columns).output("samples-output", "summarized-samples.tsv")
    }
}
