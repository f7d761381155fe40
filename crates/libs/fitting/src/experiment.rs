//! One model, with the units that it is fitted to: samples, or differences within pairs of them.

use bunhill_contracts::records::contrast::Comparison;
use bunhill_design::{Analysis, Coding, Compared, Contrast, Factor, Request, Sheet, list};
use bunhill_stage::{Result, refuse};
use bunhill_stats::linear::LinearModel;

use crate::options::Options;
use crate::pairs::{self, MOST_PAIR_COLUMNS};
use crate::shared::Shared;

const MOST_LEVELS_SHOWN: usize = 8;

/// A design that can be fitted.
#[derive(Debug)]
pub struct Experiment {
    /// The design, in terms of the units.
    pub analysis: Analysis,
    /// What its contrasts of two levels, and its slopes, compare.
    pub comparisons: Vec<Comparison>,
    /// Pairs, or larger fixed blocks, that are too many to have columns.
    pub(crate) absorbed: Option<Factor>,
}

impl Options {
    /// The models that these options describe, with `batch` as a factor in each. The error for a contrast
    /// that cannot be estimated is [`bunhill_design::Error::Confounded`].
    pub(crate) fn experiments(&self, sheet: &Sheet, batch: Option<&str>, counts: bool) -> Result<Vec<Experiment>> {
        let mut experiments = Vec::new();
        for mut request in self.requests.clone() {
            for column in self.batch.as_deref().into_iter().chain(batch) {
                request.formula.include(sheet.name(column)?, Coding::Factor);
            }
            request.ignored = self.ignored(sheet);
            experiments.push(match &self.pair_by {
                Some(column) => Experiment::paired(request, sheet, sheet.name(column)?, self, counts)?,
                None => Experiment::new(request.resolve(sheet)?),
            });
        }
        bunhill_stage::DesignFlags::check_names(experiments.iter().flat_map(Experiment::names))?;
        Ok(experiments)
    }
}

impl Experiment {
    fn new(analysis: Analysis) -> Self {
        let comparison = |contrast: &Contrast| {
            let Compared { variable, levels, .. } = contrast.compares.clone()?;
            Some(Comparison { contrast: contrast.name.clone(), variable, levels })
        };
        Self { comparisons: analysis.contrasts.iter().filter_map(comparison).collect(), analysis, absorbed: None }
    }

    fn paired(mut request: Request, sheet: &Sheet, column: &str, options: &Options, counts: bool) -> Result<Self> {
        request.formula.settle(column, Coding::Factor);
        let unpaired = request.resolve(sheet)?;
        let blocks = unpaired.sheet.factor(column)?;
        let members = blocks.members();
        let alone: Vec<&String> = members
            .iter()
            .filter(|samples| samples.len() == 1)
            .map(|samples| &unpaired.sheet.samples()[samples[0]])
            .collect();
        if alone.len() == members.len() {
            refuse!("--pair-by: no two samples have the same '{column}'", "name the column that they share");
        } else if !alone.is_empty() {
            tracing::warn!("these samples have no partner in '{column}', and add nothing: {}", list(&alone));
        }
        // Weights and correlations belong to samples, so they need the pairs as a factor. The forms agree otherwise.
        let has_random_blocks = request.formula.block.is_some();
        let is_weighted = counts || options.sample_weights || options.latent.is_some();
        let by_sample = is_weighted || has_random_blocks || members.iter().any(|samples| samples.len() > 2);
        if by_sample && (members.len() <= MOST_PAIR_COLUMNS || has_random_blocks || options.column_for_each_pair) {
            request.formula.include(column, Coding::Factor);
            return Ok(Self::new(request.resolve(sheet)?));
        }
        let analysis = unpaired.of_differences(&pairs::differences(&members), column)?;
        Ok(Self { absorbed: by_sample.then_some(blocks), ..Self::new(analysis) })
    }

    /// Once the guards have passed it, makes a design with absorbed pairs one of samples.
    pub(crate) fn spread_pairs(&mut self) {
        self.absorbed.iter().for_each(|blocks| pairs::spread(&mut self.analysis, blocks));
    }

    /// The names of its contrasts, then of its tests.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let contrasts = self.analysis.contrasts.iter().map(|contrast| contrast.name.as_str());
        contrasts.chain(self.analysis.tests.iter().map(|test| test.name.as_str()))
    }

    /// Whether the formula has a `(1|column)`.
    pub fn has_blocks(&self) -> bool {
        self.analysis.block.is_some()
    }

    /// The number of samples, or of differences.
    pub fn units(&self) -> usize {
        self.analysis.pairs.as_ref().map_or(self.analysis.samples.len(), Vec::len)
    }

    /// The linear model of these columns, with the blocks and any hidden factors.
    pub(crate) fn model(&self, columns: &[Vec<f64>], contrasts: &[Vec<f64>], shared: &Shared) -> LinearModel {
        let factors = shared.latent.as_ref().map_or(&[][..], |factors| &factors.scores);
        let blocks = self.analysis.block.as_ref().map(|block| &block.codes);
        let model = LinearModel::with_random_columns(self.units(), columns, factors, contrasts, blocks);
        match &self.absorbed {
            Some(pairs) => model.with_groups(&pairs.codes),
            None => model,
        }
    }

    pub(crate) fn log(&self, shared: &Shared) {
        let (analysis, units) = (&self.analysis, if self.analysis.pairs.is_some() { "pairs" } else { "samples" });
        let counts = match (&shared.weighting.voom, &shared.weighting.glm) {
            (Some(_), _) => ", with voom weights",
            (_, Some(_)) => ", as negative binomial counts",
            _ => "",
        };
        let df = self.units() - analysis.columns.len() - self.absorbed.as_ref().map_or(0, |pairs| pairs.levels.len());
        tracing::info!(
            "{} on {} {units}{counts}; {df} residual degrees of freedom",
            analysis.design.formula,
            self.units()
        );
        for (_, factor) in analysis.design.factors().filter(|(_, factor)| factor.levels.len() <= MOST_LEVELS_SHOWN) {
            let sizes: Vec<String> = factor
                .levels
                .iter()
                .zip(factor.members())
                .map(|(level, samples)| format!("{level} {}", samples.len()))
                .collect();
            tracing::info!("samples by {}: {}", factor.name, sizes.join(", "));
        }
        let contrasts = analysis.contrasts.iter().map(|contrast| (&contrast.name, &contrast.description));
        let tests = analysis.tests.iter().map(|test| (&test.name, &test.description));
        for (name, description) in contrasts.chain(tests) {
            tracing::info!("{name}: {description}");
        }
        if let Some(bridge) = &analysis.bridge {
            let (count, plexes) = (bridge.samples(true).len(), &bridge.plexes.name);
            tracing::info!(
                "{count} reference channels join the batches of '{plexes}'; --bridge none makes them a group"
            );
            if let (Some(weights), Some(&reference)) = (&shared.weighting.samples, bridge.samples(true).first()) {
                tracing::info!("a reference channel has the weight {:.2}", weights[reference]);
            }
        }
        if analysis.pairs.is_none() && self.absorbed.is_none() && !analysis.redundant.is_empty() {
            tracing::info!("dropped redundant coefficients that no contrast needs: {}", list(&analysis.redundant));
        }
        if let Some(block) = &analysis.block {
            tracing::info!("the correlation within '{}' is {:.3}", block.name, shared.weighting.correlation);
        }
        if let Some(factors) = &shared.latent {
            let explained = 100.0 * factors.variance_explained.iter().fold(0.0, |total, share| total + share);
            tracing::info!("{} hidden factors explain {explained:.0}% of the residual variance", factors.count());
        }
        let weights = shared.weighting.samples.iter().flatten().zip(analysis.sheet.samples());
        if let Some((weight, sample)) = weights.min_by(|a, b| a.0.total_cmp(b.0)) {
            tracing::info!("the lowest sample weight is {weight:.2}, for '{sample}'");
        }
    }
}
