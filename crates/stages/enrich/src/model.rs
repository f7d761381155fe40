//! The tests of sets under one fitted model.

use bunhill_contracts::records::enrich::{EnrichedContrast, Method};
use bunhill_fitting::FittedModel;
use bunhill_stage::{Result, refuse};
use bunhill_stats::linear::Fits;
use bunhill_stats::variance_prior::{Shape, VariancePrior};
use bunhill_tables::Block;

use crate::features::Moderated;
use crate::matching::Matched;
use crate::methods::score::Subjects;
use crate::methods::{camera, fry, score};
use crate::options::SetOptions;
use crate::results::{Enrichment, Tested};
use crate::scores;

/// Residuals of up to this many values (80 MB) are kept. More are computed again when the sets need them.
const KEPT_RESIDUALS: usize = 10_000_000;
/// The most samples whose scores a record keeps for the report.
const RECORDED_SAMPLES: usize = 500;

/// Every feature's fit, and its residuals if they are wanted and few enough to keep.
fn fit(fitted: &FittedModel, wants_residuals: bool) -> Result<(Fits, Vec<Block>)> {
    let is_kept = wants_residuals && fitted.matrix.rows() * fitted.experiment.units() <= KEPT_RESIDUALS;
    let (mut fits, mut kept) = (Fits::default(), Vec::new());
    fitted.stream_with_residuals(|_, more, residuals| {
        fits.append(more);
        kept.extend(is_kept.then_some(residuals));
        Ok(())
    })?;
    Ok((fits, kept))
}

pub(crate) fn test_model(
    fitted: &FittedModel,
    matched: &[Matched],
    options: &SetOptions,
    results: &mut Enrichment,
) -> Result<()> {
    let is_score = options.method == Method::Score;
    let (fits, kept) = fit(fitted, is_score)?;
    let weighting = &fitted.shared.weighting;
    let shape = if is_score && weighting.voom.is_none() { Shape::Trend } else { Shape::Constant };
    let Some(prior) = VariancePrior::fit(&fits.variances(), &fits.df, &fits.mean, shape, weighting.glm.is_some())
    else {
        refuse!(
            at = fitted.matrix.path(),
            "no feature has a residual variance",
            "the design needs replicates that differ"
        )
    };
    let moderated = Moderated::new(fits, &prior);
    let residuals = |visit: &mut dyn FnMut(&Block)| {
        if kept.is_empty() {
            return fitted.stream_with_residuals(|_, _, residuals| {
                visit(&residuals);
                Ok(())
            });
        }
        kept.iter().for_each(visit);
        Ok(())
    };

    let (mut merits, mut genes, mut subjects) = (Vec::new(), Vec::new(), Vec::new());
    let (first, mut drawn) = (results.record.contrasts.len(), Vec::new());
    for (position, contrast) in fitted.experiment.analysis.contrasts.iter().enumerate() {
        let ranking = moderated.ranking(position);
        let own_merits = moderated.merits(&ranking);
        if own_merits != merits {
            merits = own_merits;
            genes = matched.iter().map(|own| own.genes(&merits, options)).collect();
            let each =
                genes.iter().filter(|_| is_score).map(|genes| Subjects::new(fitted, &moderated, genes, &residuals));
            subjects = each.collect::<Result<_>>()?;
        }
        let normal_scores = || camera::normal_scores(&moderated, &ranking);
        let mut tested = Vec::new();
        for (index, (matched, genes)) in matched.iter().zip(&genes).enumerate() {
            let tests = match (options.method, options.assumed_correlation()) {
                (Method::Score, _) => score::test(fitted, position, (&moderated, &ranking), genes, &subjects[index]),
                (Method::Fry, _) => fry::test(fitted, position, &prior, genes)?,
                (Method::Camera, Some(correlation)) => camera::with_correlation(&normal_scores(), genes, correlation),
                (Method::Camera, None) => {
                    camera::with_estimated_correlation(fitted, position, (&moderated, &normal_scores()), genes)?
                }
            };
            tested.push(Tested { collection: matched.collection, genes, tests });
        }
        drawn.extend(results.add(&contrast.name, &ranking, &tested)?);
    }
    record_scores(fitted, &drawn, &mut results.record.contrasts[first..])
}

/// Gives the top sets of a model's contrasts, whose features are `drawn`, their scores in the samples.
fn record_scores(fitted: &FittedModel, drawn: &[Vec<u32>], records: &mut [EnrichedContrast]) -> Result<()> {
    let analysis = &fitted.experiment.analysis;
    let count = fitted.matrix.samples().len();
    let shown = count.min(RECORDED_SAMPLES);
    let samples: Vec<usize> = (0..shown).map(|place| place * count / shown).collect();
    let drawn: Vec<&[u32]> = drawn.iter().map(Vec::as_slice).collect();
    let (_, means) = scores::counts_and_means(&fitted.matrix)?;
    let scores = scores::of_sets(&fitted.matrix, &samples, &means, &drawn)?;
    let mut rows = 0..drawn.len();
    for (record, contrast) in records.iter_mut().zip(&analysis.contrasts) {
        let first_factor = || analysis.design.factors().next().map(|(_, factor)| factor.name.clone());
        record.variable = contrast.compares.as_ref().map(|compared| compared.variable.clone()).or_else(first_factor);
        let levels = record.variable.as_ref().and_then(|variable| analysis.sheet.cells(variable).ok());
        let level = |sample: usize| levels.and_then(|levels| levels[sample].clone()).unwrap_or_default();
        record.samples =
            samples.iter().map(|&sample| [fitted.matrix.samples()[sample].clone(), level(sample)]).collect();
        for (top, row) in record.top.iter_mut().zip(&mut rows) {
            top.scores = scores.row(row).map(|score| (!score.is_nan()).then_some(score as f32)).collect();
        }
    }
    Ok(())
}
