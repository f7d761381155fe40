//! The stage as a function.

use bunhill_contracts::records::contrast::{Contrasted, Shard};
use bunhill_design::Sheet;
use bunhill_fitting::{Options, Shared, Study};
use bunhill_stage::{Context, Result, Warnings};
use bunhill_tables::{Frame, Matrix};

use crate::effects::{self, Layout, Sink};
use crate::spots;

/// The result of [`estimate`].
#[derive(Debug)]
pub struct Effects {
    /// A row for each feature and contrast, one contrast after another.
    pub table: Frame,
    /// The models, and what their features share.
    pub record: Contrasted<Shared>,
    /// The warnings that were logged.
    pub warnings: Vec<String>,
}

/// Estimates the contrasts and tests of `options` for every feature of a matrix on the log2 scale.
/// The seed chooses the features from which shared parameters are fitted.
pub fn estimate(matrix: &Matrix, sheet: &Sheet, options: &Options, seed: u64) -> Result<Effects> {
    let mut frames = Vec::new();
    let (record, warnings) = Warnings::of(|| {
        let study = Study::new(matrix, sheet, options, &Context::new("contrast", seed))?;
        let mut keep = |frame| {
            frames.push(frame);
            Ok(())
        };
        Job::default().run(&study, Some(&mut keep))
    });
    Ok(Effects { record: record?, table: Frame::concat(&frames)?, warnings })
}

/// Which rows to give, and from what.
#[derive(Default)]
pub(crate) struct Job {
    pub(crate) shard: Option<Shard>,
    pub(crate) spots: bool,
    /// What each model's features share, if that was fitted before.
    pub(crate) saved: Vec<Shared>,
}

impl Job {
    /// Without a sink, it fits only what the features share.
    pub(crate) fn run(self, study: &Study, mut sink: Option<Sink>) -> Result<Contrasted<Shared>> {
        let with_tests = study.experiments.iter().any(|experiment| !experiment.analysis.tests.is_empty());
        let layout = Layout { with_tests };
        let (mut saved, mut models, mut spots) = (self.saved.into_iter(), Vec::new(), None);
        for experiment in &study.experiments {
            let mut fitted = match saved.next() {
                Some(shared) => study.apply(experiment, shared)?,
                None => study.fit(experiment)?,
            };
            if let Some(shard) = self.shard {
                fitted.matrix = fitted.matrix.with_rows(shard.rows(fitted.matrix.rows()));
            }
            match &mut sink {
                Some(sink) if self.spots => spots = spots.or(Some(spots::write(&fitted, layout, sink)?)),
                Some(sink) => effects::write(&fitted, layout, sink)?,
                None => {}
            }
            models.push(fitted.describe());
        }
        let voom = study.has_counts();
        let (batch, ignored) = (study.options.batch.clone(), study.options.ignore.clone());
        Ok(Contrasted { analysis: String::new(), shard: self.shard, voom, glm: false, batch, ignored, models, spots })
    }
}
