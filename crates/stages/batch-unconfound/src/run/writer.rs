//! Writes the adjusted matrix and the saved model, block by block.

use bunhill_contracts::Adjustment;
use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_stage::Result;
use bunhill_stats::linalg::Mat;
use bunhill_tables::{Block, Finished, Frame, Kind, MatrixWriter, Metadata, Step, TableWriter};

use crate::adjustment::Adjustments;
use crate::batches::Batches;
use crate::flags::Args;

/// Whichever of the two files were asked for.
pub struct Writer<'a> {
    input: String,
    batches: &'a Batches,
    covariates: Mat<f64>,
    matrix: Option<MatrixWriter>,
    model: Option<TableWriter>,
}

impl<'a> Writer<'a> {
    /// Starts the files, for samples with these batches and covariates.
    pub fn create(flags: &Args, samples: &[String], batches: &'a Batches, covariates: Mat<f64>) -> Result<Self> {
        let matrix = flags.adjusted.as_deref().map(|path| MatrixWriter::create(path, samples)).transpose()?;
        let model = flags.save_model.as_deref().map(TableWriter::create).transpose()?;
        Ok(Self { input: flags.input.to_string_lossy().into_owned(), batches, covariates, matrix, model })
    }

    /// Appends a block, with the `features` and `adjustments` of its rows.
    pub fn write(&mut self, features: &Frame, block: &Block, adjustments: &Adjustments) -> Result<()> {
        if let Some(matrix) = &mut self.matrix {
            matrix.write_with(features, |sample, start, values| {
                adjustments.expect(self.covariates.as_ref(), sample, start, values);
                adjustments.apply(self.batches.of_sample[sample], start, &block.column(sample)[start..], values);
            })?;
        }
        if let Some(model) = &mut self.model {
            let mut frame = Frame::default();
            frame.put(FEATURE, features.column(FEATURE)?.clone());
            adjustments.put(&mut frame, &self.batches.names);
            model.write(&frame)?;
        }
        Ok(())
    }

    /// Ends the files, with the input's history and then each one's own step.
    pub fn finish(
        self,
        input: &Metadata,
        record: &Unconfounding,
        of_matrix: Step,
        of_model: Step,
    ) -> Result<Vec<Finished>> {
        let mut adjusted = input.then(Kind::Matrix, of_matrix);
        let mut protected = record.protected.clone();
        protected.extend(input.adjustment.iter().flat_map(|earlier| earlier.protected.clone()));
        let (method, batch) = (record.method, record.batch.clone());
        adjusted.adjustment = Some(Adjustment { method, batch, protected, unadjusted: Some(self.input) });
        let matrix = self.matrix.map(|matrix| matrix.finish(&adjusted)).transpose()?;
        let model = self.model.map(|model| model.finish(&input.then(Kind::Model, of_model))).transpose()?;
        Ok(matrix.into_iter().chain(model).collect())
    }
}
