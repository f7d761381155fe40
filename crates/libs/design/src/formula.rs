//! R's model formulas (Wilkinson and Rogers 1973), with lme4's `(1|block)`.
//!
//! Operators, loosest first: `+` and `-`; `*` and `/`; `%in%`; `:`; `^`. A variable is a column, in
//! backticks if need be, or one inside `factor`, `numeric`, `log`, `log2`, `log10`, `sqrt`, `scale` or `I(x^2)`.

mod parser;

use std::collections::BTreeSet;
use std::fmt;

use crate::Result;

/// How a column enters the design.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coding {
    /// Numbers as a slope and text as a factor; whole numbers are ambiguous.
    Inferred,
    /// A factor.
    Factor,
    /// A slope.
    Numeric,
    /// A slope in the named function of the column plus a constant.
    Function(&'static str, f64),
    /// A slope in a power of the column.
    Power(u8),
}

/// A column of the sheet, as a formula uses it.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The column's name.
    pub column: String,
    /// How it enters.
    pub coding: Coding,
}

/// Positions in [`Formula::variables`].
pub(crate) type Term = BTreeSet<usize>;

/// A parsed formula.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// Whether there is an intercept.
    pub intercept: bool,
    /// The variables, in order of appearance.
    pub variables: Vec<Variable>,
    /// The column of `(1|column)`.
    pub block: Option<String>,
    /// Main effects first, then interactions.
    pub(crate) terms: Vec<Term>,
}

impl Default for Formula {
    fn default() -> Self {
        Self { intercept: true, variables: Vec::new(), block: None, terms: Vec::new() }
    }
}

impl Formula {
    /// Parses a formula. The `~` may be left out.
    pub fn parse(source: &str) -> Result<Self> {
        parser::parse(source)
    }

    /// Whether some term uses this column.
    pub fn uses(&self, column: &str) -> bool {
        self.terms.iter().flatten().any(|&variable| self.variables[variable].column.eq_ignore_ascii_case(column))
    }

    /// The columns that its terms use, each once.
    pub fn columns(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let columns = self.terms.iter().flatten().map(|&variable| self.variables[variable].column.as_str());
        columns.filter(|column| seen.insert(*column)).collect()
    }

    /// Makes a column a factor or a slope wherever its coding is not stated, and adds it if it is absent.
    pub fn include(&mut self, column: &str, coding: Coding) {
        if !self.uses(column) {
            self.variables.push(Variable { column: column.to_owned(), coding });
            self.terms.push(Term::from([self.variables.len() - 1]));
            self.terms.sort_by_key(Term::len);
        }
        self.settle(column, coding);
    }

    /// Makes a column a factor or a slope wherever its coding is not stated.
    pub fn settle(&mut self, column: &str, coding: Coding) {
        for variable in &mut self.variables {
            if variable.coding == Coding::Inferred && variable.column.eq_ignore_ascii_case(column) {
                variable.coding = coding;
            }
        }
    }

    /// Removes every term that uses this column.
    pub fn remove(&mut self, column: &str) {
        self.terms
            .retain(|term| !term.iter().any(|&variable| self.variables[variable].column.eq_ignore_ascii_case(column)));
    }

    pub(crate) fn label(&self, term: &Term) -> String {
        term.iter().map(|&variable| self.variables[variable].label()).collect::<Vec<_>>().join(":")
    }
}

impl Variable {
    /// The start of its coefficients' names.
    pub(crate) fn label(&self) -> String {
        match self.coding {
            Coding::Function(function, 0.0) => format!("{function}({})", self.column),
            Coding::Function(function, added) => format!("{function}({}+{added})", self.column),
            Coding::Power(power) => format!("I({}^{power})", self.column),
            _ => self.column.clone(),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = (!self.intercept || self.terms.is_empty()).then(|| u8::from(self.intercept).to_string());
        let block = self.block.iter().map(|block| format!("(1|{block})"));
        let parts: Vec<String> =
            start.into_iter().chain(self.terms.iter().map(|term| self.label(term))).chain(block).collect();
        write!(formatter, "~ {}", parts.join(" + "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_as_r_does() {
        for (source, expanded) in [
            ("~a*b + c", "~ a + b + c + a:b"),
            ("~ (a + b + c)^2 - a:b", "~ a + b + c + a:c + b:c"),
            ("a/b - 1", "~ 0 + a + a:b"),
            ("~ 0 + a + b %in% a", "~ 0 + a + a:b"),
            ("~ (1 | donor) + `my age` + I(x^2) + log2(dose)", "~ my age + I(x^2) + log2(dose) + (1|donor)"),
            ("~ 1", "~ 1"),
        ] {
            assert_eq!(Formula::parse(source).unwrap().to_string(), expanded);
        }
    }

    #[test]
    fn refuses_what_it_cannot_fit() {
        let huge = (0..40).map(|index| format!("v{index}")).collect::<Vec<_>>().join("*");
        for source in ["y ~ a", "~ a +", "~ (a|b)", "~ ns(a)", "~ (1|a) + (1|b)", "~ a:(1|b)", &"(".repeat(5000), &huge]
        {
            assert!(Formula::parse(source).is_err(), "{source}");
        }
    }
}
