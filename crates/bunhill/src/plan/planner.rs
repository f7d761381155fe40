//! Adds steps by what each stage declares: a stage that consumes something gets the stage that produces it first.

use std::path::{Path, PathBuf};

use bunhill_stage::declaration::{Data, Outlook, Position};
use bunhill_stage::{Error, Result};

use super::step::{Draft, Step};
use crate::config::{Config, Key, Reads};
use crate::process::{Entry, Planning};
use crate::stages::{self, STAGES};

pub(super) struct Planner<'a> {
    pub(super) config: &'a Config,
    pub(super) folder: &'a Path,
    /// The config's input.
    pub(super) inputs: Vec<PathBuf>,
    shards: usize,
    /// The seed of the command line, which wins over the config's.
    seed: Option<String>,
    pub(super) steps: Vec<Step>,
    /// The config's keys that some step carries out.
    pub(super) applied: Vec<Key>,
}

/// The whole study, or one stratum of it, as far as it has been planned.
#[derive(Clone)]
pub(super) struct Branch {
    /// The name of the stratum's folder.
    pub(super) stratum: Option<String>,
    pub(super) folder: PathBuf,
    /// What the next stage reads, and what that is.
    pub(super) files: Vec<PathBuf>,
    pub(super) data: Data,
    pub(super) reads: Reads,
    pub(super) sheet: SheetSource,
    pub(super) outlook: Outlook,
    /// The preparations that are still to consider.
    pub(super) pending: Vec<&'static Entry>,
    /// The matrices and further tables for the report.
    pub(super) shown: Vec<PathBuf>,
    /// The main table of each analysis.
    pub(super) results: Vec<PathBuf>,
}

/// Which sheet describes a branch's samples.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum SheetSource {
    Config,
    /// The config's describes lanes or cells, and the step that joins them is still to come.
    NotYetMade,
    Made(PathBuf),
}

pub(super) fn planning(stage: &Entry) -> Result<Planning> {
    stage.declared.ok_or_else(|| Error::Failed(format!("{} has no place in a plan", stage.name)))
}

impl<'a> Planner<'a> {
    pub(super) fn new(config: &'a Config, folder: &'a Path, shards: usize, seed: Option<String>) -> Self {
        Self { config, folder, inputs: config.inputs(), shards, seed, steps: Vec::new(), applied: Vec::new() }
    }

    /// A step that reads what the branch has reached.
    pub(super) fn draft(&self, stage: &'static Entry, branch: &Branch) -> Result<Draft<'a>> {
        let draft = Draft::new(self.config, stage, branch.reads, &branch.folder)?;
        let draft = draft.in_stratum(branch.stratum.as_deref()).inputs("input", &branch.files).flag("seed", &self.seed);
        let switches = stage.declared.iter().flat_map(|declared| declared.declaration.switches);
        let draft = switches.fold(draft, |draft, switch| draft.switch(switch));
        Ok(match &branch.sheet {
            SheetSource::Made(sheet) if draft.takes("samples") => draft.inputs("samples", [sheet]),
            _ => draft,
        })
    }

    pub(super) fn push(&mut self, draft: &Draft) -> Result<&Step> {
        let (mut step, matches) = draft.build()?;
        step.companions = super::input::companions(&step, &matches)?;
        self.applied.extend(draft.sources());
        self.steps.push(step);
        Ok(&self.steps[self.steps.len() - 1])
    }

    /// Adds an analysis, after the stages that produce what it consumes. `adapt` may change each of their steps.
    pub(super) fn add_analysis(
        &mut self,
        stage: &'static Entry,
        branch: &mut Branch,
        adapt: &dyn Fn(Draft<'a>) -> Draft<'a>,
    ) -> Result<()> {
        let declaration = planning(stage)?.declaration;
        let file = if branch.results.is_empty() { super::RESULTS } else { declaration.file };
        let mut draft = self.draft_fed(stage, branch, adapt)?.output("output", file);
        for table in declaration.further_tables {
            draft = draft.output(table, &format!("{table}.parquet"));
        }
        (planning(stage)?.foresee)(&draft.build()?.1, &mut branch.outlook)?;
        let step = self.push(&draft)?;
        branch.shown.extend(declaration.further_tables.iter().filter_map(|table| step.output(table)));
        branch.results.extend(step.output("output"));
        Ok(())
    }

    /// A stage's step, once the steps that make its input have been added.
    fn draft_fed(
        &mut self,
        stage: &'static Entry,
        branch: &Branch,
        adapt: &dyn Fn(Draft<'a>) -> Draft<'a>,
    ) -> Result<Draft<'a>> {
        let consumes = planning(stage)?.declaration.consumes;
        if consumes == branch.data {
            return Ok(adapt(self.draft(stage, branch)?));
        }
        let makes_it = |maker: &&Entry| planning(maker).is_ok_and(|it| it.declaration.produces == consumes);
        let maker = STAGES.iter().find(makes_it);
        let maker = maker.ok_or_else(|| Error::Failed(format!("no stage makes the input of {}", stage.name)))?;
        let (draft, declaration) = (self.draft_fed(maker, branch, adapt)?, planning(maker)?.declaration);
        let files = if declaration.can_shard && self.shards > 1 {
            self.add_shards(draft, declaration.file)?
        } else {
            Vec::from_iter(self.push(&draft.output("output", declaration.file))?.output("output"))
        };
        let fed = Branch { files, reads: Reads::WhatWasMade, ..branch.clone() };
        Ok(adapt(self.draft(stage, &fed)?))
    }

    /// Adds a step that fits what the features share, unless the config gives that, and then one for each shard.
    fn add_shards(&mut self, mut draft: Draft<'a>, file: &str) -> Result<Vec<PathBuf>> {
        if draft.setting("model").is_none() {
            let fitting = draft.clone().for_purpose("model");
            let fitting = fitting.clone().output("save-model", &format!("{}.parquet", fitting.rule()));
            let model = self.push(&fitting)?.output("save-model");
            draft = draft.without("save-model").inputs("model", &model);
        }
        let (count, mut files) = (self.shards, Vec::new());
        for number in 1..=count {
            let name = file.replace(".parquet", &format!("-{number}.parquet"));
            files.extend(self.push(&draft.clone().for_shard(number, count).output("output", &name))?.output("output"));
        }
        Ok(files)
    }

    /// Adds the stages that take the results.
    pub(super) fn finish(&mut self, whole: &Branch) -> Result<()> {
        for stage in stages::at(Position::After) {
            let declaration = planning(stage)?.declaration;
            let shown = whole.shown.iter().filter(|_| declaration.consumes == Data::Everything);
            let files: Vec<PathBuf> = shown.chain(&whole.results).cloned().collect();
            let has_input = self.inputs.iter().any(|input| files.contains(input));
            let reads = if has_input { Reads::TheInput } else { Reads::WhatWasMade };
            let draft = self.draft(stage, &Branch { files, reads, ..whole.clone() })?;
            self.push(&draft.output("output", declaration.file))?;
        }
        Ok(())
    }
}
