//! The rows of a table that make one worksheet, or the whole of a text file.

use bunhill_contracts::columns::{CALLED, CONTRAST, DIRECTION, ESTIMATE, P_VALUE, STRATUM};
use bunhill_formats::Exporter;
use bunhill_stage::Result;
use bunhill_tables::limits::fair_share;

use super::order::strongest_first;
use super::view::View;

/// An abridged workbook holds about this many cells: 50 MB, which takes under a second to write and which a
/// spreadsheet still opens in a few seconds.
const ABRIDGED_CELLS: usize = 4_000_000;
/// Calls may take it to this many.
const ABRIDGED_CELLS_OF_CALLS: usize = 4 * ABRIDGED_CELLS;
/// With more worksheets than this, an abridged table is not split.
const ABRIDGED_WORKSHEETS: usize = 2000;

pub(super) struct Part<'a> {
    pub(super) view: &'a View,
    pub(super) stratum: Option<String>,
    pub(super) contrast: Option<String>,
    /// The rows to write, in order.
    pub(super) rows: Vec<usize>,
    /// What abridging left out, in words.
    pub(super) left_out: Option<String>,
}

/// A part's numbers of rows, before any is left out. A count that the table cannot give is `None`.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) tested: Option<usize>,
    pub(super) called: Option<usize>,
    pub(super) up: Option<usize>,
    pub(super) down: Option<usize>,
}

impl<'a> Part<'a> {
    pub(super) fn new(view: &'a View, rows: Vec<usize>) -> Self {
        Self { view, stratum: None, contrast: None, rows, left_out: None }
    }

    /// A part for each stratum and contrast, in the order of the file.
    pub(super) fn split(self, is_abridged: bool) -> Result<Vec<Self>> {
        let mut parts = Vec::new();
        for (stratum, rows) in levels(self.view, STRATUM, self.rows.clone())? {
            for (contrast, rows) in levels(self.view, CONTRAST, rows)? {
                parts.push(Self { stratum: stratum.clone(), contrast, ..Self::new(self.view, rows) });
            }
        }
        Ok(if is_abridged && parts.len() > ABRIDGED_WORKSHEETS { vec![self] } else { parts })
    }

    /// Its stratum and contrast, after its table's kind if it has neither or `with_kind`.
    pub(super) fn name(&self, with_kind: bool) -> String {
        let levels: Vec<&str> = [&self.stratum, &self.contrast].into_iter().flatten().map(String::as_str).collect();
        let kind = self.view.kind().map_or("table".to_owned(), |kind| kind.to_string());
        let kind = (with_kind || levels.is_empty()).then_some(kind.as_str());
        kind.into_iter().chain(levels).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn tally(&self) -> Result<Tally> {
        let numbers =
            |column| -> Result<Vec<f64>> { Ok(self.view.table.take(&[column], &self.rows)?.numbers(column)?) };
        let mut tally = Tally::default();
        if self.view.stores(P_VALUE) {
            tally.tested = Some(numbers(P_VALUE)?.iter().filter(|p| !p.is_nan()).count());
        }
        if !self.view.stores(CALLED) {
            return Ok(tally);
        }
        let called = self.called()?;
        let calls = called.iter().filter(|&&is| is).count();
        tally.called = Some(calls);
        if let Some(column) = [DIRECTION, ESTIMATE].into_iter().find(|column| self.view.stores(column)) {
            let signs = numbers(column)?;
            let count = |sign: f64| called.iter().zip(&signs).filter(|&(&is, value)| is && value * sign > 0.0).count();
            // The calls of an F test have no direction.
            if count(1.0) + count(-1.0) > 0 || calls == 0 {
                (tally.up, tally.down) = (Some(count(1.0)), Some(count(-1.0)));
            }
        }
        Ok(tally)
    }

    fn called(&self) -> Result<Vec<bool>> {
        Ok(self.view.table.take(&[CALLED], &self.rows)?.flags(CALLED)?)
    }

    pub(super) fn keep_calls(&mut self) -> Result<()> {
        let mut called = self.called()?.into_iter();
        self.rows.retain(|_| called.next() == Some(true));
        Ok(())
    }

    pub(super) fn write(&self, exporter: &mut Exporter) -> Result<()> {
        let columns: Vec<&str> = self.view.columns.iter().map(String::as_str).collect();
        for rows in self.view.batches(&self.rows) {
            exporter.write(&self.view.take(&columns, rows)?)?;
        }
        Ok(())
    }
}

/// The rows at each value of a column; all of them together if there is no such column, or no row.
fn levels(view: &View, column: &str, rows: Vec<usize>) -> Result<Vec<(Option<String>, Vec<usize>)>> {
    if !view.stores(column) || rows.is_empty() {
        return Ok(vec![(None, rows)]);
    }
    let frame = view.table.take(&[column], &rows)?;
    let groups = bunhill_tables::Table::in_memory(view.table.path(), None, frame).groups(column)?;
    let level = |group: bunhill_tables::Group| {
        (Some(group.name), group.rows.into_iter().flatten().map(|place| rows[place]).collect())
    };
    Ok(groups.into_iter().map(level).collect())
}

/// Puts each part's strongest rows first, and leaves out the weakest of those that are larger than their share.
pub(super) fn abridge(parts: &mut [Part<'_>], tallies: &[Tally]) -> Result<()> {
    let cells = |part: &Part<'_>, rows: usize| rows * part.view.columns.len();
    let calls = |tally: &Tally| tally.called.unwrap_or(0);
    let share = fair_share(parts.iter().map(|part| cells(part, part.rows.len())), ABRIDGED_CELLS);
    let cells_of_calls = parts.iter().zip(tallies).map(|(part, tally)| cells(part, calls(tally)));
    let share_of_calls = fair_share(cells_of_calls, ABRIDGED_CELLS_OF_CALLS);
    for (part, tally) in parts.iter_mut().zip(tallies) {
        let is_ranked = strongest_first(part.view, &mut part.rows)?;
        let width = part.view.columns.len().max(1);
        let room = (share / width).max(calls(tally).min(share_of_calls / width)).min(Exporter::WORKSHEET_ROWS);
        if room < part.rows.len() {
            let which = if is_ranked { "strongest" } else { "first" };
            let of_calls = match calls(tally) {
                0 => "",
                calls if calls <= room => ", with every call",
                _ => ", and so not every call",
            };
            part.left_out = Some(format!("the {which} {room} of {} rows{of_calls}", part.rows.len()));
            part.rows.truncate(room);
        }
    }
    Ok(())
}
