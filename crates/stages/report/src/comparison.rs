//! One comparison's rows of the effects, tests or calls, read a column at a time.

use std::collections::HashMap;

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::threshold::Thresholded;
use bunhill_stage::Result;
use bunhill_stats::summary::{mean, observed};
use bunhill_tables::{Frame, Group, Kind, Matrix, Table};

use crate::calls::Calls;
use crate::inputs::Inputs;

/// Figures are drawn for this many comparisons; the summary and the table have them all.
pub(crate) const MOST_DRAWN: usize = 24;
const SYMBOL_COLUMNS: [&str; 9] = [
    "symbol",
    "gene_symbol",
    "gene symbol",
    "gene_name",
    "gene names",
    "genes",
    "external_gene_name",
    "pg.genes",
    "gene",
];

#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub(crate) name: &'a str,
    pub(crate) table: &'a Table,
    group: &'a Group,
    /// Whether it is the slope on a numeric column.
    pub(crate) is_slope: bool,
    inputs: &'a Inputs,
}

impl<'a> Comparison<'a> {
    pub(crate) fn all(inputs: &'a Inputs) -> Vec<Self> {
        let one = move |table, group: &'a Group| {
            let is_slope = inputs.modelled.comparison(&group.name).is_some_and(|compared| compared.levels.is_none());
            Self { name: &group.name, table, group, is_slope, inputs }
        };
        let of = |table| inputs.comparisons.iter().map(move |group| one(table, group));
        inputs.effects().into_iter().flat_map(of).collect()
    }

    pub(crate) fn drawn(inputs: &'a Inputs) -> Vec<Self> {
        Self::all(inputs).into_iter().take(MOST_DRAWN).collect()
    }

    pub(crate) fn kind(&self) -> Kind {
        self.table.metadata.as_ref().map_or(Kind::Calls, |metadata| metadata.kind)
    }

    pub(crate) fn rows(&self) -> usize {
        self.group.rows.iter().map(|run| run.len()).sum()
    }

    /// "treated against control", if it compares two levels and is named after them. A name that the user chose may
    /// say more than the levels do.
    pub(crate) fn in_words(&self) -> Option<String> {
        let [reference, target] = self.inputs.modelled.comparison(self.name)?.levels.as_ref()?;
        (self.name == format!("{target}_vs_{reference}")).then(|| format!("{target} against {reference}"))
    }

    /// An axis's title for an effect.
    pub(crate) fn title(&self, what: &str) -> String {
        let unit = match (self.is_slope, self.inputs.is_logit()) {
            (true, _) => "per unit",
            (false, true) => "ratio",
            (false, false) => "fold change",
        };
        format!("{what} ({} {unit})", self.inputs.unit())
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

    pub(crate) fn calls(&self) -> Result<Calls> {
        let columns: Vec<&str> = Calls::COLUMNS.into_iter().filter(|column| self.has(column)).collect();
        let calls = Calls::of(&self.table.read_group(&columns, self.group)?)?;
        Ok(Calls { source: Some((self.kind(), self.group.rows.clone())), ..calls })
    }

    pub(crate) fn texts(&self, column: &str, rows: &[usize]) -> Result<Vec<String>> {
        let cells = self.read(column)?.take(rows).text(column)?;
        Ok(cells.iter().map(|cell| cell.unwrap_or_default().to_owned()).collect())
    }

    /// The annotation column of gene symbols, if there is one.
    pub(crate) fn symbols(&self) -> Option<&'a str> {
        self.table.names().into_iter().find(|name| SYMBOL_COLUMNS.contains(&name.to_lowercase().as_str()))
    }

    /// What a figure calls these rows: their symbols, or else their ids.
    pub(crate) fn labels(&self, rows: &[usize]) -> Result<Vec<String>> {
        let ids = self.texts(FEATURE, rows)?;
        let Some(column) = self.symbols() else { return Ok(ids) };
        let pairs = self.texts(column, rows)?.into_iter().zip(ids);
        Ok(pairs.map(|(symbol, id)| if symbol.is_empty() { id } else { symbol }).collect())
    }
}

/// The false discovery rate at which the calls were made.
pub(crate) fn fdr(inputs: &Inputs) -> f64 {
    inputs.modelled.fdr.unwrap_or(Thresholded::usual_fdr())
}

/// The values of features, each given by its row in a comparison of `rows` rows and its id. Ids may repeat, so the
/// row decides where it can; otherwise the rows of that id, which are replicate spots, are averaged.
pub(crate) fn values(matrix: &Matrix, rows: usize, features: &[(usize, String)]) -> Result<Vec<Vec<f64>>> {
    let ids = matrix.features().text(FEATURE)?;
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
