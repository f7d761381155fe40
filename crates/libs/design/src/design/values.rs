//! One variable of a formula, read from the sheet.

use std::collections::BTreeSet;

use bunhill_stats::summary::{mean, variance};
use bunhill_tables::text;

use crate::curve::CurveBasis;
use crate::{Coding, Factor, Result, Sheet, Variable, invalid};

/// Sums of squares of larger numbers could overflow.
const LARGEST: f64 = 1e30;

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Factor(Factor),
    /// The function of the column, and its one column or, for a curve, several.
    Numbers(Transform, Vec<Vec<f64>>),
    /// A variable whose terms were all removed.
    Unused,
}

#[derive(Clone, Debug)]
pub(crate) enum Transform {
    Single { coding: Coding, centre: f64, spread: f64 },
    Curve(CurveBasis),
}

impl Transform {
    fn at(&self, number: f64) -> Vec<f64> {
        let (coding, standardised) = match self {
            Self::Curve(basis) => return basis.at(number),
            Self::Single { coding, centre, spread } => (*coding, (number - centre) / spread),
        };
        vec![match coding {
            Coding::Function("log", added) => (number + added).ln(),
            Coding::Function("log2", added) => (number + added).log2(),
            Coding::Function("log10", added) => (number + added).log10(),
            Coding::Function("sqrt", added) => (number + added).sqrt(),
            Coding::Function(..) => standardised,
            Coding::Power(power) => number.powi(power.into()),
            _ => number,
        }]
    }
}

impl Values {
    /// Knots and scales come from the first `training` samples.
    pub(crate) fn read(variable: &Variable, sheet: &Sheet, training: usize) -> Result<Self> {
        let (column, file, label) = (&variable.column, sheet.file(), variable.label());
        if variable.coding == Coding::Factor || variable.coding == Coding::Inferred && holds_labels(column, sheet)? {
            return sheet.factor(column)?.with_first(&variable.first_levels).map(Self::Factor);
        }
        sheet.complete(column)?;
        let numbers = sheet.numbers(column)?;
        if variable.coding == Coding::Inferred && numbers.iter().all(|number| number.fract() == 0.0) {
            invalid!(
                at = file,
                "column '{column}' holds whole numbers, which could be labels or amounts",
                "write factor({column}) or numeric({column}) in the formula"
            );
        }
        let known = &numbers[..training];
        let transform = match variable.curve.as_ref().map(|curve| curve.fit(known)) {
            Some(Ok(basis)) => Transform::Curve(basis),
            Some(Err(problem)) => {
                invalid!(at = file, "{label} cannot be fitted: {problem}", "ask for less, or write factor({column})")
            }
            None => Transform::Single { coding: variable.coding, centre: mean(known), spread: variance(known).sqrt() },
        };
        let rows: Vec<Vec<f64>> = numbers.iter().map(|&number| transform.at(number)).collect();
        if let Some(row) = rows.iter().position(|row| !is_usable(row)) {
            let (sample, number) = (&sheet.samples()[row], numbers[row]);
            invalid!(at = file, "sample '{sample}': {label} is not a usable number at {number:e}", "correct it");
        }
        let columns = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect();
        Ok(Self::Numbers(transform, columns))
    }

    /// One sample's value in one of the variable's columns.
    pub(crate) fn of_sample(&self, sample: usize, column: usize) -> f64 {
        match self {
            Self::Factor(factor) => f64::from(factor.codes[sample] == column),
            Self::Numbers(_, columns) => columns[column][sample],
            Self::Unused => 0.0,
        }
    }

    /// A column's value on average: equally over a factor's levels, and over the samples for numbers.
    pub(crate) fn average(&self, column: usize) -> f64 {
        match self {
            Self::Factor(factor) => 1.0 / factor.levels.len() as f64,
            Self::Numbers(_, columns) => mean(&columns[column]),
            Self::Unused => 0.0,
        }
    }

    /// Each column's value at a level or a number that the user named.
    pub(crate) fn at(&self, variable: &Variable, named: &str) -> Result<Vec<f64>> {
        let values = match self {
            Self::Factor(factor) => {
                let level = factor.level(named)?;
                Some((0..factor.levels.len()).map(|own| f64::from(own == level)).collect())
            }
            Self::Numbers(transform, _) => text::number(named).map(|number| transform.at(number)),
            Self::Unused => None,
        };
        match values.filter(|values| is_usable(values)) {
            Some(values) => Ok(values),
            None => invalid!(format!("{} has no value at '{named}'", variable.label()), "give a number in its range"),
        }
    }
}

fn is_usable(values: &[f64]) -> bool {
    values.iter().all(|value| value.abs() <= LARGEST)
}

fn holds_labels(column: &str, sheet: &Sheet) -> Result<bool> {
    let distinct: BTreeSet<&str> = sheet.complete(column)?.into_iter().collect();
    let like_numbers = distinct.iter().filter(|cell| text::number(&cell.replace(',', ".")).is_some()).count();
    // A stray word must not turn a covariate into a factor with a level for every value.
    let mostly_numbers = like_numbers == distinct.len() || like_numbers > 4 && 2 * like_numbers > distinct.len();
    // Batches named 1.1 and 1.2 are labels too.
    let are_batches = column.eq_ignore_ascii_case("batch") && distinct.iter().any(|cell| cell.parse::<i64>().is_err());
    Ok(!mostly_numbers || are_batches)
}
