//! What the user asked of one model.

mod comparison;
mod hypothesis;

use std::collections::BTreeSet;

use bunhill_tables::text;
pub use comparison::Comparison;
pub(crate) use hypothesis::Hypothesis;

use crate::bridge::REFERENCE;
use crate::design::Held;
use crate::{
    Analysis, Bridge, Bridging, Coding, Contrast, Design, Formula, Result, Role, Sheet, expression, invalid, list,
};

/// More combinations of levels than this are surely a mistake, such as a column of ids.
const MOST_HELD: usize = 1000;

/// A model and the questions put to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The model. Compared variables that it lacks are added.
    pub formula: Formula,
    /// Comparisons of levels, and slopes.
    pub comparisons: Vec<Comparison>,
    /// Named contrast expressions.
    pub expressions: Vec<(String, String)>,
    /// Joint tests, each of terms or of contrasts: `a:b`, `a + b`, `any=b - a, c - a`.
    pub tests: Vec<String>,
    /// A column, and the values whose samples are left out.
    pub exclude: Option<(String, Vec<String>)>,
    /// Whether whole numbers are a slope unless declared a factor, as they are in R.
    pub whole_numbers_are_slopes: bool,
    /// Columns at whose levels the contrasts are taken: the one named, or else each in turn.
    pub at: Vec<(String, Option<String>)>,
    /// Whether a column of `at` may be added to the formula, with its interaction.
    pub may_cross: bool,
    /// How reference channels are found.
    pub bridging: Bridging,
    /// Columns of batches or subjects that are left out on purpose.
    pub ignored: Vec<String>,
}

impl Request {
    /// Builds the design and checks that every question can be answered.
    pub fn resolve(&self, sheet: &Sheet) -> Result<Analysis> {
        let samples = self.included(sheet)?;
        let sheet = sheet.subset(&samples);
        match self.find_bridge(&sheet)? {
            Some(bridge) => self.resolve_bridged(samples, sheet, bridge),
            None => {
                let design = Design::new(&self.full_formula(&sheet)?, &sheet)?;
                let questions = self.questions(&design, &sheet)?;
                Analysis::new(samples, sheet, design, questions, None)
            }
        }
    }

    /// The questions are put to the ordinary samples, so that the references are no level of any factor.
    fn resolve_bridged(&self, samples: Vec<usize>, mut sheet: Sheet, bridge: Bridge) -> Result<Analysis> {
        let (rows, plexes) = (bridge.samples(false), &bridge.plexes.name);
        let ordinary = sheet.subset(&rows);
        let mut formula = self.full_formula(&ordinary)?;
        if formula.block.as_ref().is_none_or(|block| !block.eq_ignore_ascii_case(plexes)) {
            formula.include(plexes, Coding::Factor);
        }
        let mut design = Design::new(&formula, &ordinary)?;
        let (mut contrasts, mut tests) = self.questions(&design, &ordinary)?;
        design.add_references(&bridge);
        for contrast in contrasts.iter_mut().chain(tests.iter_mut().flat_map(|test| &mut test.contrasts)) {
            contrast.weights.push(0.0);
            let groups = contrast.compares.iter_mut().flat_map(|compared| &mut compared.samples).flatten();
            groups.flatten().for_each(|sample| *sample = rows[*sample]);
        }
        // The references are one material, so they are one subject too.
        let is_own = |column: &str, cell: Option<&str>| {
            let is_subject = Role::of_name(column) == Some(Role::Subject) || formula.block.as_deref() == Some(column);
            column != plexes && (cell.is_none() || is_subject)
        };
        sheet.relabel(&bridge.samples(true), REFERENCE, is_own);
        Analysis::new(samples, sheet, design, (contrasts, tests), Some(bridge))
    }

    fn questions(&self, design: &Design, sheet: &Sheet) -> Result<(Vec<Contrast>, Vec<Hypothesis>)> {
        let mut contrasts = Vec::new();
        let (mut empty, is_each) = (Vec::new(), self.at.iter().any(|(_, level)| level.is_none()));
        for held in self.held_levels(design, sheet)? {
            for comparison in &self.comparisons {
                contrasts.extend(comparison.contrasts(design, sheet, &held)?);
            }
            for (name, source) in &self.expressions {
                contrasts.push(expression::contrast(name, source, design, &held)?);
            }
        }
        // A time course often has only controls at its start.
        contrasts.retain(|contrast| {
            let mut groups = contrast.compares.iter().flat_map(|compared| &compared.samples).flatten();
            let is_empty = groups.any(Vec::is_empty);
            empty.extend(is_empty.then(|| contrast.name.clone()));
            !is_empty
        });
        match empty.is_empty() {
            true => {}
            false if is_each && !contrasts.is_empty() => {
                tracing::warn!("skipped {}, where one group has no samples", list(&empty))
            }
            false => invalid!(
                format!("one group has no samples in {}", list(&empty)),
                "give --at a level that both groups have"
            ),
        }
        let tests = self.tests.iter().map(|source| Hypothesis::parse(source, design, &contrasts));
        let tests = tests.collect::<Result<_>>()?;
        Ok((contrasts, tests))
    }

    /// Every combination of the levels that `at` names.
    fn held_levels(&self, design: &Design, sheet: &Sheet) -> Result<Vec<Held>> {
        let mut columns: Vec<(&str, Vec<String>)> = Vec::new();
        for (column, level) in &self.at {
            let column = sheet.name(column)?;
            let levels =
                level.clone().map_or_else(|| sheet.factor(column).map(|all| all.levels), |one| Ok(vec![one]))?;
            match columns.iter_mut().find(|(known, _)| *known == column) {
                Some((_, known)) => known.extend(levels),
                None => columns.push((column, levels)),
            }
        }
        let mut combinations = vec![Held::default()];
        for (column, levels) in columns {
            self.check_interacts(column, design)?;
            if combinations.len() * levels.len() > MOST_HELD {
                invalid!("--at asks for more than the limit of {MOST_HELD} levels", "name those that you want");
            }
            let extend = |held| levels.iter().map(move |level| design.hold(held, column, level));
            combinations = combinations.iter().flat_map(extend).collect::<Result<_>>()?;
        }
        Ok(combinations)
    }

    fn check_interacts(&self, column: &str, design: &Design) -> Result<()> {
        let formula = &design.formula;
        let partners = design.partners(&BTreeSet::from_iter(formula.variables_of(column)));
        let interacts = |compared: &str| formula.variables_of(compared).iter().any(|own| partners.contains(own));
        let compared = self.comparisons.iter().map(|comparison| comparison.variable.as_str());
        if compared.clone().any(|compared| compared.eq_ignore_ascii_case(column)) {
            invalid!("--at: '{column}' is the column that is compared", "name another, in whose levels to compare it");
        }
        match compared.clone().find(|compared| !interacts(compared)).or(partners.is_empty().then_some("group")) {
            Some(compared) => invalid!(
                "--at {column}: in '{formula}' the effect is the same at every {column}",
                "let it differ, as in '~ {compared} * {column}'"
            ),
            None => Ok(()),
        }
    }

    fn included(&self, sheet: &Sheet) -> Result<Vec<usize>> {
        let Some((column, values)) = &self.exclude else { return Ok((0..sheet.samples().len()).collect()) };
        let cells: Vec<&str> = sheet.cells(column)?.iter().map(|cell| cell.as_deref().unwrap_or("NA")).collect();
        let factor = crate::Factor::new(column, &cells);
        let excluded = values.iter().map(|value| factor.level(value)).collect::<Result<Vec<_>>>()?;
        let samples: Vec<usize> =
            (0..cells.len()).filter(|&sample| !excluded.contains(&factor.codes[sample])).collect();
        if samples.is_empty() {
            invalid!(format!("excluding {} of column '{column}' leaves no samples", list(values)));
        }
        Ok(samples)
    }

    fn full_formula(&self, sheet: &Sheet) -> Result<Formula> {
        let mut formula = self.formula.clone();
        for variable in &mut formula.variables {
            variable.column = sheet.name(&variable.column)?.to_owned();
        }
        for Comparison { variable, reference, target, .. } in &self.comparisons {
            let slope = reference.is_none() && target.is_none() && is_numeric(sheet, variable)?;
            formula.include(sheet.name(variable)?, if slope { Coding::Numeric } else { Coding::Factor });
        }
        if self.may_cross {
            let held = self.at.iter().map(|(column, _)| sheet.name(column)).collect::<Result<BTreeSet<&str>>>()?;
            held.iter().for_each(|column| formula.include(column, Coding::Factor));
            for comparison in &self.comparisons {
                formula.cross(&Vec::from_iter(held.iter().copied().chain([sheet.name(&comparison.variable)?])));
            }
        }
        for variable in formula.variables.clone().iter().filter(|_| self.whole_numbers_are_slopes) {
            // Numbered batches are labels in every tool's intent.
            let slope = is_numeric(sheet, &variable.column)? && !variable.column.eq_ignore_ascii_case("batch");
            formula.settle(&variable.column, if slope { Coding::Numeric } else { Coding::Factor });
        }
        Ok(formula)
    }
}

fn is_numeric(sheet: &Sheet, column: &str) -> Result<bool> {
    Ok(sheet.complete(column)?.iter().all(|cell| text::number(cell).is_some()))
}

#[cfg(test)]
mod tests;
