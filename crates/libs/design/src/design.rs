//! The design matrix of a formula, with R's treatment coding and coefficient names.

mod effects;
mod values;

use std::collections::BTreeSet;

pub(crate) use effects::Held;
pub(crate) use values::Values;

use crate::bridge::REFERENCE;
use crate::formula::Term;
use crate::{Bridge, Coding, Factor, Formula, Result, Sheet, invalid, names_a_time};

const MOST_COEFFICIENTS: usize = 2000;

/// A column is a product of these: a variable's position, and which of its levels or columns it is.
pub(crate) type Part = (usize, usize);

/// A design matrix, which need not have full rank.
#[derive(Clone, Debug)]
pub struct Design {
    /// The coefficients' names.
    pub names: Vec<String>,
    /// One value per sample for each coefficient.
    pub columns: Vec<Vec<f64>>,
    /// The formula, with the sheet's spelling of its columns.
    pub formula: Formula,
    pub(crate) values: Vec<Values>,
    pub(crate) parts: Vec<Vec<Part>>,
}

impl Design {
    /// Builds the matrix. A factor in a term loses its first level if the term without it is in the model.
    pub fn new(formula: &Formula, sheet: &Sheet) -> Result<Self> {
        Self::trained_on(formula, sheet, sheet.samples().len())
    }

    /// As [`new`](Self::new), with the knots and scales of the first `training` samples, so that later ones do not
    /// change what a coefficient means.
    pub fn trained_on(formula: &Formula, sheet: &Sheet, training: usize) -> Result<Self> {
        let (mut formula, mut values) = (formula.clone(), Vec::new());
        let used: Term = formula.terms.iter().flatten().copied().collect();
        for (position, variable) in formula.variables.iter_mut().enumerate() {
            variable.column = sheet.name(&variable.column)?.to_owned();
            let is_used = used.contains(&position);
            values.push(if is_used { Values::read(variable, sheet, training)? } else { Values::Unused });
        }
        let parts = coefficients(&formula, &values)?;
        let mut design = Self { names: Vec::new(), columns: Vec::new(), formula, values, parts };
        design.names = design.parts.iter().map(|parts| design.name(parts)).collect();
        let column = |parts: &Vec<Part>| -> Vec<f64> {
            let value = |sample, &(variable, column): &Part| design.values[variable].of_sample(sample, column);
            (0..sheet.samples().len()).map(|sample| parts.iter().map(|part| value(sample, part)).product()).collect()
        };
        design.columns = design.parts.iter().map(column).collect();
        Ok(design)
    }

    pub(crate) fn name(&self, parts: &[Part]) -> String {
        let name = |&(position, column): &Part| match (&self.values[position], &self.formula.variables[position]) {
            (Values::Factor(factor), _) => format!("{}{}", factor.name, factor.levels[column]),
            (Values::Numbers(_, columns), variable) if columns.len() > 1 => {
                format!("{}{}", variable.label(), column + 1)
            }
            (_, variable) => variable.label(),
        };
        if parts.is_empty() { "(Intercept)".to_owned() } else { parts.iter().map(name).collect::<Vec<_>>().join(":") }
    }

    /// A coefficient's name in R if its factors were declared in the formula: `factor(time)24`.
    pub(crate) fn declared_name(&self, parts: &[Part]) -> String {
        let name = |part: &Part| match (&self.values[part.0], &self.formula.variables[part.0]) {
            (Values::Factor(factor), variable) if variable.coding == Coding::Factor => {
                let call = variable.written.clone().unwrap_or_else(|| format!("factor({})", factor.name));
                call + &factor.levels[part.1]
            }
            _ => self.name(&[*part]),
        };
        parts.iter().map(name).collect::<Vec<_>>().join(":")
    }

    /// The factors among the variables, with their positions.
    pub fn factors(&self) -> impl Iterator<Item = (usize, &Factor)> {
        self.values.iter().enumerate().filter_map(|(variable, values)| match values {
            Values::Factor(factor) => Some((variable, factor)),
            _ => None,
        })
    }

    /// The positions in the formula of the variables that have a part in these columns.
    pub fn variables_in(&self, columns: &[usize]) -> BTreeSet<usize> {
        columns.iter().flat_map(|&column| &self.parts[column]).map(|part| part.0).collect()
    }

    /// The time of a time course: a column of numbers in the model whose name is a unit of time, or else a curve's.
    pub fn time_column(&self) -> Option<&str> {
        let variables = || self.formula.variables.iter().zip(&self.values);
        let is_numeric = |values: &Values| match values {
            Values::Factor(factor) => {
                factor.levels.iter().all(|level| level.parse::<f64>().is_ok() || level == REFERENCE)
            }
            Values::Numbers(..) => true,
            Values::Unused => false,
        };
        let mut numeric = variables().filter(|(_, values)| is_numeric(values)).map(|(variable, _)| variable);
        let named = numeric.clone().find(|variable| names_a_time(&variable.column));
        named.or_else(|| numeric.find(|variable| variable.curve.is_some())).map(|variable| variable.column.as_str())
    }

    /// Adds a factor that the formula lacks, after every other column.
    pub(crate) fn add_factor(&mut self, factor: &Factor) {
        self.formula.include(&factor.name, Coding::Factor);
        self.values.resize(self.formula.variables.len(), Values::Factor(factor.clone()));
        for level in 1..factor.levels.len() {
            let parts = vec![(self.values.len() - 1, level)];
            self.names.push(self.name(&parts));
            self.columns.push(factor.indicator(level));
            self.parts.push(parts);
        }
    }

    /// Adds the rows of the reference channels to a design of the other samples. They have the baseline, their plex's
    /// effect, and a last column of their own; in every other factor they have a last level of their own.
    pub(crate) fn add_references(&mut self, bridge: &Bridge) {
        let (ordinary, plexes) = (bridge.samples(false), &bridge.plexes);
        let mut rows = vec![None; bridge.is_reference.len()];
        let mut row_in_plex = vec![0; plexes.levels.len()];
        for (row, &sample) in ordinary.iter().enumerate() {
            (rows[sample], row_in_plex[plexes.codes[sample]]) = (Some(row), row);
        }
        let source = |sample: usize, of_plex: bool| rows[sample].or(of_plex.then(|| row_in_plex[plexes.codes[sample]]));
        let of_plexes = self.formula.variables_of(&plexes.name);
        for (column, parts) in self.columns.iter_mut().zip(&self.parts) {
            let of_plex = parts.iter().all(|part| of_plexes.contains(&part.0));
            *column = (0..rows.len()).map(|sample| source(sample, of_plex).map_or(0.0, |row| column[row])).collect();
        }
        for (variable, values) in self.values.iter_mut().enumerate() {
            let Values::Factor(factor) = values else { continue };
            let of_plex = of_plexes.contains(&variable);
            let code = |sample| source(sample, of_plex).map_or(factor.levels.len(), |row| factor.codes[row]);
            factor.codes = (0..rows.len()).map(code).collect();
            factor.levels.extend((!of_plex).then(|| REFERENCE.to_owned()));
        }
        self.columns.push(bridge.is_reference.iter().map(|&is_reference| f64::from(is_reference)).collect());
        self.names.push(REFERENCE.to_owned());
        self.parts.push(Vec::new());
    }
}

/// The parts of each coefficient.
fn coefficients(formula: &Formula, values: &[Values]) -> Result<Vec<Vec<Part>>> {
    let mut parts: Vec<Vec<Part>> = Vec::from_iter(formula.intercept.then(Vec::new));
    let mut has_constant = formula.intercept;
    for (position, term) in formula.terms.iter().enumerate() {
        let mut products = vec![Vec::new()];
        for &variable in term {
            let columns = match &values[variable] {
                Values::Numbers(_, columns) => 0..columns.len(),
                Values::Factor(factor) => {
                    let rest = term - &Term::from([variable]);
                    let earlier = &formula.terms[..position];
                    let is_marginal = rest.is_empty() || earlier.iter().any(|earlier| rest.is_subset(earlier));
                    usize::from(std::mem::replace(&mut has_constant, true) && is_marginal)..factor.levels.len()
                }
                Values::Unused => 0..0,
            };
            if parts.len() + products.len() * columns.len() > MOST_COEFFICIENTS {
                let term = formula.label(term);
                invalid!(
                    "'{term}' takes the design past the limit of {MOST_COEFFICIENTS} coefficients",
                    "for many donors, use (1|column) or --pair-by"
                );
            }
            let extend =
                |column| products.iter().map(move |product: &Vec<Part>| [&product[..], &[(variable, column)]].concat());
            products = columns.flat_map(extend).collect();
        }
        parts.extend(products);
    }
    if parts.is_empty() {
        invalid!("the formula '{formula}' has no coefficients", "add a column or the intercept");
    }
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sheet::tests::sheet;

    fn design(formula: &str) -> Result<Design> {
        let sheet = sheet(&[("a", "WT ko WT ko"), ("b", "x x y y"), ("age", "1.5 2 3 4"), ("run", "10 2 10 2")]);
        Design::new(&Formula::parse(formula)?, &sheet)
    }

    #[test]
    fn names_and_codes_as_r_does() {
        for (formula, names) in [
            ("~ a * b", "(Intercept) aWT by aWT:by"),
            ("~ 0 + age + a + b", "age ako aWT by"),
            ("~ a + a:age", "(Intercept) aWT ako:age aWT:age"),
            ("~ 0 + a:b", "ako:bx aWT:bx ako:by aWT:by"),
            ("~ factor(run)", "(Intercept) run10"),
            ("~ relevel(factor(b), ref='y')", "(Intercept) bx"),
            ("~ 0 + factor(run, levels = c(10, 2))", "run10 run2"),
            ("~ splines::ns(age,df=2)", "(Intercept) splines::ns(age, df = 2)1 splines::ns(age, df = 2)2"),
            ("~ 0 + poly(age, 2, raw = TRUE)", "poly(age, 2, raw = TRUE)1 poly(age, 2, raw = TRUE)2"),
        ] {
            assert_eq!(design(formula).unwrap().names.join(" "), names);
        }
        assert_eq!(design("~ a:age").unwrap().columns[2], [1.5, 0.0, 3.0, 0.0]);
    }

    #[test]
    fn whole_numbers_must_be_declared() {
        assert!(design("~ run").unwrap_err().to_string().contains("factor(run) or numeric(run)"));
        assert_eq!(design("~ numeric(run)").unwrap().columns[1], [10.0, 2.0, 10.0, 2.0]);
    }
}
