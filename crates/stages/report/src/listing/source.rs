//! The rows of a file that make one table under Results.

use std::ops::Range;

use bunhill_contracts::columns::{CALLED, CONTRAST, ESTIMATE, ESTIMATE_BOUND, Q_VALUE, STATUS};
use bunhill_contracts::records::contrast::status;
use bunhill_stage::{Result, shell_words};
use bunhill_tables::{Array, Frame, Kind, Table};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{cells, layouts};
use crate::calls::Calls;
use crate::comparison::Comparison;
use crate::inputs::Inputs;
use crate::layout::{Column, Layout, Order};
use crate::ranking::{Rank, Strongest};
use crate::section::{Figure, Section};

/// The rows that are ranked at once.
const PIECE_ROWS: usize = 1 << 20;

pub(super) struct Source<'a> {
    pub(super) table: &'a Table,
    pub(super) runs: Vec<Range<usize>>,
    layout: Layout,
    contrast: Option<String>,
    /// For a comparison, the annotations that it shares with the others.
    pub(super) annotations: Option<Vec<String>>,
    pub(super) total: usize,
    pub(super) calls: usize,
}

impl<'a> Source<'a> {
    /// The comparisons, then the other tables as the `sections` lay them out.
    pub(super) fn all(inputs: &'a Inputs, sections: &[Section]) -> Result<Vec<Self>> {
        let mut sources = Vec::new();
        let comparisons = Comparison::all(inputs);
        let annotations = comparisons.first().map(layouts::annotations).transpose()?.unwrap_or_default();
        for (comparison, group) in comparisons.iter().zip(&inputs.comparisons) {
            let layout = layouts::of_comparison(inputs, comparison, &annotations);
            let source = Self::new(comparison.table, group.rows.clone(), layout, Some(group.name.clone()))?;
            sources.push(Self { annotations: Some(annotations.clone()), ..source });
        }
        let is_listed = |kind: &Kind| !matches!(kind, Kind::Effects | Kind::Tests | Kind::Calls | Kind::Model);
        for (kind, table) in inputs.tables().filter(|(kind, _)| is_listed(kind)) {
            let given = sections.iter().flat_map(|section| &section.layouts).find(|layout| layout.kind == kind);
            let layout = given.cloned().unwrap_or_else(|| layouts::of_any(kind, table));
            if !table.names().contains(&CONTRAST) {
                sources.push(Self::new(table, std::iter::once(0..table.rows()).collect(), layout, None)?);
                continue;
            }
            for group in table.groups(CONTRAST)? {
                let layout = Layout { title: format!("{}: {}", layout.title, group.name), ..layout.clone() };
                sources.push(Self::new(table, group.rows, layout, Some(group.name))?);
            }
        }
        Ok(sources)
    }

    fn new(table: &'a Table, runs: Vec<Range<usize>>, mut layout: Layout, contrast: Option<String>) -> Result<Self> {
        let names = table.names();
        if names.contains(&CALLED) && layout.columns.iter().all(|column| column.name != CALLED) {
            let place = layout.columns.iter().take_while(|column| column.is_name).count();
            layout.columns.insert(place, Column { name: CALLED.into(), heading: "Call".into(), is_name: false });
        }
        let is_known = |name: &str| names.contains(&name) || name == CALLED && names.contains(&Q_VALUE);
        layout.columns.retain(|column| is_known(&column.name));
        let total = runs.iter().map(Range::len).sum();
        let mut source = Self { table, runs, layout, contrast, annotations: None, total, calls: 0 };
        if source.has_calls() {
            let column = if names.contains(&CALLED) { CALLED } else { Q_VALUE };
            let calls = |rows| -> Result<usize> { Ok(Calls::of(&table.read(&[column], rows)?)?.rows().count()) };
            source.calls = source.pieces().map(calls).sum::<Result<usize>>()?;
        }
        Ok(source)
    }

    fn has_calls(&self) -> bool {
        self.layout.columns.iter().any(|column| column.name == CALLED)
    }

    fn pieces(&self) -> impl Iterator<Item = Range<usize>> {
        let pieces = |run: Range<usize>| {
            run.clone().step_by(PIECE_ROWS).map(move |start| start..run.end.min(start + PIECE_ROWS))
        };
        self.runs.iter().cloned().flat_map(pieces)
    }

    pub(super) fn has_row(&self, row: usize) -> bool {
        self.runs.get(self.runs.partition_point(|run| run.end <= row)).is_some_and(|run| run.contains(&row))
    }

    /// Whether a figure's dots are these rows.
    pub(super) fn is_shown_by(&self, figure: &Figure) -> bool {
        let targets = &figure.drawing.targets;
        targets.table == Some(self.layout.kind) && targets.rows.iter().any(|dot| self.has_row(dot.row as usize))
    }

    /// The column that orders the rows, and the sign that puts the first smallest.
    fn order(&self) -> Option<(&str, f64)> {
        let (column, sign) = match &self.layout.order {
            Order::AsWritten => return None,
            Order::SmallestFirst(column) => (column.as_str(), 1.0),
            Order::LargestFirst(column) => (column.as_str(), -1.0),
        };
        self.table.names().contains(&column).then_some((column, sign))
    }

    /// Of these columns, those that the table has, each once.
    fn stored<'n>(&'n self, wanted: impl IntoIterator<Item = &'n str>) -> Vec<&'n str> {
        let wanted: Vec<&str> = wanted.into_iter().collect();
        self.table.names().into_iter().filter(|name| wanted.contains(name)).collect()
    }

    /// The first `most` rows in the order of the layout.
    pub(super) fn strongest(&self, most: usize) -> Result<Vec<usize>> {
        let (order, has_calls, by_size) = (self.order(), self.has_calls(), self.annotations.is_some());
        if order.is_none() && !has_calls && !by_size {
            return Ok(self.runs.iter().cloned().flatten().take(most).collect());
        }
        let columns = self.stored(Calls::COLUMNS.into_iter().chain(order.map(|(column, _)| column)));
        let mut strongest = Strongest::new(most.min(self.total));
        for rows in self.pieces() {
            let frame = self.table.read(&columns, rows.clone())?;
            let (column, sign) = order.unwrap_or_default();
            let (calls, numbers) = (Calls::of(&frame)?, frame.numbers_or_missing(column)?);
            let size = |place: usize| if by_size { calls.estimates[place] } else { 0.0 };
            let rank =
                |(place, row)| Rank::new(has_calls && calls.called[place], sign * numbers[place], size(place), row);
            strongest.add(rows.enumerate().map(rank));
        }
        Ok(strongest.rows())
    }

    /// What the page's script must know of the table as a whole.
    pub(super) fn description(&self) -> Value {
        let path = self.table.path().to_string_lossy();
        let only = self.contrast.iter().flat_map(|name| bunhill_stage::flag_words("only", name));
        let words: Vec<String> = ["bunhill", "export", "-i", &path].map(String::from).into_iter().chain(only).collect();
        json!({
            "title": self.layout.title,
            "contrast": self.contrast,
            "total": self.total,
            "calls": self.calls,
            "isRanked": self.order().is_some() || self.annotations.is_some(),
            "command": shell_words(&words),
            "exportsCalls": self.table.names().contains(&CALLED),
        })
    }

    /// The columns at these rows, as a JSON array. One that the comparisons share has no cells of its own.
    pub(super) fn columns(&self, rows: &[usize]) -> Result<String> {
        let is_shared = |name: &str| {
            self.annotations.as_ref().is_some_and(|shared| {
                name == bunhill_contracts::columns::FEATURE || shared.iter().any(|annotation| annotation == name)
            })
        };
        let own = self.layout.columns.iter().map(|column| column.name.as_str()).filter(|name| !is_shared(name));
        let frame = self.table.take(&self.stored(own.chain(Calls::COLUMNS)), rows)?;
        let column = |Column { name, heading, is_name }: &Column| -> Result<Option<String>> {
            let cells = match name.as_str() {
                name if is_shared(name) => "null".to_owned(),
                CALLED => call_words(&Calls::of(&frame)?),
                name if says_nothing(&frame, name)? => return Ok(None),
                name => cells::array(&frame, name)?,
            };
            let role = match name.as_str() {
                CALLED => "call",
                ESTIMATE | ESTIMATE_BOUND => "effect",
                _ if *is_name => "name",
                _ => "",
            };
            Ok(Some(format!(
                r#"{{"name":{},"heading":{},"role":"{role}","cells":{cells}}}"#,
                json!(name),
                json!(heading)
            )))
        };
        let columns: Vec<Option<String>> = self.layout.columns.par_iter().map(column).collect::<Result<_>>()?;
        Ok(format!("[{}]", columns.into_iter().flatten().collect::<Vec<_>>().join(",")))
    }
}

fn call_words(calls: &Calls) -> String {
    let word = |(&is_called, &direction): (&bool, &i8)| match direction {
        _ if !is_called => "",
        1 => "up",
        -1 => "down",
        _ => "yes",
    };
    cells::texts(calls.called.iter().zip(&calls.directions).map(word))
}

/// Whether every cell is missing, or every status is ok.
fn says_nothing(frame: &Frame, name: &str) -> Result<bool> {
    let column = frame.column(name)?;
    let is_all_ok = name == STATUS && frame.text(name)?.iter().all(|cell| cell == Some(status::OK));
    Ok(frame.rows() > 0 && (column.null_count() == column.len() || is_all_ok))
}
