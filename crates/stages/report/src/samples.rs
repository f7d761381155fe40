//! Each sample's group and batch, from the columns of the sheet that the analysis used, and its other columns.

mod course;

use std::collections::HashMap;

use bunhill_design::{Factor, Sheet};
use bunhill_stage::Result;
use bunhill_stats::summary::{observed, quantile};
use course::Course;
use serde_json::{Value, json};

use crate::inputs::Inputs;
use crate::plot::{BLUE, Ink, shorten_all};
use crate::words::{level_names, number};

/// A numeric column with more values than this is a measurement, and is shown by quarters.
const MOST_NUMBERS: usize = 8;
/// The level of a sample that has none.
pub(crate) const UNKNOWN: &str = "unknown";

#[derive(Debug, Default)]
pub(crate) struct Samples {
    pub(crate) names: Vec<String>,
    pub(crate) group: Option<Factor>,
    pub(crate) batch: Option<Factor>,
    course: Option<Course>,
}

/// A column of the sheet.
pub(crate) struct Covariate {
    /// Its levels, or the quarters of a measurement.
    pub(crate) factor: Factor,
    /// A measurement's values.
    pub(crate) numbers: Option<Vec<f64>>,
}

impl Samples {
    /// Those of the sheet itself.
    pub(crate) fn of_sheet(inputs: &Inputs, sheet: &Sheet) -> Self {
        let modelled = &inputs.modelled;
        let batch = sheet.name(modelled.batch.as_deref().unwrap_or("batch")).ok();
        let in_model = || modelled.variables.iter().filter_map(|name| sheet.name(name).ok());
        let usual = ["group", "condition", "treatment"].into_iter().filter_map(|name| sheet.name(name).ok());
        let repeats = |name: &&str| {
            Covariate::of(sheet, name).is_some_and(|Covariate { factor, numbers }| {
                numbers.is_none() && (2..=factor.codes.len() / 2).contains(&factor.levels.len())
            })
        };
        let others = sheet.names().iter().skip(1).map(String::as_str).filter(repeats);
        let group = in_model().chain(usual).chain(others).find(|&name| Some(name) != batch);
        Self {
            names: sheet.samples().to_vec(),
            group: group.and_then(|name| Some(Covariate::of(sheet, name)?.factor)),
            batch: batch.and_then(|name| categories(sheet, name)).filter(|batch| batch.levels.len() > 1),
            course: Course::of(modelled, sheet, batch),
        }
    }

    /// Those of a matrix or a model, in its order. Without a sheet, only their names are known.
    pub(crate) fn of(inputs: &Inputs, names: &[String]) -> Result<Self> {
        let Some(sheet) = &inputs.sheet else { return Ok(Self { names: names.to_vec(), ..Self::default() }) };
        let all = Self::of_sheet(inputs, &sheet.join(names)?.sheet);
        if all.names == names {
            return Ok(all);
        }
        let rows: HashMap<&String, usize> = all.names.iter().zip(0..).collect();
        let spread = |factor: &Factor| {
            let level = |name| rows.get(name).map_or(UNKNOWN, |&row| &factor.levels[factor.codes[row]]);
            Factor::new(&factor.name, &names.iter().map(level).collect::<Vec<_>>())
        };
        let (group, batch) = (all.group.as_ref().map(spread), all.batch.as_ref().map(spread));
        Ok(Self { names: names.to_vec(), group, batch, ..Self::default() })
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

    /// The names, groups and batches of these samples, in this order.
    pub(crate) fn take(&self, samples: &[usize]) -> Self {
        let take = |factor: &Factor| Factor {
            codes: samples.iter().map(|&sample| factor.codes[sample]).collect(),
            ..factor.clone()
        };
        let names = samples.iter().map(|&sample| self.names[sample].clone()).collect();
        Self { names, group: self.group.as_ref().map(take), batch: self.batch.as_ref().map(take), ..Self::default() }
    }

    /// The inks of a factor's levels. Those of the batch follow those of the group.
    fn inks(&self, factor: &Factor) -> Vec<Ink> {
        let is_batch = self.batch.as_ref().is_some_and(|batch| batch.name == factor.name);
        Ink::of_levels(factor, self.group.as_ref().filter(|_| is_batch).map_or(0, |group| group.levels.len()))
    }

    /// The samples at each level of a factor, with its ink; all of them together if there is none.
    pub(crate) fn inked(&self, factor: Option<&Factor>) -> Vec<(Vec<usize>, Ink)> {
        let Some(factor) = factor else { return vec![((0..self.names.len()).collect(), BLUE)] };
        factor.members().into_iter().zip(self.inks(factor)).collect()
    }

    /// A factor as the page's script draws it.
    pub(crate) fn factor_for_script(&self, factor: &Factor) -> Value {
        const LABEL_WIDTH: f64 = 190.0;
        let (levels, inks) = (level_names(factor), self.inks(factor));
        json!({
            "name": factor.name,
            "labels": shorten_all(&levels, LABEL_WIDTH),
            "levels": levels,
            "codes": factor.codes,
            "squares": inks.iter().map(|ink| ink.is_square).collect::<Vec<_>>(),
            "colours": inks.iter().map(|ink| ink.colour).collect::<Vec<_>>(),
        })
    }

    /// What the script needs to draw a feature's values.
    pub(crate) fn for_script(&self) -> Value {
        let factor = |factor: &Option<Factor>| factor.as_ref().map(|factor| self.factor_for_script(factor));
        json!({
            "samples": self.names,
            "group": factor(&self.group),
            "batch": factor(&self.batch),
            "series": self.course.as_ref().and_then(|course| factor(&course.series)),
            "time": self.course.as_ref().map(|course| json!({ "name": course.column, "values": course.times })),
        })
    }
}

impl Covariate {
    /// Each column of the sheet in which these samples differ. All must be in the sheet.
    pub(crate) fn all(inputs: &Inputs, samples: &[String]) -> Result<Vec<Self>> {
        let Some(sheet) = &inputs.sheet else { return Ok(Vec::new()) };
        let sheet = sheet.join(samples)?.sheet;
        let columns = sheet.names().iter().skip(1).filter_map(|name| Self::of(&sheet, name));
        Ok(columns.filter(|column| column.factor.levels.len() > 1).collect())
    }

    fn of(sheet: &Sheet, name: &str) -> Option<Self> {
        let factor = categories(sheet, name)?;
        let numbers = (factor.levels.len() > MOST_NUMBERS).then(|| sheet.numbers(name).ok()).flatten();
        let Some(numbers) = numbers else { return Some(Self { factor, numbers: None }) };
        let cuts = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&mut observed(&numbers), share));
        let quarters: Vec<String> =
            (0..4).map(|part| format!("Q{}: {} to {}", part + 1, number(cuts[part]), number(cuts[part + 1]))).collect();
        let label = |value: &f64| cuts[1..].iter().position(|cut| value <= cut).map_or(UNKNOWN, |part| &quarters[part]);
        let factor = Factor::new(name, &numbers.iter().map(label).collect::<Vec<_>>());
        Some(Self { factor, numbers: Some(numbers) })
    }
}

/// `None` for a column in which a sample's repeated rows differ.
fn categories(sheet: &Sheet, name: &str) -> Option<Factor> {
    let cells: Vec<&str> = sheet.cells(name).ok()?.iter().map(|cell| cell.as_deref().unwrap_or(UNKNOWN)).collect();
    Some(Factor::new(name, &cells))
}
