//! The effect of one variable, as weights on the coefficients and in words.
//!
//! Where it interacts with others, those are held at a level that the user named, or else averaged over. So the
//! answer never depends on which level comes first.

use std::collections::BTreeSet;

use super::{Design, Part, Values};
use crate::{Factor, Result, list};

/// Columns that are held at one level or value each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Held {
    /// Each column and its level, as the sheet spells them.
    pub(crate) named: Vec<(String, String)>,
    /// Each variable of those columns, with the value of each of its own columns.
    values: Vec<(usize, Vec<f64>)>,
}

impl Held {
    /// What a contrast's name ends in.
    pub(crate) fn suffix(&self) -> String {
        self.named.iter().map(|(column, level)| format!("_at_{column}_{level}")).collect()
    }
}

impl Design {
    /// Holds one more column at a level.
    pub(crate) fn hold(&self, held: &Held, column: &str, level: &str) -> Result<Held> {
        let (mut held, mut spelled) = (held.clone(), level);
        for variable in self.formula.variables_of(column) {
            held.values.push((variable, self.values[variable].at(&self.formula.variables[variable], level)?));
            if let Values::Factor(factor) = &self.values[variable] {
                spelled = &factor.levels[factor.level(level)?];
            }
        }
        held.named.push((column.to_owned(), spelled.to_owned()));
        Ok(held)
    }

    /// The weights of one level's effect, or of a slope.
    pub(crate) fn effect(&self, part: Part, held: &Held) -> Vec<f64> {
        let value = |&(variable, column): &Part| match held.values.iter().find(|(own, _)| *own == variable) {
            _ if variable == part.0 => 1.0,
            Some((_, values)) => values[column],
            None => self.values[variable].average(column),
        };
        let weight = |parts: &Vec<Part>| if parts.contains(&part) { parts.iter().map(value).product() } else { 0.0 };
        self.parts.iter().map(weight).collect()
    }

    /// The weights of the change from one level or value of a variable to another.
    pub(crate) fn change(&self, variable: usize, [from, to]: [&str; 2], held: &Held) -> Result<Vec<f64>> {
        let at = |named| self.values[variable].at(&self.formula.variables[variable], named);
        let mut weights = vec![0.0; self.parts.len()];
        for (column, (to, from)) in at(to)?.into_iter().zip(at(from)?).enumerate().filter(|(_, (to, from))| to != from)
        {
            let effect = self.effect((variable, column), held);
            weights.iter_mut().zip(effect).for_each(|(weight, effect)| *weight += (to - from) * effect);
        }
        Ok(weights)
    }

    /// The other variables that share a term with any of these.
    pub(crate) fn partners(&self, variables: &BTreeSet<usize>) -> BTreeSet<usize> {
        let shared = self.formula.terms.iter().filter(|term| !term.is_disjoint(variables));
        &shared.flatten().copied().collect() - variables
    }

    /// Where an effect of these variables is taken, as the end of a sentence.
    pub(crate) fn conditions(&self, variables: &BTreeSet<usize>, held: &Held) -> String {
        let fixed = held.named.iter().map(|(column, level)| format!(", where {column} is '{level}'"));
        let is_free = |variable: &usize| held.values.iter().all(|(own, _)| own != variable);
        let averaged =
            self.partners(variables).into_iter().filter(is_free).map(|variable| match &self.values[variable] {
                Values::Factor(factor) => format!(", averaged over {} ({})", factor.name, list(&factor.levels)),
                _ => format!(", averaged over the samples' {}", self.formula.variables[variable].column),
            });
        fixed.chain(averaged).collect()
    }

    /// What one coefficient means under treatment coding.
    pub(crate) fn meaning(&self, coefficient: usize) -> String {
        let parts = &self.parts[coefficient];
        let one = |&(variable, column): &Part| {
            let mut at_baseline = parts.clone();
            at_baseline.iter_mut().filter(|part| part.0 == variable).for_each(|part| part.1 = 0);
            match &self.values[variable] {
                Values::Factor(Factor { name, levels, .. }) if self.parts.contains(&at_baseline) => {
                    (format!("{name} '{}'", levels[column]), false)
                }
                Values::Factor(Factor { name, levels, .. }) => {
                    (format!("{name} '{}' against '{}'", levels[column], levels[0]), true)
                }
                _ => (format!("the slope in {}", self.name(&[(variable, column)])), true),
            }
        };
        let (changes, places): (Vec<_>, Vec<_>) = parts.iter().map(one).partition(|(_, is_change)| *is_change);
        let [changes, places] =
            [changes, places].map(|words| words.into_iter().map(|(words, _)| words).collect::<Vec<_>>());
        let what = match &changes[..] {
            [] => "the mean".to_owned(),
            [change] => change.clone(),
            [first, others @ ..] => format!("how {first} changes with {}", others.join(" and with ")),
        };
        places.iter().fold(what, |words, place| format!("{words}, in {place}"))
    }

    /// The first levels at which coefficients of these variables are taken, as the end of a sentence.
    pub(crate) fn baselines(&self, variables: &BTreeSet<usize>) -> String {
        let baseline = |variable: usize| match &self.values[variable] {
            Values::Factor(factor) => format!(", only where {} is '{}'", factor.name, factor.levels[0]),
            _ => format!(", only where {} is zero", self.formula.variables[variable].label()),
        };
        self.partners(variables).into_iter().map(baseline).collect()
    }
}
