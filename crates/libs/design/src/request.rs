//! What the user asked of one model.

use bunhill_tables::text;

use crate::design::Values;
use crate::formula::Term;
use crate::{Analysis, Coding, Contrast, Design, Formula, Result, Sheet, expression, invalid, list};

/// Levels of a factor against its reference, or a slope.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The contrast's name, if not the default `TARGET_vs_REFERENCE`.
    pub name: Option<String>,
    /// The column.
    pub variable: String,
    /// The baseline level.
    pub reference: Option<String>,
    /// The level in which a positive effect is higher; every other level if absent.
    pub target: Option<String>,
}

/// A model and the questions put to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The model. Compared variables that it lacks are added.
    pub formula: Formula,
    /// Comparisons of levels, and slopes.
    pub comparisons: Vec<Comparison>,
    /// Named contrast expressions.
    pub expressions: Vec<(String, String)>,
    /// Terms to test as a whole.
    pub tests: Vec<String>,
    /// A column, and the values whose samples are left out.
    pub exclude: Option<(String, Vec<String>)>,
    /// Whether whole numbers are a slope unless declared a factor, as they are in R.
    pub whole_numbers_are_slopes: bool,
}

impl Request {
    /// Builds the design and checks that every question can be answered.
    pub fn resolve(&self, sheet: &Sheet) -> Result<Analysis> {
        let samples = self.included(sheet)?;
        let sheet = sheet.subset(&samples);
        let design = Design::new(&self.full_formula(&sheet)?, &sheet)?;
        let mut contrasts = Vec::new();
        for comparison in &self.comparisons {
            contrasts.extend(comparison.contrasts(&design, &sheet)?);
        }
        for (name, source) in &self.expressions {
            contrasts.push(Contrast { name: name.clone(), weights: expression::weights(source, &design)? });
        }
        let tests =
            self.tests.iter().map(|name| Ok((name.clone(), term(name, &design.formula)?))).collect::<Result<_>>()?;
        Analysis::new(samples, sheet, design, contrasts, tests)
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

fn term(name: &str, formula: &Formula) -> Result<Term> {
    let key = |formula: &Formula, term: &Term| {
        let labels = term.iter().map(|&variable| formula.variables[variable].label().to_lowercase());
        labels.collect::<std::collections::BTreeSet<_>>()
    };
    let wanted = Formula::parse(name).or_else(|_| Formula::parse(&format!("`{name}`")))?;
    match formula
        .terms
        .iter()
        .find(|term| wanted.terms.len() == 1 && key(formula, term) == key(&wanted, &wanted.terms[0]))
    {
        Some(term) => Ok(term.clone()),
        None => invalid!("--test: '{name}' is not a term of '{formula}'", "name one, or add it to the formula"),
    }
}

impl Comparison {
    fn contrasts(&self, design: &Design, sheet: &Sheet) -> Result<Vec<Contrast>> {
        let column = sheet.name(&self.variable)?;
        let in_model = |variable: &usize| design.formula.terms.iter().any(|term| term.contains(variable));
        let uses = (0..design.values.len())
            .filter(in_model)
            .filter(|&variable| design.formula.variables[variable].column == column);
        let [variable] = uses.collect::<Vec<_>>()[..] else {
            invalid!(
                "'{column}' enters the formula in more than one way",
                "name a coefficient with --contrast, or use --test"
            )
        };
        let named = |default: String, weights| Contrast { name: self.name.clone().unwrap_or(default), weights };
        let factor = match &design.values[variable] {
            Values::Factor(factor) => factor,
            Values::Numbers(_) if self.reference.is_none() && self.target.is_none() => {
                return Ok(vec![named(column.to_owned(), design.marginal_effect((variable, None)))]);
            }
            Values::Numbers(_) => {
                invalid!("'{column}' is a slope in the formula, so it has no levels", "write factor({column})")
            }
        };
        let target = self.target.as_deref().map(|level| factor.level(level)).transpose()?;
        let reference = match (&self.reference, target) {
            (Some(level), _) => factor.level(level)?,
            (None, Some(target)) if factor.levels.len() == 2 => 1 - target,
            _ => invalid!(
                "say which level of '{column}' is the baseline with --reference",
                format!("it has {}", list(&factor.levels))
            ),
        };
        let targets: Vec<usize> = (0..factor.levels.len())
            .filter(|&level| level != reference && target.is_none_or(|target| target == level))
            .collect();
        if targets.is_empty() {
            invalid!(
                format!("there is nothing to compare '{}' with", factor.levels[reference]),
                format!("'{column}' has {}", list(&factor.levels))
            );
        }
        let baseline = design.marginal_effect((variable, Some(reference)));
        let contrast = |target: usize| {
            let weights =
                design.marginal_effect((variable, Some(target))).iter().zip(&baseline).map(|(a, b)| a - b).collect();
            named(format!("{}_vs_{}", factor.levels[target], factor.levels[reference]), weights)
        };
        Ok(targets.into_iter().map(contrast).collect())
    }
}
