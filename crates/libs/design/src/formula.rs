//! R's model formulas (Wilkinson and Rogers 1973), with lme4's `(1|block)`.
//!
//! Operators, loosest first: `+` and `-`; `*` and `/`; `%in%`; `:`; `^`. A variable is a column, in
//! backticks if need be, or one inside `factor`, `numeric`, `log`, `log2`, `log10`, `sqrt`, `scale`, `I(x^2)`,
//! `relevel`, `ns`, `bs` or `poly`.

mod call;
mod parser;

use std::collections::BTreeSet;
use std::fmt;

use crate::Result;
use crate::curve::Curve;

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
    /// The smooth function of it, if it has one.
    pub(crate) curve: Option<Curve>,
    /// The levels that are put first.
    pub(crate) first_levels: Vec<String>,
    /// The call that asked for either.
    pub(crate) written: Option<String>,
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
        self.add(Variable::new(column, coding));
        self.settle(column, coding);
    }

    /// Adds a variable as a term, unless its column is in the formula.
    pub fn add(&mut self, variable: Variable) {
        if !self.uses(&variable.column) {
            self.variables.push(variable);
            self.terms.push(Term::from([self.variables.len() - 1]));
            self.terms.sort_by_key(Term::len);
        }
    }

    /// Adds every interaction among these columns.
    pub(crate) fn cross(&mut self, columns: &[&str]) {
        let mut terms = vec![Term::new()];
        for variable in columns.iter().filter_map(|column| self.variables_of(column).first().copied()) {
            terms.extend(terms.clone().into_iter().map(|term| &term | &Term::from([variable])));
        }
        terms.retain(|term| !term.is_empty() && !self.terms.contains(term));
        self.terms.extend(terms);
        self.terms.sort_by_key(Term::len);
    }

    /// The positions of the variables by which a column is in the model.
    pub(crate) fn variables_of(&self, column: &str) -> Vec<usize> {
        let used: Term = self.terms.iter().flatten().copied().collect();
        used.into_iter().filter(|&variable| self.variables[variable].column.eq_ignore_ascii_case(column)).collect()
    }

    /// The formula as it can be typed again.
    pub fn source(&self) -> String {
        self.write(Variable::source)
    }

    fn write(&self, name: fn(&Variable) -> String) -> String {
        let start = (!self.intercept || self.terms.is_empty()).then(|| u8::from(self.intercept).to_string());
        let term = |term: &Term| term.iter().map(|&own| name(&self.variables[own])).collect::<Vec<_>>().join(":");
        let block = self.block.iter().map(|block| format!("(1|{block})"));
        let parts: Vec<String> = start.into_iter().chain(self.terms.iter().map(term)).chain(block).collect();
        format!("~ {}", parts.join(" + "))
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

/// A column's name, in backticks if a formula needs them.
pub(crate) fn quoted(column: &str) -> String {
    let is_plain = column.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
    if is_plain { column.to_owned() } else { format!("`{column}`") }
}

impl Variable {
    pub(crate) fn new(column: &str, coding: Coding) -> Self {
        Self { column: column.to_owned(), coding, curve: None, first_levels: Vec::new(), written: None }
    }

    fn source(&self) -> String {
        let plain = Self::new(&quoted(&self.column), self.coding).label();
        match (&self.written, self.coding) {
            (Some(written), _) => written.clone(),
            (None, Coding::Factor) => format!("factor({plain})"),
            (None, Coding::Numeric) => format!("numeric({plain})"),
            _ => plain,
        }
    }

    /// The start of its coefficients' names.
    pub(crate) fn label(&self) -> String {
        match self.coding {
            Coding::Numeric if self.curve.is_some() => self.written.clone().unwrap_or_default(),
            Coding::Function(function, 0.0) => format!("{function}({})", self.column),
            Coding::Function(function, added) => format!("{function}({}+{added})", self.column),
            Coding::Power(power) => format!("I({}^{power})", self.column),
            _ => self.column.clone(),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.write(Variable::label))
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
        for source in [
            "y ~ a",
            "~ a +",
            "~ (a|b)",
            "~ ns(a, df = 0)",
            "~ ns(a, shape = 2)",
            "~ relevel(a)",
            "~ cut(a)",
            "~ (1|a) + (1|b)",
            "~ a:(1|b)",
            &"(".repeat(5000),
            &huge,
        ] {
            assert!(Formula::parse(source).is_err(), "{source}");
        }
    }
}
