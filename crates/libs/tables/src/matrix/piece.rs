//! Where a run of a matrix's rows is kept: in Parquet, in memory or in a scratch file.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Block, RESIDENT_VALUES};
use crate::parquet::Dataset;
use crate::{Result, Scratch};

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) rows: usize,
    /// The rows of the source that come before this piece.
    skip: usize,
    source: Source,
    /// A copy of the wanted columns, made when the piece proved too large to decode at once.
    copy: Arc<OnceLock<Source>>,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Parquet { dataset: Arc<Dataset>, group: usize },
    Memory(Arc<Block>),
    Columns(Arc<[Vec<f64>]>),
    Scratch { file: Arc<Scratch>, start: usize, column_length: usize },
}

impl Piece {
    pub(super) fn new(source: Source, skip: usize, rows: usize) -> Self {
        Self { rows, skip, source, copy: Arc::default() }
    }

    pub(super) fn of_row_group(dataset: &Arc<Dataset>, group: usize) -> Self {
        Self::new(Source::Parquet { dataset: dataset.clone(), group }, 0, dataset.groups[group].rows.len())
    }

    pub(super) fn is_parquet(&self) -> bool {
        matches!(self.source, Source::Parquet { .. })
    }

    /// The parts of consecutive pieces that hold these rows.
    pub(super) fn restrict(pieces: &[Self], rows: Range<usize>) -> Vec<Self> {
        let (mut kept, mut first) = (Vec::new(), 0);
        for piece in pieces {
            let (start, end) = (rows.start.max(first), rows.end.min(first + piece.rows));
            if start < end {
                kept.push(Self::new(piece.source.clone(), piece.skip + start - first, end - start));
            }
            first += piece.rows;
        }
        kept
    }

    pub(super) fn read(&self, column: usize, values: &mut [f64]) -> Result<()> {
        match &self.source {
            Source::Parquet { dataset, group } => dataset.read_numbers(*group, column, self.skip, values),
            Source::Scratch { file, start, column_length } => {
                file.read(start + column * column_length + self.skip, values)
            }
            Source::Columns(columns) => {
                values.copy_from_slice(&columns[column][self.skip..][..self.rows]);
                Ok(())
            }
            Source::Memory(block) => {
                values.copy_from_slice(&block.column(column)[self.skip..][..self.rows]);
                Ok(())
            }
        }
    }

    /// Pieces of `rows` rows each. Reading part of a Parquet page costs as much as reading all of it,
    /// so the columns go through a scratch file.
    pub(super) fn split(&self, columns: &[usize], rows: usize) -> Result<Vec<Self>> {
        let (source, before) = match self.copy.get() {
            _ if !self.is_parquet() => (&self.source, self.skip),
            Some(source) => (source, 0),
            None => {
                tracing::info!("a row group is too large to hold; copying it to a scratch file");
                let file = Arc::new(Scratch::new()?);
                let buffer = || vec![0.0; self.rows];
                columns.par_iter().try_for_each_init(buffer, |values, &column| {
                    self.read(column, values)?;
                    file.write(column * self.rows, values)
                })?;
                (self.copy.get_or_init(|| Source::Scratch { file, start: 0, column_length: self.rows }), 0)
            }
        };
        Ok((0..self.rows)
            .step_by(rows)
            .map(|skip| Self::new(source.clone(), before + skip, rows.min(self.rows - skip)))
            .collect())
    }
}

/// Collects the blocks of a matrix as they are parsed: in memory at first, then in a scratch file.
#[derive(Debug, Default)]
pub struct BlockStore {
    pub(super) pieces: Vec<Piece>,
    values: usize,
    file: Option<(Arc<Scratch>, usize)>,
}

impl BlockStore {
    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.pieces.iter().map(|piece| piece.rows).sum()
    }

    /// One column of all the rows so far.
    pub fn column(&self, column: usize) -> Result<Vec<f64>> {
        let (mut values, mut start) = (vec![0.0; self.rows()], 0);
        for piece in &self.pieces {
            piece.read(column, &mut values[start..][..piece.rows])?;
            start += piece.rows;
        }
        Ok(values)
    }

    /// Appends the rows of another store.
    pub fn append(&mut self, other: Self) -> Result<()> {
        for piece in other.pieces {
            match piece.source {
                Source::Memory(block) if block.rows == piece.rows => self.push(Arc::unwrap_or_clone(block))?,
                _ => self.pieces.push(piece),
            }
        }
        Ok(())
    }

    /// Appends rows. A block's `start` is not used.
    pub fn push(&mut self, block: Block) -> Result<()> {
        let rows = block.rows;
        if rows == 0 {
            return Ok(());
        }
        self.values += block.values.len();
        let source = if self.values <= RESIDENT_VALUES {
            Source::Memory(Arc::new(block))
        } else {
            let (file, start) = self.file.take().map_or_else(|| Scratch::new().map(|file| (Arc::new(file), 0)), Ok)?;
            file.write(start, &block.values)?;
            self.file = Some((file.clone(), start + block.values.len()));
            Source::Scratch { file, start, column_length: rows }
        };
        self.pieces.push(Piece::new(source, 0, rows));
        Ok(())
    }
}
