//! Each sample's group and batch, from the columns of the sheet that the analysis used.

use std::collections::HashMap;

use bunhill_design::{Factor, Formula, Sheet};
use bunhill_stage::Result;
use bunhill_stats::summary::{observed, quantile};

use crate::inputs::Inputs;
use crate::plot::{BLUE, Ink};
use crate::words::number;

/// A numeric column with more values than this is a measurement, and is shown by quarters.
const MOST_NUMBERS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Samples {
    pub(crate) names: Vec<String>,
    pub(crate) group: Option<Factor>,
    pub(crate) batch: Option<Factor>,
}

impl Samples {
    /// Those of the sheet itself.
    pub(crate) fn of_sheet(inputs: &Inputs, sheet: &Sheet) -> Self {
        let setting = |flag| inputs.history.iter().rev().find_map(|step| step.setting(flag));
        let batch = sheet.name(setting("batch").unwrap_or("batch")).ok();
        let modelled = inputs.step("contrast").and_then(|step| step.fitted["models"][0]["formula"].as_str());
        let formula = setting("formula").or(modelled).and_then(|text| Formula::parse(text).ok()).unwrap_or_default();
        let named = setting("variable").into_iter().chain(formula.variables.iter().map(|variable| &*variable.column));
        let named = named.chain(["group", "condition", "treatment"]).filter_map(|name| sheet.name(name).ok());
        let repeats = |name: &&str| {
            categories(sheet, name, false)
                .is_some_and(|factor| (2..=factor.codes.len() / 2).contains(&factor.levels.len()))
        };
        let others = sheet.names().iter().skip(1).map(String::as_str).filter(repeats);
        let group = named.chain(others).find(|&name| Some(name) != batch);
        Self {
            names: sheet.samples().to_vec(),
            group: group.and_then(|name| categories(sheet, name, true)),
            batch: batch.and_then(|name| categories(sheet, name, false)).filter(|batch| batch.levels.len() > 1),
        }
    }

    /// Those of a matrix or a model, in its order. Without a sheet, only their names are known.
    pub(crate) fn of(inputs: &Inputs, names: &[String]) -> Result<Self> {
        let Some(sheet) = &inputs.sheet else { return Ok(Self { names: names.to_vec(), ..Self::default() }) };
        let all = Self::of_sheet(inputs, &sheet.join(names)?.sheet);
        let rows: HashMap<&String, usize> = all.names.iter().zip(0..).collect();
        let spread = |factor: &Factor| {
            let level = |name| rows.get(name).map_or("unknown", |&row| &factor.levels[factor.codes[row]]);
            Factor::new(&factor.name, &names.iter().map(level).collect::<Vec<_>>())
        };
        Ok(Self { names: names.to_vec(), group: all.group.as_ref().map(spread), batch: all.batch.as_ref().map(spread) })
    }

    /// The group, then the batch, where they are known.
    pub(crate) fn factors(&self) -> impl Iterator<Item = &Factor> {
        self.group.iter().chain(&self.batch)
    }

    /// The samples' positions by group, and within it by batch.
    pub(crate) fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.names.len()).collect();
        order.sort_by_cached_key(|&sample| self.factors().map(|factor| factor.codes[sample]).collect::<Vec<_>>());
        order
    }

    /// These samples, in this order.
    pub(crate) fn take(&self, samples: &[usize]) -> Self {
        let take = |factor: &Factor| Factor {
            codes: samples.iter().map(|&sample| factor.codes[sample]).collect(),
            ..factor.clone()
        };
        let names = samples.iter().map(|&sample| self.names[sample].clone()).collect();
        Self { names, group: self.group.as_ref().map(take), batch: self.batch.as_ref().map(take) }
    }

    /// The samples at each level of a factor, with its ink; all of them together if there is none.
    pub(crate) fn inked(&self, factor: Option<&Factor>) -> Vec<(Vec<usize>, Ink)> {
        let Some(factor) = factor else { return vec![((0..self.names.len()).collect(), BLUE)] };
        let first =
            self.factors().take_while(|earlier| earlier.name != factor.name).map(|earlier| earlier.levels.len());
        factor.members().into_iter().zip(Ink::of_levels(factor, first.sum())).collect()
    }
}

fn categories(sheet: &Sheet, name: &str, may_be_measured: bool) -> Option<Factor> {
    let cells: Vec<&str> = sheet.cells(name).ok()?.iter().map(|cell| cell.as_deref().unwrap_or("unknown")).collect();
    let factor = Factor::new(name, &cells);
    let is_measured = may_be_measured && factor.levels.len() > MOST_NUMBERS;
    let Some(numbers) = sheet.numbers(name).ok().filter(|_| is_measured) else { return Some(factor) };
    let cuts = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&mut observed(&numbers), share));
    let label = |value: &f64| match cuts[1..].iter().position(|cut| value <= cut) {
        Some(part) => format!("Q{}: {} to {}", part + 1, number(cuts[part]), number(cuts[part + 1])),
        None => "unknown".to_owned(),
    };
    let labels: Vec<String> = numbers.iter().map(label).collect();
    Some(Factor::new(name, &labels.iter().map(String::as_str).collect::<Vec<_>>()))
}
