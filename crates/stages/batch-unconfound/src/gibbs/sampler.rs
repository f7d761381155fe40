//! Finds the bulk of the posterior, runs the chains from scattered starts, and judges their convergence.

use bunhill_stats::chains::{ChainSummary, RHAT_LIMIT};
use bunhill_stats::optimize::minimize;
use bunhill_stats::random::stream;
use bunhill_stats::simd::sum;
use bunhill_stats::summary::{MAD_TO_SD, median};
use rayon::prelude::*;

use super::chain::{Chain, Shared};
use super::chunk::{Chunk, MIXED};
use super::scales::{NAMES, Prior, SCALES, SHARE, Scales, TAIL, WIDTH};
use super::surrogate::{Surrogate, Walk};

/// The draws over which each feature's posterior is averaged.
const KEPT_DRAWS: usize = 32;
/// Where features have their own directions, drawing the slopes costs the square of their number, and drawing the
/// scales only that number. The slopes hardly move the scales, so they are then drawn once in several iterations.
const DIRECTIONS_PER_ITERATION: usize = 12;
/// The share of features that respond when none may.
const NO_SHARE: f64 = 1e-30;

/// How long to sample.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The number of chains.
    pub chains: usize,
    /// The iterations that each chain discards.
    pub burn_in: usize,
    /// The iterations that each chain then keeps.
    pub iterations: usize,
    /// How many times the run may be doubled while the chains disagree.
    pub doublings: usize,
    /// The seed.
    pub seed: u64,
}

/// The posterior of the shared parameters.
pub struct Draws {
    /// Their prior.
    pub prior: Prior,
    /// Draws spread evenly over the chains.
    pub kept: Vec<Shared>,
    /// Their posterior mean.
    pub mean: Shared,
    /// What the chains say of each scale.
    pub summaries: Vec<ChainSummary>,
    /// The iterations that each chain kept.
    pub iterations: usize,
}

impl Draws {
    /// Fits every parameter to the features, fewer than 30% of which are taken to respond.
    pub fn of_all(features: &[Chunk], schedule: Schedule) -> Self {
        run(features, start(features, schedule.seed), schedule)
    }

    /// Fits the null to the controls alone, and then the size and share of true effects to the other features.
    pub fn with_controls(controls: &[Chunk], others: &[Chunk], schedule: Schedule) -> Self {
        let mut chain = start(controls, schedule.seed);
        (chain.prior.free, chain.shared.scales[SHARE]) = (0..WIDTH, NO_SHARE);
        let mut null = run(controls, chain, schedule);
        null.mean.scales[SHARE] = 0.05;
        let prior = Prior { free: WIDTH..SCALES, most_share: 0.99, ..null.prior };
        let mut draws = run(others, Chain::new(others, prior, null.mean, stream(schedule.seed, 0)), schedule);
        for (draw, null) in draws.kept.iter_mut().zip(null.kept) {
            draw.scales[..WIDTH].copy_from_slice(&null.scales[..WIDTH]);
            draw.slopes = null.slopes;
        }
        draws.summaries.splice(..0, null.summaries);
        draws
    }

    /// The share of features that respond, and the scale of their effects.
    pub fn slab(&self) -> (f64, f64) {
        (self.mean.scales[SHARE], self.prior.effect_scale(&self.mean.scales))
    }

    /// The largest split R-hat.
    pub fn worst_rhat(&self) -> f64 {
        self.summaries.iter().map(|summary| summary.rhat).fold(1.0, f64::max)
    }
}

fn features(chunks: &[Chunk], value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let places = chunks.iter().enumerate().flat_map(|(c, chunk)| (0..chunk.features).map(move |i| (c, i)));
    places.map(|(chunk, lane)| value(chunk, lane)).collect()
}

/// A chain whose null roughly fits the median feature, with the floor of the slab set from what that leaves.
fn start(chunks: &[Chunk], seed: u64) -> Chain<'_> {
    let most_df = median(&mut features(chunks, |c, i| chunks[c].noise_df[i])).clamp(3.0, 200.0);
    let prior = Prior { free: 0..SCALES, most_df, most_share: 0.3, floor: 1.0 };
    let mut scales = [0.25; SCALES];
    (scales[TAIL], scales[WIDTH], scales[SHARE]) = (0.25 + 0.5 / most_df, 2.0_f64.ln(), NO_SHARE);
    let slopes = vec![vec![0.0; chunks[0].predictors.len()]; chunks[0].values.len()];
    let mut chain = Chain::new(chunks, prior, Shared { scales, slopes }, stream(seed, 0));
    let sums = |chain: &Chain<'_>| -> Vec<_> {
        let model = chain.model(&chain.shared.scales);
        chunks.iter().zip(&chain.latent).map(|(chunk, latent)| model.sums(chunk, &latent.residuals)).collect()
    };
    for _ in 0..6 {
        chain.draw_features();
        chain.draw_slopes();
        let sums = sums(&chain);
        // The median of a chi-squared variable is about 0.6 below its degrees of freedom.
        let excess = median(&mut features(chunks, |c, i| sums[c].squares[i] / (chunks[c].ranks[i] - 0.6).max(0.4)));
        chain.shared.scales[..MIXED].iter_mut().for_each(|weight| *weight = (*weight * excess).max(0.01));
    }
    let sums = sums(&chain);
    let mut remainders = features(chunks, |c, i| {
        let (within, precision) = (chunks[c].within[i], chunks[c].within_precision[i]);
        ((sums[c].products[i] + within * precision) / (sums[c].information[i] + precision)).abs()
    });
    chain.prior.floor = (2.0 * MAD_TO_SD * median(&mut remainders)).max(1e-100);
    chain.shared.scales[SHARE] = 0.02;
    chain
}

/// The quadratic approximation at the chain's scales, from forward differences.
fn approximate(chain: &Chain<'_>, features: usize) -> Surrogate {
    let centre = chain.shared.scales;
    let here = chain.ln_likelihoods(&centre);
    let scores = |place: usize| {
        if !chain.prior.free.contains(&place) {
            return vec![0.0; here.len()];
        }
        let (mut moved, step) = (centre, 1e-6 * centre[place].max(1e-3));
        moved[place] += step;
        chain.ln_likelihoods(&moved).iter().zip(&here).map(|(there, here)| (there - here) / step).collect()
    };
    let scores: Vec<Vec<f64>> = (0..SCALES).into_par_iter().map(scores).collect();
    let mut surrogate = Surrogate::new(centre, &scores.try_into().expect("there is one for each scale"), features);
    // Effects that are all of one size have no scatter in their scores for the width, yet they fix it.
    let [below, above] = [-0.05, 0.05].map(|step| {
        let mut moved = centre;
        moved[WIDTH] += step;
        chain.ln_likelihood(&moved)
    });
    surrogate.stiffen(WIDTH, (2.0 * sum(&here) - below - above) / (0.05 * 0.05));
    surrogate
}

/// Moves the chain to the mean of the approximate posterior until that stays put: Newton's method, in effect.
fn settle(chain: &mut Chain<'_>, features: usize) -> Surrogate {
    const WALKS: usize = 100;
    for round in 0..40 {
        if round < 3 && chain.prior.free.contains(&WIDTH) {
            chain.shared.scales[WIDTH] = best_width(chain);
        }
        let (surrogate, from) = (approximate(chain, features), chain.shared.scales);
        let mut walker = surrogate.walk(from, &Walk::new(2000, 1.0), &chain.prior, &mut chain.random);
        let mut step = [0.0; SCALES];
        for _ in 0..WALKS {
            walker = surrogate.walk(walker, &Walk::new(50, 1.0), &chain.prior, &mut chain.random);
            (0..SCALES).for_each(|i| step[i] += (walker[i] - from[i]) / WALKS as f64);
        }
        // A typical draw lies a few units below the peak, so only a larger fall means that the step was too long.
        let before = chain.ln_likelihood(&from);
        let trials = (0..8).map(|halvings| std::array::from_fn(|i| from[i] + step[i] / f64::from(1 << halvings)));
        let mut trials = trials.map(|scales: Scales| (scales, chain.ln_likelihood(&scales) - before));
        let (scales, gain) = trials.find(|&(_, gain)| gain > -3.0).unwrap_or((from, 0.0));
        chain.shared.scales = scales;
        draw_given_scales(chain);
        if round >= 4 && gain.abs() < 0.5 {
            break;
        }
    }
    approximate(chain, features)
}

/// The slab's most probable width, given the rest. Effects can be thousands of times their errors, and from a slab
/// that is far too narrow the approximation takes only tiny steps.
fn best_width(chain: &Chain<'_>) -> f64 {
    let cost = |width: f64| {
        let mut scales = chain.shared.scales;
        scales[WIDTH] = width;
        -chain.ln_likelihood(&scales) - chain.prior.ln_density(WIDTH, width)
    };
    let grid = (1..=16).map(|width| (f64::from(width), cost(f64::from(width))));
    let (near, _) = grid.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    minimize(cost, near - 0.9, near + 1.0, 0.01).0
}

/// Steps 2 and 3, unless the null is held fixed.
fn draw_given_scales(chain: &mut Chain<'_>) {
    if chain.prior.free.contains(&TAIL) {
        chain.draw_features();
        chain.draw_slopes();
    }
}

fn run(chunks: &[Chunk], mut first: Chain<'_>, schedule: Schedule) -> Draws {
    let features: usize = chunks.iter().map(|chunk| chunk.features).sum();
    let surrogate = settle(&mut first, features);
    // A long walk gives a nearly independent draw where the approximation holds. Short, wary ones still move where
    // it does not: for the slab when almost nothing responds, and with few features, when moves are also cheap.
    let mut walks = vec![Walk::new(600, 0.85)];
    walks.extend(first.prior.free.contains(&WIDTH).then_some(Walk { steps: 10, trust: 0.05, first: WIDTH }));
    walks.extend(std::iter::repeat_n(Walk::new(40, 0.4), (10_000 / features).clamp(1, 10)));
    let mut chains: Vec<(Chain<'_>, Vec<Shared>)> = (1..=schedule.chains as u64)
        .map(|number| {
            let mut chain = first.clone();
            chain.random = stream(schedule.seed, number);
            chain.shared.scales =
                surrogate.walk(chain.shared.scales, &Walk::new(3000, 0.3), &chain.prior, &mut chain.random);
            (chain, Vec::new())
        })
        .collect();
    let has_own_directions = chunks.iter().any(|chunk| chunk.rotation.is_some());
    let interval = if has_own_directions { chunks[0].values.len().div_ceil(DIRECTIONS_PER_ITERATION) } else { 1 };
    let (mut iterations, mut doublings) = (schedule.iterations, schedule.doublings);
    loop {
        chains.par_iter_mut().with_max_len(1).for_each(|(chain, draws)| {
            while draws.len() < schedule.burn_in + iterations {
                chain.draw_scales(&surrogate, &walks);
                if draws.len() % interval == 0 {
                    draw_given_scales(chain);
                }
                draws.push(chain.shared.clone());
            }
        });
        let kept: Vec<&[Shared]> = chains.iter().map(|(_, draws)| &draws[schedule.burn_in..]).collect();
        let draws = summarise(&kept, first.prior.clone());
        if draws.worst_rhat() < RHAT_LIMIT || doublings == 0 {
            return draws;
        }
        (iterations, doublings) = (2 * iterations, doublings - 1);
    }
}

fn summarise(chains: &[&[Shared]], prior: Prior) -> Draws {
    let summary = |place: usize| {
        let trace = |chain: &&[Shared]| chain.iter().map(|draw| prior.reported(&draw.scales)[place]).collect();
        ChainSummary::new(NAMES[place], &chains.iter().map(trace).collect::<Vec<_>>())
    };
    let all: Vec<&Shared> = chains.iter().copied().flatten().collect();
    let average = |value: &dyn Fn(&Shared) -> f64| all.iter().map(|draw| value(draw)).sum::<f64>() / all.len() as f64;
    let slopes =
        |(l, slopes): (usize, &Vec<f64>)| (0..slopes.len()).map(|a| average(&|draw| draw.slopes[l][a])).collect();
    let mean = Shared {
        scales: std::array::from_fn(|place| average(&|draw| draw.scales[place])),
        slopes: all[0].slopes.iter().enumerate().map(slopes).collect(),
    };
    let kept = (0..KEPT_DRAWS).map(|draw| all[draw * all.len() / KEPT_DRAWS].clone()).collect();
    Draws { summaries: prior.free.clone().map(summary).collect(), prior, kept, mean, iterations: chains[0].len() }
}
