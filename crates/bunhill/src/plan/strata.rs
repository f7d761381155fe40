//! `by`: the analysis in each level of a column, with its own filter and factors, gathered into one set of tables.

use std::collections::HashSet;

use bunhill_design::Sheet;
use bunhill_stage::{Error, Result, Stage};

use super::analyses::Analyses;
use super::planner::{Branch, Planner, SheetSource};
use super::route::{self, Route};
use super::step::Draft;
use crate::config::Reads;
use crate::strata::{Gather, Select, levels};

/// The folder that holds a folder for each stratum.
pub(super) const FOLDER: &str = "strata";
/// Each stratum is several jobs and files, so a column of ids given by mistake is refused.
const MOST_STRATA: usize = 500;

/// Adds each stratum's steps and those that gather them, and returns the plan's `route` and `reason`.
pub(super) fn analyse(
    planner: &mut Planner,
    analyses: &Analyses,
    whole: &mut Branch,
    column: &str,
) -> Result<(&'static str, String)> {
    let config = planner.config;
    let sheet = route::sheet(config, whole)?.clone();
    let column = sheet.name(column)?;
    let levels = levels(&sheet, column)?;
    if levels.len() > MOST_STRATA {
        let problem = format!("'{column}' has {} levels, and 'by' takes at most {MOST_STRATA}", levels.len());
        return Err(config.error(problem).remedy("name a column of cell types or tissues"));
    }
    let mut skipped = without_samples(whole, column, &levels)?;
    let (mut taken, mut branches, mut routes, mut first_error) = (HashSet::new(), Vec::new(), Vec::new(), None);
    for (level, rows) in &levels {
        let (select, mut branch) = part(planner, whole, &sheet.subset(rows), &folder_name(level, &mut taken))?;
        let route = match analyses.route(planner, &branch) {
            Err(error) if has_too_few_samples(planner, &branch)? => {
                skipped.push((level.clone(), problem_of(&error)));
                first_error.get_or_insert(error);
                continue;
            }
            route => route?,
        };
        planner.push(&select.flag("by", [column]).flag("level", [level]))?;
        analyses.add(planner, &mut branch, route.as_ref())?;
        branches.push(branch);
        routes.push((level, route));
    }
    if branches.is_empty() {
        return Err(first_error.unwrap_or_else(|| config.error(format!("no sample has a value of '{column}'"))));
    }
    gather(planner, whole, &branches, column, &skipped)?;
    for (level, reason) in &skipped {
        tracing::warn!("skipped the stratum '{level}': {reason}");
    }
    Ok(describe(analyses, column, &routes))
}

/// The step that takes a stratum's samples, and the branch that starts from it.
fn part<'a>(planner: &Planner<'a>, whole: &Branch, sheet: &Sheet, name: &str) -> Result<(Draft<'a>, Branch)> {
    const MATRIX: &str = "matrix.parquet";
    const SHEET: &str = "samples.tsv";
    let folder = planner.folder.join(FOLDER).join(name);
    let mut branch = Branch { stratum: Some(name.to_owned()), folder: folder.clone(), ..whole.clone() };
    let select = planner.draft(crate::entry(Select::NAME)?, &branch)?;
    let select = select.output("output", MATRIX).output("samples-output", SHEET);
    branch.files = vec![folder.join(MATRIX)];
    branch.sheet = SheetSource::Made(folder.join(SHEET));
    branch.reads = Reads::WhatWasMade;
    branch.outlook.sheet = Some(sheet.clone());
    Ok((select, branch))
}

/// Whether the model itself cannot be fitted to a stratum, as when it lacks a group or has no replicates. A check
/// that the user can answer, such as a batch that the model leaves out, stops the run instead.
fn has_too_few_samples(planner: &Planner, branch: &Branch) -> Result<bool> {
    Ok(route::linear_model(planner, branch)?.check_samples(route::sheet(planner.config, branch)?).is_err())
}

/// The levels whose every sample was left out for having too few cells.
fn without_samples(whole: &Branch, column: &str, kept: &[(String, Vec<usize>)]) -> Result<Vec<(String, String)>> {
    let Some(left_out) = &whole.outlook.too_few_cells else { return Ok(Vec::new()) };
    let lost = levels(left_out, column)?.into_iter().filter(|(level, _)| kept.iter().all(|(kept, _)| kept != level));
    Ok(lost.map(|(level, _)| (level, "no sample has enough cells".to_owned())).collect())
}

fn problem_of(error: &Error) -> String {
    error.refusal().map_or_else(|| error.to_string(), |refusal| refusal.problem.clone())
}

/// A name that every engine and file system takes, and that no other stratum has in any letter case.
fn folder_name(level: &str, taken: &mut HashSet<String>) -> String {
    const LONGEST: usize = 60;
    let spelled = level.replace('+', " plus ");
    let words: Vec<&str> =
        spelled.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut stem = if words.is_empty() { "stratum".to_owned() } else { words.join("_") };
    stem.truncate(LONGEST);
    let (mut name, mut number) = (stem.clone(), 1);
    while !taken.insert(name.to_lowercase()) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}

/// Adds a step for each analysis, which joins the strata's tables under the same name.
fn gather(
    planner: &mut Planner,
    whole: &mut Branch,
    strata: &[Branch],
    column: &str,
    skipped: &[(String, String)],
) -> Result<()> {
    for (position, table) in strata[0].results.iter().enumerate() {
        let files = strata.iter().map(|stratum| stratum.results[position].clone()).collect();
        let name = table.file_name().unwrap_or_default().to_string_lossy();
        let draft = planner.draft(crate::entry(Gather::NAME)?, &Branch { files, ..whole.clone() })?;
        let draft = if position == 0 { draft } else { draft.for_purpose(name.trim_end_matches(".parquet")) };
        let draft = draft.flag("skipped", skipped.iter().map(|(level, _)| level));
        let draft = draft.flag("reason", skipped.iter().map(|(_, reason)| reason));
        let step = planner.push(&draft.flag("by", [column]).output("output", &name))?;
        whole.results.extend(step.output("output"));
    }
    whole.shown.extend(strata.iter().flat_map(|stratum| stratum.shown.clone()));
    Ok(())
}

fn describe(analyses: &Analyses, column: &str, routes: &[(&String, Option<Route>)]) -> (&'static str, String) {
    let described: Vec<_> = routes.iter().map(|(_, route)| analyses.describe(route.as_ref())).collect();
    let (name, reason) = &described[0];
    match described.iter().position(|(other, _)| other != name) {
        None => (name, format!("in each of {} levels of '{column}', {reason}", routes.len())),
        Some(other) => {
            ("mixed", format!("in '{}', {reason}; in '{}', {}", routes[0].0, routes[other].0, described[other].1))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_that_differ_only_in_signs_or_case_get_their_own_folders() {
        let mut taken = HashSet::new();
        let names = ["CD4+ T", "CD4- T", "cd4 t", "../..", "β"].map(|level| folder_name(level, &mut taken));
        assert_eq!(names, ["CD4_plus_T", "CD4_T", "cd4_t_2", "stratum", "stratum_2"]);
    }
}
