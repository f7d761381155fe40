//! Batches and subjects that the sheet names and the model leaves out.
//!
//! Suppose that each level of such a column adds an effect of variance v, in units of the error variance. An estimate
//! with weights c on the samples then has its variance multiplied by 1 + v a, where a = |Z'c|^2 / c'c and Z holds the
//! levels' indicators. The residuals grow too, by 1 + v b, where b is the share of Z that they hold. Tests are too
//! bold by the ratio of the two. The design alone gives a and b, so a column with a <= b is harmless whatever it does.
//! For the others, v is measured on the data.

mod advice;

use advice::{ignore, unconfound};
use bunhill_contracts::refusal;
use bunhill_stats::linalg::{Basis, Mat, MatRef};
use bunhill_stats::simd::dot;

use crate::analysis::estimators_of;
use crate::formula::quoted;
use crate::scatter::{excess_scatter, level_sums, residual_trace};
use crate::{Analysis, Error, Factor, Grouping, Overlap, Result, Role};

/// A variance that is this many times too small turns 5% of null p-values into 8%, and 0.1% into 0.3%.
const TOLERATED_INFLATION: f64 = 1.25;
/// Each block costs a column, and this many show a column's effect well enough.
const MOST_BLOCKS: usize = 150;

/// A column that the model leaves out.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// The column.
    pub grouping: Grouping,
    /// The question that it could harm most, if it could harm any.
    threat: Option<Threat>,
    /// Whether it varies within groups that the model could compare within it.
    costs_power: bool,
}

#[derive(Clone, Debug)]
struct Threat {
    question: String,
    /// a and b.
    in_estimate: f64,
    in_residuals: f64,
    /// The samples whose mean is each independent unit.
    units: Vec<Vec<usize>>,
    model: Basis,
    levels: Vec<Option<usize>>,
}

impl LeftOut {
    /// Whether it could make false calls, so that [`Analysis::check_values`] must judge it.
    pub fn is_uneven(&self) -> bool {
        self.threat.is_some()
    }

    /// Whether adding it to the model could sharpen the tests.
    pub fn costs_power(&self) -> bool {
        self.costs_power
    }

    /// The question that is most harmed, and the least factor by which its variance is too small.
    fn inflation(&self, values: MatRef<'_, f64>) -> Option<(&str, f64)> {
        let Threat { question, in_estimate, in_residuals, units, model, levels } = self.threat.as_ref()?;
        let mean = |row: usize, unit: usize| {
            units[unit].iter().map(|&sample| values[(row, sample)]).sum::<f64>() / units[unit].len() as f64
        };
        let scatter = excess_scatter(Mat::from_fn(values.nrows(), units.len(), mean).as_ref(), model, levels)?;
        let variance = scatter.variance(scatter.least_ratio).max(0.0);
        Some((question, (1.0 + variance * in_estimate) / (1.0 + variance * in_residuals)))
    }
}

impl Analysis {
    /// The columns of batches or subjects that are neither in the model nor `ignored`. One that cannot be told from a
    /// question is refused: with [`Error::Confounded`] if it is called `batch`, since that leaves no doubt.
    pub fn left_out(&self, ignored: &[String]) -> Result<Vec<LeftOut>> {
        let mut modelled = self.design.formula.columns();
        modelled.extend(self.design.formula.block.iter().chain(&self.pair_column).map(String::as_str));
        let mut left_out = Vec::new();
        for grouping in self.sheet.groupings(ignored)? {
            let mut factors = self.design.factors().map(|(_, factor)| factor);
            let is_modelled = modelled.iter().any(|column| column.eq_ignore_ascii_case(&grouping.factor.name))
                || self
                    .block
                    .as_ref()
                    .is_some_and(|block| grouping.factor.is_within(block) && block.is_within(&grouping.factor));
            if is_modelled || factors.any(|factor| grouping.is_alias_of(factor)) {
                continue;
            }
            self.check_separable(&grouping)?;
            let factor = &grouping.factor;
            let mut in_model = self.design.factors().map(|(_, own)| own.clone()).chain(self.blocks());
            let mut compared = self.contrasts.iter().filter_map(|contrast| contrast.compares.as_ref());
            let is_nested =
                |variable: &str| self.design.factors().any(|(_, own)| own.name == variable && factor.is_within(own));
            let costs_power =
                !in_model.any(|own| own.is_within(factor)) && !compared.any(|own| is_nested(&own.variable));
            left_out.push(LeftOut { threat: self.threat(&grouping), grouping, costs_power });
        }
        Ok(left_out)
    }

    /// Refuses a column that the data show to make false calls. `values` has some thousands of features (by samples).
    pub fn check_values(&self, left_out: &LeftOut, values: MatRef<'_, f64>) -> Result<()> {
        let Some((question, inflation)) = left_out.inflation(values) else { return Ok(()) };
        if inflation <= TOLERATED_INFLATION {
            return Ok(());
        }
        let Grouping { role, factor } = &left_out.grouping;
        let (name, is_nested) = (&factor.name, self.confounding(factor).is_some());
        let problem = format!(
            "column '{name}' names {role} that {} the groups of '{question}', and that differ from one another. The \
             model leaves it out, which would make the standard errors {:.1} times too small and give false calls",
            if is_nested { "are nested in" } else { "are uneven across" },
            inflation.sqrt()
        );
        let way_on = match (role, is_nested) {
            (Role::Batch, true) => {
                format!("{}; or, if each group has several, make them a random effect, (1|{name})", unconfound(name))
            }
            (Role::Batch, false) if self.design.formula.columns().len() > 1 => {
                self.add_term(&format!("factor({})", quoted(name)))
            }
            (Role::Batch, false) => format!("allow for it with --batch {name} (in a config, 'batch: {name}')"),
            (Role::Subject, _) => self.add_subjects(name),
        };
        Err(refusal!(at = self.sheet.file(), problem, format!("{way_on}. {}", ignore(name))).into())
    }

    /// Refuses a column that is confounded with a question, unless the data can show that it is harmless.
    fn check_separable(&self, grouping: &Grouping) -> Result<()> {
        let Grouping { role, factor } = grouping;
        let name = &factor.name;
        let is_batch = name.eq_ignore_ascii_case("batch");
        let coincides = self.design.factors().any(|(_, groups)| grouping.overlap(groups) == Overlap::Coincides);
        // Levels to spare within the groups show whether the column matters. Counting them first saves a large rank.
        if !is_batch && !coincides && factor.levels.len() > self.columns.len() {
            return Ok(());
        }
        let Some(confounding) = self.confounding(factor) else { return Ok(()) };
        if is_batch {
            return Err(confounding.error());
        }
        let model = Basis::spanning(&self.columns);
        if !coincides && factor.indicators().any(|indicator| !model.contains(&self.of_units(&indicator))) {
            return Ok(());
        }
        let (question, reason) = (&confounding.question, &confounding.reason);
        let (consequence, way_on) = match role {
            Role::Batch => ("so batch effects would be called as real", unconfound(name)),
            Role::Subject => ("so what is peculiar to a subject would be called", "add subjects to each group".into()),
        };
        let problem =
            format!("column '{name}' names {role}, and '{question}' cannot be told from it: {reason}, {consequence}");
        Err(Error::Invalid(refusal!(at = self.sheet.file(), problem, format!("{way_on}. {}", ignore(name)))))
    }

    /// The question in which the column's effects would weigh most, if more than in the residuals.
    fn threat(&self, grouping: &Grouping) -> Option<Threat> {
        let factor = &grouping.factor;
        let blocks = self.blocks();
        let is_between = blocks.as_ref().is_some_and(|blocks| blocks.is_within(factor));
        // A column that holds whole pairs drops out of their differences. One that holds whole donors is judged on
        // their means, and any other within some of them.
        let alone = |sample: usize| vec![sample];
        let mut within: Vec<Vec<usize>> = Vec::new();
        let units: Vec<Vec<usize>> = match &blocks {
            Some(_) if is_between && self.pairs.is_some() => return None,
            Some(blocks) if is_between => blocks.members(),
            Some(blocks) => {
                within.extend(blocks.members().into_iter().step_by(blocks.levels.len().div_ceil(MOST_BLOCKS)));
                within.iter().flatten().copied().map(alone).collect()
            }
            None => (0..self.samples.len()).map(alone).collect(),
        };
        let of_units = |column: &[f64]| -> Vec<f64> {
            units
                .iter()
                .map(|unit| unit.iter().map(|&sample| column[sample]).sum::<f64>() / unit.len() as f64)
                .collect()
        };
        let mut model = Basis::spanning(self.design.columns.iter().map(|column| of_units(column)));
        for members in &within {
            model.extend(&units.iter().map(|unit| f64::from(members.contains(&unit[0]))).collect::<Vec<_>>());
        }
        let levels: Vec<Option<usize>> = units.iter().map(|unit| Some(factor.codes[unit[0]])).collect();
        let df = units.len().checked_sub(model.rank()).filter(|&df| df > 0)?;
        let in_residuals = residual_trace(&model, &levels) / df as f64;

        let weight = |estimator: &Vec<f64>| {
            let of_samples = self.of_samples(estimator);
            let squares = |factor: &Factor| {
                let sums = level_sums(&of_samples, &factor.codes.iter().copied().map(Some).collect::<Vec<_>>());
                dot(&sums, &sums)
            };
            let of_samples = dot(&of_samples, &of_samples);
            let of_units = blocks.as_ref().filter(|_| is_between).map_or(of_samples, squares);
            squares(factor) / of_units.max(1e-9 * of_samples)
        };
        let contrasts = self.contrasts.iter().zip(estimators_of(&self.columns, &self.contrasts)?);
        let contrasts = contrasts.map(|(contrast, estimator)| (&contrast.name, weight(&estimator)));
        let tests = self.tests.iter().map(|test| {
            let directions = test.directions(&self.columns);
            (&test.name, directions.iter().map(weight).sum::<f64>() / directions.len() as f64)
        });
        let (question, in_estimate) = contrasts.chain(tests).max_by(|one, other| one.1.total_cmp(&other.1))?;
        let could_harm = in_estimate > TOLERATED_INFLATION * in_residuals + 1e-9;
        could_harm.then(|| Threat { question: question.clone(), in_estimate, in_residuals, units, model, levels })
    }
}
