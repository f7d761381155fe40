//! The sampler, from a matrix and a sheet to calls and shifts.

use std::collections::BTreeSet;

use bunhill_contracts::AdjustmentMethod;
use bunhill_contracts::records::batch_unconfound::Unconfounding;
use bunhill_design::{Analysis, Sheet};
use bunhill_stage::{Context, Result, Warnings, refuse};
use bunhill_tables::{Block, Frame, Matrix};
use rayon::prelude::*;

use crate::adjustment::{Adjustment, Adjustments};
use crate::batches::Batches;
use crate::calls::{Calls, Row};
use crate::gibbs::{Outcome, Shifts};
use crate::options::Options;
use crate::training::Trained;
use crate::{checks, summary};

/// What the sampler found.
#[derive(Debug)]
pub struct Unconfounded {
    /// A row for each contrast and feature.
    pub calls: Frame,
    /// The layout and the shared parameters of each contrast.
    pub record: Unconfounding,
    /// The warnings that were logged.
    pub warnings: Vec<String>,
}

/// Separates each contrast from the batches in a matrix of log2 values, and calls the features that stand out.
pub fn unconfound(matrix: &Matrix, sheet: &Sheet, options: &Options) -> Result<Unconfounded> {
    let mut pieces = Vec::new();
    let (record, warnings) = Warnings::of(|| {
        let study = Study::new(matrix, sheet, options, &Context::new("batch-unconfound", options.seed))?;
        let mut keep = |piece: &Frame| {
            pieces.push(piece.clone());
            Ok(())
        };
        study.run(Some(&mut keep), None)
    });
    Ok(Unconfounded { record: record?, calls: Frame::concat(&pieces)?, warnings })
}

/// Takes consecutive pieces of the table of calls.
pub(crate) type CallsSink<'a> = &'a mut dyn FnMut(&Frame) -> Result<()>;
/// Takes consecutive blocks of the matrix, with their adjustments.
pub(crate) type ShiftsSink<'a> = &'a mut dyn FnMut(&Block, &Adjustments) -> Result<()>;

/// A matrix joined to its sheet, with its checked designs.
pub(crate) struct Study<'a> {
    pub(crate) matrix: Matrix,
    pub(crate) batches: Batches,
    column: String,
    analyses: Vec<Analysis>,
    options: &'a Options,
}

impl<'a> Study<'a> {
    pub(crate) fn new(matrix: &Matrix, sheet: &Sheet, options: &'a Options, context: &Context) -> Result<Self> {
        let (matrix, sheet) = checks::joined(matrix, sheet, AdjustmentMethod::Gibbs, options.allow_adjusted, context)?;
        let batch = sheet.factor(&options.batch)?;
        let requests = checks::prepare_requests(&options.requests, &batch.name, options.pair_by.as_deref())?;
        let analyses = checks::analyses(&requests, &sheet)?;
        for (request, analysis) in requests.iter().zip(&analyses) {
            checks::check_left_out(request, analysis, &batch.name, &sheet, &matrix)?;
        }
        Ok(Self { matrix, batches: Batches::new(&batch), column: batch.name, analyses, options })
    }

    /// Fits every contrast, in bounded memory.
    pub(crate) fn run(
        &self,
        mut calls: Option<CallsSink<'_>>,
        mut shifted: Option<ShiftsSink<'_>>,
    ) -> Result<Unconfounding> {
        let is_whole = matches!(&self.analyses[..], [only] if only.samples.len() == self.matrix.samples().len());
        if shifted.is_some() && !is_whole {
            refuse!(
                "an adjusted matrix needs one design for all samples",
                "make it in a run of its own, with --formula or --variable"
            );
        }
        let mut record = self.record();
        for analysis in &self.analyses {
            let trained = Trained::new(&self.matrix, analysis, self.options)?;
            let layouts = trained.fits.iter().map(|fit| fit.reducer.layout());
            let shifts = shifted.is_some().then(|| Shifts::new(&trained.batches, layouts));
            if let Some(unseen @ 1..) = shifts.as_ref().map(Shifts::unseen) {
                tracing::warn!(
                    "{unseen} differences between batches coincide with a covariate, or with a group that no contrast \
                     compares, and stay in the adjusted matrix"
                );
            }
            for (position, contrast) in analysis.contrasts.iter().enumerate() {
                let shifts = shifts.as_ref().filter(|_| position == 0);
                let mut found = Calls::new(contrast, self.matrix.rows(), self.options.fdr)?;
                trained.matrix.stream_blocks(|block| {
                    let digest =
                        |outcome: Outcome| (Row::new(&outcome), shifts.and_then(|_| batch_coordinates(outcome)));
                    let (rows, first): (Vec<Row>, Vec<_>) =
                        trained.outcomes(position, block, digest).into_iter().unzip();
                    found.add(block, rows)?;
                    match (shifts, &mut shifted) {
                        (Some(shifts), Some(sink)) => sink(block, &adjustments(&trained, shifts, block, first)),
                        _ => Ok(()),
                    }
                })?;
                let tally =
                    found.finish(self.matrix.features(), |piece| calls.as_mut().map_or(Ok(()), |sink| sink(piece)))?;
                record.contrasts.push(summary::summarise(contrast, &tally, &trained, position));
            }
        }
        Ok(record)
    }

    fn record(&self) -> Unconfounding {
        let Options { requests, controls, fdr, chains, .. } = self.options;
        let formulas = || self.analyses.iter().map(|analysis| &analysis.design.formula);
        let distinct = |columns: BTreeSet<&str>| columns.into_iter().map(String::from).collect();
        Unconfounding {
            formula: formulas().next().map(ToString::to_string),
            protected: distinct(formulas().flat_map(|formula| formula.columns()).collect()),
            ignored: distinct(requests.iter().flat_map(|request| &request.ignored).map(String::as_str).collect()),
            controls: controls.iter().filter(|&&is_control| is_control).count(),
            fdr: Some(*fdr),
            chains: Some(*chains),
            ..Unconfounding::new(AdjustmentMethod::Gibbs, &self.column, &self.batches.names, &self.batches.sizes)
        }
    }
}

fn batch_coordinates(outcome: Outcome) -> Option<Vec<f64>> {
    outcome.ok().map(|(_, posterior)| posterior.batch_coordinates)
}

/// A block's adjustments, given the batch coordinates of its features in the first contrast.
fn adjustments(trained: &Trained<'_>, shifts: &Shifts<'_>, block: &Block, first: Vec<Option<Vec<f64>>>) -> Adjustments {
    let later = |contrast| {
        if shifts.needs(contrast) { trained.outcomes(contrast, block, batch_coordinates) } else { Vec::new() }
    };
    let coordinates: Vec<_> = [first].into_iter().chain((1..trained.fits.len()).map(later)).collect();
    let adjustment = |row: usize| Adjustment::of_location(shifts.of(|contrast| coordinates[contrast][row].as_deref()));
    Adjustments::new(&(0..block.rows).into_par_iter().map(adjustment).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bunhill_contracts::records::batch_unconfound::LayoutKind;
    use bunhill_design::{Comparison, Request};
    use bunhill_stats::random::{normal, stream};
    use bunhill_tables::{BlockStore, Kind, Metadata, Scale};

    use super::*;

    #[test]
    fn calls_a_large_effect_among_batch_effects_without_a_process() {
        let (features, mut random) = (400, stream(1, 0));
        let shifts: Vec<f64> = (0..features).map(|_| 0.3 * normal(&mut random)).collect();
        let value = |cell: usize| {
            let (row, is_treated) = (cell % features, f64::from(cell / features >= 4));
            let effect = f64::from(row < 10) * if row < 5 { 6.0 } else { -6.0 };
            3.0 + (row % 10) as f64 + is_treated * (shifts[row] + effect) + 0.2 * normal(&mut random)
        };
        let block = Block { start: 0, rows: features, columns: 8, values: (0..8 * features).map(value).collect() };
        let samples: Vec<String> = (0..8).map(|sample| format!("s{sample}")).collect();
        let (mut ids, mut cells) = (Frame::default(), Frame::default());
        ids.put_text("feature", (0..features).map(|row| format!("g{row}")));
        cells.put_text("sample", &samples).put_text("group", "a a a a b b b b".split(' '));
        cells.put_text("run", "1 1 1 1 2 2 2 2".split(' '));
        let mut store = BlockStore::default();
        store.push(block).unwrap();
        let metadata = Metadata { scale: Some(Scale::Log2), ..Metadata::new(Kind::Matrix) };
        let matrix = Matrix::from_blocks(Path::new("m"), metadata, ids, samples, store).unwrap();

        let comparison = Comparison { name: None, variable: "group".into(), reference: Some("a".into()), target: None };
        let options = Options::new(vec![Request { comparisons: vec![comparison], ..Request::default() }], "run");
        let found = unconfound(&matrix, &Sheet::new("s", &cells).unwrap(), &options).unwrap();
        assert_eq!(found.calls.flags("called").unwrap()[..10], [true; 10]);
        assert_eq!(found.calls.numbers("direction").unwrap()[4..6], [1.0, -1.0]);
        assert_eq!(found.calls.numbers("n_target").unwrap(), [4.0; 400]);
        let fit = &found.record.contrasts[0];
        assert!(fit.layout == LayoutKind::Confounded && fit.called <= 12 && fit.bridging.len() == 3);
    }
}
