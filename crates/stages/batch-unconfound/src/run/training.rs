//! Fits the shared parameters of one design's contrasts, on a seeded subsample of features.

use bunhill_design::Analysis;
use bunhill_stage::{Context, Error, Result, refuse, scale};
use bunhill_stats::latent::{FactorCount, Residuals, estimators};
use bunhill_stats::linalg::{Basis, MatRef, from_columns};
use bunhill_stats::random::{hash_id, subsample};
use bunhill_stats::simd::dot;
use bunhill_tables::{Block, Matrix};

use super::controls::{check_typical, check_unselected};
use super::{batches_to_fit, check_unadjusted, values_of};
use crate::Args;
use crate::batches::Batches;
use crate::counts::Counts;
use crate::gibbs::layout::Layout;
use crate::gibbs::{Feature, Fit, Outcome, Reducer, Schedule};
use crate::rows::map_tiles;

/// The fewest features, or controls, from which batch effects can be learned.
const FEWEST_FEATURES: usize = 30;
/// The features needed for each factor's slope.
const FEATURES_PER_FACTOR: usize = 25;

/// One design, fitted.
pub struct Trained {
    /// The matrix, with the design's samples.
    pub matrix: Matrix,
    /// Their batches.
    pub batches: Batches,
    counts: Option<Counts>,
    /// Whether each feature is a control; empty if none is.
    controls: Vec<bool>,
    /// Each contrast's name and model.
    pub fits: Vec<(String, Fit)>,
    /// The number of hidden factors.
    pub factors: usize,
}

impl Trained {
    /// Fits every contrast of `analysis`.
    pub fn new(
        flags: &Args,
        context: &Context,
        matrix: &Matrix,
        analysis: &Analysis,
        controls: &[bool],
    ) -> Result<Self> {
        let batch = analysis.sheet.factor(flags.batch.as_deref().unwrap_or_default())?;
        let (batches, matrix) = (batches_to_fit(&batch, &analysis.sheet)?, matrix.with_samples(&analysis.samples));
        let layouts = layouts(analysis, &batches)?;
        let whole = Basis::spanning(&layouts[0].directions);
        let df = analysis.samples.len() - whole.rank();
        if df == 0 {
            refuse!(
                format!("the design and the batches leave no replicates among the {} samples", whole.rank()),
                "add samples or drop a term"
            );
        }
        let rows = training_rows(&matrix, controls, batches.count() - 1, context.seed);
        let mut block = matrix.gather(&rows)?;
        let too_alike =
            || format!("{}: too few features vary within batches; are the replicates copies?", flags.input.display());
        let fit_counts =
            |sizes: Vec<f64>| Counts::fit(&block.values, &analysis.columns, &batches, &sizes).ok_or_else(too_alike);
        let counts = scale::library_sizes(&matrix)?.map(fit_counts).transpose().map_err(bunhill_stage::Refusal::new)?;
        if let Some(counts) = &counts {
            tracing::info!("these are log counts per million, so each value gets voom's precision weight");
            counts.flatten_silent(&mut block.values);
        }
        check_unadjusted(flags, &block, &analysis.columns, &batches)?;

        if let Some(path) = &flags.sampler.controls {
            let marked: Vec<usize> = (0..rows.len()).filter(|&row| controls[rows[row]]).collect();
            check_unselected(path, values_of(&block), &marked, &analysis.columns, &batches)?;
        }

        let (wanted, removed) = match flags.sampler.latent {
            FactorCount::Auto => (df.min(8), 2),
            FactorCount::Fixed(count) if count <= df.min(50) => (count, count),
            FactorCount::Fixed(count) => {
                refuse!(format!("--latent {count}: these samples allow at most {} factors", df.min(50)))
            }
        };
        let learners = rows.iter().filter(|&&row| controls.get(row) != Some(&false)).count();
        let mut factors = Residuals::new(values_of(&block), &whole).components(wanted.min(df / 3), false).directions;
        factors.truncate(wanted.min(learners / FEATURES_PER_FACTOR));
        let removed = removed.min(df / 3).min(factors.len());

        let mut trained =
            Self { matrix, batches, counts, controls: controls.to_vec(), fits: Vec::new(), factors: factors.len() };
        let schedule = Schedule {
            chains: flags.sampler.chains as usize,
            burn_in: flags.sampler.burn_in as usize,
            iterations: flags.sampler.iterations.unwrap_or(150) as usize,
            doublings: if flags.sampler.iterations.is_some() { 0 } else { 4 },
            seed: context.seed,
        };
        let ids: Vec<&str> = trained.matrix.ids().collect();
        let keys: Vec<u64> = rows.iter().map(|&row| hash_id(ids[row], context.seed)).collect();
        for (contrast, layout) in analysis.contrasts.iter().zip(layouts) {
            tracing::info!("{}: the layout is {}", contrast.name, layout.describe());
            let reducer = Reducer::new(layout, &factors, removed);
            let reduced = map_tiles(values_of(&block), |start, tile| {
                trained.weighted(tile, |tile, weights| {
                    reducer.reduce(tile, weights, |row| trained.is_control(rows[start + row]))
                })
            });
            // In the order of their ids' hashes, features get the same random numbers in any order of the rows.
            let mut keyed: Vec<(u64, Feature)> =
                keys.iter().zip(reduced).filter_map(|(&key, feature)| Some((key, feature.ok()?))).collect();
            keyed.sort_by_key(|&(key, _)| key);
            let features: Vec<Feature> = keyed.into_iter().map(|(_, feature)| feature).collect();
            check_enough(flags, &contrast.name, &features)?;
            let fit = Fit::new(reducer, &features, schedule)
                .ok_or_else(|| Error::Refused(bunhill_stage::Refusal::new(too_alike())))?;
            trained.fits.push((contrast.name.clone(), fit));
        }
        Ok(trained)
    }

    /// Hands `work` some features, with their weights if they are counts.
    fn weighted<T>(
        &self,
        values: MatRef<'_, f64>,
        work: impl FnOnce(MatRef<'_, f64>, Option<MatRef<'_, f64>>) -> T,
    ) -> T {
        match self.counts.as_ref().map(|counts| counts.weigh(values)) {
            Some([values, weights]) => work(values.as_ref(), Some(weights.as_ref())),
            None => work(values, None),
        }
    }

    fn is_control(&self, row: usize) -> bool {
        self.controls.get(row) == Some(&true)
    }

    /// What `digest` makes of the outcome, for one contrast, of each feature of a block.
    pub fn outcomes<T: Send>(&self, contrast: usize, block: &Block, digest: impl Fn(Outcome) -> T + Sync) -> Vec<T> {
        map_tiles(values_of(block), |start, tile| {
            let is_control = |row| self.is_control(block.start + start + row);
            let outcomes = self.weighted(tile, |tile, weights| self.fits[contrast].1.apply(tile, weights, is_control));
            outcomes.into_iter().map(&digest).collect()
        })
    }
}

/// The layout of each contrast, which must compare samples with each other.
fn layouts(analysis: &Analysis, batches: &Batches) -> Result<Vec<Layout>> {
    let (model, constant) = (Basis::spanning(&analysis.columns), vec![1.0; analysis.samples.len()]);
    if !model.contains(&constant) {
        refuse!(
            format!("the formula '{}' has no baseline, which batch effects need", analysis.design.formula),
            "keep the intercept"
        );
    }
    let design = from_columns(constant.len(), &analysis.columns);
    let weights: Vec<Vec<f64>> = analysis.contrasts.iter().map(|contrast| contrast.weights.clone()).collect();
    let Some(estimators) = estimators(design.as_ref(), &model, &weights) else {
        refuse!(format!("the terms of '{}' are almost collinear", analysis.design.formula), "centre or drop one");
    };
    let layout = |(estimator, contrast): (&Vec<f64>, &bunhill_design::Contrast)| {
        if dot(estimator, &constant).abs() > 1e-6 * dot(estimator, estimator).sqrt() {
            refuse!(
                format!("'{}' is a level, not a difference, so no feature is null", contrast.name),
                "subtract another level from it"
            );
        }
        Ok(Layout::new(&model, estimator, batches))
    };
    estimators.iter().zip(&analysis.contrasts).map(layout).collect()
}

/// The rows to learn from: as many controls and as many other features as time and memory allow, in order.
fn training_rows(matrix: &Matrix, controls: &[bool], rank: usize, seed: u64) -> Vec<usize> {
    let by_time = (100_000 / rank).min(4_000_000 / (rank * rank)).clamp(500, 50_000);
    let most = by_time.min((15_000_000 / matrix.samples().len()).max(2000));
    let ids: Vec<&str> = matrix.ids().collect();
    let (marked, others): (Vec<usize>, Vec<usize>) = (0..ids.len()).partition(|&row| controls.get(row) == Some(&true));
    let choose =
        |rows: Vec<usize>| subsample(rows.iter().map(|&row| ids[row]), most, seed).into_iter().map(move |at| rows[at]);
    let mut rows: Vec<usize> = choose(marked).chain(choose(others)).collect();
    rows.sort_unstable();
    rows
}

fn check_enough(flags: &Args, contrast: &str, features: &[Feature]) -> Result<()> {
    let controls = features.iter().filter(|feature| feature.control).count();
    match &flags.sampler.controls {
        Some(path) if controls < FEWEST_FEATURES => refuse!(
            at = path,
            "{controls} controls can be tested for '{contrast}', and batch effects cannot be learned from fewer \
             than {FEWEST_FEATURES}",
            "list more, or leave out --controls"
        ),
        Some(path) if controls == features.len() => {
            refuse!(at = path, "every feature is a control", "list fewer")
        }
        Some(path) => check_typical(path, features),
        None if features.len() < FEWEST_FEATURES => refuse!(
            at = flags.input,
            format!(
                "{} features can be tested for '{contrast}', and batch effects cannot be learned from fewer than \
             {FEWEST_FEATURES}",
                features.len()
            ),
            "give the whole matrix"
        ),
        None => Ok(()),
    }
}
