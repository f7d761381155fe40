//! A features-by-samples matrix, read in blocks of rows or a column at a time.
//!
//! A matrix of up to 320 MB is decoded once and is one block. A larger one is streamed on every
//! pass, and a row group larger than that is first copied, column by column, to a scratch file.

mod block;
mod columns;
mod layers;
mod piece;
mod writer;

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use arrow_array::StringArray;
pub use block::Block;
pub use columns::ColumnStore;
pub use layers::is_layer_column;
pub use piece::BlockStore;
use piece::Piece;
use rayon::prelude::*;
use tracing::Dispatch;
pub use writer::MatrixWriter;

use crate::parquet::Dataset;
use crate::{Error, Frame, Metadata, Result, limits};

/// The most values that are held at once: 320 MB.
const RESIDENT_VALUES: usize = 40_000_000;
/// The most values in the columns that threads hold while they gather rows: 128 MB.
const GATHERED_VALUES: usize = 1 << 24;
/// The most rows in a streamed block, since a stage may hold far more for each row than its values.
const BLOCK_ROWS: usize = 1 << 17;

/// An open matrix. Infinite values, which are logarithms of zero, are read as missing.
#[derive(Debug)]
pub struct Matrix {
    path: PathBuf,
    /// Its scale and history; empty for another program's file.
    pub metadata: Metadata,
    features: Frame,
    ids: StringArray,
    samples: Vec<String>,
    /// Where each sample is among the columns of the pieces.
    columns: Vec<usize>,
    pieces: Vec<Piece>,
    /// The effective lengths and the abundances.
    layers: [Option<Box<Self>>; 2],
    resident: OnceLock<Block>,
    saw_infinity: AtomicBool,
    /// The log of the thread that opened it, so that a worker's warning is recorded with the rest.
    log: Dispatch,
}

impl Matrix {
    /// A matrix whose values were parsed or computed. `features` starts with the text column `feature`,
    /// and its other columns are annotations, also text.
    pub fn from_blocks(
        path: &Path,
        metadata: Metadata,
        features: Frame,
        samples: Vec<String>,
        values: BlockStore,
    ) -> Result<Self> {
        Self::new(path, metadata, features, samples.into_iter().zip(0..).collect(), values.pieces)
    }

    /// A matrix whose samples are the fields of `dataset` at these positions.
    pub fn from_parquet(dataset: Dataset, metadata: Metadata, features: Frame, samples: &[usize]) -> Result<Self> {
        let (dataset, mut pieces) = (Arc::new(dataset), Vec::new());
        let leaves = dataset.leaves();
        let samples = samples.iter().map(|&field| (dataset.fields()[field].name().clone(), leaves[field])).collect();
        pieces.extend((0..dataset.groups.len()).map(|group| Piece::of_row_group(&dataset, group)));
        Self::new(dataset.path(), metadata, features, samples, pieces)?.with_layers_parted()
    }

    fn new(
        path: &Path,
        metadata: Metadata,
        features: Frame,
        samples: Vec<(String, usize)>,
        pieces: Vec<Piece>,
    ) -> Result<Self> {
        let (samples, columns): (Vec<String>, _) = samples.into_iter().unzip();
        let mut names: HashSet<&str> = features.names().into_iter().collect();
        if let Some(name) = samples.iter().find(|name| !names.insert(name)) {
            return Err(Error::input(path, format!("two columns are named '{name}'")).remedy("give each its own name"));
        }
        if samples.is_empty() || features.rows() == 0 {
            let lacks = if samples.is_empty() { "columns of numbers" } else { "rows" };
            return Err(Error::input(path, format!("it has no {lacks}"))
                .remedy("a matrix has a row per feature and a column per sample"));
        }
        let (path, ids) = (path.to_owned(), features.text("feature")?);
        Ok(Self {
            path,
            metadata,
            features,
            ids,
            samples,
            columns,
            pieces,
            layers: [None, None],
            resident: OnceLock::new(),
            saw_infinity: false.into(),
            log: Dispatch::default(),
        })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of features.
    pub fn rows(&self) -> usize {
        self.features.rows()
    }

    /// The column `feature`, then the annotations.
    pub fn features(&self) -> &Frame {
        &self.features
    }

    /// The features' ids.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.rows()).map(|row| self.ids.value(row))
    }

    /// The samples' ids.
    pub fn samples(&self) -> &[String] {
        &self.samples
    }

    /// A matrix of these samples alone, in this order. It reads no values.
    pub fn with_samples(&self, samples: &[usize]) -> Self {
        Self {
            samples: samples.iter().map(|&sample| self.samples[sample].clone()).collect(),
            columns: samples.iter().map(|&sample| self.columns[sample]).collect(),
            layers: self.map_layers(|layer| layer.with_samples(samples)),
            ..self.with_rows(0..self.rows())
        }
    }

    /// A matrix of this run of features alone. It reads no values.
    pub fn with_rows(&self, rows: Range<usize>) -> Self {
        Self {
            path: self.path.clone(),
            metadata: self.metadata.clone(),
            features: self.features.slice(rows.clone()),
            ids: self.ids.slice(rows.start, rows.len()),
            samples: self.samples.clone(),
            columns: self.columns.clone(),
            layers: self.map_layers(|layer| layer.with_rows(rows.clone())),
            pieces: Piece::restrict(&self.pieces, rows),
            resident: OnceLock::new(),
            saw_infinity: self.saw_infinity.load(Ordering::Relaxed).into(),
            log: self.log.clone(),
        }
    }

    /// A matrix of all the features but these, which must be in increasing order. It reads no values.
    pub fn without_rows(&self, rows: &[usize]) -> Self {
        let starts = std::iter::once(0).chain(rows.iter().map(|row| row + 1));
        let runs: Vec<Range<usize>> =
            starts.zip(rows.iter().chain([&self.rows()])).map(|(start, &end)| start..end).collect();
        let features = self.features.take(&runs.iter().cloned().flatten().collect::<Vec<_>>());
        Self {
            ids: features.text("feature").expect("a matrix has ids"),
            features,
            pieces: runs.into_iter().flat_map(|run| Piece::restrict(&self.pieces, run)).collect(),
            layers: self.map_layers(|layer| layer.without_rows(rows)),
            ..self.with_rows(0..0)
        }
    }

    /// Its stored values, to be appended to others. It must have every column that was stored.
    pub fn into_blocks(self) -> BlockStore {
        assert!(self.columns.iter().copied().eq(0..self.columns.len()), "the samples are as they were stored");
        let mut blocks = BlockStore::default();
        blocks.pieces = self.pieces;
        blocks
    }

    /// This matrix with other annotations. `features` has the same rows, and starts with the column `feature`.
    pub fn with_features(self, features: Frame) -> Result<Self> {
        assert_eq!(features.rows(), self.rows(), "features have the rows of their matrix");
        let samples = self.samples.into_iter().zip(self.columns).collect();
        let annotated = Self::new(&self.path, self.metadata, features, samples, self.pieces)?;
        Ok(Self { layers: self.layers, resident: self.resident, ..annotated })
    }

    /// Whether the matrix is small enough to be held in memory, as one block.
    pub fn is_resident(&self) -> bool {
        self.rows() * self.samples.len() <= RESIDENT_VALUES
    }

    /// One sample's values. Threads may each read a column at once.
    pub fn column(&self, sample: usize) -> Result<Vec<f64>> {
        if let Some(block) = self.resident.get() {
            return Ok(block.column(sample).to_vec());
        }
        let mut values = vec![0.0; self.rows()];
        self.read_column(&self.pieces, sample, &mut values)?;
        Ok(values)
    }

    /// Visits consecutive blocks of rows, each with every sample. Decoding is parallel;
    /// `visit` shares out its own work.
    pub fn for_each_block<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if self.is_resident() && self.resident.get().is_none() {
            let mut block = Block::default();
            self.read_block(&self.pieces, 0, &mut block)?;
            return visit(self.resident.get_or_init(|| block));
        }
        self.stream_blocks(visit)
    }

    /// As [`for_each_block`](Self::for_each_block), for a last pass: it keeps nothing, and reuses one block's memory.
    pub fn stream_blocks<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if let Some(block) = self.resident.get() {
            return visit(block);
        }
        let mut block = Block::default();
        let (block_rows, mut start) =
            ((limits::group_values(self.samples.len()) / self.samples.len()).clamp(1, BLOCK_ROWS), 0);
        let mut pieces = Vec::new();
        for piece in &self.pieces {
            if piece.rows * self.samples.len() > RESIDENT_VALUES {
                pieces.extend(piece.split(&self.columns, block_rows)?);
            } else {
                let runs = (0..piece.rows).step_by(BLOCK_ROWS).map(|start| start..start + BLOCK_ROWS);
                pieces.extend(runs.flat_map(|rows| Piece::restrict(std::slice::from_ref(piece), rows)));
            }
        }
        let mut rest = &pieces[..];
        while !rest.is_empty() {
            let totals = rest.iter().scan(0, |total, piece| Some(*total + piece.rows).inspect(|sum| *total = *sum));
            let (these, later) = rest.split_at(totals.take_while(|&total| total <= block_rows).count().max(1));
            self.read_block(these, start, &mut block)?;
            visit(&block)?;
            (start, rest) = (start + block.rows, later);
            tracing::trace!(done = start, total = self.rows(), "features");
        }
        Ok(())
    }

    /// These rows, which must be in increasing order, as one block in memory.
    pub fn gather(&self, rows: &[usize]) -> Result<Block> {
        let mut gathered = Block::zeros(rows.len(), self.samples.len());
        if !rows.is_empty() {
            let in_turn = self.samples.len().div_ceil((GATHERED_VALUES / self.rows()).max(1));
            gathered.values.par_chunks_mut(rows.len()).with_min_len(in_turn).enumerate().try_for_each(
                |(sample, values)| {
                    let column = self.column(sample)?;
                    values.iter_mut().zip(rows).for_each(|(value, &row)| *value = column[row]);
                    Ok::<_, Error>(())
                },
            )?;
        }
        Ok(gathered)
    }

    fn read_block(&self, pieces: &[Piece], start: usize, block: &mut Block) -> Result<()> {
        let rows: usize = pieces.iter().map(|piece| piece.rows).sum();
        block.reshape(start, rows, self.samples.len());
        let columns = block.values.par_chunks_mut(rows.max(1)).enumerate();
        columns.try_for_each(|(sample, values)| self.read_column(pieces, sample, values))
    }

    fn read_column(&self, pieces: &[Piece], sample: usize, values: &mut [f64]) -> Result<()> {
        let mut start = 0;
        for piece in pieces {
            let values = &mut values[start..][..piece.rows];
            piece.read(self.columns[sample], values)?;
            start += piece.rows;
            if values.iter().fold(false, |found, value| found | (value.abs() == f64::INFINITY)) {
                values.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
                if !self.saw_infinity.swap(true, Ordering::Relaxed) {
                    let warn =
                        || tracing::warn!("{} has infinite values, which are taken as missing", self.path.display());
                    tracing::dispatcher::with_default(&self.log, warn);
                }
            }
        }
        Ok(())
    }
}
