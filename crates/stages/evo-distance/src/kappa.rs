//! Tamura and Nei's model of DNA (1993, Mol Biol Evol 10:512), estimated from an alignment.
//!
//! The frequencies are those of all its bases. The two rates of transition maximise the summed likelihood of some
//! pairs, each at its own best distance. Pairs that differ equally are pooled, so the search costs next to nothing.

use std::collections::BTreeMap;

use bunhill_stats::optimize::minimize;
use bunhill_stats::substitution::{RateModel, estimate_composition};

use crate::bases::Bases;
use crate::process::{BASE_CLASSES, Process};

/// Pairs are pooled if the logarithms of their shares of mismatches fall in one bin of this width.
const BIN_WIDTH: f64 = 0.12;
/// The SD of the normal prior of each ln kappa, about zero. It matters only where there are few mismatches.
const PRIOR_SD: f64 = 1.5;
/// The range of kappa, as for `--kappa`.
const KAPPAS: [f64; 2] = [0.1, 100.0];
/// The most that one kappa may be over their geometric mean.
const MOST_IMBALANCE: f64 = 4.0;
/// Of every logarithm that is searched for.
const TOLERANCE: f64 = 0.01;

/// The model's parameters.
#[derive(Clone, Copy, Debug)]
pub struct TamuraNei {
    /// The shares of A, G, C and T.
    pub frequencies: [f64; 4],
    /// The rate between purines, and that between pyrimidines, over that of a transversion.
    pub kappas: [f64; 2],
}

impl TamuraNei {
    /// Estimates it from all the `sequences`' bases, and from the pairs of the `chosen` ones.
    pub fn estimate(sequences: &[Bases], chosen: &[usize], gamma_shape: Option<f64>, max_pam: f64) -> Self {
        let mut frequencies = std::array::from_fn(|base| sequences.iter().map(|one| one.totals[base] as f64).sum());
        estimate_composition(&mut frequencies, &[0.25; 4]);
        let pools = pool(sequences, chosen);
        let model = |ln_mean: f64, ln_imbalance: f64| Self {
            frequencies,
            kappas: [ln_mean + ln_imbalance, ln_mean - ln_imbalance].map(f64::exp),
        };
        let loss = |model: Self| {
            let process = Process::new(&model.rates(), gamma_shape);
            let misfit: f64 = pools.iter().map(|counts| least_loss(&process, counts, max_pam)).sum();
            let penalty: f64 = model.kappas.iter().map(|kappa| 0.5 * (kappa.ln() / PRIOR_SD).powi(2)).sum();
            // The n (n - 1) / 2 pairs of n sequences hold about as much as n - 1 independent ones.
            misfit * 2.0 / chosen.len() as f64 + penalty
        };
        // The two are nearly independent, so one round of searches and a correction find them.
        let best_mean = |ln_imbalance: f64, [low, high]: [f64; 2]| {
            minimize(|ln_mean| loss(model(ln_mean, ln_imbalance)), low, high, TOLERANCE).0
        };
        let (ln_mean, reach) = (best_mean(0.0, KAPPAS.map(f64::ln)), MOST_IMBALANCE.ln());
        let ln_imbalance = minimize(|ln_imbalance| loss(model(ln_mean, ln_imbalance)), -reach, reach, TOLERANCE).0;
        model(best_mean(ln_imbalance, [ln_mean - ln_imbalance.abs(), ln_mean + ln_imbalance.abs()]), ln_imbalance)
    }

    /// The rate matrix.
    pub fn rates(&self) -> RateModel {
        RateModel::tamura_nei(&self.frequencies, self.kappas[0], self.kappas[1])
    }
}

/// The summed counts of the pairs in each bin.
fn pool(sequences: &[Bases], chosen: &[usize]) -> Vec<[f64; BASE_CLASSES]> {
    let mut pools = BTreeMap::<i32, [f64; BASE_CLASSES]>::new();
    let (mut counts, mut chance) = ([0.0; BASE_CLASSES], [0.0; BASE_CLASSES]);
    for (position, &query) in chosen.iter().enumerate() {
        for &target in &chosen[..position] {
            let (sites, mismatches) = bunhill_stats::vectorized!(sequences[query].count(
                &sequences[target],
                &[0.25; 4],
                &mut counts,
                &mut chance
            ));
            if mismatches > 0 {
                let bin = ((mismatches as f64 / sites as f64).ln() / BIN_WIDTH).floor() as i32;
                pools.entry(bin).or_default().iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
        }
    }
    pools.into_values().collect()
}

/// Minus the score of some counts at their best distance, which is at least their share of mismatches.
fn least_loss(process: &Process, counts: &[f64; BASE_CLASSES], max_pam: f64) -> f64 {
    let loss =
        |ln_pam: f64| -process.odds(ln_pam.exp()).zip(counts).map(|(odds, count)| count * odds.ln()).sum::<f64>();
    let observed_pam = 100.0 * (1.0 - counts[0] / counts.iter().sum::<f64>());
    minimize(loss, (0.5 * observed_pam.min(max_pam)).ln(), max_pam.ln(), 0.3 * TOLERANCE).1
}
