//! The stage as a function.

use bunhill_contracts::records::contrast::{Contrasted, Shard};
use bunhill_design::Sheet;
use bunhill_fitting::{Options, Shared, Study};
use bunhill_stage::{Context, Result, Warnings};
use bunhill_tables::{Frame, Matrix};

use crate::effects::{self, Sink};
use crate::rows::Layout;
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
        let (mut saved, mut models) = (self.saved.into_iter(), Vec::new());
        let may_hold = sink.is_some() && self.shard.is_none() && !self.spots && effects::takes_one_pass(study);
        for experiment in &study.experiments {
            let (mut fitted, answers) = match saved.next() {
                Some(shared) => (study.apply(experiment, shared)?, None),
                None if may_hold => study.fit_and_answer(experiment)?,
                None => (study.fit(experiment)?, None),
            };
            // Only one model's values are held at a time.
            if study.experiments.len() > 1 || self.shard.is_some() {
                let rows = fitted.matrix.rows();
                fitted.matrix = fitted.matrix.with_rows(self.shard.map_or(0..rows, |shard| shard.rows(rows)));
            }
            models.push((fitted, answers));
        }
        let described: Vec<_> = models.iter().map(|(fitted, _)| fitted.describe()).collect();
        let (layout, mut spots) = (Layout::of(models.iter().map(|(fitted, _)| fitted)), None);
        for (fitted, answers) in models {
            match &mut sink {
                Some(sink) if self.spots => spots = spots.or(Some(spots::write(&fitted, layout, sink)?)),
                Some(sink) => effects::write(&fitted, answers, layout, sink)?,
                None => {}
            }
        }
        Ok(Contrasted {
            analysis: String::new(),
            shard: self.shard,
            voom: described.iter().any(|model| model.shared.weighting.voom.is_some()),
            glm: described.iter().any(|model| model.shared.weighting.glm.is_some()),
            batch: study.options.batch.clone(),
            ignored: study.options.ignore.clone(),
            models: described,
            spots,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bunhill_design::{Comparison, Request};
    use bunhill_tables::{Block, BlockStore, Kind, Metadata, Scale};

    use super::*;

    #[test]
    fn estimates_a_difference_and_returns_its_warnings() {
        let samples: Vec<String> = (1..=5).map(|number| format!("s{number}")).collect();
        let (mut features, mut values, mut sheet) = (Frame::default(), BlockStore::default(), Frame::default());
        features.put_text("feature", ["up", "flat"]);
        let by_sample = vec![5.0, 8.1, 5.2, 7.8, 7.0, 7.9, 7.4, 8.0, 6.0, 6.5];
        values.push(Block { start: 0, rows: 2, columns: 5, values: by_sample }).unwrap();
        sheet.put_text("sample", &samples[..4]).put_text("group", ["a", "a", "b", "b"]);
        let metadata = Metadata { scale: Some(Scale::Log2), ..Metadata::new(Kind::Matrix) };
        let matrix = Matrix::from_blocks(Path::new("matrix"), metadata, features, samples, values).unwrap();
        let comparison = Comparison { name: None, variable: "group".into(), reference: Some("a".into()), target: None };
        let request = Request { comparisons: vec![comparison], ..Request::default() };
        let options = Options { requests: vec![request], ..Options::default() };

        let effects = estimate(&matrix, &Sheet::new("sheet", &sheet).unwrap(), &options, 1).unwrap();
        let estimates = effects.table.numbers("estimate").unwrap();
        assert!((estimates[0] - 2.1).abs() < 1e-12 && estimates[1].abs() < 1e-12, "{estimates:?}");
        assert_eq!(effects.record.models[0].contrasts, ["b_vs_a"]);
        assert!(effects.warnings.iter().any(|warning| warning.contains("'s5'")), "{:?}", effects.warnings);
    }
}
