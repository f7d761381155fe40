//! The rows of one contrast, from one table or from its shards, in bounded memory.

use std::ops::Range;

use bunhill_tables::{Frame, Group, Table};

use crate::Result;

/// The rows that are read at once, if they are not all held.
const RUN_ROWS: usize = 1 << 18;

/// One contrast's rows. Up to [`Rows::MOST_HELD`] are read once; more are read again on each pass.
#[derive(Debug)]
pub struct Rows<'a> {
    count: usize,
    held: Option<Frame>,
    runs: Vec<(&'a Table, Group)>,
}

impl<'a> Rows<'a> {
    /// The most rows that are held: about 300 MB, with the columns of calls.
    pub const MOST_HELD: usize = 1 << 20;

    /// The rows of these groups, one after another. Their tables have the same columns.
    pub fn new(parts: &[(&'a Table, &Group)]) -> Result<Self> {
        let count = parts.iter().flat_map(|(_, group)| &group.rows).map(Range::len).sum();
        if count > Self::MOST_HELD {
            let runs = parts.iter().flat_map(|&(table, group)| split(group).into_iter().map(move |run| (table, run)));
            return Ok(Self { count, held: None, runs: runs.collect() });
        }
        let frames = parts.iter().map(|(table, group)| table.read_group(&table.names(), group));
        let held = Frame::concat(&frames.collect::<bunhill_tables::Result<Vec<_>>>()?)?;
        Ok(Self { count, held: Some(held), runs: Vec::new() })
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Visits each run in order, with its place among the rows. It has at least those of `columns` that exist, or with
    /// `None` every column.
    pub fn for_each(
        &self,
        columns: Option<&[&str]>,
        mut visit: impl FnMut(Range<usize>, Frame) -> Result<()>,
    ) -> Result<()> {
        if let Some(frame) = &self.held {
            return visit(0..self.count, frame.clone());
        }
        let mut start = 0;
        for (table, run) in &self.runs {
            let mut names = table.names();
            names.retain(|name| columns.is_none_or(|columns| columns.contains(name)));
            let end = start + run.rows.iter().map(Range::len).sum::<usize>();
            visit(start..end, table.read_group(&names, run)?)?;
            start = end;
            tracing::trace!(done = start, total = self.count, "features");
        }
        Ok(())
    }

    /// A whole column of numbers, which must exist.
    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(self.count);
        self.for_each(Some(&[column]), |_, frame| {
            values.extend(frame.numbers(column)?);
            Ok(())
        })?;
        Ok(values)
    }
}

/// The group in parts that each lie within one stretch of [`RUN_ROWS`] rows of its table.
fn split(group: &Group) -> Vec<Group> {
    let mut pieces = Vec::new();
    for Range { mut start, end } in group.rows.iter().cloned() {
        while start < end {
            let stop = end.min((start + 1).next_multiple_of(RUN_ROWS));
            pieces.push(start..stop);
            start = stop;
        }
    }
    let runs = pieces.chunk_by(|a, b| a.start / RUN_ROWS == b.start / RUN_ROWS);
    runs.map(|rows| Group { name: group.name.clone(), rows: rows.to_vec() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_cover_the_rows_in_order() {
        let group = Group { name: String::new(), rows: vec![5..10, 20..2 * RUN_ROWS + 1] };
        let runs: Vec<Vec<(usize, usize)>> =
            split(&group).iter().map(|run| run.rows.iter().map(|rows| (rows.start, rows.end)).collect()).collect();
        let (first, second) = (RUN_ROWS, 2 * RUN_ROWS);
        assert_eq!(runs, [vec![(5, 10), (20, first)], vec![(first, second)], vec![(second, second + 1)]]);
    }
}
