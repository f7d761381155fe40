//! What the features' errors share: hidden factors, the variance of counts, sample weights and the correlation within
//! blocks. Each is fitted to as many features as it needs, or as fit in memory.

use bunhill_stage::{Result, refuse};
use bunhill_stats::latent::{Blocks, FactorCount, Factors};
use bunhill_stats::linalg::{from_columns, view};
use bunhill_stats::linear::glm::NegativeBinomial;
use bunhill_stats::linear::{LinearModel, Weighting};
use bunhill_stats::voom::Voom;
use bunhill_tables::{Block, Matrix};

use crate::experiment::Experiment;
use crate::options::{CountModel, Options};
use crate::shared::Shared;
use crate::subsample::{Budget, Subsample, within};
use crate::{centring, count_model, pairs};

/// For the voom trend and the sample weights, of a matrix that is too large to hold.
pub(crate) const MANY: Budget = Budget { rows: 250_000, values: 12_000_000 };
/// For the correlation and the factors, which are then known to about 0.001.
const SOME: Budget = Budget { rows: 25_000, values: 10_000_000 };
/// For all that the count model shares, whose every fit costs ten of least squares.
const FEW: Budget = Budget { rows: 2500, values: 400_000 };
/// The dispersion trend is refined until no variance changes by this much, in logarithms.
const DISPERSION_TOLERANCE: f64 = 0.1;
const MOST_REFINEMENTS: usize = 6;

/// One model, with the data that its errors are judged from.
pub(crate) struct Errors<'a> {
    pub(crate) matrix: &'a Matrix,
    /// [`MANY`] of its features, if it is too large to hold.
    pub(crate) read: Option<&'a Subsample>,
    pub(crate) experiment: &'a Experiment,
    pub(crate) options: &'a Options,
    pub(crate) library_sizes: Option<&'a [f64]>,
    pub(crate) seed: u64,
}

impl Errors<'_> {
    pub(crate) fn fit(&self) -> Result<Shared> {
        let Self { matrix, experiment, options, seed, read, .. } = *self;
        let features = |budget, is_needed: bool| match is_needed {
            true => within(read, matrix, budget, seed),
            false => Ok(Block::default()),
        };
        let few = features(FEW, self.library_sizes.is_some() && options.counts != CountModel::Voom)?;
        let mut shared = Shared::default();
        shared.weighting.glm =
            self.library_sizes.filter(|sizes| self.takes_glm(&few, sizes)).map(NegativeBinomial::new);

        let has_bridge = experiment.analysis.bridge.is_some() && !options.sample_weights;
        let some = features(SOME, options.latent.is_some() || experiment.has_blocks() || has_bridge)?;
        if has_bridge {
            shared.weighting.samples = experiment.analysis.bridge_weights(view(&some.values, some.rows, some.columns));
        }
        if let Some(count) = options.latent {
            let counted = shared.weighting.count_offsets().map(|offsets| well_counted(&some, offsets));
            let counted = counted.as_ref().unwrap_or(&some);
            let centred =
                centring::applies_to(matrix, options).then(|| centring::centred(counted, experiment)).flatten();
            let factors = hidden_factors(centred.as_ref().unwrap_or(counted), experiment, count);
            if matches!(count, FactorCount::Fixed(asked) if asked > factors.count()) {
                tracing::warn!("--latent: the data hold only {} hidden factors", factors.count());
            }
            shared.latent = Some(factors);
        }
        match read {
            _ if shared.weighting.glm.is_some() => self.fit_weighting(&mut shared, &few, &few)?,
            Some(read) => self.fit_weighting(&mut shared, &read.block, &some)?,
            None => matrix.for_each_block(|all| self.fit_weighting(&mut shared, all, &some))?,
        }
        Ok(shared)
    }

    fn takes_glm(&self, few: &Block, library_sizes: &[f64]) -> bool {
        if self.options.counts != CountModel::Auto {
            return self.options.counts == CountModel::Glm;
        }
        let reason = count_model::reason_against_voom(few, library_sizes, self.experiment);
        reason
            .inspect(|reason| tracing::info!("{reason}, so the counts get a negative binomial model, not voom"))
            .is_some()
    }

    fn fit_weighting(&self, shared: &mut Shared, many: &Block, some: &Block) -> Result<()> {
        let (experiment, sample_weights) = (self.experiment, self.options.sample_weights);
        let model = experiment.model(&experiment.analysis.columns, &[], shared);
        let weighting = &mut shared.weighting;
        // The trend depends on the weights and the correlation, and they on it; a second round settles them.
        let is_circular = self.library_sizes.is_some() && (sample_weights || experiment.has_blocks());
        for _ in 0..1 + usize::from(is_circular) {
            if self.library_sizes.is_some_and(|sizes| fit_trend(&model, many, sizes, weighting).is_none()) {
                refuse!("too few features vary to give a trend of variance against count", "check the matrix");
            }
            if sample_weights {
                weighting.samples = Some(model.without_blocks().sample_weights(&many.values, weighting));
            }
            if let Some(block) = &experiment.analysis.block {
                let (name, correlation) = (&block.name, model.consensus_correlation(&some.values, weighting));
                let Some(correlation) = correlation else {
                    refuse!(
                        "(1|{name}): too few samples share a '{name}' to estimate their correlation",
                        "use --pair-by {name}, or leave it out"
                    )
                };
                weighting.correlation = correlation;
            }
        }
        Ok(())
    }
}

/// Fits the count model's dispersions if it has been chosen, and otherwise voom's trend.
fn fit_trend(model: &LinearModel, features: &Block, library_sizes: &[f64], weighting: &mut Weighting) -> Option<()> {
    if weighting.glm.is_none() {
        weighting.voom = None;
        weighting.voom = Some(Voom::fit(&model.fit(&features.values, weighting), library_sizes)?);
        return Some(());
    }
    for _ in 0..MOST_REFINEMENTS {
        let fits = model.fit(&features.values, weighting);
        if weighting.glm.as_mut()?.refine(&fits)? < DISPERSION_TOLERANCE {
            break;
        }
    }
    Some(())
}

/// The features whose least counts are highest. In the others, the bias of log counts in shallow libraries would
/// pass for a hidden factor.
fn well_counted(features: &Block, offsets: &[f64]) -> Block {
    /// The log of this many reads is close to unbiased.
    const ENOUGH_READS: f64 = 10.0;
    /// As many are kept whatever their counts.
    const FEWEST_FEATURES: usize = 500;
    let shallowest = offsets.iter().copied().fold(f64::INFINITY, f64::min);
    let expected = |row: usize| features.row(row).sum::<f64>() / offsets.len() as f64 + shallowest;
    let log_counts: Vec<f64> = (0..features.rows).map(expected).collect();
    let mut descending = bunhill_stats::summary::observed(&log_counts);
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    let least = descending.get(FEWEST_FEATURES).map_or(f64::NEG_INFINITY, |least| least.min(ENOUGH_READS.log2()));
    let rows: Vec<usize> = (0..features.rows).filter(|&row| log_counts[row] >= least).collect();
    let values = (0..features.columns).flat_map(|sample| rows.iter().map(move |&row| features.column(sample)[row]));
    Block { start: 0, rows: rows.len(), columns: features.columns, values: values.collect() }
}

fn hidden_factors(some: &Block, experiment: &Experiment, count: FactorCount) -> Factors {
    let (analysis, values) = (&experiment.analysis, view(&some.values, some.rows, some.columns));
    let design = from_columns(some.columns, &analysis.columns);
    let contrasts = centring::contrasts(experiment);
    if let Some(blocks) = &experiment.absorbed {
        return pairs::hidden_factors(some, &analysis.columns, &contrasts, blocks, count);
    }
    let Some(block) = &analysis.block else { return Factors::fit(values, design.as_ref(), &contrasts, count) };
    let correlation = |columns: &[Vec<f64>]| {
        experiment.model(columns, &[], &Shared::default()).consensus_correlation(&some.values, &Weighting::default())
    };
    // Factors that vary within blocks hide part of the correlation, so it is estimated again without them.
    let mut blocks = Blocks { members: block.members(), correlation: correlation(&analysis.columns).unwrap_or(0.0) };
    let mut crossing = blocks.factors(values, design.as_ref(), &[], FactorCount::Auto).scores;
    crossing.retain(|scores| blocks.are_crossed_by(scores));
    blocks.correlation = correlation(&[analysis.columns.clone(), crossing].concat()).unwrap_or(blocks.correlation);
    blocks.factors(values, design.as_ref(), &contrasts, count)
}
