//! Convergence of Markov chains: split R-hat and the effective sample size
//! (Gelman et al., Bayesian Data Analysis, third edition, sections 11.4 and 11.5).

use serde::{Deserialize, Serialize};

use crate::summary::{mean, quantile, variance};

/// Chains whose R-hat is above this have not converged.
pub const RHAT_LIMIT: f64 = 1.05;
/// The most draws of one chain that a summary keeps for drawing its trace.
const TRACE_POINTS: usize = 200;

/// What the chains say of one parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChainSummary {
    /// The parameter's name.
    pub name: String,
    /// The posterior mean.
    pub mean: f64,
    /// The central 95% interval.
    pub interval: [f64; 2],
    /// Split R-hat: 1 when the chains agree.
    pub rhat: f64,
    /// The effective sample size, over all chains.
    pub ess: f64,
    /// Each chain's draws, thinned.
    pub traces: Vec<Vec<f32>>,
}

impl ChainSummary {
    /// Summarises chains of equal length, each with at least four draws.
    pub fn new(name: &str, chains: &[Vec<f64>]) -> Self {
        let mut pooled = chains.concat();
        let (rhat, ess) = diagnose(chains);
        let thin = |chain: &Vec<f64>| {
            chain.iter().step_by(chain.len().div_ceil(TRACE_POINTS)).map(|&draw| draw as f32).collect()
        };
        Self {
            name: name.to_owned(),
            mean: mean(&pooled),
            interval: [0.025, 0.975].map(|probability| quantile(&mut pooled, probability)),
            rhat,
            ess,
            traces: chains.iter().map(thin).collect(),
        }
    }
}

fn diagnose(chains: &[Vec<f64>]) -> (f64, f64) {
    let length = chains[0].len() / 2;
    let halves: Vec<&[f64]> = chains.iter().flat_map(|chain| chain.chunks_exact(length).take(2)).collect();
    let draws = (halves.len() * length) as f64;
    let within = mean(&halves.iter().map(|half| variance(half)).collect::<Vec<_>>());
    let between = variance(&halves.iter().map(|half| mean(half)).collect::<Vec<_>>());
    let total = within * (1.0 - 1.0 / length as f64) + between;
    if total == 0.0 {
        return (1.0, draws);
    }
    let autocorrelation = |lag: usize| {
        let gaps = halves.iter().flat_map(|half| half.iter().zip(&half[lag..]));
        let variogram = gaps.map(|(a, b)| (a - b).powi(2)).sum::<f64>() / (halves.len() * (length - lag)) as f64;
        1.0 - variogram / (2.0 * total)
    };
    // Geyer's rule: sums of neighbouring autocorrelations are positive and fall.
    let (mut time, mut ceiling) = (-1.0, f64::INFINITY);
    for lag in (0..length - 1).step_by(2) {
        ceiling = ceiling.min(autocorrelation(lag) + autocorrelation(lag + 1));
        if ceiling <= 0.0 {
            break;
        }
        time += 2.0 * ceiling;
    }
    // Chains that never move would give infinity, which JSON cannot hold.
    ((total / within).sqrt().min(1e6), draws / f64::max(time, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{normal, stream};

    fn autoregression(chain: u64, memory: f64, shift: f64) -> Vec<f64> {
        let (mut stream, mut state) = (stream(1, chain), 0.0);
        let step = |_| {
            state = memory * state + normal(&mut stream);
            state + shift
        };
        (0..10_000).map(step).collect()
    }

    #[test]
    fn recovers_the_effective_size_of_an_autoregression() {
        let chains: Vec<_> = (0..4).map(|chain| autoregression(chain, 0.8, 0.0)).collect();
        let summary = ChainSummary::new("x", &chains);
        assert!(summary.rhat < 1.01);
        assert!((summary.ess / (40_000.0 / 9.0) - 1.0).abs() < 0.15, "{}", summary.ess);
    }

    #[test]
    fn notices_chains_that_disagree() {
        let chains = [autoregression(0, 0.0, 0.0), autoregression(1, 0.0, 1.0)];
        assert!(ChainSummary::new("x", &chains).rhat > RHAT_LIMIT);
    }
}
