//! A matrix's second layer: each feature's effective length in each sample.
//!
//! A gene's reads grow with the length of the isoforms that a sample expresses, so quantifiers report a length for
//! every count. In Parquet the lengths follow the samples, as plain columns named `effective_length:SAMPLE`.

use std::collections::HashMap;

use super::Matrix;
use crate::{Error, Result};

const PREFIX: &str = "effective_length:";

/// The name of the Parquet column that holds a sample's lengths.
pub(super) fn column_name(sample: &str) -> String {
    [PREFIX, sample].concat()
}

impl Matrix {
    /// The effective lengths, if the counts came with them: a matrix of the same rows and samples.
    pub fn lengths(&self) -> Option<&Self> {
        self.lengths.as_deref()
    }

    /// This matrix with these lengths, which have its rows and samples in its order; or with none.
    pub fn with_lengths(self, lengths: Option<Self>) -> Self {
        let fits = |lengths: &Self| lengths.rows() == self.rows() && lengths.samples.len() == self.samples.len();
        assert!(lengths.as_ref().is_none_or(fits), "lengths have the shape of their matrix");
        Self { lengths: lengths.map(Box::new), ..self }
    }

    /// Moves the columns that are named as lengths from the samples to the second layer.
    pub(super) fn with_lengths_parted(self) -> Result<Self> {
        let (lengths, samples): (Vec<usize>, Vec<usize>) =
            (0..self.samples.len()).partition(|&column| self.samples[column].starts_with(PREFIX));
        if lengths.is_empty() || samples.is_empty() {
            return Ok(self);
        }
        let columns: HashMap<&str, usize> =
            lengths.into_iter().map(|column| (&self.samples[column][PREFIX.len()..], column)).collect();
        let column_of = |&sample: &usize| {
            let name = &self.samples[sample];
            columns.get(name.as_str()).copied().ok_or_else(|| {
                Error::input(&self.path, format!("other samples have lengths, and '{name}' has none"))
                    .remedy(format!("add the column '{}', or remove the others", column_name(name)))
            })
        };
        let columns = samples.iter().map(column_of).collect::<Result<Vec<_>>>()?;
        let values = self.with_samples(&samples);
        let lengths = Self { samples: values.samples.clone(), ..self.with_samples(&columns) };
        Ok(values.with_lengths(Some(lengths)))
    }
}
