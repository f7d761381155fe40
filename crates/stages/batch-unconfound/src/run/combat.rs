//! Fits ComBat and adjusts the matrix.

use std::collections::HashMap;

use bunhill_contracts::AdjustmentMethod;
use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_design::list;
use bunhill_stage::{Context, DesignFlags, ReadFlags, Result, refuse};
use bunhill_stats::linalg::Basis;
use bunhill_tables::{Block, commit};
use rayon::prelude::*;

use super::model::Saved;
use super::writer::Writer;
use crate::adjustment::Adjustments;
use crate::batches::Batches;
use crate::checks::{batches_to_fit, check_unadjusted, joined};
use crate::combat::{BatchPrior, Covariates, Gatherer, Summariser, Summary};
use crate::flags::Args;
use crate::rows::{map_tiles, values_of};

/// Runs `--method combat`.
pub fn run(flags: &Args, context: &Context) -> Result<()> {
    let (matrix, sheet) = flags.open()?;
    let (matrix, sheet) = joined(&matrix, &sheet, AdjustmentMethod::Combat, flags.allow_adjusted, context)?;
    let factor = sheet.factor(flags.batch.as_deref().unwrap_or_default())?;
    let batches = batches_to_fit(&factor, &sheet)?;
    let reference = flags.reference_batch.as_deref().map(|level| factor.level(level)).transpose()?;
    if let Some(batch) = reference.filter(|&batch| batches.sizes[batch] == 1) {
        refuse!(
            format!("the reference batch '{}' has one sample, so its scatter is unknown", batches.names[batch]),
            "choose another"
        );
    }
    let covariates = Covariates::new(&flags.design, flags.pair_by.as_deref(), &sheet, &factor.name)?;
    let coded = covariates.code(&factor.name, sheet.samples().len(), None)?;
    let design: Vec<Vec<f64>> = (0..coded.ncols()).map(|term| coded.col_as_slice(term).to_vec()).collect();
    let rank = Basis::spanning(batches.indicators().chain(design.clone())).rank();
    let summariser = Summariser::new(&batches, coded.as_ref()).filter(|_| rank == batches.count() + design.len());
    let Some(summariser) = summariser else {
        let kept = [&["input", "samples", "batch", "adjusted"][..], &DesignFlags::NAMES, &ReadFlags::NAMES].concat();
        let is_asked = ["variable", "contrast", "contrasts"].iter().any(|flag| context.given(flag));
        let comparison: &[&str] = if is_asked { &[] } else { &["--variable", "COL", "--reference", "LEVEL"] };
        refuse!(
            format!(
                "ComBat cannot tell {} from the batches in '{}', with which it is confounded",
                list(&covariates.names()),
                factor.name
            ),
            format!(
                "the Gibbs sampler can:\n  {}",
                context.instead("batch-unconfound", &kept, &[comparison, &["-o", "calls.parquet"]].concat())
            )
        );
    };
    if rank == sheet.samples().len() {
        refuse!("the batches and covariates leave no scatter among the {rank} samples", "use fewer covariates");
    }
    match covariates.names()[..] {
        [] => tracing::info!("no covariate is protected: groups that are uneven across batches will be flattened"),
        ref names => tracing::info!("protecting {}", list(names)),
    }
    let mut writer = Writer::create(flags, matrix.samples(), &batches, coded)?;

    let summarise = |block: &Block| map_tiles(values_of(block), |_, tile| summariser.summarise(tile));
    let (mut gatherer, mut resident) = (Gatherer::new(batches.count(), reference), None);
    let mut notes: HashMap<usize, String> = HashMap::new();
    matrix.for_each_block(|block| -> Result<()> {
        if block.start == 0 && !flags.allow_adjusted {
            check_unadjusted(&matrix, values_of(block), &design, &batches)?;
        }
        let summaries = summarise(block);
        for (row, summary) in block.range().zip(&summaries) {
            gatherer.add(summary);
            notes.extend(note(summary, &batches, reference).map(|note| (row, note)));
        }
        resident = matrix.is_resident().then_some(summaries);
        Ok(())
    })?;
    let informative = gatherer.features();
    if informative < 2 {
        refuse!(
            at = flags.input,
            "ComBat needs two features that vary in every batch, and found {informative}",
            "remove any batch that is empty or constant"
        );
    }
    let combat = gatherer.finish();

    let mut features = matrix.features().clone();
    if !notes.is_empty() {
        tracing::warn!(
            "{} features are constant or absent in some batch; the column batch_status says which",
            notes.len()
        );
        features.put_text("batch_status", (0..matrix.rows()).map(|row| notes.get(&row).map_or("ok", String::as_str)));
    }
    matrix.for_each_block(|block| {
        let summaries = resident.take().unwrap_or_else(|| summarise(block));
        let rows: Vec<_> = summaries.into_par_iter().map(|summary| combat.adjust(&summary)).collect();
        writer.write(&features.slice(block.range()), block, &Adjustments::new(&rows))
    })?;

    let record = Unconfounding {
        protected: covariates.names().into_iter().map(String::from).collect(),
        features_in_priors: informative,
        priors: combat.priors.iter().map(BatchPrior::recorded).collect(),
        ..Unconfounding::new(AdjustmentMethod::Combat, &factor.name, &batches.names, &batches.sizes)
    };
    let saved = Saved::new(&record, covariates, design.len());
    commit(writer.finish(&matrix.metadata, &record, context.step(&record), context.step(saved))?)?;
    tracing::info!("adjusted {} features in {} batches", matrix.rows(), batches.count());
    Ok(())
}

/// What was unusual about a feature's adjustment.
fn note(summary: &Summary, batches: &Batches, reference: Option<usize>) -> Option<String> {
    summary.shortfall?;
    let each = summary.batches.iter().zip(&batches.names);
    let each = each.filter_map(|(batch, name)| Some(format!("{} in batch {name}", batch.shortfall()?)));
    Some(match summary.centre(reference) {
        _ if summary.batches.iter().all(|batch| batch.count == 0.0) => "all missing".to_owned(),
        _ if summary.confounded => "not adjusted: its missing values confound the batches with a covariate".to_owned(),
        centre if centre.is_nan() => "not adjusted: absent in the reference batch".to_owned(),
        _ => each.collect::<Vec<_>>().join("; "),
    })
}
