//! The grammar of contrasts: sums of names, each multiplied or divided by numbers.

use std::collections::BTreeMap;

use crate::{Result, invalid};

const LONGEST: usize = 10_000;
const DEEPEST: usize = 32;

/// The weight of each name in an expression. A number that multiplies nothing is a name too, as in `30 - 0`.
pub(super) fn parse(source: &str) -> Result<BTreeMap<String, f64>> {
    if source.len() > LONGEST {
        invalid!("a contrast is longer than the limit of {LONGEST} characters");
    }
    let mut parser = Parser { rest: source };
    let problem = match parser.sum(0) {
        Ok(_) if !parser.rest.trim().is_empty() => "expected an operator",
        Ok(sum) if sum.weights.values().all(|weight| weight.abs() < 1e30) => return Ok(sum.weights),
        Ok(_) => "a weight is not finite",
        Err(problem) => problem,
    };
    let place = source[..source.len() - parser.rest.len()].chars().count() + 1;
    invalid!("contrast '{source}', character {place}: {problem}", "an example is '(b + c)/2 - a'")
}

/// A bracket that follows a letter is part of the name, as in `log(age)` or `factor(dose)5`.
fn name_length(text: &str) -> usize {
    let mut depth = 0;
    for (place, letter) in text.char_indices() {
        match letter {
            '(' if text.starts_with(char::is_alphabetic) => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if depth > 0 || letter.is_alphanumeric() || "._:".contains(letter) => {}
            _ => return place,
        }
    }
    text.len()
}

struct Linear {
    /// Its value, if it holds only numbers.
    number: Option<f64>,
    weights: BTreeMap<String, f64>,
}

impl Linear {
    fn scaled(mut self, factor: f64) -> Self {
        self.number = self.number.map(|number| number * factor);
        self.weights.values_mut().for_each(|weight| *weight *= factor);
        self
    }
}

type Parsed = std::result::Result<Linear, &'static str>;

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn eat(&mut self, token: char) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn sign(&mut self) -> Option<f64> {
        if self.eat('-') { Some(-1.0) } else { self.eat('+').then_some(1.0) }
    }

    fn sum(&mut self, depth: usize) -> Parsed {
        let mut total = self.product(depth)?;
        while let Some(sign) = self.sign() {
            let next = self.product(depth)?.scaled(sign);
            total.number = total.number.zip(next.number).map(|(total, next)| total + next);
            next.weights.into_iter().for_each(|(name, weight)| *total.weights.entry(name).or_default() += weight);
        }
        Ok(total)
    }

    fn product(&mut self, depth: usize) -> Parsed {
        let mut left = self.atom(depth)?;
        loop {
            let dividing = self.eat('/');
            if !dividing && !self.eat('*') {
                return Ok(left);
            }
            let right = self.atom(depth)?;
            left = match (left.number, right.number) {
                (_, Some(divisor)) if dividing => left.scaled(divisor.recip()),
                // Of two sums of numbers, the one with more terms holds the levels.
                (Some(factor), _)
                    if !dividing && (right.number.is_none() || right.weights.len() >= left.weights.len()) =>
                {
                    right.scaled(factor)
                }
                (_, Some(factor)) => left.scaled(factor),
                _ => return Err("a name can be multiplied or divided only by a number"),
            };
        }
    }

    fn atom(&mut self, depth: usize) -> Parsed {
        let sign = self.sign().unwrap_or(1.0);
        if self.eat('(') {
            let inner = if depth < DEEPEST { self.sum(depth + 1)? } else { return Err("too many brackets") };
            return if self.eat(')') { Ok(inner.scaled(sign)) } else { Err("expected ')'") };
        }
        let (quoted, start) = (self.eat('`'), self.rest.trim_start());
        let (name, rest) = if quoted {
            self.rest.split_once('`').ok_or("expected a closing backtick")?
        } else {
            start.split_at(name_length(start))
        };
        self.rest = rest;
        if name.is_empty() {
            return Err("expected a name");
        }
        let number = name.parse::<f64>().ok().filter(|number| !quoted && number.is_finite());
        Ok(Linear { number, weights: BTreeMap::from([(name.to_owned(), 1.0)]) }.scaled(sign))
    }
}
