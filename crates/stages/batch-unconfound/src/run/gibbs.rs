//! Runs the Gibbs sampler, and writes the calls and the adjusted matrix.

use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_design::{Analysis, Bridging, Coding, Formula, Sheet};
use bunhill_stage::{Context, DesignFlags, Result, refuse};
use bunhill_stats::linalg::Mat;
use bunhill_tables::{Block, Kind, TableWriter, commit};
use rayon::prelude::*;

use super::calls::{Calls, Row};
use super::covariates::Covariates;
use super::saved::Saved;
use super::training::Trained;
use super::writer::Writer;
use super::{controls, open};
use crate::adjustment::{Adjustment, Adjustments};
use crate::batches::Batches;
use crate::gibbs::{Outcome, Shifts};
use crate::{Args, Method};

/// Runs `--method gibbs`.
pub fn run(flags: &Args, context: &Context) -> Result<()> {
    let (matrix, sheet) = open(flags, Method::Gibbs, context)?;
    let batch = sheet.factor(flags.batch.as_deref().unwrap_or_default())?;
    let analyses = analyses(flags, &sheet, &batch.name)?;
    let adjusts = flags.adjusted.is_some() || flags.save_model.is_some();
    if adjusts && (analyses.len() > 1 || analyses[0].samples.len() < sheet.samples().len()) {
        refuse!(
            "an adjusted matrix needs one design for all samples",
            "make it in a run of its own, with --formula or --variable"
        );
    }
    let controls =
        flags.sampler.controls.as_deref().map(|path| controls::read(path, &matrix)).transpose()?.unwrap_or_default();
    let batches = Batches::new(&batch);
    let mut table = flags.output.as_deref().map(TableWriter::create).transpose()?;
    let mut writer = Writer::create(flags, matrix.samples(), &batches, Mat::zeros(sheet.samples().len(), 0))?;

    let mut summaries = Vec::new();
    for analysis in &analyses {
        let trained = Trained::new(flags, context, &matrix, analysis, &controls)?;
        let shifts =
            adjusts.then(|| Shifts::new(&trained.batches, trained.fits.iter().map(|(_, fit)| fit.reducer.layout())));
        if let Some(unseen @ 1..) = shifts.as_ref().map(Shifts::unseen) {
            tracing::warn!(
                "{unseen} differences between batches coincide with a covariate, or with a group that no contrast \
                 compares, and stay in the adjusted matrix"
            );
        }
        for (contrast, (name, fit)) in trained.fits.iter().enumerate() {
            let shifts = shifts.as_ref().filter(|_| contrast == 0);
            let mut rows = Vec::with_capacity(matrix.rows());
            trained.matrix.stream_blocks(|block| {
                let digest = |outcome: Outcome| (Row::new(&outcome), shifts.and_then(|_| batch_coordinates(outcome)));
                let (these, first): (Vec<Row>, Vec<_>) = trained.outcomes(contrast, block, digest).into_iter().unzip();
                rows.extend(these);
                let Some(shifts) = shifts else { return Ok(()) };
                writer.write(
                    &matrix.features().slice(block.range()),
                    block,
                    &adjustments(&trained, shifts, block, first),
                )
            })?;
            let calls = Calls::new(name, rows, flags.sampler.fdr);
            summaries.push(calls.summarise(fit, trained.factors));
            table.iter_mut().try_for_each(|table| calls.write(table, matrix.features()))?;
        }
    }

    let mut protected: Vec<String> =
        analyses.iter().flat_map(|analysis| analysis.design.formula.columns()).map(String::from).collect();
    protected.sort();
    protected.dedup();
    let record = Unconfounding {
        protected,
        controls: controls.iter().filter(|&&control| control).count(),
        contrasts: summaries,
        ..Unconfounding::new(Method::Gibbs.into(), &batch.name, &batches.names, &batches.sizes)
    };
    let step = context.step(&record);
    let calls = table.map(|table| table.finish(&matrix.metadata.then(Kind::Calls, step.clone()))).transpose()?;
    let saved = context.step(Saved::new(Method::Gibbs, &batch.name, &batches, Covariates::default(), 0));
    Ok(commit(writer.finish(&matrix.metadata, &record, step, saved)?.into_iter().chain(calls))?)
}

/// The designs that the flags ask for, without the batch.
pub fn analyses(flags: &Args, sheet: &Sheet, batch: &str) -> Result<Vec<Analysis>> {
    let mut analyses = Vec::new();
    for mut request in flags.design.requests(&[])? {
        prepare_formula(&mut request.formula, flags, batch)?;
        request.bridging = Bridging::None;
        analyses.push(request.resolve(sheet)?);
    }
    DesignFlags::check_names(
        analyses.iter().flat_map(|analysis| &analysis.contrasts).map(|contrast| contrast.name.as_str()),
    )?;
    Ok(analyses)
}

/// Takes the batch, which has its own model, out of a formula, and puts the pairs in.
pub fn prepare_formula(formula: &mut Formula, flags: &Args, batch: &str) -> Result<()> {
    if let Some(block) = formula.block.take().filter(|block| !block.eq_ignore_ascii_case(batch)) {
        refuse!(
            "batch-unconfound cannot fit (1|{block}). If each {block} has samples on both sides of the comparison, \
             use --pair-by {block}",
            "otherwise average the samples of each {block} first"
        );
    }
    if formula.uses(batch) {
        tracing::info!("'{batch}' is the batch, so its terms are left out of the formula");
        formula.remove(batch);
    }
    flags.pair_by.iter().for_each(|pairs| formula.include(pairs, Coding::Factor));
    Ok(())
}

fn batch_coordinates(outcome: Outcome) -> Option<Vec<f64>> {
    outcome.ok().map(|(_, posterior)| posterior.batch_coordinates)
}

/// A block's adjustments, given the batch coordinates of its features in the first contrast.
fn adjustments(trained: &Trained, shifts: &Shifts<'_>, block: &Block, first: Vec<Option<Vec<f64>>>) -> Adjustments {
    let later = |contrast| {
        if shifts.needs(contrast) { trained.outcomes(contrast, block, batch_coordinates) } else { Vec::new() }
    };
    let coordinates: Vec<_> = [first].into_iter().chain((1..trained.fits.len()).map(later)).collect();
    let adjustment = |row: usize| Adjustment::of_location(shifts.of(|contrast| coordinates[contrast][row].as_deref()));
    Adjustments::new(&(0..block.rows).into_par_iter().map(adjustment).collect::<Vec<_>>())
}
