//! The files that were given, told apart by their metadata and never by their order.

use std::path::{Path, PathBuf};

use bunhill_contracts::{Metadata, Record};
use bunhill_design::Sheet;
use bunhill_formats::import::is_parquet;
use bunhill_stage::{Context, ReadFlags, Result, read_sheet, refuse, scale};
use bunhill_tables::{Group, Kind, Matrix, Scale, Step, Table};

/// The tables of one analysis. Any of them may be absent.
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
    /// Whether some file's history is not part of the longest.
    pub(crate) is_mixed: bool,
    /// The rows of each comparison in the [`effects`](Self::effects).
    pub(crate) comparisons: Vec<Group>,
    tables: Vec<(Kind, Table)>,
}

impl Inputs {
    pub(crate) fn open(paths: &[PathBuf], sheet: Option<&Path>, flags: &ReadFlags, context: &Context) -> Result<Self> {
        let mut inputs = Self { sheet: sheet.map(read_sheet).transpose()?, ..Self::default() };
        let (mut histories, mut matrices) = (Vec::new(), Vec::new());
        for path in paths {
            let table = is_parquet(path).then(|| bunhill_formats::open_table(path)).transpose()?;
            let Some((metadata, table)) = table.and_then(|table| Some((table.metadata.clone()?, table))) else {
                matrices.push((path, false));
                continue;
            };
            match metadata.kind {
                Kind::Matrix => matrices.push((path, true)),
                Kind::Sheet if inputs.sheet.is_none() => {
                    inputs.sheet = Some(read_sheet(path)?);
                    continue;
                }
                kind => {
                    if let Some(other) = inputs.table(kind) {
                        return Err(two_of(&format!("tables of {kind}"), other.path(), path));
                    }
                    inputs.tables.push((kind, table));
                }
            }
            histories.push(metadata.history);
        }
        histories.sort_by_cached_key(|steps| (std::cmp::Reverse(steps.len()), steps.last().map(|s| s.command.clone())));
        let agrees =
            |steps: &Vec<Step>| steps.iter().zip(&histories[0]).all(|(one, other)| one.command == other.command);
        inputs.is_mixed = !histories.iter().all(agrees);
        inputs.comparisons = inputs.effects().map(|table| table.groups("contrast")).transpose()?.unwrap_or_default();
        for step in histories.into_iter().flatten() {
            if inputs.history.iter().all(|known| known.command != step.command) {
                inputs.history.push(step);
            }
        }
        if matrices.iter().all(|&(_, is_ours)| is_ours) {
            context.reject(&ReadFlags::NAMES, "unless an input is another program's matrix")?;
        }
        let is_declared = ReadFlags::NAMES.iter().any(|flag| context.given(flag));
        for (path, is_ours) in matrices {
            let names_it =
                |step: &&Step| step.command.iter().any(|word| Path::new(word).file_name() == path.file_name());
            let matrix = match inputs.history.first().filter(names_it) {
                _ if is_ours => ReadFlags::default().open(path)?,
                _ if is_declared => flags.open(path)?,
                Some(step) => ReadFlags::of_step(step)?.open(path)?,
                None => unless_results(flags.open(path)?)?,
            };
            inputs.place(matrix)?;
        }
        Ok(inputs)
    }

    fn place(&mut self, mut matrix: Matrix) -> Result<()> {
        if let Some(sheet) = &self.sheet {
            matrix = matrix.with_samples(&sheet.join(matrix.samples())?.columns);
        }
        let normalisations = |steps: &[Step]| steps.iter().filter(|step| step.stage == "normalize").count();
        let precedes_normalising = normalisations(&matrix.metadata.history) < normalisations(&self.history)
            && self.step("normalize").is_some_and(|step| step.fitted["input_scale"] == "log2");
        let scale = scale::of(&matrix)?;
        matrix.metadata.scale = Some(scale);
        let (role, slot) = if matrix.metadata.step("batch-unconfound").is_some() {
            ("adjusted matrices", &mut self.adjusted)
        } else if scale != Scale::Log2 || precedes_normalising {
            ("matrices before normalising", &mut self.raw)
        } else {
            ("log2 matrices", &mut self.matrix)
        };
        match slot {
            Some(other) => return Err(two_of(role, other.path(), matrix.path())),
            None => *slot = Some(matrix),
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

    /// What the analysed values are, for an axis or a heading: "log₂", or "logit" for proportions.
    pub fn unit(&self) -> &'static str {
        let method = self.metadata().and_then(|metadata| Some(metadata.normalization.as_ref()?.method));
        if method == Some(bunhill_contracts::NormalizationMethod::Logit) { "logit" } else { "log₂" }
    }

    /// The latest step of this stage, if it ran.
    pub fn step(&self, stage: &str) -> Option<&Step> {
        self.history.iter().rfind(|step| step.stage == stage)
    }
}

fn two_of(what: &str, one: &Path, other: &Path) -> bunhill_stage::Error {
    let (one, other) = (one.display(), other.display());
    bunhill_stage::Error::Refused(bunhill_contracts::refusal!(
        "{one} and {other} are both {what}",
        "a report shows one analysis, so give one"
    ))
}

/// Results as text would otherwise be drawn as a matrix, with their statistics for samples.
fn unless_results(matrix: Matrix) -> Result<Matrix> {
    let has = |name: &&str| matrix.features().has(name) || matrix.samples().iter().any(|sample| sample == name);
    if ["estimate", "logFC", "log2FoldChange"].iter().any(has)
        && ["p_value", "P.Value", "pvalue", "sigma"].iter().any(has)
    {
        let path = matrix.path().display();
        refuse!("{path}: these are results without their history", "give the Parquet table that a stage wrote");
    }
    Ok(matrix)
}
