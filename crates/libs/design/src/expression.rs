//! Contrasts as arithmetic on names: `(b + c)/2 - a`.
//!
//! A name is a coefficient as R spells it (`genotypeWT:treatmentTreated`, or with a dot for the colon),
//! or a factor's level on its own. Backticks quote a name that holds an operator or a space.

mod parser;

use std::collections::BTreeSet;

use bunhill_tables::{suggestion, text};

use crate::design::{Held, Part, Values};
use crate::{Contrast, Design, Result, invalid, r_name};

/// What a name in an expression stands for.
#[derive(Clone, Copy)]
enum Meaning {
    Coefficient(usize),
    Level(Part),
    /// A factor's first level after its column's name. R has no such coefficient, since it would be zero.
    Baseline(usize),
}

/// An expression as a contrast of a design.
pub(crate) fn contrast(name: &str, source: &str, design: &Design, held: &Held) -> Result<Contrast> {
    let names = parser::parse(source)?;
    let meaning = |(name, &weight): (&String, &f64)| Ok((meaning(name, source, design)?, weight));
    let mut terms = names.iter().map(meaning).collect::<Result<Vec<_>>>()?;
    if let Some(levels) = as_levels(&terms, source, design) {
        terms = levels;
    }
    let mut weights = vec![0.0; design.names.len()];
    let (mut levels, mut coefficients, mut totals) = (Vec::new(), Vec::new(), vec![0.0; design.values.len()]);
    for &(meaning, weight) in &terms {
        meaning.level(design).into_iter().for_each(|(variable, _)| totals[variable] += weight);
        match meaning {
            Meaning::Coefficient(index) => {
                weights[index] += weight;
                coefficients.push(index);
            }
            Meaning::Level(part) => {
                weights.iter_mut().zip(design.effect(part, held)).for_each(|(total, effect)| *total += weight * effect);
                levels.push((part, weight));
            }
            Meaning::Baseline(variable) => levels.push(((variable, 0), weight)),
        }
    }
    let variables: BTreeSet<usize> = levels.iter().map(|((variable, _), _)| *variable).collect();
    if let Some(&variable) = variables.iter().find(|&&variable| totals[variable].abs() > 1e-9) {
        let column = &design.formula.variables[variable].column;
        invalid!(
            "contrast '{source}': the weights of the levels of '{column}' must sum to zero, as in '(b + c)/2 - a'"
        );
    }
    if !coefficients.is_empty() && !held.named.is_empty() {
        invalid!("contrast '{source}' names coefficients, which --at cannot change", "name levels, as in 'b - a'");
    }

    levels.sort_by(|one, other| one.1.total_cmp(&other.1));
    let level_name = |(variable, level): Part| match &design.values[variable] {
        Values::Factor(factor) => factor.levels[level].clone(),
        _ => String::new(),
    };
    let columns: Vec<&str> = variables.iter().map(|&own| design.formula.variables[own].column.as_str()).collect();
    let conditions = design.conditions(&variables, held);
    let baselines = design.baselines(&design.variables_in(&coefficients));
    let (description, compares) = match (&levels[..], &coefficients[..]) {
        (&[(from, -1.0), (to, 1.0)], []) if from.0 == to.0 => {
            let [reference, target] = [from, to].map(level_name);
            let description = format!("{} '{target}' against '{reference}'{conditions}", columns[0]);
            (description, Some(design.compared(from.0, [reference, target], held)?))
        }
        (_, []) => (format!("{source} among the levels of {}{conditions}", columns.join(" and ")), None),
        ([], &[index]) if weights[index] == 1.0 => (format!("{}{baselines}", design.meaning(index)), None),
        _ => (format!("the coefficients {source}{baselines}"), None),
    };
    Ok(Contrast { name: format!("{name}{}", held.suffix()), weights, description, compares })
}

impl Meaning {
    /// The level of one factor that it stands for or belongs to.
    fn level(self, design: &Design) -> Option<Part> {
        match self {
            Self::Level(part) => Some(part),
            Self::Baseline(variable) => Some((variable, 0)),
            Self::Coefficient(index) => match design.parts[index][..] {
                [part] if matches!(design.values[part.0], Values::Factor(_)) => Some(part),
                _ => None,
            },
        }
    }
}

/// `dose10 - dose0` compares levels, though `dose10` alone is a coefficient. Names are taken as levels where they are
/// all of one factor, sum to zero, and either cannot all be coefficients or would have no effect beyond that.
fn as_levels(terms: &[(Meaning, f64)], source: &str, design: &Design) -> Option<Vec<(Meaning, f64)>> {
    let level = |&(meaning, weight): &(Meaning, f64)| Some((meaning.level(design)?, weight));
    let levels: Vec<(Part, f64)> = terms.iter().map(level).collect::<Option<_>>()?;
    let variable = levels[0].0.0;
    let Values::Factor(factor) = &design.values[variable] else { return None };
    let is_comparison = levels.iter().all(|(part, _)| part.0 == variable)
        && levels.iter().map(|(_, weight)| weight).sum::<f64>().abs() < 1e-9;
    // R would call the coefficient of a numeric level `factor(dose)10`.
    let is_numeric = factor.levels.iter().all(|level| text::number(level).is_some()) && !source.contains("factor");
    let names_a_level = terms.iter().any(|(meaning, _)| !matches!(meaning, Meaning::Coefficient(_)));
    let is_additive = design.partners(&BTreeSet::from([variable])).is_empty();
    let as_level = |(part, weight)| (Meaning::Level(part), weight);
    (is_comparison && (is_numeric || names_a_level || is_additive)).then(|| levels.into_iter().map(as_level).collect())
}

fn meaning(name: &str, source: &str, design: &Design) -> Result<Meaning> {
    let compact = |name: &str| name.replace(' ', "").replace('\'', "\"");
    let is_spelled = |known: &str| {
        known == name
            || name.contains('(') && compact(known) == compact(name)
            || r_name(known) == name
            || known == "(Intercept)" && name == "Intercept"
    };
    if let Some(exact) = design.names.iter().position(|known| known == name) {
        return Ok(Meaning::Coefficient(exact));
    }
    let is_coefficient = |&index: &usize| {
        let parts = &design.parts[index];
        is_spelled(&design.names[index]) || !parts.is_empty() && is_spelled(&design.declared_name(parts))
    };
    let coefficients: Vec<usize> = (0..design.names.len()).filter(is_coefficient).collect();
    let is_level =
        |level: &str| is_spelled(level) || text::number(name).is_some_and(|own| text::number(level) == Some(own));
    let levels_of = |(variable, factor): (usize, &crate::Factor)| -> Vec<Part> {
        (0..factor.levels.len())
            .filter(|&level| is_level(&factor.levels[level]))
            .map(|level| (variable, level))
            .collect()
    };
    let levels: Vec<Part> = design.factors().flat_map(levels_of).collect();
    let baseline = design.factors().find(|&(variable, _)| is_spelled(&design.name(&[(variable, 0)])));
    match (&coefficients[..], &levels[..], baseline) {
        (&[index], ..) => Ok(Meaning::Coefficient(index)),
        ([], &[part], _) => Ok(Meaning::Level(part)),
        ([], [], Some((variable, _))) => Ok(Meaning::Baseline(variable)),
        ([], [], None) => invalid!(
            "contrast '{source}': '{name}' is neither a level nor a coefficient",
            suggestion(name, &design.names)
        ),
        _ => invalid!("contrast '{source}': '{name}' has more than one meaning", "put its column's name before it"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Formula;
    use crate::sheet::tests::sheet;

    fn of(formula: &str, expression: &str) -> Result<Vec<f64>> {
        let sheet = sheet(&[("group", "a b c-1 a b c-1"), ("sex", "F F F M M M"), ("dose", "0 1 3 7 3 0")]);
        Ok(contrast("x", expression, &Design::new(&Formula::parse(formula)?, &sheet)?, &Held::default())?.weights)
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
    fn numeric_levels_are_averaged_like_any_others() {
        let of = |expression| of("~ sex * factor(dose)", expression).unwrap();
        let averaged = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.5, 0.0];
        assert!(["3 - 0", "dose3 - dose0", "`3` - `0`"].iter().all(|expression| of(expression) == averaged));
        assert_eq!(of("dose7 - dose3"), of("7 - 3"));
        assert_eq!(of("0.5*(3 + 7) - 0"), of("(dose3 + dose7)/2 - dose0"));
        assert_eq!(of("factor(dose)3"), [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn refuses_what_is_not_a_contrast() {
        for expression in ["b", "b + c.1 - a", "a * b", "b - 1", "(b - a)/0", "b - d", "b a", "", &"(".repeat(999)] {
            assert!(of("~ group", expression).is_err(), "{expression}");
        }
    }
}
