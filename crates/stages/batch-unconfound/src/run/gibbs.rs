//! Runs the Gibbs sampler, and writes the calls and the adjusted matrix.

use bunhill_stage::features::read_controls;
use bunhill_stage::{Context, Result};
use bunhill_stats::linalg::Mat;
use bunhill_tables::{Block, Frame, Kind, TableWriter, commit};

use super::model::Saved;
use super::writer::Writer;
use crate::adjustment::Adjustments;
use crate::combat::Covariates;
use crate::flags::{Args, Centre};
use crate::options::Options;
use crate::study::{CallsSink, ShiftsSink, Study};

/// Runs `--method gibbs`.
pub fn run(flags: &Args, context: &Context) -> Result<()> {
    let (matrix, sheet) = flags.open()?;
    let sampler = &flags.sampler;
    let options = Options {
        requests: flags.design.requests(&[])?,
        batch: flags.batch.clone().unwrap_or_default(),
        pair_by: flags.pair_by.clone(),
        controls: sampler.controls.as_deref().map(|path| read_controls(path, &matrix)).transpose()?.unwrap_or_default(),
        latent: sampler.latent,
        centre: sampler.centre == Centre::Auto,
        fdr: sampler.fdr,
        chains: sampler.chains as usize,
        iterations: sampler.iterations.map(|iterations| iterations as usize),
        burn_in: sampler.burn_in as usize,
        allow_adjusted: flags.allow_adjusted,
        seed: context.seed,
    };
    let study = Study::new(&matrix, &sheet, &options, context)?;
    let (matrix, batches) = (&study.matrix, &study.batches);

    let mut table = flags.output.as_deref().map(TableWriter::create).transpose()?;
    let mut writer = Writer::create(flags, matrix.samples(), batches, Mat::zeros(matrix.samples().len(), 0))?;
    let mut write_calls = table.as_mut().map(|table| move |piece: &Frame| Ok(table.write(piece)?));
    let mut write_shifts =
        |block: &Block, shifts: &Adjustments| writer.write(&matrix.features().slice(block.range()), block, shifts);
    let record = study.run(
        write_calls.as_mut().map(|write| write as CallsSink<'_>),
        flags.adjusts().then_some(&mut write_shifts as ShiftsSink<'_>),
    )?;

    let step = context.step(&record);
    let calls = table.map(|table| table.finish(&matrix.metadata.then(Kind::Calls, step.clone()))).transpose()?;
    let saved = context.step(Saved::new(&record, Covariates::default(), 0));
    Ok(commit(writer.finish(&matrix.metadata, &record, step, saved)?.into_iter().chain(calls))?)
}
