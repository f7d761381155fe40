//! Contrasts as arithmetic on names: `(b + c)/2 - a`.
//!
//! A name is a coefficient as R spells it (`genotypeWT:treatmentTreated`, or with a dot for the colon),
//! or a factor's level on its own. Backticks quote a name that holds an operator or a space.

use std::collections::BTreeMap;

use bunhill_tables::suggestion;

use crate::{Design, Error, Result, invalid, r_name};

const LONGEST: usize = 10_000;
const DEEPEST: usize = 32;

/// The weight of each name in an expression.
pub fn parse_expression(source: &str) -> Result<BTreeMap<String, f64>> {
    if source.len() > LONGEST {
        invalid!("a contrast is longer than the limit of {LONGEST} characters");
    }
    let mut parser = Parser { rest: source };
    let parsed = parser.sum(0).and_then(|sum| match sum {
        _ if !parser.rest.trim().is_empty() => Err("expected an operator"),
        Linear { constant, .. } if constant != 0.0 => {
            Err("a number stands alone; write a numeric level after its column, as dose10")
        }
        Linear { weights, .. } if weights.values().all(|weight| weight.abs() < 1e30) => Ok(weights),
        _ => Err("a weight is not finite"),
    });
    parsed.map_err(|problem| {
        let place = source[..source.len() - parser.rest.len()].chars().count() + 1;
        Error::Invalid(bunhill_contracts::refusal!(
            "contrast '{source}', character {place}: {problem}",
            "an example is '(b + c)/2 - a'"
        ))
    })
}

/// An expression's weights on the coefficients of a design.
pub(crate) fn weights(source: &str, design: &Design) -> Result<Vec<f64>> {
    let mut weights = vec![0.0; design.names.len()];
    let mut level_totals = vec![(0.0, false); design.values.len()];
    let levels = || {
        design
            .factors()
            .flat_map(|(variable, factor)| (0..factor.levels.len()).map(move |level| (variable, level, factor)))
    };
    for (name, weight) in parse_expression(source)? {
        let spelled = |known: &str| {
            known == name
                || name.contains('(') && known == name.replace(' ', "")
                || r_name(known) == name
                || known == "(Intercept)" && name == "Intercept"
        };
        let mut coefficients: Vec<usize> = (0..weights.len())
            .filter(|&index| {
                spelled(&design.names[index])
                    || index >= usize::from(design.formula.intercept)
                        && spelled(&design.declared_name(&design.parts[index]))
            })
            .collect();
        if let Some(&exact) = coefficients.iter().find(|&&index| design.names[index] == name) {
            coefficients = vec![exact];
        }
        let bare: Vec<_> = levels().filter(|(_, level, factor)| spelled(&factor.levels[*level])).collect();
        let baseline =
            levels().find(|&(variable, level, _)| level == 0 && spelled(&design.name(&[(variable, Some(0))])));
        match (&coefficients[..], &bare[..], baseline) {
            (&[index], ..) => {
                weights[index] += weight;
                if let [(variable, Some(_))] = design.parts[index][..] {
                    level_totals[variable].0 += weight;
                }
            }
            ([], &[(variable, level, _)], _) => {
                let effect = design.marginal_effect((variable, Some(level)));
                weights.iter_mut().zip(effect).for_each(|(total, effect)| *total += weight * effect);
                level_totals[variable] = (level_totals[variable].0 + weight, true);
            }
            // The first level's coefficient is zero.
            ([], [], Some((variable, ..))) => level_totals[variable] = (level_totals[variable].0 + weight, true),
            ([], [], None) => invalid!(
                "contrast '{source}': '{name}' is neither a level nor a coefficient",
                suggestion(&name, &design.names)
            ),
            _ => invalid!("contrast '{source}': '{name}' has more than one meaning", "put its column's name before it"),
        }
    }
    if let Some(variable) = level_totals.iter().position(|&(total, uses_levels)| uses_levels && total.abs() > 1e-9) {
        let column = &design.formula.variables[variable].column;
        invalid!(
            "contrast '{source}': the weights of the levels of '{column}' must sum to zero, as in '(b + c)/2 - a'"
        );
    }
    Ok(weights)
}

/// A bracket that follows a letter is part of the name, as in `log(age)` or `factor(dose)5`.
fn name_length(text: &str) -> usize {
    let mut in_call = false;
    let mut ends = |&(place, letter): &(usize, char)| match letter {
        '(' if text.starts_with(char::is_alphabetic) && place > 0 => std::mem::replace(&mut in_call, true),
        ')' => !std::mem::take(&mut in_call),
        _ => !in_call && !letter.is_alphanumeric() && !"._:".contains(letter),
    };
    text.char_indices().find(|found| ends(found)).map_or(text.len(), |(place, _)| place)
}

#[derive(Default)]
struct Linear {
    constant: f64,
    weights: BTreeMap<String, f64>,
}

impl Linear {
    fn scaled(mut self, factor: f64) -> Self {
        self.constant *= factor;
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
            total.constant += next.constant;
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
            left = match self.atom(depth)? {
                right if right.weights.is_empty() => {
                    left.scaled(if dividing { right.constant.recip() } else { right.constant })
                }
                right if left.weights.is_empty() && !dividing => right.scaled(left.constant),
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
        match name.parse::<f64>() {
            _ if name.is_empty() => Err("expected a name"),
            Ok(number) if !quoted && number.is_finite() => Ok(Linear { constant: sign * number, ..Linear::default() }),
            _ => Ok(Linear { constant: 0.0, weights: BTreeMap::from([(name.to_owned(), sign)]) }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Formula;
    use crate::sheet::tests::sheet;

    fn of(formula: &str, expression: &str) -> Result<Vec<f64>> {
        let sheet = sheet(&[("group", "a b c-1 a b c-1"), ("sex", "F F F M M M"), ("dose", "0 1 3 7 3 0")]);
        weights(expression, &Design::new(&Formula::parse(formula)?, &sheet)?)
    }

    #[test]
    fn levels_and_coefficients_agree_in_any_coding() {
        assert_eq!(of("~ 0 + group", "(b + `c-1`)/2 - a").unwrap(), [-1.0, 0.5, 0.5]);
        assert_eq!(of("~ group", "0.5*(b + c.1) - a").unwrap(), [0.0, 0.5, 0.5]);
        assert_eq!(of("~ group", "groupb - groupa").unwrap(), of("~ group", "groupb").unwrap());
        assert_eq!(of("~ group * sex", "groupb.sexM").unwrap(), [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        assert_eq!(of("~ group * sex", "b - a").unwrap(), [0.0, 1.0, 0.0, 0.0, 0.5, 0.0]);
        assert_eq!(of("~ factor(group)", "(factor(group)b)/2").unwrap(), [0.0, 0.5, 0.0]);
        assert_eq!(of("~ log2(dose + 1) + I(dose^2)", "log2(dose + 1) - I(dose^2)").unwrap(), [0.0, 1.0, -1.0]);
    }

    #[test]
    fn refuses_what_is_not_a_contrast() {
        for expression in ["b", "b + c.1 - a", "a * b", "b - 1", "(b - a)/0", "b - d", "b a", "", &"(".repeat(999)] {
            assert!(of("~ group", expression).is_err(), "{expression}");
        }
    }
}
