//! A matrix's file once its layout is known. Values are read only when they are asked for.

use std::collections::HashSet;

use bunhill_contracts::records::import::LeftOut;
use bunhill_tables::{Frame, Matrix, MatrixWriter, Metadata, Result};

use super::unparsed::Unparsed;

/// An open matrix, and what its file says about the samples.
pub struct Source {
    /// The format's name, for the log.
    pub format: &'static str,
    /// The history, and the scale and units if the format tells them.
    pub metadata: Metadata,
    /// The samples' ids.
    pub samples: Vec<String>,
    pub(super) sheet: Option<Frame>,
    values: Values,
}

enum Values {
    Text(Box<Unparsed>),
    Deferred(Box<dyn FnOnce() -> Result<Loaded>>),
}

/// All that a file holds.
pub(super) struct Loaded {
    pub(super) matrix: Matrix,
    pub(super) sheet: Option<Frame>,
    pub(super) left_out: Vec<LeftOut>,
}

impl From<Matrix> for Loaded {
    fn from(matrix: Matrix) -> Self {
        Self { matrix, sheet: None, left_out: Vec::new() }
    }
}

/// What [`Source::write`] wrote.
pub struct Written {
    /// What the matrix is.
    pub metadata: Metadata,
    /// The number of features.
    pub rows: usize,
    /// Whether they have effective lengths.
    pub lengths: bool,
    /// The file's other rows.
    pub left_out: Vec<LeftOut>,
}

impl Source {
    /// A source whose values `load` reads. One that cannot tell its samples until then gives none.
    pub(super) fn deferred(
        metadata: Metadata,
        samples: Vec<String>,
        load: impl FnOnce() -> Result<Loaded> + 'static,
    ) -> Self {
        Self { format: "", metadata, samples, sheet: None, values: Values::Deferred(Box::new(load)) }
    }

    pub(super) fn of_loaded(loaded: Loaded) -> Self {
        let (metadata, samples) = (loaded.matrix.metadata.clone(), loaded.matrix.samples().to_vec());
        Self { sheet: loaded.sheet.clone(), ..Self::deferred(metadata, samples, || Ok(loaded)) }
    }

    pub(super) fn of_text(text: Unparsed, sheet: Option<Frame>) -> Self {
        let (metadata, samples) = (text.metadata.clone(), text.samples());
        Self { format: "", metadata, samples, sheet, values: Values::Text(Box::new(text)) }
    }

    pub(super) fn named(self, format: &'static str) -> Self {
        Self { format: if self.format.is_empty() { format } else { self.format }, ..self }
    }

    pub(super) fn with_sheet(self, sheet: Option<Frame>) -> Self {
        Self { sheet, ..self }
    }

    /// This source, with a change that is made to its matrix when that is read.
    pub(super) fn then(self, change: impl FnOnce(Matrix) -> Result<Matrix> + 'static) -> Self {
        let (format, metadata, samples, sheet) =
            (self.format, self.metadata.clone(), self.samples.clone(), self.sheet.clone());
        let load = || {
            let loaded = self.load()?;
            Ok(Loaded { matrix: change(loaded.matrix)?, ..loaded })
        };
        Self { format, sheet, ..Self::deferred(metadata, samples, load) }
    }

    /// This source once its values are read, so that its samples are the matrix's.
    pub(super) fn loaded(self) -> Result<Self> {
        let format = self.format;
        Ok(Self::of_loaded(self.load()?).named(format))
    }

    pub(super) fn load(self) -> Result<Loaded> {
        let mut loaded = match self.values {
            Values::Deferred(load) => load()?,
            Values::Text(text) => {
                text.into_matrix().map(|(matrix, left_out)| Loaded { matrix, sheet: None, left_out })?
            }
        };
        // Some formats tell their scale only by their values.
        loaded.matrix.metadata =
            Metadata { scale: self.metadata.scale.or(loaded.matrix.metadata.scale), ..self.metadata };
        Ok(Loaded { sheet: loaded.sheet.or(self.sheet), ..loaded })
    }

    /// A row for each sample: what the file says of it, or else just its id.
    pub fn sheet(&self) -> Result<Frame> {
        let Some(sheet) = &self.sheet else { return Ok(Frame::default().put_text("sample", &self.samples).clone()) };
        let (ids, kept) = (sheet.text("sample")?, self.samples.iter().map(String::as_str).collect::<HashSet<_>>());
        Ok(sheet.take(&(0..sheet.rows()).filter(|&row| kept.contains(ids.value(row))).collect::<Vec<_>>()))
    }

    /// The whole matrix, with this source's metadata.
    pub fn into_matrix(self) -> Result<Matrix> {
        Ok(self.load()?.matrix)
    }

    /// Writes every row and layer. Text is written as it is parsed, and never held whole.
    pub fn write(self, writer: &mut MatrixWriter) -> Result<Written> {
        if let Values::Text(text) = self.values {
            let (features, left_out) = text.for_each_part(&mut |part| writer.copy(&part))?;
            return Ok(Written { metadata: self.metadata, rows: features.rows(), lengths: false, left_out });
        }
        let Loaded { matrix, left_out, .. } = self.load()?;
        writer.copy_with_layers(&matrix)?;
        Ok(Written { rows: matrix.rows(), lengths: matrix.lengths().is_some(), left_out, metadata: matrix.metadata })
    }
}
