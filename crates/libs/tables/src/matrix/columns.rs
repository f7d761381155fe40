//! Collects a matrix that arrives a sample at a time.

use std::sync::{Arc, OnceLock};

use super::piece::{BlockStore, Piece, Source};
use crate::{Result, Scratch};

/// The most values that are kept in memory: 64 MB, since a reader may fill several stores at once.
const MEMORY_VALUES: usize = 1 << 23;

/// The columns of a matrix, which threads may fill in any order.
#[derive(Debug)]
pub struct ColumnStore {
    rows: usize,
    columns: Vec<OnceLock<Vec<f64>>>,
    file: Option<Scratch>,
}

impl ColumnStore {
    /// Makes room for a matrix of this shape.
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        let file = (rows * columns > MEMORY_VALUES).then(Scratch::new).transpose()?;
        Ok(Self { rows, columns: vec![OnceLock::new(); columns], file })
    }

    /// Stores one column. Each must be stored once.
    pub fn put(&self, column: usize, values: &[f64]) -> Result<()> {
        assert_eq!(values.len(), self.rows, "a column has a value for each row");
        match &self.file {
            Some(file) => file.write(column * self.rows, values)?,
            None => self.columns[column].set(values.to_vec()).expect("a column is stored once"),
        }
        Ok(())
    }
}

impl From<ColumnStore> for BlockStore {
    fn from(store: ColumnStore) -> Self {
        let source = match store.file {
            Some(file) => Source::Scratch { file: Arc::new(file), start: 0, column_length: store.rows },
            None => {
                let stored = |column: OnceLock<_>| column.into_inner().expect("every column is stored");
                Source::Columns(store.columns.into_iter().map(stored).collect())
            }
        };
        let mut blocks = Self::default();
        blocks.pieces.push(Piece::new(source, 0, store.rows));
        blocks
    }
}
