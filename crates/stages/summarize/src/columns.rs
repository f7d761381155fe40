//! Columns into samples: lanes, technical replicates or cells.

mod annotations;
mod totals;

use std::collections::{HashMap, HashSet};

pub use annotations::Annotations;
use bunhill_contracts::records::summarize::JoinedColumns;
use bunhill_design::{Sheet, list};
use bunhill_stage::{Result, refuse};
use bunhill_tables::{Array, Frame, StringArray};

use crate::{Method, constant};

/// The column of a sheet's ids.
const SAMPLE: &str = "sample";
/// What a column named `sample` becomes when the joined samples need that name.
const SOURCE_SAMPLE: &str = "source_sample";
const CELLS: &str = "cells";

/// The samples that a matrix's columns make. No value is needed to know them.
#[derive(Debug)]
pub struct Samples {
    /// A row for each sample: its id, the annotations that are constant within every sample, and for cells their
    /// number.
    pub sheet: Frame,
    /// The same for the samples that have too few cells.
    pub left_out: Frame,
    pub(crate) names: Vec<String>,
    /// Each column's sample, if it has one that is kept.
    pub(crate) sample_of: Vec<Option<u32>>,
    by: Vec<String>,
    min_cells: Option<usize>,
    unassigned: usize,
    too_few_cells: Vec<String>,
    /// The annotations that vary within a sample.
    varying: Vec<String>,
}

impl Samples {
    /// A sample for each combination of the annotations `by`. If the columns are cells, give the least number that
    /// makes a sample.
    pub fn new(annotations: &Annotations, by: &[String], min_cells: Option<usize>) -> Result<Self> {
        let by: Vec<String> = by.iter().map(|name| annotations.name(name.trim())).collect::<Result<_>>()?;
        let keys: Vec<StringArray> = by.iter().map(|name| annotations.text(name)).collect::<Result<_>>()?;
        let mut groups = combinations(&keys);
        let key_of = |members: &Vec<usize>| Vec::from_iter(keys.iter().map(|key| key.value(members[0])));
        if min_cells.is_some() {
            // The order of cells means nothing, so it does not decide the samples'.
            groups.sort_by_cached_key(key_of);
        }
        let names: Vec<String> = groups.iter().map(|members| key_of(members).join("_")).collect();
        let (sheet, varying) = describe(annotations, &by, &names, &groups, min_cells.is_some())?;

        let (kept, few): (Vec<usize>, Vec<usize>) =
            (0..groups.len()).partition(|&group| groups[group].len() >= min_cells.unwrap_or(0));
        if kept.is_empty() {
            let (least, most) = (min_cells.unwrap_or(0), groups.iter().map(Vec::len).max().unwrap_or(0));
            refuse!(
                at = annotations.origin(),
                format!("no sample of {} has {least} cells; the largest has {most}", list(&by)),
                "name fewer --columns, or lower --min-cells"
            );
        }
        let mut sample_of = vec![None; keys[0].len()];
        for (&group, sample) in kept.iter().zip(0..) {
            groups[group].iter().for_each(|&column| sample_of[column] = Some(sample));
        }
        let named = |groups: &[usize]| groups.iter().map(|&group| names[group].clone()).collect();
        Ok(Self {
            sheet: sheet.take(&kept),
            left_out: sheet.take(&few),
            names: named(&kept),
            unassigned: sample_of.len() - groups.iter().map(Vec::len).sum::<usize>(),
            sample_of,
            by,
            min_cells,
            too_few_cells: named(&few),
            varying,
        })
    }

    pub(crate) fn record(&self, method: Method) -> JoinedColumns {
        JoinedColumns {
            by: self.by.clone(),
            method,
            cells: self.min_cells.is_some(),
            before: self.sample_of.iter().flatten().count(),
            after: self.names.len(),
            unassigned: self.unassigned,
            too_few_cells: self.too_few_cells.clone(),
        }
    }

    pub(crate) fn log(&self) {
        let (parts, by) = (if self.min_cells.is_some() { "cells" } else { "columns" }, list(&self.by));
        let joined = self.sample_of.iter().flatten().count();
        tracing::info!("joining {joined} {parts} into {} samples by {by}", self.names.len());
        if self.unassigned > 0 {
            tracing::warn!("left out {} {parts} that have no value in {by}", self.unassigned);
        }
        if let (Some(least), few @ [_, ..]) = (self.min_cells, &self.too_few_cells[..]) {
            tracing::warn!("left out {} samples that have fewer than {least} cells: {}", few.len(), list(few));
        }
        if !self.varying.is_empty() {
            tracing::info!("the new sheet lacks the columns that vary within a sample: {}", list(&self.varying));
        }
    }
}

/// The rows that share each combination of values, in order of first appearance. A row that lacks a value has none.
fn combinations(keys: &[StringArray]) -> Vec<Vec<usize>> {
    let (mut positions, mut groups) = (HashMap::<Vec<&str>, usize>::new(), Vec::<Vec<usize>>::new());
    let mut combination = Vec::new();
    for row in 0..keys.first().map_or(0, Array::len) {
        combination.clear();
        combination.extend(keys.iter().filter(|key| key.is_valid(row)).map(|key| key.value(row)));
        if combination.len() < keys.len() || combination.contains(&"") {
            continue;
        }
        match positions.get(&combination) {
            Some(&position) => groups[position].push(row),
            None => {
                positions.insert(combination.clone(), groups.len());
                groups.push(vec![row]);
            }
        }
    }
    groups
}

/// The sheet of these groups, and the names of the annotations that it lacks.
fn describe(
    annotations: &Annotations,
    by: &[String],
    names: &[String],
    groups: &[Vec<usize>],
    are_cells: bool,
) -> Result<(Frame, Vec<String>)> {
    let origin = annotations.origin();
    if groups.is_empty() {
        refuse!(at = origin, format!("no row has a value in {}", list(by)), "fill them in, or name other --columns");
    }
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
        refuse!(at = origin, "two samples would both be named '{name}'", "give --columns in another order");
    }
    let (mut sheet, mut varying) = (Frame::from_file(origin), Vec::new());
    sheet.put_text(SAMPLE, names);
    let renamed = |name: &'_ str| if name == SAMPLE { SOURCE_SAMPLE.to_owned() } else { name.to_owned() };
    let is_id = |name: &str| name == SAMPLE && by == [SAMPLE];
    for name in annotations.names().into_iter().filter(|name| !is_id(name)) {
        match constant::within(&annotations.column(name)?, groups)? {
            Some(cells) => drop(sheet.put_optional_text(&renamed(name), cells)),
            None => varying.push(name.to_owned()),
        }
    }
    if are_cells {
        sheet.put_text(CELLS, groups.iter().map(|members| members.len().to_string()));
    }
    // A level that is spelled in two ways would make two samples of one.
    let levels = Sheet::new(&origin.to_string_lossy(), &sheet)?;
    for name in by {
        levels.factor(&if is_id(name) { name.clone() } else { renamed(name) })?;
    }
    Ok((sheet, varying))
}
