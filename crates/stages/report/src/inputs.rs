//! The tables of one analysis, told apart by their metadata and never by their order.

mod files;
mod study;

use std::path::Path;

use bunhill_contracts::columns::CONTRAST;
use bunhill_contracts::records::summarize::Summarized;
use bunhill_contracts::{Metadata, Record};
use bunhill_design::Sheet;
use bunhill_stage::{Error, Result, scale};
use bunhill_tables::{Group, Kind, Matrix, Scale, Step, Table};
pub(crate) use study::Study;

use crate::modelled::Modelled;
use crate::provenance::is_first_input;

/// The tables of one analysis, or of one stratum of it. Any of them may be absent.
#[derive(Debug, Default)]
pub struct Inputs {
    /// The matrix before normalising, on any scale.
    pub raw: Option<Matrix>,
    /// The log2 matrix that was analysed.
    pub matrix: Option<Matrix>,
    /// The matrix with its batch effects taken out.
    pub adjusted: Option<Matrix>,
    /// The sample sheet, not yet joined to anything.
    pub sheet: Option<Sheet>,
    /// Every step that made any of the files, earliest first.
    pub history: Vec<Step>,
    /// The stratum, in a run with `by`.
    pub stratum: Option<String>,
    /// Whether some file's history is not part of the longest.
    pub(crate) is_mixed: bool,
    /// The rows of each comparison in the [`effects`](Self::effects).
    pub(crate) comparisons: Vec<Group>,
    /// What the history says of the model.
    pub(crate) modelled: Modelled,
    tables: Vec<(Kind, Table)>,
}

impl Inputs {
    /// Of Bunhill's tables, each of which has metadata, and of matrices from anywhere.
    fn new(
        stratum: Option<String>,
        tables: Vec<Table>,
        mut matrices: Vec<Matrix>,
        sheet: Option<Sheet>,
    ) -> Result<Self> {
        let mut inputs = Self { stratum, sheet, ..Self::default() };
        let metadata = tables.iter().filter_map(|table| table.metadata.as_ref());
        let metadata = metadata.chain(matrices.iter().map(|matrix| &matrix.metadata));
        (inputs.history, inputs.is_mixed) = merged(metadata.collect());
        for table in tables {
            let Some(kind) = table.metadata.as_ref().map(|metadata| metadata.kind) else { continue };
            if let Some(other) = inputs.table(kind) {
                return Err(two_of(&format!("tables of {kind}"), other.path(), table.path()));
            }
            inputs.tables.push((kind, table));
        }
        inputs.tables.sort_by_key(|&(kind, _)| kind as usize);
        inputs.comparisons = inputs.effects().map(|table| table.groups(CONTRAST)).transpose()?.unwrap_or_default();
        inputs.modelled = Modelled::of(&inputs.history)?;
        matrices.sort_by_key(|matrix| std::cmp::Reverse(matrix.metadata.history.len()));
        matrices.into_iter().try_for_each(|matrix| inputs.place(matrix))?;
        Ok(inputs)
    }

    /// Gives a matrix its role. Those with longer histories must come first.
    fn place(&mut self, mut matrix: Matrix) -> Result<()> {
        let normalization = self.metadata().and_then(|metadata| metadata.normalization.clone());
        let precedes_normalising = normalization.is_some() && matrix.metadata.normalization.is_none();
        let summaries = |steps: &[Step]| steps.iter().filter(|step| step.stage == Summarized::STAGE).count();
        let precedes_summarising = summaries(&matrix.metadata.history) < summaries(&self.history);
        // A file that records no scale has the one that the analysis took it to have.
        let was_read = !matrix.metadata.history.is_empty() || is_first_input(&self.history, matrix.path());
        let scale = match (matrix.metadata.scale, &normalization) {
            (Some(scale), _) => scale,
            (None, Some(normalization)) if was_read => normalization.input_scale,
            (None, None) if was_read && self.effects().is_some() && !precedes_summarising => Scale::Log2,
            (None, _) => scale::of(&matrix)?,
        };
        matrix.metadata.scale = Some(scale);
        let was_log2 = normalization.is_some_and(|normalization| normalization.input_scale == Scale::Log2);
        let (role, slot) = if matrix.metadata.adjustment.is_some() {
            ("adjusted matrices", &mut self.adjusted)
        } else if scale != Scale::Log2 || precedes_normalising && was_log2 {
            ("matrices before normalising", &mut self.raw)
        } else {
            ("log2 matrices", &mut self.matrix)
        };
        let joined = self.sheet.as_ref().map(|sheet| sheet.join(matrix.samples())).transpose();
        match (&slot, joined) {
            // Peptides give way to their proteins, and cells to their sums.
            (Some(_), _) | (_, Err(_)) if precedes_summarising => {}
            (Some(other), _) => return Err(two_of(role, other.path(), matrix.path())),
            (None, joined) => *slot = Some(joined?.map(|join| matrix.with_samples(&join.columns)).unwrap_or(matrix)),
        }
        Ok(())
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = (Kind, &Table)> {
        self.tables.iter().map(|(kind, table)| (*kind, table))
    }

    /// The table of this kind, if one was given.
    pub fn table(&self, kind: Kind) -> Option<&Table> {
        self.tables().find(|&(known, _)| known == kind).map(|(_, table)| table)
    }

    /// The furthest table of an expression analysis: calls, tests or effects.
    pub fn effects(&self) -> Option<&Table> {
        [Kind::Calls, Kind::Tests, Kind::Effects].into_iter().find_map(|kind| self.table(kind))
    }

    /// The record of the latest step of its stage, if that ran.
    pub fn record<R: Record>(&self) -> Result<Option<R>> {
        Ok(self.step(R::STAGE).map(Step::record).transpose()?)
    }

    /// The properties of the matrix that was analysed, from the results or else from the matrix itself.
    pub fn metadata(&self) -> Option<&Metadata> {
        let tables = self.effects().into_iter().chain(self.tables().map(|(_, table)| table));
        let matrices = [&self.adjusted, &self.matrix, &self.raw].into_iter().flatten();
        tables.filter_map(|table| table.metadata.as_ref()).chain(matrices.map(|matrix| &matrix.metadata)).next()
    }

    /// Whether the analysed values are the log odds of proportions.
    pub fn is_logit(&self) -> bool {
        self.metadata().and_then(|metadata| metadata.normalization.as_ref()).is_some_and(|done| done.is_logit())
    }

    /// What the analysed values are, for an axis or a heading: "log₂", or "log₂ odds" for proportions.
    pub fn unit(&self) -> &'static str {
        if self.is_logit() { "log₂ odds" } else { "log₂" }
    }

    /// The latest step of this stage, if it ran.
    pub fn step(&self, stage: &str) -> Option<&Step> {
        self.history.iter().rfind(|step| step.stage == stage)
    }
}

/// The steps of all the files' histories, and whether they disagree.
fn merged(mut files: Vec<&Metadata>) -> (Vec<Step>, bool) {
    files.sort_by_key(|file| (std::cmp::Reverse(file.history.len()), file.history.last().map(|step| &step.command)));
    let (mut steps, mut is_mixed) = (Vec::<Step>::new(), false);
    for Metadata { kind, history, .. } in &files {
        let longest = &files[0].history;
        let shared = history.iter().zip(longest).take_while(|(one, other)| one.command == other.command).count();
        is_mixed |= match &history[shared..] {
            [] => false,
            // Stages may read one matrix side by side, as contrast and enrich do.
            [own] if *kind != Kind::Matrix => longest.iter().any(|other| other.stage == own.stage),
            _ => true,
        };
        for step in history {
            if steps.iter().all(|known| known.command != step.command) {
                steps.push(step.clone());
            }
        }
    }
    (steps, is_mixed)
}

fn two_of(what: &str, one: &Path, other: &Path) -> Error {
    let (one, other) = (one.display(), other.display());
    Error::Refused(bunhill_contracts::refusal!(
        "{one} and {other} are both {what}",
        "a report shows one analysis, so give one"
    ))
}
