//! Features side by side, one to a vector lane.

use rayon::prelude::*;

use super::model::LinearModel;
use super::weighting::Weighting;
use crate::vectorized;

pub(crate) const LANES: usize = 64;
/// The most numbers in the workspaces of all threads: 300 MB. It limits the threads only at very many samples.
const MOST_WORKSPACE: usize = 37_500_000;
pub(crate) type Lanes = [f64; LANES];
pub(super) const ZERO: Lanes = [0.0; LANES];

#[inline(always)]
pub(super) fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut result = [0.0; LANES];
    for lane in 0..LANES {
        result[lane] = value(lane);
    }
    result
}

#[inline(always)]
pub(super) fn add(total: &mut Lanes, term: impl Fn(usize) -> f64) {
    for lane in 0..LANES {
        total[lane] += term(lane);
    }
}

pub(super) struct Tile {
    pub(super) samples: usize,
    /// Each sample's values, with zero for a missing one; then the zeros of the model's priors.
    pub(super) values: Vec<Lanes>,
    /// Each sample's weights; they hold nothing while `uniform`.
    pub(super) weights: Vec<Lanes>,
    /// Each sample's own weight, if they have them; then 1.
    sample_weights: Vec<Lanes>,
    /// Whether every lane has every sample, with the sample's own weight.
    pub(super) uniform: bool,
    /// The lanes that hold features. The rest repeat the last.
    pub(super) features: usize,
    pub(super) observed: Lanes,
    pub(super) mean: Lanes,
    /// One where two or more values are all equal.
    pub(super) constant: Lanes,
}

impl Tile {
    pub(super) fn new(model: &LinearModel, sample_weights: Option<&[f64]>) -> Self {
        let sample_weights =
            sample_weights.into_iter().flatten().chain([&1.0]).map(|&weight| [weight; LANES]).collect();
        let (zero, values) = ([0.0; LANES], vec![[0.0; LANES]; model.rows.len()]);
        Self {
            samples: model.samples(),
            weights: vec![[1.0; LANES]; values.len()],
            values,
            sample_weights,
            uniform: true,
            features: 0,
            observed: zero,
            mean: zero,
            constant: zero,
        }
    }

    #[inline(always)]
    pub(super) fn weight(&self, sample: usize) -> &Lanes {
        if self.uniform {
            &self.sample_weights[sample.min(self.sample_weights.len() - 1)]
        } else {
            &self.weights[sample]
        }
    }

    fn load(&mut self, matrix: &[f64], start: usize) {
        let rows = matrix.len() / self.samples;
        self.features = LANES.min(rows - start);
        vectorized!({
            let (mut total, mut low, mut high) = ([0.0; LANES], [f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            let mut padded;
            for (values, column) in self.values.iter_mut().zip(matrix.chunks_exact(rows)) {
                let run: &Lanes = match column[start..].first_chunk() {
                    Some(run) => run,
                    None => {
                        padded = lanes(|lane| column[(start + lane).min(rows - 1)]);
                        &padded
                    }
                };
                for lane in 0..LANES {
                    // Adding zero keeps this from becoming a call to copy memory, which waits on each cache miss.
                    values[lane] = run[lane] + 0.0;
                    total[lane] += values[lane];
                    low[lane] = if values[lane] < low[lane] { values[lane] } else { low[lane] };
                    high[lane] = if values[lane] > high[lane] { values[lane] } else { high[lane] };
                }
            }
            self.observed = [self.samples as f64; LANES];
            self.uniform = !total.iter().any(|total| total.is_nan());
            if !self.uniform {
                self.weights[self.samples..].fill([1.0; LANES]);
                (total, self.observed) = ([0.0; LANES], [0.0; LANES]);
                for (sample, (values, weights)) in
                    self.values[..self.samples].iter_mut().zip(&mut self.weights).enumerate()
                {
                    let own = self.sample_weights[sample.min(self.sample_weights.len() - 1)][0];
                    for lane in 0..LANES {
                        let (present, value) = if values[lane].is_nan() { (0.0, 0.0) } else { (1.0, values[lane]) };
                        (values[lane], weights[lane]) = (value, own * present);
                        total[lane] += value;
                        self.observed[lane] += present;
                    }
                }
            }
            self.mean = lanes(|lane| total[lane] / self.observed[lane]);
            self.constant = lanes(|lane| f64::from(low[lane] == high[lane] && self.observed[lane] > 1.0));
        });
    }
}

/// The result of `work` on each tile of a matrix, in order. `start` makes a thread's workspace.
pub(super) fn map_tiles<State, Output: Send>(
    matrix: &[f64],
    model: &LinearModel,
    weighting: &Weighting,
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &mut Tile) -> Output + Sync,
) -> Vec<Output> {
    let tiles = (matrix.len() / model.samples()).div_ceil(LANES);
    let (threads, affordable) = (rayon::current_num_threads(), MOST_WORKSPACE / (LANES * model.workspace(weighting)));
    let runs = if affordable < threads { affordable.max(1) } else { 8 * threads };
    let fewest = tiles.div_ceil(runs).max(1);
    let visit = |(state, tile): &mut (State, Tile), index: usize| {
        tile.load(matrix, index * LANES);
        work(state, tile)
    };
    (0..tiles)
        .into_par_iter()
        .with_min_len(fewest)
        .map_init(|| (start(), Tile::new(model, weighting.samples.as_deref())), visit)
        .collect()
}

fn gather(tiles: &[Vec<Lanes>], result: usize, values: &mut [f64]) {
    for (values, tile) in values.chunks_mut(LANES).zip(tiles) {
        values.copy_from_slice(&tile[result][..values.len()]);
    }
}

/// From the results of each tile to a vector for each result.
pub(super) fn unzip(tiles: &[Vec<Lanes>], rows: usize) -> Vec<Vec<f64>> {
    let mut results = vec![vec![0.0; rows]; tiles.first().map_or(0, Vec::len)];
    results.par_iter_mut().enumerate().for_each(|(result, values)| gather(tiles, result, values));
    results
}

/// As [`unzip`], with the vectors end to end.
pub(super) fn unzip_flat(tiles: &[Vec<Lanes>], rows: usize) -> Vec<f64> {
    let mut results = vec![0.0; rows * tiles.first().map_or(0, Vec::len)];
    results.par_chunks_mut(rows.max(1)).enumerate().for_each(|(result, values)| gather(tiles, result, values));
    results
}
