//! Applies a saved adjustment to new samples.
//!
//! A sample from a batch that the model knows gets that batch's shift and gain, whatever else is in the file.
//! An unseen batch is brought to a ComBat model's saved means and SDs, by ComBat's own shrinkage on its samples.
//! A Gibbs model refuses it: its batches go with its groups, so a new batch's mean cannot be put down to either.

use std::collections::HashMap;
use std::path::Path;

use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_design::{Sheet, list};
use bunhill_stage::{Context, Result, refuse};
use bunhill_stats::linalg::Mat;
use bunhill_tables::{Block, Frame, Matrix, Model, commit};
use serde::{Deserialize, Serialize};

use super::covariates::Covariates;
use super::open;
use super::writer::Writer;
use crate::adjustment::Adjustments;
use crate::batches::Batches;
use crate::combat::{BatchPrior, InBatch, Moments};
use crate::{Args, Method};

/// What a model holds beside its table.
#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    method: Method,
    batch: String,
    batches: Vec<String>,
    samples: usize,
    covariates: Covariates,
    slopes: usize,
}

impl Saved {
    /// For a fit to the column `batch`, with so many slopes on these covariates.
    pub fn new(method: Method, batch: &str, batches: &Batches, covariates: Covariates, slopes: usize) -> Self {
        let (samples, batches) = (batches.of_sample.len(), batches.names.clone());
        Self { method, batch: batch.to_owned(), batches, samples, covariates, slopes }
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
    let (matrix, sheet) = open(flags, saved.method, context)?;
    let factor = sheet.factor(flags.batch.as_deref().unwrap_or(&saved.batch))?;
    let (batches, covariates) = (Batches::new(&factor), saved.code(&sheet)?);
    let rows = matching_rows(&matrix, &frame, path)?;
    let known = bunhill_design::Factor { levels: saved.batches.clone(), ..factor.clone() };
    let places: Vec<Option<usize>> = batches.names.iter().map(|name| known.level(name).ok()).collect();
    let members = factor.members();
    let unseen: Vec<usize> = (0..batches.count()).filter(|&batch| places[batch].is_none()).collect();
    for &batch in &unseen {
        let start = format!(
            "{}: batch '{}' is not among the model's ({})",
            sheet.file(),
            batches.names[batch],
            list(&saved.batches)
        );
        if saved.method == Method::Gibbs {
            refuse!(
                "{start}, and a Gibbs model cannot tell a new batch from its biology",
                "fit again with these samples included"
            );
        } else if batches.sizes[batch] == 1 {
            refuse!(
                "{start}, and its one sample cannot show its batch effect",
                "add more samples from it, or leave it out"
            );
        } else if saved.columns_in(&sheet).is_empty() && !saved.covariates.names().is_empty() {
            let columns = list(&saved.covariates.names());
            refuse!(
                "{start}, and without {columns} its batch effect cannot be told from its mix of groups",
                "add {columns} to the sheet; samples whose group is to be predicted must come from a known batch"
            );
        }
        tracing::warn!(
            "{start}. Its {} samples are brought to the saved means, which assumes that, covariates apart, they are \
             like the training samples",
            batches.sizes[batch]
        );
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
        ..Unconfounding::new(saved.method.into(), &factor.name, &batches.names, &batches.sizes)
    };
    let step = context.step(&record);
    commit(writer.finish(&matrix.metadata, &record, step.clone(), step)?)?;
    tracing::info!("adjusted {} samples with the saved model", matrix.samples().len());
    Ok(())
}

/// Each feature's row in the model. Only their order tells the rows of a repeated id apart.
fn matching_rows(matrix: &Matrix, model: &Frame, path: &Path) -> Result<Vec<usize>> {
    let ids = model.text("feature")?;
    let mut rows: HashMap<&str, Vec<usize>> = HashMap::new();
    (0..model.rows()).rev().for_each(|row| rows.entry(ids.value(row)).or_default().push(row));
    let repeated = matrix.ids().find(|id| rows.get(id).is_some_and(|rows| rows.len() > 1));
    let found = matrix.ids().map(|id| match rows.get_mut(id).and_then(Vec::pop) {
        Some(row) => Ok(row),
        None => refuse!(
            at = matrix.path(),
            format!("feature '{id}' is not in the model {}, or not as often", path.display()),
            "keep only the features that it was fitted to"
        ),
    });
    let found = found.collect::<Result<Vec<usize>>>()?;
    if let Some(id) = repeated.filter(|_| !found.is_sorted() || matrix.ids().any(|id| !rows[id].is_empty())) {
        refuse!(
            at = matrix.path(),
            format!(
                "ids such as '{id}' repeat, so the model {} needs all of their rows, and every row in its old order",
                path.display()
            )
        );
    }
    Ok(found)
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
