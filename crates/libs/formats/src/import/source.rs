//! A matrix's file once its layout is known. Text is parsed only when its values are asked for.

use std::collections::HashSet;
use std::path::PathBuf;

use bunhill_tables::{Error, Frame, Matrix, MatrixWriter, Metadata, Result, is_parquet};

use super::unparsed::Unparsed;
use super::{Format, ReadOptions, format_of, gct, genepix, geo, layout, parquet, programs};
use crate::workbook;

/// An open matrix, and what its file says about the samples.
pub struct Source {
    /// The format's name, for the log.
    pub format: &'static str,
    /// The history, and the scale if the format tells it.
    pub metadata: Metadata,
    /// The samples' ids.
    pub samples: Vec<String>,
    sheet: Option<Frame>,
    values: Values,
}

enum Values {
    Ready(Box<Matrix>),
    Text(Box<Unparsed>),
}

impl Source {
    /// Opens one matrix in any known format, or several GenePix slides.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let source = Self::open_format(paths, options)?;
        let Some(path) = &options.features else { return Ok(source) };
        let (format, sheet, matrix) = (source.format, source.sheet.clone(), source.into_matrix()?);
        let features = crate::features::annotate(matrix.features(), path)?;
        Ok(Self::of_matrix(format, matrix.with_features(features)?, sheet))
    }

    /// Whether the values come with effective lengths.
    pub fn has_lengths(&self) -> bool {
        matches!(&self.values, Values::Ready(matrix) if matrix.lengths().is_some())
    }

    fn open_format(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let [path] = paths else { return genepix::read(None, paths, options) };
        if options.worksheet.is_some() && !workbook::is_workbook(path) {
            return Err(Error::input(path, "this is not a workbook").remedy("leave out --worksheet"));
        }
        if let slides @ [_, ..] = &genepix::slides_in(path)[..] {
            return genepix::read(None, slides, options);
        }
        if is_parquet(path) {
            return Ok(Self::of_matrix("Parquet", parquet::read_matrix(path, options)?, None));
        }
        let mut file = super::open(path, options.worksheet.as_deref(), &layout::rank, "choose one with --worksheet")?;
        match format_of(&mut file)? {
            Format::Geo => geo::read(file, options),
            Format::Gct => gct::read(file, options),
            Format::GenePix => genepix::read(Some(file), &[], options),
            Format::Plain => programs::read(file, options),
        }
    }

    pub(super) fn of_matrix(format: &'static str, matrix: Matrix, sheet: Option<Frame>) -> Self {
        let (metadata, samples) = (matrix.metadata.clone(), matrix.samples().to_vec());
        Self { format, metadata, samples, sheet, values: Values::Ready(Box::new(matrix)) }
    }

    pub(super) fn of_text(format: &'static str, text: Unparsed, sheet: Option<Frame>) -> Self {
        Self { format, metadata: text.metadata(), samples: text.samples(), sheet, values: Values::Text(Box::new(text)) }
    }

    /// A row for each sample: what a GEO, GCT 1.3 or GenePix file says of it, or else just its id.
    pub fn sheet(&self) -> Result<Frame> {
        let Some(sheet) = &self.sheet else { return Ok(Frame::default().put_text("sample", &self.samples).clone()) };
        let (ids, kept) = (sheet.text("sample")?, self.samples.iter().map(String::as_str).collect::<HashSet<_>>());
        Ok(sheet.take(&(0..sheet.rows()).filter(|&row| kept.contains(ids.value(row))).collect::<Vec<_>>()))
    }

    /// The whole matrix, with this source's metadata.
    pub fn into_matrix(self) -> Result<Matrix> {
        let mut matrix = match self.values {
            Values::Ready(matrix) => *matrix,
            Values::Text(text) => text.into_matrix()?,
        };
        matrix.metadata = self.metadata;
        Ok(matrix)
    }

    /// Appends every row to `writer`, and returns the features. Text is written as it is parsed, and never held whole.
    pub fn write(self, writer: &mut MatrixWriter) -> Result<Frame> {
        match self.values {
            Values::Ready(matrix) => writer.copy(&matrix).map(|()| matrix.features().clone()),
            Values::Text(text) => text.for_each_part(&mut |part| writer.copy(&part)),
        }
    }
}
