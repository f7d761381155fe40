//! What features share: hidden factors, the voom trend, sample weights and the correlation within blocks.
//!
//! They are fitted to the whole of a matrix that is held in memory, and to a seeded subsample of a larger one.

use bunhill_stage::{Result, refuse};
use bunhill_stats::latent::{Blocks, FactorCount, Factors};
use bunhill_stats::linalg::{from_columns, view};
use bunhill_stats::linear::{LinearModel, Weighting};
use bunhill_stats::random::subsample;
use bunhill_stats::voom::Voom;
use bunhill_tables::{Block, Matrix};
use serde::{Deserialize, Serialize};

use crate::experiment::Experiment;
use crate::options::Options;

const MOST_VALUES: usize = 20_000_000;
/// The correlation and the factors are then known to about 0.001.
const ENOUGH_ROWS: usize = 25_000;

/// The parameters that all features of one model share.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shared {
    /// The weights, and the correlation within blocks.
    pub weighting: Weighting,
    /// The hidden factors.
    pub latent: Option<Factors>,
}

impl Shared {
    pub(crate) fn fit(
        matrix: &Matrix,
        experiment: &Experiment,
        library_sizes: Option<Vec<f64>>,
        options: &Options,
        seed: u64,
    ) -> Result<Self> {
        let mut shared = Self::default();
        let affordable = (MOST_VALUES / matrix.samples().len()).max(1000);
        let few = (options.latent.is_some() || experiment.has_blocks())
            .then(|| matrix.gather(&subsample(matrix.ids(), affordable.min(ENOUGH_ROWS), seed)));
        let few = few.transpose()?.unwrap_or_default();
        if let Some(count) = options.latent {
            let factors = hidden_factors(&few, experiment, count);
            if matches!(count, FactorCount::Fixed(asked) if asked > factors.count()) {
                tracing::warn!("--latent: the data hold only {} hidden factors", factors.count());
            }
            shared.latent = Some(factors);
        }
        let mut fit_weights = |many: &Block| {
            shared.fit_weighting(many, &few, experiment, library_sizes.as_deref(), options.sample_weights)
        };
        if library_sizes.is_none() && !options.sample_weights {
            fit_weights(&few)?;
        } else if matrix.is_resident() {
            matrix.for_each_block(fit_weights)?;
        } else {
            fit_weights(&matrix.gather(&subsample(matrix.ids(), affordable, seed))?)?;
        }
        Ok(shared)
    }

    fn fit_weighting(
        &mut self,
        many: &Block,
        few: &Block,
        experiment: &Experiment,
        library_sizes: Option<&[f64]>,
        sample_weights: bool,
    ) -> Result<()> {
        let columns = &experiment.analysis.columns;
        let model = experiment.model(columns, &[], self);
        let factors = self.latent.as_ref().map_or(&[][..], |factors| &factors.scores);
        let independent = LinearModel::with_random_columns(experiment.units(), columns, factors, &[], None);
        let weighting = &mut self.weighting;
        // The trend depends on the weights and the correlation, and they on it; a second round settles them.
        for _ in 0..1 + usize::from(library_sizes.is_some() && (sample_weights || experiment.has_blocks())) {
            if let Some(sizes) = library_sizes {
                weighting.voom = None;
                weighting.voom = Voom::fit(&model.fit(&many.values, weighting), sizes);
                if weighting.voom.is_none() {
                    refuse!("too few features vary to give a trend of variance against count", "check the matrix");
                }
            }
            if sample_weights {
                weighting.samples = Some(independent.sample_weights(&many.values, weighting));
            }
            if let Some(block) = &experiment.analysis.block {
                let Some(correlation) = model.consensus_correlation(&few.values, weighting) else {
                    refuse!(format!(
                        "(1|{0}): too few samples share a '{0}' to estimate their correlation; use --pair-by {0}, or leave it out",
                        block.name
                    ))
                };
                weighting.correlation = correlation;
            }
        }
        Ok(())
    }
}

fn hidden_factors(few: &Block, experiment: &Experiment, count: FactorCount) -> Factors {
    let (analysis, values) = (&experiment.analysis, view(&few.values, few.rows, few.columns));
    let design = from_columns(few.columns, &analysis.columns);
    let tested = analysis.tests.iter().flat_map(|test| test.contrasts(&analysis.columns));
    let contrasts: Vec<Vec<f64>> =
        analysis.contrasts.iter().map(|contrast| contrast.weights.clone()).chain(tested).collect();
    let Some(block) = &analysis.block else { return Factors::fit(values, design.as_ref(), &contrasts, count) };
    let correlation = |columns: &[Vec<f64>]| {
        experiment.model(columns, &[], &Shared::default()).consensus_correlation(&few.values, &Weighting::default())
    };
    // Factors that vary within blocks hide part of the correlation, so it is estimated again without them.
    let mut blocks = Blocks { members: block.members(), correlation: correlation(&analysis.columns).unwrap_or(0.0) };
    let mut crossing = blocks.factors(values, design.as_ref(), &[], FactorCount::Auto).scores;
    crossing.retain(|scores| blocks.are_crossed_by(scores));
    blocks.correlation = correlation(&[analysis.columns.clone(), crossing].concat()).unwrap_or(blocks.correlation);
    blocks.factors(values, design.as_ref(), &contrasts, count)
}
