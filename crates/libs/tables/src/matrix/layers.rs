//! What a transcript quantifier reports beside each count: an effective length and an abundance.
//!
//! A gene's reads grow with the length of the isoforms that a sample expresses, so counts are compared in the light
//! of their lengths. In Parquet a layer follows the samples, as plain columns such as `effective_length:SAMPLE`.

use std::collections::HashMap;

use super::Matrix;
use crate::{Error, Result};

/// How each layer's columns start, in the order of [`Matrix::layers`].
pub(super) const PREFIXES: [&str; 2] = ["effective_length:", "abundance_tpm:"];
pub(super) const LENGTHS: usize = 0;
const ABUNDANCES: usize = 1;

impl Matrix {
    /// The effective lengths, if the counts came with them: a matrix of the same rows and samples.
    pub fn lengths(&self) -> Option<&Self> {
        self.layers[LENGTHS].as_deref()
    }

    /// The quantifier's own transcripts per million, which weight the lengths of a gene's transcripts.
    pub fn abundances(&self) -> Option<&Self> {
        self.layers[ABUNDANCES].as_deref()
    }

    /// This matrix with these lengths, which have its rows and samples in its order; or with none.
    pub fn with_lengths(self, lengths: Option<Self>) -> Self {
        self.with_layer(LENGTHS, lengths)
    }

    /// As [`with_lengths`](Self::with_lengths), for the abundances.
    pub fn with_abundances(self, abundances: Option<Self>) -> Self {
        self.with_layer(ABUNDANCES, abundances)
    }

    fn with_layer(mut self, position: usize, layer: Option<Self>) -> Self {
        let fits = |layer: &Self| layer.rows() == self.rows() && layer.samples.len() == self.samples.len();
        assert!(layer.as_ref().is_none_or(fits), "a layer has the shape of its matrix");
        self.layers[position] = layer.map(Box::new);
        self
    }

    pub(super) fn map_layers(&self, change: impl Fn(&Self) -> Self) -> [Option<Box<Self>>; 2] {
        self.layers.each_ref().map(|layer| layer.as_deref().map(|layer| Box::new(change(layer))))
    }

    /// Moves the columns that are named as a layer's from the samples to that layer.
    pub fn with_layers_parted(self) -> Result<Self> {
        let is_sample = |&column: &usize| !is_layer_column(&self.samples[column]);
        let samples: Vec<usize> = (0..self.samples.len()).filter(is_sample).collect();
        if samples.len() == self.samples.len() || samples.is_empty() {
            return Ok(self);
        }
        let mut values = self.with_samples(&samples);
        for (position, prefix) in PREFIXES.into_iter().enumerate() {
            let named = self.samples.iter().zip(0..).filter_map(|(name, at)| Some((name.strip_prefix(prefix)?, at)));
            let columns: HashMap<&str, usize> = named.collect();
            if columns.is_empty() {
                continue;
            }
            let column_of = |name: &String| {
                columns.get(name.as_str()).copied().ok_or_else(|| {
                    Error::input(&self.path, format!("there is no column '{prefix}{name}', as other samples have"))
                        .remedy("add it, or remove the others")
                })
            };
            let columns = values.samples.iter().map(column_of).collect::<Result<Vec<_>>>()?;
            let layer = Self { samples: values.samples.clone(), ..self.with_samples(&columns) };
            values = values.with_layer(position, Some(layer));
        }
        Ok(values)
    }
}

/// Whether a column of this name holds a layer's values, and is no sample.
pub fn is_layer_column(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
