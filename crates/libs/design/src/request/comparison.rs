//! Levels of a column against its reference, or its slope.

use std::collections::BTreeSet;

use crate::design::{Held, Values};
use crate::{Compared, Contrast, Design, Factor, Result, Sheet, invalid, list};

/// Levels of a factor against its reference, two points of a curve, or a slope.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The contrast's name, if not the default `TARGET_vs_REFERENCE`.
    pub name: Option<String>,
    /// The column.
    pub variable: String,
    /// The baseline level.
    pub reference: Option<String>,
    /// The level in which a positive effect is higher; every other level if absent.
    pub target: Option<String>,
}

impl Comparison {
    pub(super) fn contrasts(&self, design: &Design, sheet: &Sheet, held: &Held) -> Result<Vec<Contrast>> {
        let column = sheet.name(&self.variable)?;
        let [variable] = design.formula.variables_of(column)[..] else {
            invalid!(
                "'{column}' enters the formula in more than one way",
                "name a coefficient with --contrast, or use --test"
            )
        };
        let conditions = design.conditions(&BTreeSet::from([variable]), held);
        let name = |default: String| self.name.clone().unwrap_or(default) + &held.suffix();
        let has_levels = self.reference.is_some() || self.target.is_some();
        let pairs = match (&design.values[variable], design.formula.variables[variable].curve.is_some()) {
            (Values::Factor(factor), _) => self.pairs(factor)?,
            (_, true) if self.reference.is_some() && self.target.is_some() => {
                vec![[&self.reference, &self.target].map(|value| value.clone().unwrap_or_default())]
            }
            (_, true) if has_levels => self.pairs(&sheet.factor(column)?)?,
            (_, true) => invalid!(
                "'{column}' is a curve in the formula, so it has no single slope",
                "test the whole curve with --test {column}, or compare two values with --reference and --target"
            ),
            _ if has_levels => {
                invalid!("'{column}' is a slope in the formula, so it has no levels", "write factor({column})")
            }
            _ => {
                return Ok(vec![Contrast {
                    name: name(column.to_owned()),
                    weights: design.effect((variable, 0), held),
                    description: format!("the slope in {}{conditions}", design.formula.variables[variable].label()),
                    compares: Some(Compared { variable: column.to_owned(), levels: None, samples: None }),
                }]);
            }
        };
        let contrast = |[reference, target]: [String; 2]| {
            Ok(Contrast {
                name: name(format!("{target}_vs_{reference}")),
                weights: design.change(variable, [&reference, &target], held)?,
                description: format!("{column} '{target}' against '{reference}'{conditions}"),
                compares: Some(design.compared(variable, [reference, target], held)?),
            })
        };
        pairs.into_iter().map(contrast).collect()
    }

    /// The reference with each target.
    fn pairs(&self, factor: &Factor) -> Result<Vec<[String; 2]>> {
        let (column, levels) = (&factor.name, &factor.levels);
        let target = self.target.as_deref().map(|level| factor.level(level)).transpose()?;
        let reference = match (&self.reference, target) {
            (Some(level), _) => factor.level(level)?,
            (None, Some(target)) if levels.len() == 2 => 1 - target,
            _ => invalid!(
                "say which level of '{column}' is the baseline with --reference",
                format!("it has {}", list(levels))
            ),
        };
        let is_target = |&level: &usize| level != reference && target.is_none_or(|target| target == level);
        let pair = |target: usize| [levels[reference].clone(), levels[target].clone()];
        let pairs: Vec<[String; 2]> = (0..levels.len()).filter(is_target).map(pair).collect();
        if pairs.is_empty() {
            invalid!(
                format!("there is nothing to compare '{}' with", levels[reference]),
                format!("'{column}' has {}", list(levels))
            );
        }
        Ok(pairs)
    }
}

impl Design {
    /// Two levels of a variable, with their samples among those at the held levels.
    pub(crate) fn compared(&self, variable: usize, levels: [String; 2], held: &Held) -> Result<Compared> {
        let is_held = |sample: &usize| {
            let agrees = |factor: &Factor| {
                let own = &factor.levels[factor.codes[*sample]];
                held.named.iter().all(|(column, level)| *column != factor.name || level == own)
            };
            self.factors().all(|(_, factor)| agrees(factor))
        };
        let samples = match &self.values[variable] {
            Values::Factor(factor) => {
                let (members, places) = (factor.members(), [factor.level(&levels[0])?, factor.level(&levels[1])?]);
                Some(places.map(|level| members[level].iter().copied().filter(is_held).collect()))
            }
            _ => None,
        };
        Ok(Compared { variable: self.formula.variables[variable].column.clone(), levels: Some(levels), samples })
    }
}
