//! The grammar of formulas, by recursive descent.

use std::collections::BTreeSet;

use super::call::{Call, Value};
use super::{Coding, Formula, Term, Variable};
use crate::{Error, Result, invalid};

const LONGEST: usize = 10_000;
const MOST_TERMS: usize = 1000;
const DEEPEST: usize = 32;

pub(super) fn parse(source: &str) -> Result<Formula> {
    if source.len() > LONGEST {
        invalid!("the formula is longer than the limit of {LONGEST} characters");
    }
    let rest = source.trim_start();
    let mut parser = Parser { rest: rest.strip_prefix('~').unwrap_or(rest), depth: 0, formula: Formula::default() };
    let terms =
        parser.sum().and_then(|terms| if parser.rest.trim().is_empty() { Ok(terms) } else { Err("an operator") });
    parser.formula.terms = terms.map_err(|expected| {
        let place = match parser.rest.trim() {
            "" => "the end".to_owned(),
            rest => format!("'{}'", rest.chars().take(30).collect::<String>()),
        };
        Error::Invalid(bunhill_contracts::refusal!(
            "formula '{source}': expected {expected} at {place}",
            "an example is '~ group + age + (1|donor)'"
        ))
    })?;
    parser.formula.terms.sort_by_key(Term::len);
    Ok(parser.formula)
}

/// Terms, or what was expected instead.
type Parsed<T = Vec<Term>> = std::result::Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    formula: Formula,
}

fn union(terms: impl IntoIterator<Item = Term>) -> Parsed {
    let (mut seen, mut kept) = (BTreeSet::new(), Vec::new());
    for term in terms {
        if seen.insert(term.clone()) {
            kept.push(term);
        }
        if kept.len() > MOST_TERMS {
            return Err("at most 1000 terms");
        }
    }
    Ok(kept)
}

fn interact(left: &[Term], right: &[Term]) -> Parsed {
    if left.is_empty() || right.is_empty() {
        return Err("a column on each side of the operator");
    }
    if left.len() * right.len() > 10 * MOST_TERMS {
        return Err("at most 1000 terms");
    }
    union(left.iter().flat_map(|left| right.iter().map(move |right| left | right)))
}

fn all_of(terms: &[Term]) -> [Term; 1] {
    [terms.iter().flatten().copied().collect()]
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &'static str) -> Parsed<()> {
        self.eat(token).then_some(()).ok_or(token)
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let (name, rest) = if self.eat("`") {
            self.rest.split_once('`').ok_or("a closing backtick")?
        } else {
            let rest = self.rest.trim_start();
            rest.split_at(
                rest.find(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter)).unwrap_or(rest.len()),
            )
        };
        self.rest = rest;
        if name.is_empty() { Err("a column's name") } else { Ok(name) }
    }

    fn power(&mut self) -> Parsed<u8> {
        self.name()
            .ok()
            .and_then(|digits| digits.parse().ok())
            .filter(|power| (1..10).contains(power))
            .ok_or("a power from 1 to 9")
    }

    fn sum(&mut self) -> Parsed {
        let (mut terms, mut adding) = (Vec::new(), !self.eat("-"));
        loop {
            let start = self.rest;
            match self.name() {
                Ok(constant @ ("0" | "1")) => self.formula.intercept = adding == (constant == "1"),
                _ => {
                    self.rest = start;
                    let next = self.product()?;
                    if adding {
                        terms = union(terms.into_iter().chain(next))?;
                    } else {
                        terms.retain(|term| !next.contains(term));
                    }
                }
            }
            adding = self.eat("+");
            if !adding && !self.eat("-") {
                return Ok(terms);
            }
        }
    }

    fn product(&mut self) -> Parsed {
        let mut terms = self.nesting()?;
        loop {
            let added = if self.eat("*") {
                let right = self.nesting()?;
                [right.clone(), interact(&terms, &right)?].concat()
            } else if self.eat("/") {
                interact(&all_of(&terms), &self.nesting()?)?
            } else {
                return Ok(terms);
            };
            terms = union(terms.into_iter().chain(added))?;
        }
    }

    fn nesting(&mut self) -> Parsed {
        let mut terms = self.interaction()?;
        while self.eat("%in%") {
            terms = interact(&terms, &all_of(&self.interaction()?))?;
        }
        Ok(terms)
    }

    fn interaction(&mut self) -> Parsed {
        let mut terms = self.crossing()?;
        while self.eat(":") {
            terms = interact(&terms, &self.crossing()?)?;
        }
        Ok(terms)
    }

    fn crossing(&mut self) -> Parsed {
        let terms = self.atom()?;
        let power = if self.eat("^") { self.power()? } else { 1 };
        (1..power).try_fold(terms.clone(), |crossed, _| interact(&crossed, &terms))
    }

    fn atom(&mut self) -> Parsed {
        if !self.eat("(") {
            let variable = self.variable()?;
            let known = self.formula.variables.iter().position(|known| *known == variable);
            let position = known.unwrap_or(self.formula.variables.len());
            self.formula.variables.extend(known.is_none().then_some(variable));
            return Ok(vec![Term::from([position])]);
        }
        let start = self.rest;
        let terms = if self.eat("1") && self.eat("|") {
            let block = self.name()?.to_owned();
            self.formula.block.replace(block).map_or(Ok(Vec::new()), |_| Err("only one (1|column)"))?
        } else if self.depth == DEEPEST {
            return Err("fewer brackets");
        } else {
            (self.rest, self.depth) = (start, self.depth + 1);
            let terms = self.sum()?;
            self.depth -= 1;
            terms
        };
        self.expect(")").map(|()| terms)
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let start = self.rest;
        let package = if self.eat("splines::") { "splines::" } else { "" };
        let name = self.name()?;
        if !self.eat("(") {
            return Ok(Variable::new(name, Coding::Inferred));
        }
        if Call::FUNCTIONS.contains(&name) {
            let variable = self.call(&format!("{package}{name}"), 0)?.variable();
            return variable.inspect_err(|_| self.rest = start);
        }
        let column = self.name()?;
        let coding = match (name, ["log", "log2", "log10", "sqrt", "scale"].into_iter().find(|known| *known == name)) {
            ("numeric" | "as.numeric", _) => Coding::Numeric,
            ("I", _) => self.expect("^").and_then(|()| self.power()).map(Coding::Power)?,
            (_, Some(function)) if function != "scale" && self.eat("+") => {
                Coding::Function(function, self.name()?.parse().or(Err("a number"))?)
            }
            (_, Some(function)) => Coding::Function(function, 0.0),
            _ => {
                self.rest = start;
                return Err("factor, relevel, numeric, ns, bs, poly, log, log2, log10, sqrt, scale or I");
            }
        };
        self.expect(")").map(|()| Variable::new(column, coding))
    }

    /// The arguments after a function's opening bracket.
    fn call(&mut self, function: &str, depth: usize) -> Parsed<Call> {
        let mut call = Call { function: function.to_owned(), arguments: Vec::new() };
        loop {
            call.arguments.push(match self.value(depth)? {
                Value::Word(name) if self.eat("=") => (Some(name), self.value(depth)?),
                value => (None, value),
            });
            if !self.eat(",") {
                return self.expect(")").map(|()| call);
            }
        }
    }

    fn value(&mut self, depth: usize) -> Parsed<Value> {
        if let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) {
            let (text, rest) = self.rest.split_once(quote).ok_or("a closing quote")?;
            self.rest = rest;
            return Ok(Value::Quoted(text.to_owned()));
        }
        let sign = if self.eat("-") { "-" } else { "" };
        let word = format!("{sign}{}", self.name()?);
        match self.eat("(") {
            true if depth == DEEPEST => Err("fewer brackets"),
            true => self.call(&word, depth + 1).map(Value::Call),
            false => Ok(Value::Word(word)),
        }
    }
}
