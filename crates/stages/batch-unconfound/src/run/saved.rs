//! Applies a saved adjustment to new samples.
//!
//! A sample from a batch that the model knows gets that batch's shift and gain, whatever else is in the file.
//! An unseen batch is brought to a ComBat model's saved means and SDs, by ComBat's own shrinkage on its samples,
//! if the sheet says which groups they are in.
//! A Gibbs model refuses it: its batches go with its groups, so a new batch's mean cannot be put down to either.

use std::path::Path;

use bunhill_contracts::AdjustmentMethod;
use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_design::{Sheet, list};
use bunhill_stage::features::Matching;
use bunhill_stage::{Context, Result, refuse};
use bunhill_stats::linalg::Mat;
use bunhill_tables::{Block, Model, commit};

use super::model::Saved;
use super::writer::Writer;
use crate::adjustment::Adjustments;
use crate::batches::Batches;
use crate::checks::joined;
use crate::combat::{BatchPrior, InBatch, Moments};
use crate::flags::Args;

impl Saved {
    /// Refuses a batch of this size that the model never saw, unless its effect can be told from its biology.
    fn check_unseen(&self, batch: &str, size: usize, sheet: &Sheet, same_mix: bool) -> Result<()> {
        let (file, unseen) =
            (sheet.file(), format!("batch '{batch}' is not among the model's ({})", list(&self.batches)));
        if self.method == AdjustmentMethod::Gibbs {
            refuse!(
                at = file,
                "{unseen}, and a Gibbs model cannot tell a new batch from its biology",
                "fit again with these samples included"
            );
        }
        if size == 1 {
            refuse!(
                at = file,
                "{unseen}, and its one sample cannot show its batch effect",
                "add more samples from it, or leave it out"
            );
        }
        if self.columns_in(sheet).is_empty() && !same_mix {
            let way_on = match self.covariates.names()[..] {
                [] => "fit the model again with the groups as --variable".to_owned(),
                ref names => format!("add {} to the sheet", list(names)),
            };
            refuse!(
                at = file,
                "{unseen}, and its samples' groups are unknown, so a batch that is all of one group would lose its signal",
                "{way_on}, or give --same-mix if the batch holds the groups in the training samples' shares"
            );
        }
        tracing::warn!(
            "{unseen}. Its {size} samples are brought to the saved means, which assumes that, covariates apart, they \
             are like the training samples"
        );
        Ok(())
    }

    /// The protected columns for which the new sheet has values.
    fn columns_in(&self, sheet: &Sheet) -> Vec<&str> {
        let has_values = |name: &&str| sheet.cells(name).is_ok_and(|cells| cells.iter().any(Option::is_some));
        self.covariates.names().into_iter().filter(has_values).collect()
    }

    /// The new samples' covariates; those of an average sample if the sheet has none of them.
    fn code(&self, sheet: &Sheet) -> Result<Mat<f64>> {
        let names = self.covariates.names();
        if !self.columns_in(sheet).is_empty() {
            return self.covariates.code(&self.batch, self.samples, Some(sheet));
        }
        if !names.is_empty() {
            tracing::warn!("the sheet lacks {}, so each sample is adjusted as an average one", list(&names));
        }
        Ok(Mat::zeros(sheet.samples().len(), self.slopes))
    }
}

/// Runs `--model`.
pub fn run(flags: &Args, path: &Path, context: &Context) -> Result<()> {
    let Model { fitted: saved, frame, .. } = Model::<Saved>::open(path, "batch-unconfound")?;
    let (matrix, sheet) = flags.open()?;
    let (matrix, sheet) = joined(&matrix, &sheet, saved.method, flags.allow_adjusted, context)?;
    let factor = sheet.factor(flags.batch.as_deref().unwrap_or(&saved.batch))?;
    let (batches, covariates) = (Batches::new(&factor), saved.code(&sheet)?);
    let rows = Matching::new(&matrix, &frame)?.rows_in_model(&matrix, path)?;
    let known = bunhill_design::Factor { levels: saved.batches.clone(), ..factor.clone() };
    let places: Vec<Option<usize>> = batches.names.iter().map(|name| known.level(name).ok()).collect();
    let members = factor.members();
    let unseen: Vec<usize> = (0..batches.count()).filter(|&batch| places[batch].is_none()).collect();
    for &batch in &unseen {
        saved.check_unseen(&batches.names[batch], batches.sizes[batch], &sheet, flags.same_mix)?;
    }
    let read = |block: &Block| Adjustments::read(&frame.take(&rows[block.range()]), saved.slopes, &saved.batches);

    let mut moments = vec![Moments::default(); batches.count()];
    if !unseen.is_empty() {
        matrix.for_each_block(|block| -> Result<()> {
            let model = read(block)?;
            for &batch in &unseen {
                let summaries = summarise(block, &members[batch], &model, &covariates).into_iter().zip(&model.sds);
                summaries
                    .filter(|(own, sd)| own.varies() && **sd > 0.0)
                    .for_each(|(own, &sd)| moments[batch].add(&own, 0.0, sd));
            }
            Ok(())
        })?;
    }
    if let Some(&batch) = unseen.iter().find(|&&batch| moments[batch].features() < 2) {
        refuse!(
            at = flags.input,
            format!("fewer than two features vary in batch '{}'", batches.names[batch]),
            "leave it out"
        );
    }
    let priors: Vec<BatchPrior> = moments.iter().map(Moments::prior).collect();

    let mut writer = Writer::create(flags, matrix.samples(), &batches, covariates.clone())?;
    matrix.for_each_block(|block| {
        let model = read(block)?;
        let step = |batch: usize| match places[batch] {
            Some(place) => (model.shifts[place].clone(), model.gains[place].clone()),
            None => {
                let summaries = summarise(block, &members[batch], &model, &covariates).into_iter().zip(&model.sds);
                summaries.map(|(own, &sd)| priors[batch].shrink(&own, 0.0, sd, true)).unzip()
            }
        };
        let (shifts, gains) = (0..batches.count()).map(step).unzip();
        writer.write(&matrix.features().slice(block.range()), block, &Adjustments { shifts, gains, ..model })
    })?;
    let record = Unconfounding {
        protected: saved.columns_in(&sheet).into_iter().map(String::from).collect(),
        unseen_batches: Some(unseen.iter().map(|&batch| batches.names[batch].clone()).collect()),
        ..Unconfounding::new(saved.method, &factor.name, &batches.names, &batches.sizes)
    };
    let step = context.step(&record);
    commit(writer.finish(&matrix.metadata, &record, step.clone(), step)?)?;
    tracing::info!("adjusted {} samples with the saved model", matrix.samples().len());
    Ok(())
}

/// Each feature in these samples, as it departs from what the model expects.
fn summarise(block: &Block, samples: &[usize], model: &Adjustments, covariates: &Mat<f64>) -> Vec<InBatch> {
    let mut summaries = vec![InBatch { size: samples.len() as f64, ..InBatch::default() }; block.rows];
    let mut expected = vec![0.0; block.rows];
    for &sample in samples {
        model.expect(covariates.as_ref(), sample, 0, &mut expected);
        let departures = block.column(sample).iter().zip(&expected).map(|(value, expected)| value - expected);
        for (summary, departure) in summaries.iter_mut().zip(departures).filter(|(_, departure)| !departure.is_nan()) {
            let gap = departure - summary.mean;
            summary.count += 1.0;
            summary.mean += gap / summary.count;
            summary.squares += gap * (departure - summary.mean);
        }
    }
    summaries
}
