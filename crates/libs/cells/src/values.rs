//! A matrix's stored values, decoded a window at a time.

use std::ops::Range;

use bunhill_tables::Result;
use hdf5_pure::Dataset;
use rayon::prelude::*;

use crate::hdf5::{Array, Hdf5};
use crate::market::Market;

/// The values in a window, unless its chunks are larger: few enough to stay in the processor's cache.
const WINDOW_VALUES: usize = 1 << 16;

/// What the rows of a stored matrix are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Major {
    #[default]
    Cells,
    Features,
}

/// Some stored values, in runs that share a cell or a feature.
#[derive(Default)]
pub(crate) struct Window {
    pub(crate) major: Major,
    /// Each run's cell or feature, and where it ends.
    pub(crate) runs: Vec<(usize, usize)>,
    /// Each value's feature or cell.
    pub(crate) minors: Vec<i32>,
    pub(crate) values: Vec<f64>,
    /// Whether every value is a whole number, and none negative.
    pub(crate) holds_counts: bool,
}

impl Window {
    pub(crate) fn for_each_run(&self, mut visit: impl FnMut(usize, &[i32], &[f64])) {
        let mut start = 0;
        for &(major, end) in &self.runs {
            visit(major, &self.minors[start..end], &self.values[start..end]);
            start = end;
        }
    }

    fn surveyed(mut self) -> Self {
        // Adding this rounds to a whole number, without the call that `round` costs on baseline x86-64.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let is_count = |value: f64| (value < ROUNDER) & (value.abs() + ROUNDER - ROUNDER == value);
        self.holds_counts = self.values.iter().fold(true, |all, &value| all & is_count(value));
        self
    }
}

pub(crate) struct Values {
    pub(crate) cells: usize,
    pub(crate) features: usize,
    storage: Storage,
}

enum Storage {
    /// Compressed rows: row `i` has the entries from `starts[i]` to `starts[i + 1]`.
    Sparse {
        major: Major,
        starts: Vec<usize>,
        indices: Box<Array>,
        data: Box<Array>,
    },
    /// A row for each cell.
    Dense(Box<Array>),
    Market(Market),
}

impl Values {
    /// The matrix in a group's `indptr`, `indices` and `data`.
    pub(crate) fn sparse(file: &Hdf5, group: &str, major: Major, cells: usize, features: usize) -> Result<Self> {
        let array = |name: &str| file.array(&format!("{group}/{name}"));
        let (pointers, indices, data) = (array("indptr")?, array("indices")?, array("data")?);
        let starts: Vec<usize> = pointers.read(Dataset::read_i64)?.into_iter().map(|start| start as usize).collect();
        let rows = if major == Major::Cells { cells } else { features };
        let is_whole = starts.len().checked_sub(1) == Some(rows) && starts[0] == 0 && starts.is_sorted();
        if !is_whole || data.shape != [starts[rows]] || indices.shape != data.shape {
            return Err(pointers.damaged("does not fit the matrix's shape, data and indices"));
        }
        let storage = Storage::Sparse { major, starts, indices: Box::new(indices), data: Box::new(data) };
        Ok(Self { cells, features, storage })
    }

    pub(crate) fn dense(array: Array) -> Result<Self> {
        let [cells, features] = array.shape[..] else { return Err(array.damaged("is not a matrix")) };
        Ok(Self { cells, features, storage: Storage::Dense(Box::new(array)) })
    }

    pub(crate) fn market(market: Market) -> Self {
        Self { cells: market.cells, features: market.features, storage: Storage::Market(market) }
    }

    /// Visits the windows in the file's order, while other threads decode the next. `visit` returns whether to go on.
    pub(crate) fn for_each_window(&self, visit: impl FnMut(&Window) -> bool + Send) -> Result<()> {
        match &self.storage {
            Storage::Sparse { major, starts, indices, data } => {
                let step = WINDOW_VALUES.next_multiple_of(data.chunk()?[0].max(indices.chunk()?[0]));
                let minors = if *major == Major::Cells { self.features } else { self.cells };
                let decode = |entries| sparse_window(*major, starts, indices, data, minors, entries);
                pipeline(steps(data.len(), step).map(Ok), decode, visit)
            }
            Storage::Dense(array) => {
                // Tiles of whole chunks, so that no chunk is unpacked twice.
                let chunk = array.chunk()?;
                let width = WINDOW_VALUES.div_ceil(chunk[0]).next_multiple_of(chunk[1]).min(self.features.max(1));
                let height = WINDOW_VALUES.div_ceil(width).next_multiple_of(chunk[0]);
                let tiles = steps(self.cells, height)
                    .flat_map(|cells| steps(self.features, width).map(move |features| Ok((cells.clone(), features))));
                pipeline(tiles, |(cells, features)| dense_window(array, cells, features), visit)
            }
            Storage::Market(market) => pipeline(market.parts()?, |part| market.parse(&part), visit),
        }
    }

    /// Whether its first values are counts.
    pub(crate) fn starts_with_counts(&self) -> bool {
        let mut holds_counts = false;
        let read = self.for_each_window(|window| {
            holds_counts = window.holds_counts;
            false
        });
        read.is_ok() && holds_counts
    }
}

fn steps(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> + Send {
    (0..length).step_by(step).map(move |start| start..length.min(start + step))
}

fn pipeline<Part: Send>(
    mut parts: impl Iterator<Item = Result<Part>> + Send,
    decode: impl Fn(Part) -> Result<Window> + Sync,
    mut visit: impl FnMut(&Window) -> bool + Send,
) -> Result<()> {
    /// More threads than this would only wait for the one that visits.
    const MOST_THREADS: usize = 8;
    let batch = 4 * rayon::current_num_threads().min(MOST_THREADS);
    let (mut read, mut decoded) = (Vec::new(), Vec::<Window>::new());
    loop {
        let decode_all = || read.into_par_iter().map(|part| Ok(decode(part)?.surveyed())).collect::<Vec<Result<_>>>();
        let visit_and_read = || decoded.iter().all(&mut visit).then(|| parts.by_ref().take(batch).collect());
        let (next_read, next_decoded): (Option<Result<Vec<Part>>>, _) = rayon::join(visit_and_read, decode_all);
        let Some(next_read) = next_read else { return Ok(()) };
        decoded = next_decoded.into_iter().collect::<Result<_>>()?;
        read = next_read?;
        if read.is_empty() && decoded.is_empty() {
            return Ok(());
        }
    }
}

fn sparse_window(
    major: Major,
    starts: &[usize],
    indices: &Array,
    data: &Array,
    minor_count: usize,
    entries: Range<usize>,
) -> Result<Window> {
    let (first, count) = (entries.start as u64, entries.len() as u64);
    let minors = indices.read(|dataset| dataset.read_i32_rows(first, count))?;
    let bound = minor_count.min(i32::MAX as usize) as i32;
    if minors.iter().fold(false, |found, &minor| found | (minor < 0) | (minor >= bound)) {
        return Err(indices.damaged("points outside the matrix"));
    }
    let values = data.read(|dataset| dataset.read_f64_rows(first, count))?;
    let first_row = starts.partition_point(|&start| start <= entries.start) - 1;
    let rows = (first_row..starts.len() - 1).take_while(|&row| starts[row] < entries.end);
    let runs = rows.map(|row| (row, starts[row + 1].min(entries.end) - entries.start)).collect();
    Ok(Window { major, runs, minors, values, ..Window::default() })
}

fn dense_window(array: &Array, cells: Range<usize>, features: Range<usize>) -> Result<Window> {
    let (corner, size) = ([cells.start as u64, features.start as u64], [cells.len() as u64, features.len() as u64]);
    let values = array.read(|dataset| dataset.read_f64_region(&corner, &size))?;
    let minors = Vec::from_iter(features.start as i32..features.end as i32).repeat(cells.len());
    let runs = cells.zip(1..).map(|(cell, count)| (cell, count * features.len())).collect();
    Ok(Window { major: Major::Cells, runs, minors, values, ..Window::default() })
}
