//! One comparison's rows of the effects, tests or calls, read a column at a time.

use std::collections::HashMap;

use bunhill_stage::Result;
use bunhill_stats::summary::{mean, observed, sort_key};
use bunhill_tables::{Array, Frame, Group, Matrix, Step, StringArray, Table};
use serde_json::Value;

use crate::charts::Calls;
use crate::inputs::Inputs;

/// Figures are drawn for this many comparisons; the summary and the table have them all.
pub(crate) const MOST_DRAWN: usize = 24;
/// Tests that have not been through `threshold` are called at this false discovery rate.
pub(crate) const USUAL_FDR: f64 = 0.05;
const SYMBOL_COLUMNS: [&str; 7] =
    ["symbol", "gene_symbol", "gene symbol", "gene_name", "gene names", "genes", "external_gene_name"];

#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub(crate) name: &'a str,
    table: &'a Table,
    group: &'a Group,
    /// Whether it is the slope on a numeric column, which it is named after.
    pub(crate) is_slope: bool,
}

impl<'a> Comparison<'a> {
    pub(crate) fn all(inputs: &'a Inputs) -> Vec<Self> {
        let is_slope = |name: &str| {
            let slope_of =
                |step: &Step| step.setting("variable").is_some_and(|column| column.eq_ignore_ascii_case(name));
            inputs.history.iter().any(|step| slope_of(step) && !step.settings.contains_key("test"))
        };
        let one =
            move |table, group: &'a Group| Self { name: &group.name, table, group, is_slope: is_slope(&group.name) };
        let of = |table| inputs.comparisons.iter().map(move |group| one(table, group));
        inputs.effects().into_iter().flat_map(of).collect()
    }

    pub(crate) fn drawn(inputs: &'a Inputs) -> Vec<Self> {
        Self::all(inputs).into_iter().take(MOST_DRAWN).collect()
    }

    pub(crate) fn rows(&self) -> usize {
        self.group.rows.iter().map(|run| run.len()).sum()
    }

    /// An axis's title for an effect.
    pub(crate) fn title(&self, what: &str) -> String {
        format!("{what} (log₂ {})", if self.is_slope { "per unit" } else { "fold change" })
    }

    pub(crate) fn has(&self, column: &str) -> bool {
        self.table.names().contains(&column)
    }

    pub(crate) fn read(&self, column: &str) -> Result<Frame> {
        Ok(self.table.read_group(&[column], self.group)?)
    }

    /// All missing if the table lacks the column.
    pub(crate) fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        Ok(if self.has(column) { self.read(column)?.numbers(column)? } else { vec![f64::NAN; self.rows()] })
    }

    pub(crate) fn called(&self) -> Result<Vec<bool>> {
        Ok(match self.has("called") {
            true => self.read("called")?.flags("called")?,
            false => self.numbers("q_value")?.iter().map(|&q| q <= USUAL_FDR).collect(),
        })
    }

    pub(crate) fn calls(&self) -> Result<Calls> {
        Ok(Calls { called: self.called()?, estimates: self.numbers("estimate")? })
    }

    /// The first `most` rows: calls before the rest, and each by p-value, or by size where there are no tests.
    pub(crate) fn strongest(&self, calls: &Calls, most: usize) -> Result<Vec<usize>> {
        let (Calls { called, estimates }, p_values) = (calls, self.numbers("p_value")?);
        let last_if_missing = |value: f64| if value.is_nan() { u64::MAX } else { sort_key(value) };
        let key =
            |&row: &usize| (!called[row], last_if_missing(p_values[row]), last_if_missing(-estimates[row].abs()), row);
        let mut rows: Vec<usize> = (0..called.len()).collect();
        if most < rows.len() {
            rows.select_nth_unstable_by_key(most, key);
            rows.truncate(most);
        }
        rows.sort_by_cached_key(key);
        Ok(rows)
    }

    pub(crate) fn texts(&self, column: &str, rows: &[usize]) -> Result<Vec<String>> {
        let cells: StringArray = self.read(column)?.take(rows).text(column)?;
        Ok((0..cells.len()).map(|row| if cells.is_null(row) { "" } else { cells.value(row) }.to_owned()).collect())
    }

    /// The annotation column of gene symbols, if there is one.
    pub(crate) fn symbols(&self) -> Option<&'a str> {
        self.table.names().into_iter().find(|name| SYMBOL_COLUMNS.contains(&name.to_lowercase().as_str()))
    }

    /// What a figure calls these rows: their symbols, or else their ids.
    pub(crate) fn labels(&self, rows: &[usize]) -> Result<Vec<String>> {
        let ids = self.texts("feature", rows)?;
        let Some(column) = self.symbols() else { return Ok(ids) };
        let pairs = self.texts(column, rows)?.into_iter().zip(ids);
        Ok(pairs.map(|(symbol, id)| if symbol.is_empty() { id } else { symbol }).collect())
    }

    /// What a step recorded of this comparison; null if nothing.
    pub(crate) fn fitted<'s>(&self, step: &'s Step) -> &'s Value {
        let mut all = step.fitted["contrasts"].as_array().into_iter().flatten();
        all.find(|fitted| fitted["contrast"] == self.name).unwrap_or(&Value::Null)
    }
}

/// A number that a step recorded; NaN if it is absent.
pub(crate) fn recorded(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// The false discovery rate at which the calls were made.
pub(crate) fn fdr(inputs: &Inputs) -> f64 {
    let step = inputs.effects().and_then(|table| table.metadata.as_ref()?.history.last());
    step.and_then(|step| step.settings.get("fdr")?.as_f64()).unwrap_or(USUAL_FDR)
}

/// The values of features, each given by its row in a comparison of `rows` rows and its id. Ids may repeat, so the
/// row decides where it can; otherwise the rows of that id, which are replicate spots, are averaged.
pub(crate) fn values(matrix: &Matrix, rows: usize, features: &[(usize, String)]) -> Result<Vec<Vec<f64>>> {
    let ids = matrix.features().text("feature")?;
    let is_in_place = |(row, id): &(usize, String)| rows == matrix.rows() && *row < rows && ids.value(*row) == id;
    let mut by_id: HashMap<&str, Vec<usize>> =
        features.iter().filter(|feature| !is_in_place(feature)).map(|(_, id)| (id.as_str(), Vec::new())).collect();
    for (row, id) in matrix.ids().enumerate() {
        by_id.get_mut(id).into_iter().for_each(|rows| rows.push(row));
    }
    let sources =
        |feature: &(usize, String)| if is_in_place(feature) { vec![feature.0] } else { by_id[&*feature.1].clone() };
    let sources: Vec<Vec<usize>> = features.iter().map(sources).collect();
    let mut wanted = sources.concat();
    wanted.sort_unstable();
    wanted.dedup();
    let block = matrix.gather(&wanted)?;
    let average = |rows: &Vec<usize>| {
        let places: Vec<usize> = rows.iter().map(|row| wanted.partition_point(|earlier| earlier < row)).collect();
        let value = |sample| match places[..] {
            [place] => block.column(sample)[place],
            _ => mean(&observed(&places.iter().map(|&place| block.column(sample)[place]).collect::<Vec<_>>())),
        };
        (0..block.columns).map(value).collect()
    };
    Ok(sources.iter().map(average).collect())
}
