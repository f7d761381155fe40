//! The design matrix of a formula, with R's treatment coding and coefficient names.

use std::collections::BTreeSet;

use bunhill_stats::summary::{mean, variance};
use bunhill_tables::text;

use crate::formula::Term;
use crate::{Coding, Factor, Formula, Result, Sheet, Variable, invalid};

const MOST_COEFFICIENTS: usize = 2000;

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Factor(Factor),
    Numbers(Vec<f64>),
}

/// A column is a product of these: a variable's position, and the level if it is a factor.
pub(crate) type Part = (usize, Option<usize>);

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
        let (mut formula, mut values) = (formula.clone(), Vec::new());
        let used: Term = formula.terms.iter().flatten().copied().collect();
        for (position, variable) in formula.variables.iter_mut().enumerate() {
            variable.column = sheet.name(&variable.column)?.to_owned();
            values.push(if used.contains(&position) {
                Values::read(variable, sheet)?
            } else {
                Values::Numbers(Vec::new())
            });
        }
        let mut parts: Vec<Vec<Part>> = Vec::from_iter(formula.intercept.then(Vec::new));
        let mut has_constant = formula.intercept;
        for (position, term) in formula.terms.iter().enumerate() {
            let mut products = vec![Vec::new()];
            for &variable in term {
                let levels = match &values[variable] {
                    Values::Numbers(_) => vec![None],
                    Values::Factor(factor) => {
                        let rest = term - &Term::from([variable]);
                        let marginal =
                            rest.is_empty() || formula.terms[..position].iter().any(|earlier| rest.is_subset(earlier));
                        let first = usize::from(std::mem::replace(&mut has_constant, true) && marginal);
                        (first..factor.levels.len()).map(Some).collect()
                    }
                };
                if parts.len() + products.len() * levels.len() > MOST_COEFFICIENTS {
                    let term = formula.label(term);
                    invalid!(
                        "'{term}' takes the design past the limit of {MOST_COEFFICIENTS} coefficients",
                        "for many donors, use (1|column) or --pair-by"
                    );
                }
                let extend = |level| {
                    products.iter().map(move |product: &Vec<Part>| [&product[..], &[(variable, level)]].concat())
                };
                products = levels.into_iter().flat_map(extend).collect();
            }
            parts.extend(products);
        }
        if parts.is_empty() {
            invalid!("the formula '{formula}' has no coefficients", "add a column or the intercept");
        }
        let mut design = Self { names: Vec::new(), columns: Vec::new(), formula, values, parts };
        design.names = design.parts.iter().map(|parts| design.name(parts)).collect();
        let column = |parts: &Vec<Part>| -> Vec<f64> {
            let product =
                |sample| parts.iter().map(|&(variable, level)| design.values[variable].at(sample, level)).product();
            (0..sheet.samples().len()).map(product).collect()
        };
        design.columns = design.parts.iter().map(column).collect();
        Ok(design)
    }

    pub(crate) fn name(&self, parts: &[Part]) -> String {
        let name = |&(variable, level): &Part| match (&self.values[variable], level) {
            (Values::Factor(factor), Some(level)) => format!("{}{}", factor.name, factor.levels[level]),
            _ => self.formula.variables[variable].label(),
        };
        if parts.is_empty() { "(Intercept)".to_owned() } else { parts.iter().map(name).collect::<Vec<_>>().join(":") }
    }

    /// A coefficient's name in R if its factors were declared in the formula: `factor(time)24`.
    pub(crate) fn declared_name(&self, parts: &[Part]) -> String {
        let name = |part: &Part| match (&self.values[part.0], part.1, self.formula.variables[part.0].coding) {
            (Values::Factor(factor), Some(level), Coding::Factor) => {
                format!("factor({}){}", factor.name, factor.levels[level])
            }
            _ => self.name(&[*part]),
        };
        parts.iter().map(name).collect::<Vec<_>>().join(":")
    }

    /// The factors among the variables, with their positions.
    pub fn factors(&self) -> impl Iterator<Item = (usize, &Factor)> {
        self.values.iter().enumerate().filter_map(|(variable, values)| match values {
            Values::Factor(factor) => Some((variable, factor)),
            Values::Numbers(_) => None,
        })
    }

    /// The weights of one level's effect, or of a slope, averaged over whatever it interacts with:
    /// equally over a factor's levels, and at a covariate's mean.
    pub(crate) fn marginal_effect(&self, part: Part) -> Vec<f64> {
        let average = |&(variable, _): &Part| match &self.values[variable] {
            _ if variable == part.0 => 1.0,
            Values::Factor(factor) => 1.0 / factor.levels.len() as f64,
            Values::Numbers(numbers) => mean(numbers),
        };
        self.parts
            .iter()
            .map(|parts| if parts.contains(&part) { parts.iter().map(average).product() } else { 0.0 })
            .collect()
    }
}

impl Values {
    fn read(variable: &Variable, sheet: &Sheet) -> Result<Self> {
        let (column, file) = (&variable.column, sheet.file());
        let distinct: BTreeSet<&str> = sheet.complete(column)?.into_iter().collect();
        let like_numbers = distinct.iter().filter(|cell| text::number(&cell.replace(',', ".")).is_some()).count();
        // A stray word must not turn a covariate into a factor with a level for every value.
        let mostly_numbers = like_numbers == distinct.len() || like_numbers > 4 && 2 * like_numbers > distinct.len();
        // Batches named 1.1 and 1.2 are labels too.
        let is_label = !mostly_numbers
            || column.eq_ignore_ascii_case("batch") && distinct.iter().any(|cell| cell.parse::<i64>().is_err());
        if variable.coding == Coding::Factor || variable.coding == Coding::Inferred && is_label {
            return sheet.factor(column).map(Self::Factor);
        }
        let numbers = sheet.numbers(column)?;
        if variable.coding == Coding::Inferred && numbers.iter().all(|number| number.fract() == 0.0) {
            invalid!(
                "{file}: column '{column}' holds whole numbers, which could be labels or amounts",
                "write factor({column}) or numeric({column}) in the formula"
            );
        }
        let (centre, spread) = (mean(&numbers), variance(&numbers).sqrt());
        let transform = |(&number, sample): (&f64, &String)| {
            let value = match variable.coding {
                Coding::Function("log", added) => (number + added).ln(),
                Coding::Function("log2", added) => (number + added).log2(),
                Coding::Function("log10", added) => (number + added).log10(),
                Coding::Function("sqrt", added) => (number + added).sqrt(),
                Coding::Function(..) => (number - centre) / spread,
                Coding::Power(power) => number.powi(power.into()),
                _ => number,
            };
            if value.is_nan() || value.abs() > 1e30 {
                invalid!(
                    format!("{file}: sample '{sample}': {} is not a usable number at {number:e}", variable.label()),
                    "correct it"
                );
            }
            Ok(value)
        };
        numbers.iter().zip(sheet.samples()).map(transform).collect::<Result<_>>().map(Self::Numbers)
    }

    fn at(&self, sample: usize, level: Option<usize>) -> f64 {
        match self {
            Self::Factor(factor) => f64::from(Some(factor.codes[sample]) == level),
            Self::Numbers(numbers) => numbers[sample],
        }
    }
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
