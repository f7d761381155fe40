//! Fits every feature, and gives one run of rows for each contrast and test, in bounded memory.

use bunhill_fitting::{Answers, FittedModel, Questions, Study};
use bunhill_stage::Result;
use bunhill_tables::Frame;

use crate::rows::{Layout, Rows};

/// The most numbers that are held at once: 200 MB. More questions take another pass over the matrix.
const MOST_NUMBERS: usize = 25_000_000;
/// The numbers that a feature has in any case, and for each question.
const NUMBERS: [usize; 2] = [4, 3];
/// The most rows that are made into a frame at once: one row group.
const RUN_ROWS: usize = 1 << 17;

/// Where the rows go, in order.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Frame) -> Result<()>;

/// The number of questions whose answers can be held for so many features. It can be zero.
fn affordable(rows: usize) -> usize {
    (MOST_NUMBERS / rows.max(1)).saturating_sub(NUMBERS[0]) / NUMBERS[1]
}

/// Whether all the answers can be held at once.
pub(crate) fn takes_one_pass(study: &Study) -> bool {
    let questions: usize = study.experiments.iter().map(|experiment| experiment.names().count()).sum();
    questions + 2 * (study.experiments.len() - 1) <= affordable(study.matrix.rows())
}

/// The questions of each pass over a matrix.
pub(crate) fn passes(fitted: &FittedModel, rows: usize) -> impl Iterator<Item = Questions> {
    let Questions { contrasts, tests } = fitted.questions();
    let (contrasts, all, at_once) = (contrasts.len(), contrasts.len() + tests.len(), affordable(rows).max(1));
    (0..all).step_by(at_once).map(move |first| {
        let end = all.min(first + at_once);
        Questions {
            contrasts: first.min(contrasts)..end.min(contrasts),
            tests: first.saturating_sub(contrasts)..end.saturating_sub(contrasts),
        }
    })
}

/// Writes the answers to all of a model's questions, and first finds them unless they are `known`.
pub(crate) fn write(fitted: &FittedModel, known: Option<Answers>, layout: Layout, sink: Sink) -> Result<()> {
    let features = fitted.matrix.features();
    if let Some(answers) = known {
        return write_answers(fitted, &fitted.questions(), features, &answers, layout, sink);
    }
    for questions in passes(fitted, features.rows()) {
        // The rows of a lone question need not wait for the last feature.
        let is_alone = questions.contrasts.len() + questions.tests.len() == 1;
        let (mut held, mut first, mut rows) = (Answers::default(), 0, Rows::of(fitted, &questions, layout));
        fitted.stream(&questions, |block, more| {
            held.append(more);
            if is_alone && held.rows() >= RUN_ROWS && block.range().end < features.rows() {
                let run = features.slice(first..block.range().end);
                write_runs(&mut rows[0], &run, &std::mem::take(&mut held), sink)?;
                first = block.range().end;
            }
            Ok(())
        })?;
        finish(rows, &features.slice(first..features.rows()), &held, sink)?;
    }
    Ok(())
}

/// Writes these answers, which are of all the features.
pub(crate) fn write_answers(
    fitted: &FittedModel,
    questions: &Questions,
    features: &Frame,
    answers: &Answers,
    layout: Layout,
    sink: Sink,
) -> Result<()> {
    finish(Rows::of(fitted, questions, layout), features, answers, sink)
}

fn finish(questions: Vec<Rows>, features: &Frame, answers: &Answers, sink: Sink) -> Result<()> {
    for mut rows in questions {
        write_runs(&mut rows, features, answers, sink)?;
        rows.log();
    }
    Ok(())
}

/// A shard without features still gives a frame, for its columns.
fn write_runs(rows: &mut Rows, features: &Frame, answers: &Answers, sink: Sink) -> Result<()> {
    let mut starts = (0..features.rows().max(1)).step_by(RUN_ROWS);
    starts.try_for_each(|start| sink(rows.frame(features, answers, start..features.rows().min(start + RUN_ROWS))?))
}
