//! The functions of a formula that take arguments: `ns`, `bs`, `poly`, `relevel` and `factor`.

use std::fmt;

use super::{Coding, Variable};
use crate::curve::{Curve, Family};

/// More columns than this would no longer be a smooth curve.
const WIDEST_CURVE: f64 = 50.0;

/// An argument's value, as R's syntax has it.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// A column, a number, `TRUE` or `FALSE`.
    Word(String),
    Quoted(String),
    Call(Call),
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub(super) function: String,
    pub(super) arguments: Vec<(Option<String>, Value)>,
}

/// A value, or what was expected instead.
type Read<T> = Result<T, &'static str>;

impl Value {
    fn items(&self) -> Vec<&Self> {
        match self {
            Self::Call(call) if call.function == "c" => call.arguments.iter().map(|(_, value)| value).collect(),
            _ => vec![self],
        }
    }

    fn text(&self) -> Read<String> {
        match self {
            Self::Word(text) | Self::Quoted(text) => Ok(text.clone()),
            Self::Call(_) => Err("a name"),
        }
    }

    fn numbers(&self) -> Read<Vec<f64>> {
        let number = |item: &Self| item.text().ok()?.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers = self.items().into_iter().map(number).collect::<Option<Vec<f64>>>();
        numbers.filter(|numbers| numbers.len() as f64 <= WIDEST_CURVE).ok_or("up to 50 numbers")
    }

    fn count(&self) -> Read<usize> {
        match self.numbers()?[..] {
            [count] if count.fract() == 0.0 && (1.0..=WIDEST_CURVE).contains(&count) => Ok(count as usize),
            _ => Err("a whole number from 1 to 50"),
        }
    }
}

impl Call {
    pub(super) const FUNCTIONS: [&str; 6] = ["factor", "as.factor", "relevel", "ns", "bs", "poly"];

    /// The value of each parameter, by name and then by position.
    fn bind<const N: usize>(&self, parameters: [&str; N], expected: &'static str) -> Read<[Option<&Value>; N]> {
        let mut bound = [None; N];
        let (named, unnamed): (Vec<_>, Vec<_>) = self.arguments.iter().partition(|(name, _)| name.is_some());
        for (name, value) in named.into_iter().chain(unnamed) {
            let fits =
                |&place: &usize| bound[place].is_none() && name.as_ref().is_none_or(|name| name == parameters[place]);
            bound[(0..N).find(fits).ok_or(expected)?] = Some(value);
        }
        Ok(bound)
    }

    pub(super) fn variable(&self) -> Read<Variable> {
        let mut variable = match self.function.trim_start_matches("splines::") {
            "factor" | "as.factor" => {
                self.factor(["x", "levels"], "factor(column) or factor(column, levels = c(...))")?
            }
            "relevel" if self.arguments.len() == 2 => self.factor(["x", "ref"], "relevel(column, ref = \"level\")")?,
            "ns" => {
                let [x, df, knots, ends] =
                    self.bind(["x", "df", "knots", "Boundary.knots"], "ns() with df, knots or Boundary.knots")?;
                curve(x, Family::NaturalSpline, None, [df, knots, ends])?
            }
            "bs" => {
                let parameters = ["x", "df", "knots", "degree", "Boundary.knots"];
                let [x, df, knots, degree, ends] =
                    self.bind(parameters, "bs() with df, knots, degree or Boundary.knots")?;
                curve(x, Family::BSpline, degree, [df, knots, ends])?
            }
            "poly" => {
                let [x, degree, raw] = self.bind(["x", "degree", "raw"], "poly() with degree or raw")?;
                let is_raw = raw.map(Value::text).transpose()?.is_some_and(|raw| ["TRUE", "T"].contains(&raw.as_str()));
                let linear = Value::Word("1".into());
                curve(x, if is_raw { Family::Powers } else { Family::Polynomial }, degree.or(Some(&linear)), [None; 3])?
            }
            _ => return Err("relevel(column, ref = \"level\")"),
        };
        if variable.curve.is_some() || !variable.first_levels.is_empty() {
            variable.written = Some(self.to_string());
        }
        Ok(variable)
    }

    /// A factor with some levels put first.
    fn factor(&self, parameters: [&str; 2], expected: &'static str) -> Read<Variable> {
        let [x, first] = self.bind(parameters, expected)?;
        let mut variable = match x.ok_or(expected)? {
            Value::Call(inner) if inner.function.ends_with("factor") => inner.variable()?,
            column => Variable::new(&column.text()?, Coding::Factor),
        };
        let first = first.iter().flat_map(|first| first.items()).map(Value::text).collect::<Read<Vec<_>>>()?;
        variable.first_levels.splice(..0, first);
        Ok(variable)
    }
}

fn curve(x: Option<&Value>, family: Family, degree: Option<&Value>, knots: [Option<&Value>; 3]) -> Read<Variable> {
    let [df, knots, ends] = knots;
    let column = match x.ok_or("a column's name")? {
        Value::Call(inner) if inner.function.ends_with("numeric") && inner.arguments.len() == 1 => {
            &inner.arguments[0].1
        }
        column => column,
    };
    let pair = |ends: &Value| ends.numbers()?.try_into().or(Err("two Boundary.knots"));
    let curve = Curve {
        family,
        degree: degree.map_or(Ok(3), Value::count)?,
        df: df.filter(|_| knots.is_none()).map(Value::count).transpose()?,
        knots: knots.map_or(Ok(Vec::new()), Value::numbers)?,
        ends: ends.map(pair).transpose()?,
    };
    Ok(Variable { curve: Some(curve), ..Variable::new(&column.text()?, Coding::Numeric) })
}

/// As R writes it in a coefficient's name.
impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = |(name, value): &(Option<String>, Value)| {
            let value = match value {
                Value::Word(word) => word.clone(),
                Value::Quoted(text) => format!("\"{text}\""),
                Value::Call(call) => call.to_string(),
            };
            name.as_ref().map_or(value.clone(), |name| format!("{name} = {value}"))
        };
        write!(formatter, "{}({})", self.function, self.arguments.iter().map(argument).collect::<Vec<_>>().join(", "))
    }
}
