//! A design of full rank, with contrasts and tests that are known to be estimable.

mod confounding;

use bunhill_stats::latent::estimators;
use bunhill_stats::linalg::{Basis, RANK_TOLERANCE, from_columns};
use bunhill_stats::simd::dot;
use confounding::Confounding;

use crate::formula::Term;
use crate::rank::Rank;
use crate::request::Hypothesis;
use crate::{Bridge, Contrast, Design, Factor, Result, Sheet, TermTest, invalid};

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
    /// The reference channels that join the plexes.
    pub bridge: Option<Bridge>,
    /// The column that made the pairs.
    pub(crate) pair_column: Option<String>,
    /// The questions, in terms of the whole design.
    asked: (Vec<Contrast>, Vec<Hypothesis>),
}

/// A linear map of the units, applied to each column of the design.
type Projection<'a> = &'a dyn Fn(&[f64]) -> Vec<f64>;
type Estimable<T> = std::result::Result<T, Confounding>;

impl Analysis {
    pub(crate) fn new(
        samples: Vec<usize>,
        sheet: Sheet,
        design: Design,
        asked: (Vec<Contrast>, Vec<Hypothesis>),
        bridge: Option<Bridge>,
    ) -> Result<Self> {
        let mut contrasts = asked.0.iter().chain(asked.1.iter().flat_map(|test| &test.contrasts));
        if let Some(Contrast { name, .. }) = contrasts.find(|own| own.weights.iter().all(|&weight| weight == 0.0)) {
            invalid!("contrast '{name}' is zero whatever the data", "check its names and signs");
        }
        let unchecked = Self {
            block: design.formula.block.as_deref().map(|column| sheet.factor(column)).transpose()?,
            samples,
            sheet,
            design,
            columns: Vec::new(),
            contrasts: Vec::new(),
            tests: Vec::new(),
            redundant: Vec::new(),
            pairs: None,
            bridge,
            pair_column: None,
            asked,
        };
        unchecked.projected(&<[f64]>::to_vec, None).map_err(Confounding::error)
    }

    /// The same questions of the differences within pairs of samples: the second less the first.
    pub fn of_differences(&self, pairs: &[[usize; 2]], pair_column: &str) -> Result<Self> {
        let paired = Self { pairs: Some(pairs.to_vec()), pair_column: Some(pair_column.to_owned()), ..self.clone() };
        paired.projected(&<[f64]>::to_vec, Some(pair_column)).map_err(Confounding::error)
    }

    /// The contrasts that can be estimated within the levels of this factor, in a model that has it; none if none can.
    pub fn within(&self, factor: &Factor) -> Result<Option<Self>> {
        let mut design = self.design.clone();
        design.add_factor(factor);
        let rank = Rank::new(&design.columns);
        let mut contrasts = self.asked.0.clone();
        contrasts.iter_mut().for_each(|contrast| contrast.weights.resize(design.columns.len(), 0.0));
        contrasts.retain(|contrast| rank.obstacle(&contrast.weights).is_none());
        let (samples, sheet) = (self.samples.clone(), self.sheet.clone());
        (!contrasts.is_empty()).then(|| Self::new(samples, sheet, design, (contrasts, Vec::new()), None)).transpose()
    }

    pub(crate) fn of_units(&self, column: &[f64]) -> Vec<f64> {
        let difference = |&[first, second]: &[usize; 2]| column[second] - column[first];
        self.pairs.as_ref().map_or_else(|| column.to_vec(), |pairs| pairs.iter().map(difference).collect())
    }

    /// Weights on the units, as weights on the samples.
    pub(crate) fn of_samples(&self, weights: &[f64]) -> Vec<f64> {
        let Some(pairs) = &self.pairs else { return weights.to_vec() };
        let mut of_samples = vec![0.0; self.samples.len()];
        for (&[first, second], &weight) in pairs.iter().zip(weights) {
            (of_samples[first], of_samples[second]) = (-weight, weight);
        }
        of_samples
    }

    /// The pairs or random blocks, which are not among the design's columns.
    pub(crate) fn blocks(&self) -> Option<Factor> {
        self.block.clone().or_else(|| self.sheet.factor(self.pair_column.as_ref()?).ok())
    }

    /// Checks that every contrast, and every degree of freedom of every test, could still be estimated
    /// with this factor in the model. Unless it holds subjects, the error is [`Error::Confounded`](crate::Error).
    pub fn check_estimable_beside(&self, factor: &Factor) -> Result<()> {
        self.confounding(factor).map_or(Ok(()), |confounding| Err(confounding.error()))
    }

    pub(crate) fn confounding(&self, factor: &Factor) -> Option<Confounding> {
        // Among samples the levels are disjoint, so their means can be taken out without a basis.
        let of_pairs = |_| Basis::spanning(factor.indicators().map(|indicator| self.of_units(&indicator)));
        let levels = self.pairs.as_ref().map(of_pairs);
        let within = |column: &[f64]| {
            let rest = levels.as_ref().map_or_else(|| factor.centre(column), |levels| levels.residual(column));
            let is_negligible = dot(&rest, &rest) <= RANK_TOLERANCE.powi(2) * dot(column, column);
            if is_negligible { vec![0.0; column.len()] } else { rest }
        };
        let beside = match self.projected(&within, Some(&factor.name)) {
            Ok(beside) => beside,
            Err(confounding) => return Some(confounding),
        };
        let df = |analysis: &Self, test: usize| analysis.columns.len() - analysis.tests[test].reduced.len();
        let weakened = (0..self.tests.len()).find(|&test| df(&beside, test) < df(self, test))?;
        Some(self.confounded(&self.tests[weakened].name, &[], Some(&factor.name)))
    }

    fn projected(&self, projection: Projection, removed: Option<&str>) -> Estimable<Self> {
        let project = |column: &[f64]| projection(&self.of_units(column));
        let all: Vec<Vec<f64>> = self.design.columns.iter().map(|column| project(column)).collect();
        let rank = Rank::new(&all);
        let columns: Vec<Vec<f64>> = rank.kept.iter().map(|&index| all[index].clone()).collect();
        let dropped = (0..all.len()).filter(|index| !rank.kept.contains(index));
        let redundant = dropped.map(|index| self.design.names[index].clone()).collect();
        let on_kept_columns = |contrast: &Contrast| {
            let Some(aliased) = rank.obstacle(&contrast.weights) else {
                let weights = rank.kept.iter().map(|&index| contrast.weights[index]).collect();
                return Ok(Contrast { weights, ..contrast.clone() });
            };
            let weighted: Vec<usize> = (0..all.len()).filter(|&index| contrast.weights[index] != 0.0).collect();
            let other = self.other_factor(&aliased, &self.design.variables_in(&weighted));
            Err(self.confounded(&contrast.name, &aliased, removed.or(other)))
        };
        let contrasts = self.asked.0.iter().map(on_kept_columns).collect::<Estimable<_>>()?;

        // Without an intercept, the question is still whether levels differ, not whether they are zero.
        let constant = vec![1.0; self.samples.len()];
        let has_mean = || self.design.formula.intercept || Basis::spanning(&self.design.columns).contains(&constant);
        let mean = (!self.asked.1.is_empty() && has_mean()).then(|| project(&constant));
        let test = |Hypothesis { name, description, terms, contrasts }: &Hypothesis| {
            let is_kept =
                |&index: &usize| !terms.iter().any(|term| term.is_subset(&self.design.variables_in(&[index])));
            let others: Vec<usize> = (0..all.len()).filter(is_kept).collect();
            let mut basis = Basis::default();
            let mut reduced: Vec<Vec<f64>> =
                mean.iter().chain(others.iter().map(|&index| &all[index])).cloned().collect();
            reduced.retain(|column| basis.extend(column));
            if !contrasts.is_empty() {
                let contrasts = contrasts.iter().map(on_kept_columns).collect::<Estimable<Vec<_>>>()?;
                let estimators =
                    estimators_of(&columns, &contrasts).ok_or_else(|| self.confounded(name, &[], removed))?;
                reduced = orthogonal_to(&estimators, &basis);
            }
            if reduced.len() == columns.len() {
                let asked: Term = terms.iter().flatten().copied().collect();
                return Err(self.confounded(name, &[], removed.or(self.other_factor(&others, &asked))));
            }
            Ok(TermTest { name: name.clone(), description: description.clone(), reduced })
        };
        let tests = self.asked.1.iter().map(test).collect::<Estimable<_>>()?;
        Ok(Self { columns, contrasts, tests, redundant, ..self.clone() })
    }
}

/// For each contrast, the weights on the units that give its estimate; none if the columns are almost collinear.
pub(crate) fn estimators_of(columns: &[Vec<f64>], contrasts: &[Contrast]) -> Option<Vec<Vec<f64>>> {
    let weights: Vec<Vec<f64>> = contrasts.iter().map(|contrast| contrast.weights.clone()).collect();
    estimators(from_columns(columns.first()?.len(), columns).as_ref(), &Basis::spanning(columns), &weights)
}

/// The part of a span in which these estimators give zero.
pub(crate) fn orthogonal_to(estimators: &[Vec<f64>], span: &Basis) -> Vec<Vec<f64>> {
    let mut basis = Basis::default();
    for estimator in estimators {
        let inside: Vec<f64> =
            estimator.iter().zip(span.residual(estimator)).map(|(whole, rest)| whole - rest).collect();
        if dot(&inside, &inside) > RANK_TOLERANCE.powi(2) * dot(estimator, estimator) {
            basis.extend(&inside);
        }
    }
    let constraints = basis.rank();
    span.vectors().iter().for_each(|unit| _ = basis.extend(unit));
    basis.vectors()[constraints..].to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sheet::tests::sheet;
    use crate::{Comparison, Error, Formula, Request};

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
