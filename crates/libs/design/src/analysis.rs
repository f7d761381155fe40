//! A design of full rank, with contrasts and tests that are known to be estimable.

use bunhill_stats::linalg::Basis;

use crate::formula::Term;
use crate::rank::Rank;
use crate::{Design, Error, Factor, Result, Sheet, invalid, list};

/// A linear combination of coefficients.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// Its name in the results.
    pub name: String,
    /// A weight for each column of the design.
    pub weights: Vec<f64>,
}

/// A test of a term, and of every interaction that contains it, so that no level is special.
#[derive(Clone, Debug)]
pub struct TermTest {
    /// Its name in the results.
    pub name: String,
    /// The design without the term, of full rank.
    pub reduced: Vec<Vec<f64>>,
}

impl TermTest {
    /// Contrasts of the full design's `columns`, one for each degree of freedom, that are all zero without the term.
    pub fn contrasts(&self, columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut basis = Basis::spanning(&self.reduced);
        columns.iter().for_each(|column| _ = basis.extend(column));
        let contrast = |unit: &Vec<f64>| columns.iter().map(|column| bunhill_stats::simd::dot(unit, column)).collect();
        basis.vectors()[self.reduced.len()..].iter().map(contrast).collect()
    }
}

/// A model that can be fitted.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The rows of the request's sheet that take part.
    pub samples: Vec<usize>,
    /// Those rows.
    pub sheet: Sheet,
    /// The design as the formula gives it, redundant columns included.
    pub design: Design,
    /// The design without redundant columns.
    pub columns: Vec<Vec<f64>>,
    /// Contrasts of `columns`.
    pub contrasts: Vec<Contrast>,
    /// Tests of whole terms.
    pub tests: Vec<TermTest>,
    /// The factor of `(1|column)`.
    pub block: Option<Factor>,
    /// The names of the columns that were dropped, which no contrast depends on.
    pub redundant: Vec<String>,
    /// The samples of each unit, if the units are differences: the second less the first.
    pub pairs: Option<Vec<[usize; 2]>>,
    asked: (Vec<Contrast>, Vec<(String, Term)>),
}

/// A linear map of the units, applied to each column of the design.
type Projection<'a> = &'a dyn Fn(&[f64]) -> Vec<f64>;

impl Analysis {
    pub(crate) fn new(
        samples: Vec<usize>,
        sheet: Sheet,
        design: Design,
        contrasts: Vec<Contrast>,
        tests: Vec<(String, Term)>,
    ) -> Result<Self> {
        if let Some(Contrast { name, .. }) =
            contrasts.iter().find(|contrast| contrast.weights.iter().all(|&weight| weight == 0.0))
        {
            invalid!("contrast '{name}' is zero whatever the data", "check its names and signs");
        }
        let block = design.formula.block.as_deref().map(|column| sheet.factor(column)).transpose()?;
        let (columns, redundant, asked) = (Vec::new(), Vec::new(), (contrasts, tests));
        let unchecked = Self {
            samples,
            sheet,
            design,
            columns,
            contrasts: Vec::new(),
            tests: Vec::new(),
            block,
            redundant,
            pairs: None,
            asked,
        };
        unchecked.projected(&<[f64]>::to_vec, None)
    }

    /// The same questions of the differences within pairs of samples: the second less the first.
    pub fn of_differences(&self, pairs: &[[usize; 2]], pair_column: &str) -> Result<Self> {
        Self { pairs: Some(pairs.to_vec()), ..self.clone() }.projected(&<[f64]>::to_vec, Some(pair_column))
    }

    fn of_units(&self, column: &[f64]) -> Vec<f64> {
        let difference = |&[first, second]: &[usize; 2]| column[second] - column[first];
        self.pairs.as_ref().map_or_else(|| column.to_vec(), |pairs| pairs.iter().map(difference).collect())
    }

    /// Checks that every contrast, and every degree of freedom of every test, could still be estimated
    /// with this factor in the model. The error is [`Error::Confounded`].
    pub fn check_estimable_beside(&self, factor: &Factor) -> Result<()> {
        let levels = Basis::spanning(factor.indicators().map(|indicator| self.of_units(&indicator)));
        let within =
            |column: &[f64]| if levels.contains(column) { vec![0.0; column.len()] } else { levels.residual(column) };
        let beside = self.projected(&within, Some(&factor.name))?;
        let df = |analysis: &Self, test: usize| analysis.columns.len() - analysis.tests[test].reduced.len();
        match (0..self.tests.len()).find(|&test| df(&beside, test) < df(self, test)) {
            Some(test) => Err(self.confounded(&self.tests[test].name, &[], Some(&factor.name))),
            None => Ok(()),
        }
    }

    fn projected(&self, projection: Projection, removed: Option<&str>) -> Result<Self> {
        let project = |column: &[f64]| projection(&self.of_units(column));
        let all: Vec<Vec<f64>> = self.design.columns.iter().map(|column| project(column)).collect();
        let rank = Rank::new(&all);
        let mut analysis = Self { contrasts: Vec::new(), tests: Vec::new(), ..self.clone() };
        analysis.columns = rank.kept.iter().map(|&index| all[index].clone()).collect();
        let dropped = (0..all.len()).filter(|index| !rank.kept.contains(index));
        analysis.redundant = dropped.map(|index| self.design.names[index].clone()).collect();
        for Contrast { name, weights } in &self.asked.0 {
            if let Some(aliased) = rank.obstacle(weights) {
                let asked: Term = self
                    .design
                    .parts
                    .iter()
                    .zip(weights)
                    .filter(|(_, weight)| **weight != 0.0)
                    .flat_map(|(parts, _)| parts)
                    .map(|part| part.0)
                    .collect();
                return Err(self.confounded(name, &aliased, removed.or(self.other_factor(&aliased, &asked))));
            }
            analysis.contrasts.push(Contrast {
                name: name.clone(),
                weights: rank.kept.iter().map(|&index| weights[index]).collect(),
            });
        }
        let constant = vec![1.0; self.samples.len()];
        for (name, term) in &self.asked.1 {
            let outside = |index: &usize| {
                !term.iter().all(|&variable| self.design.parts[*index].iter().any(|part| part.0 == variable))
            };
            let others: Vec<usize> = (0..all.len()).filter(outside).collect();
            // Without an intercept, the question is still whether levels differ, not whether they are zero.
            let mean = Basis::spanning(&self.design.columns).contains(&constant).then(|| project(&constant));
            let mut basis = Basis::default();
            let mut reduced: Vec<Vec<f64>> =
                mean.into_iter().chain(others.iter().map(|&index| all[index].clone())).collect();
            reduced.retain(|column| basis.extend(column));
            if reduced.len() == rank.kept.len() {
                return Err(self.confounded(name, &[], removed.or(self.other_factor(&others, term))));
            }
            analysis.tests.push(TermTest { name: name.clone(), reduced });
        }
        Ok(analysis)
    }

    /// A factor that has a part in these columns and is not one of the variables asked about.
    fn other_factor(&self, columns: &[usize], asked: &Term) -> Option<&str> {
        let takes_part =
            |variable| columns.iter().any(|&index| self.design.parts[index].iter().any(|part| part.0 == variable));
        let mut others =
            self.design.factors().filter(|(variable, _)| !asked.contains(variable) && takes_part(*variable));
        others.next().map(|(_, factor)| factor.name.as_str())
    }

    fn confounded(&self, contrast: &str, aliased: &[usize], factor: Option<&str>) -> Error {
        let names: Vec<&String> = aliased.iter().map(|&index| &self.design.names[index]).collect();
        let mut reason = match factor {
            Some(factor) => format!("it is confounded with '{factor}'"),
            None => "it is confounded with the rest of the formula".to_owned(),
        };
        let of_aliased = self.design.factors().filter(|(variable, known)| {
            Some(known.name.as_str()) != factor
                && aliased.iter().any(|&index| self.design.parts[index].iter().any(|part| part.0 == *variable))
        });
        match (factor.and_then(|factor| self.sheet.factor(factor).ok()), of_aliased.map(|(_, group)| group).next()) {
            (Some(batch), Some(group)) => reason += &format!(" ({})", layout(group, &batch)),
            _ if names.len() == 1 => reason += &format!(" (no sample tells of the coefficient {})", list(&names)),
            _ if names.len() > 1 => reason += &format!(" (the coefficients {} are aliased)", list(&names)),
            _ => {}
        }
        Error::Confounded { contrast: contrast.to_owned(), reason, factor: factor.map(String::from) }
    }
}

/// Which batches each of the first few groups is in.
fn layout(group: &Factor, batch: &Factor) -> String {
    let describe = |(members, level): (&Vec<usize>, &String)| {
        let codes: std::collections::BTreeSet<usize> = members.iter().map(|&sample| batch.codes[sample]).collect();
        let levels: Vec<&String> = codes.into_iter().map(|code| &batch.levels[code]).collect();
        format!("'{level}' is only in {} {}", batch.name, list(&levels))
    };
    group.members().iter().zip(&group.levels).take(6).map(describe).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sheet::tests::sheet;
    use crate::{Comparison, Formula, Request};

    fn analysis(formula: &str, target: &str) -> Result<Analysis> {
        let sheet = sheet(&[("group", "a a b b c c"), ("batch", "x y x y z z"), ("lab", "p q p q r r")]);
        let comparison = Comparison {
            name: None,
            variable: "group".into(),
            reference: Some("a".into()),
            target: Some(target.into()),
        };
        Request { formula: Formula::parse(formula)?, comparisons: vec![comparison], ..Request::default() }
            .resolve(&sheet)
    }

    #[test]
    fn redundant_columns_matter_only_to_contrasts_that_need_them() {
        for formula in ["~ group + batch + lab", "~ 0 + batch + group", "~ lab + batch + group"] {
            assert_eq!(analysis(formula, "b").unwrap().columns.len(), 4);
            let error = analysis(formula, "c").unwrap_err();
            assert!(matches!(&error, Error::Confounded { factor: Some(_), .. }), "{error}");
        }
        let message = analysis("~ group + batch", "c").unwrap_err().to_string();
        assert!(message.contains("'c' is only in batch 'z'"), "{message}");
    }

    #[test]
    fn finds_confounding_with_a_factor_outside_the_formula() {
        let beside = |target| {
            analysis("~ 0 + group", target).and_then(|fit| fit.check_estimable_beside(&fit.sheet.factor("batch")?))
        };
        assert!(beside("b").is_ok() && beside("c").is_err());
    }

    #[test]
    fn a_term_test_keeps_the_mean_in_any_coding() {
        for formula in ["~ group", "~ 0 + group"] {
            let request = Request {
                formula: Formula::parse(formula).unwrap(),
                tests: vec!["group".into()],
                ..Request::default()
            };
            assert_eq!(request.resolve(&sheet(&[("group", "a a b b c c")])).unwrap().tests[0].reduced, [[1.0; 6]]);
        }
    }
}
