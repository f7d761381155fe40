//! Fits the shared parameters of one design's contrasts, on a seeded subsample of features.

mod features;

use std::collections::HashMap;

use bunhill_contracts::columns::FEATURE;
use bunhill_contracts::is_small_panel;
use bunhill_design::{Analysis, Contrast, Factor};
use bunhill_stage::{Error, Result, refusal, refuse, scale};
use bunhill_stats::latent::{FactorCount, Residuals, estimators};
use bunhill_stats::linalg::{Basis, MatRef, from_columns};
use bunhill_stats::random::hash_id;
use bunhill_stats::simd::dot;
use bunhill_tables::{Block, Matrix};
use features::{check_enough, filled, training_rows};

use crate::batches::Batches;
use crate::checks::{batches_to_fit, check_unadjusted};
use crate::controls::check_unselected;
use crate::counts::Counts;
use crate::gibbs::layout::Layout;
use crate::gibbs::{Feature, Fit, Outcome, Reducer, Schedule};
use crate::options::Options;
use crate::rows::{map_tiles, values_of};

/// The features needed for each factor's slope.
const FEATURES_PER_FACTOR: usize = 25;
/// The factors that `auto` takes, and how many of them are left out of the error variance.
const AUTOMATIC_FACTORS: (usize, usize) = (8, 2);
const MOST_FACTORS: usize = 50;
/// With more levels than this, filling a gap from the whole model would cost more than the sampler.
const MANY_LEVELS: usize = 50;
/// The iterations that each chain keeps, and how often they may be doubled.
const DEFAULT_SCHEDULE: (usize, usize) = (150, 4);

/// One design, fitted.
pub struct Trained<'a> {
    /// The matrix, with the design's samples.
    pub matrix: Matrix,
    /// Their batches.
    pub batches: Batches,
    /// Each contrast's model.
    pub fits: Vec<Fit>,
    /// The number of hidden factors.
    pub factors: usize,
    counts: Option<Counts>,
    /// By row, the first contrast's training features that have their own directions, which take long to find.
    reduced: HashMap<usize, Feature>,
    options: &'a Options,
}

impl<'a> Trained<'a> {
    /// Fits every contrast of `analysis`.
    pub fn new(matrix: &Matrix, analysis: &Analysis, options: &'a Options) -> Result<Self> {
        let batches = batches_to_fit(&analysis.sheet.factor(&options.batch)?, &analysis.sheet)?;
        let layouts = layouts(analysis, &batches)?;
        let pieces = training_rows(matrix, options, batches.count() - 1, analysis.samples.len());
        let matrix = matrix.with_samples(&analysis.samples);
        let mut block = matrix.gather(&pieces[0])?;
        let mut trained =
            Self { matrix, batches, fits: Vec::new(), factors: 0, counts: None, reduced: HashMap::new(), options };
        let reducers = trained.prepare(analysis, layouts, &pieces[0], &mut block)?;

        for (contrast, reducer) in analysis.contrasts.iter().zip(reducers) {
            let mut found = Vec::new();
            for rows in &pieces {
                if pieces.len() > 1 {
                    drop(std::mem::take(&mut block));
                    block = trained.matrix.gather(rows)?;
                }
                found.extend(trained.reduce(&reducer, rows, &block)?);
            }
            // In the order of their ids' hashes, features get the same random numbers in any order of the rows.
            found.sort_by_key(|&(key, ..)| key);
            let (rows, features): (Vec<usize>, Vec<Feature>) =
                found.into_iter().map(|(_, row, own)| (row, own)).unzip();
            trained.fits.push(trained.fit(contrast, reducer, &features)?);
            if trained.fits.len() == 1 {
                trained.reduced = rows.into_iter().zip(features).filter(|(_, own)| own.rotation.is_some()).collect();
            }
        }
        Ok(trained)
    }

    /// The testable features among these rows, each with its id's hash and its row.
    fn reduce(&self, reducer: &Reducer, rows: &[usize], block: &Block) -> Result<Vec<(u64, usize, Feature)>> {
        let ids = self.matrix.features().take(rows).text(FEATURE)?;
        let reduced = map_tiles(values_of(block), |start, tile| {
            let is_control = |row| self.options.is_control(rows[start + row]);
            self.weighted(tile, |tile, weights| reducer.reduce(tile, weights, is_control))
        });
        let keys = (0..rows.len()).map(|place| (hash_id(ids.value(place), self.options.seed), rows[place]));
        Ok(keys.zip(reduced).filter_map(|((key, row), feature)| Some((key, row, feature.ok()?))).collect())
    }

    /// Checks the values of these rows, and learns the weights and the hidden factors from them.
    fn prepare(
        &mut self,
        analysis: &Analysis,
        layouts: Vec<Layout>,
        rows: &[usize],
        block: &mut Block,
    ) -> Result<Vec<Reducer>> {
        let (options, whole) = (self.options, Basis::spanning(&layouts[0].directions));
        let (samples, df) = (analysis.samples.len(), analysis.samples.len() - whole.rank());
        if df == 0 {
            refuse!(
                "the design and the batches leave no replicates among the {samples} samples",
                "add samples or drop a term"
            );
        }
        if let Some(sizes) = scale::library_sizes(&self.matrix)? {
            let counts =
                Counts::fit(&block.values, &analysis.columns, &self.batches, &sizes).ok_or_else(|| self.too_alike())?;
            tracing::info!("these are log counts per million, so each value gets voom's precision weight");
            counts.flatten_silent(&mut block.values);
            self.counts = Some(counts);
        }
        if !options.allow_adjusted {
            check_unadjusted(&self.matrix, values_of(block), &analysis.columns, &self.batches)?;
        }
        let controls: Vec<usize> = (0..rows.len()).filter(|&row| options.is_control(rows[row])).collect();
        if !controls.is_empty() {
            check_unselected(values_of(block), &controls, &analysis.columns, &self.batches)?;
        }

        let most = df.min(MOST_FACTORS);
        let (wanted, removed) = match options.latent {
            FactorCount::Auto => AUTOMATIC_FACTORS,
            FactorCount::Fixed(count) if count <= most => (count, count),
            FactorCount::Fixed(count) => refuse!("--latent {count}: these samples allow at most {most} factors"),
        };
        let filled =
            largest_factor(analysis, |factor| factor.levels.len() > MANY_LEVELS).map(|pairs| filled(block, pairs));
        let residuals = Residuals::new(values_of(filled.as_ref().unwrap_or(block)), &whole);
        let mut factors = residuals.components(wanted.min(df / 3), false).directions;
        let learners = if options.controls.is_empty() { rows.len() } else { controls.len() };
        factors.truncate(wanted.min(learners / FEATURES_PER_FACTOR));
        self.factors = factors.len();
        let reducer = |layout: Layout| {
            let blocks = largest_factor(analysis, |factor| layout.is_covariate(factor));
            Reducer::new(layout, blocks, &factors, removed.min(df / 3).min(factors.len()))
        };
        Ok(layouts.into_iter().map(reducer).collect())
    }

    fn fit(&self, contrast: &Contrast, reducer: Reducer, features: &[Feature]) -> Result<Fit> {
        let (options, name) = (self.options, &contrast.name);
        tracing::info!("{name}: {}", contrast.description);
        tracing::info!("{name}: the layout is {}", reducer.layout().describe());
        check_enough(&self.matrix, options, name, features)?;
        let (iterations, doublings) = options.iterations.map_or(DEFAULT_SCHEDULE, |iterations| (iterations, 0));
        let schedule =
            Schedule { chains: options.chains, burn_in: options.burn_in, iterations, doublings, seed: options.seed };
        let normalization = self.matrix.metadata.normalization.as_ref();
        let most_are_unchanged = normalization.is_none_or(|known| known.assumes_most_unchanged());
        let centre = options.centre && most_are_unchanged && !is_small_panel(self.matrix.rows());
        Fit::new(reducer, features, schedule, centre).ok_or_else(|| self.too_alike())
    }

    fn too_alike(&self) -> Error {
        refusal!(
            at = self.matrix.path(),
            "too few features vary within batches",
            "check that the replicates are not copies"
        )
        .into()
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

    /// What `digest` makes of the outcome, for one contrast, of each feature of a block.
    pub fn outcomes<T: Send>(&self, contrast: usize, block: &Block, digest: impl Fn(Outcome) -> T + Sync) -> Vec<T> {
        map_tiles(values_of(block), |start, tile| {
            let is_control = |row| self.options.is_control(block.start + start + row);
            let known = |row| self.reduced.get(&(block.start + start + row)).filter(|_| contrast == 0).cloned();
            let fit = &self.fits[contrast];
            let reduced =
                self.weighted(tile, |tile, weights| fit.reducer.reduce_rest(tile, weights, is_control, known));
            fit.apply(reduced).into_iter().map(&digest).collect()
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
    let layout = |(estimator, contrast): (&Vec<f64>, &Contrast)| {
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

fn largest_factor(analysis: &Analysis, is_suitable: impl Fn(&Factor) -> bool) -> Option<&Factor> {
    let factors = analysis.design.factors().map(|(_, factor)| factor);
    factors.filter(|factor| is_suitable(factor)).max_by_key(|factor| factor.levels.len())
}
