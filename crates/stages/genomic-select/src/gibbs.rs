//! The Bayesian alphabet, by Gibbs sampling.
//!
//! y = fixed effects + X g + e, with a flat prior on the fixed effects and one of the priors of
//! [`prior`] on g. Repeated records enter as [`Lines`], and each line's permanent effect is drawn too.
//! A sweep costs two multiplications for each genotype of a phenotyped sample.

mod blocks;
mod chain;
mod noise;
mod permanent;
mod prior;
mod sweep;
mod tile;

use bunhill_kinship::{Breakdown, Lines, reml};
use bunhill_stats::chains::ChainSummary;
use bunhill_stats::random::stream;
use rayon::prelude::*;

pub use self::blocks::Blocks;
use self::chain::{Draw, Moments, Record};
pub use self::prior::{Share, Slab};
use self::sweep::Sweeper;
use crate::fit::Fit;

/// The name under which the share of markers with an effect is summarised.
pub const SHARE: &str = "pi";

/// The prior and the length of the run.
#[derive(Clone, Debug)]
pub struct Settings {
    pub slab: Slab,
    pub share: Share,
    /// Whether a line with replicated records has a permanent effect.
    pub with_permanent: bool,
    pub chains: usize,
    /// The sweeps that each chain keeps, after its burn-in.
    pub iterations: usize,
    pub burn_in: usize,
    pub seed: u64,
}

/// Fits a trait, with the reliability of the samples `wanted`. `tick` is called after every sweep.
pub fn fit(
    blocks: &Blocks,
    lines: &Lines,
    wanted: &[usize],
    settings: &Settings,
    tick: &(dyn Fn() + Sync),
) -> Result<Fit, Breakdown> {
    let training = &reml::training(lines, 0.0)?;
    let settings = &Settings { with_permanent: settings.with_permanent && lines.are_replicated(), ..settings.clone() };
    let weights: Vec<f64> = training.scales[..training.lines()].iter().map(|scale| scale * scale).collect();
    let sweeper = Sweeper::new(blocks, &lines.samples, &weights);
    let run = |chain: usize| chain::run(&sweeper, training, settings, stream(settings.seed, chain as u64), tick);
    let records: Vec<Record> = (0..settings.chains).into_par_iter().map(run).collect::<Result<_, _>>()?;

    let summarize = |name: &str, value: &dyn Fn(&Draw) -> f64| {
        ChainSummary::new(
            name,
            &records.iter().map(|record| record.draws.iter().map(value).collect()).collect::<Vec<_>>(),
        )
    };
    let (unit, unit_variance) = (training.unit, training.unit.powi(2));
    let mut chains = vec![
        summarize("heritability", &|draw| {
            draw.genetic_variance / (draw.genetic_variance + draw.permanent_variance + draw.residual_variance)
        }),
        summarize("genetic_variance", &|draw| unit_variance * draw.genetic_variance),
        summarize("residual_variance", &|draw| unit_variance * draw.residual_variance),
        summarize("marker_variance", &|draw| unit_variance * draw.marker_variance),
    ];
    let [heritability, genetic_variance, residual_variance, marker_variance] = [0, 1, 2, 3].map(|at| chains[at].mean);
    let mut permanent_ratio = 0.0;
    if settings.with_permanent {
        let permanent = summarize("permanent_variance", &|draw| unit_variance * draw.permanent_variance);
        permanent_ratio = permanent.mean / residual_variance;
        chains.push(permanent);
    }
    if settings.share == Share::Estimated {
        chains.push(summarize(SHARE, &|draw| draw.share));
    }

    let (means, variances) = Moments::pool(&records.iter().map(|record| &record.effects).collect::<Vec<_>>());
    let (_, errors) = Moments::pool(&records.iter().map(|record| &record.genetic_values).collect::<Vec<_>>());
    let draws = (settings.chains * settings.iterations) as f64;
    let inclusion =
        |marker: usize| records.iter().map(|record| f64::from(record.included[marker])).sum::<f64>() / draws;
    let prior_variance = |sample: usize| blocks.panel.squared_lengths[sample] * marker_variance / unit_variance;
    // A marker that does not vary among the training samples is drawn from its prior, whose mean is zero.
    let effect = |(mean, &square): (&f64, &f32)| if square > 1e-12 { mean * unit } else { 0.0 };
    Ok(Fit {
        effects: means.iter().zip(&sweeper.squares).map(effect).collect(),
        effect_sd: Some(variances.iter().map(|variance| variance.sqrt() * unit).collect()),
        inclusion: (0..means.len()).map(inclusion).collect(),
        reliability: wanted.iter().map(|&sample| 1.0 - errors[sample] / prior_variance(sample)).collect(),
        marker_variance,
        genetic_variance,
        residual_variance,
        permanent_ratio,
        heritability,
        bound: reml::Bound::Clear,
        chains,
    })
}

#[cfg(test)]
mod tests {
    use bunhill_kinship::{Blup, Panel, testing};
    use bunhill_stats::summary::{correlation, mean};

    use super::*;

    fn settings(slab: Slab, share: Share) -> Settings {
        Settings { slab, share, with_permanent: true, chains: 2, iterations: 1200, burn_in: 300, seed: 1 }
    }

    fn training(panel: &Panel, spacing: usize) -> Lines {
        testing::lines(0..panel.phenotyped, &testing::phenotypes(panel, spacing), &[vec![1.0; panel.samples()]])
    }

    #[test]
    fn ridge_agrees_with_reml() {
        let panel = testing::panel(450, 400, 150, false);
        let (training, all) = (training(&panel, 1), (0..450).collect::<Vec<_>>());
        let sampled = fit(&Blocks::new(&panel), &training, &all, &settings(Slab::Common, Share::All), &|| ()).unwrap();
        let solved = Blup::new(&panel, true).fit(&training, &all, true).unwrap();
        assert!(correlation(&sampled.effects, &solved.effects) > 0.998);
        assert!((sampled.residual_variance / solved.residual_variance - 1.0).abs() < 0.03);
        assert!((mean(&sampled.reliability) - mean(&solved.reliability)).abs() < 0.03);
        assert!((mean(&sampled.effect_sd.unwrap()) / mean(&solved.effect_sd.unwrap()) - 1.0).abs() < 0.03);
    }

    #[test]
    fn ridge_agrees_with_reml_on_weighted_repeated_records() {
        let panel = testing::panel(450, 400, 150, false);
        let ((records, columns), all) = (testing::trials(&panel), (0..450).collect::<Vec<_>>());
        let lines = Lines::new(&records, &columns);
        for with_permanent in [true, false] {
            let settings = Settings { with_permanent, ..settings(Slab::Common, Share::All) };
            let sampled = fit(&Blocks::new(&panel), &lines, &all, &settings, &|| ()).unwrap();
            let solved = Blup::new(&panel, with_permanent).fit(&lines, &all, false).unwrap();
            assert!(correlation(&sampled.effects, &solved.effects) > 0.997);
            assert!((sampled.residual_variance / solved.residual_variance - 1.0).abs() < 0.05);
            assert!((sampled.permanent_ratio - solved.permanent_ratio).abs() < 0.1);
            assert!((mean(&sampled.reliability) - mean(&solved.reliability)).abs() < 0.03);
        }
    }

    #[test]
    fn selection_finds_the_markers_that_matter() {
        let panel = testing::panel(400, 400, 150, false);
        for slab in [Slab::Common, Slab::Student] {
            let fit = fit(&Blocks::new(&panel), &training(&panel, 50), &[], &settings(slab, Share::Estimated), &|| ())
                .unwrap();
            for (marker, &inclusion) in fit.inclusion.iter().enumerate() {
                assert_eq!(inclusion > 0.95, marker % 50 == 0, "{slab:?}, marker {marker}: {inclusion}");
            }
        }
    }

    #[test]
    fn a_chain_that_reaches_nan_stops() {
        let panel = testing::panel(40, 40, 10, false);
        let mut training = training(&panel, 1).training(0.0).unwrap();
        training.response[3] = f64::NAN;
        let blocks = Blocks::new(&panel);
        let sweeper = Sweeper::new(&blocks, &training.rows, &training.scales);
        let stopped = chain::run(&sweeper, &training, &settings(Slab::Common, Share::All), stream(1, 0), &|| ());
        assert!(stopped.is_err_and(|reason| reason.0.contains("not finite at iteration 1")));
    }
}
